/** Filters of gray and colour images, and edges and corners of gray ones, with the results of
 * OpenCV.
 *
 * A pipeline chains steps through a few rolling rows. So an image is read once and written once,
 * may be its own target, and need not be in memory as a whole.
 *
 * x grows rightwards and y downwards. Borders are mirrored about their outermost pixels, unless a
 * step says otherwise; no pixel outside a view is read. On one instruction set, a result has the
 * same bits for any thread count, stride and alignment, in place or not, whole or in strips.
 */
#ifndef TWITE_IMAGE_H
#define TWITE_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_IMAGE_MAX_SIDE 16777216
#define TWITE_IMAGE_MAX_PIXELS ((uint64_t)1 << 36)
#define TWITE_IMAGE_MAX_STEPS 64
#define TWITE_IMAGE_MAX_SIGMA 1000 /**< Of TWITE_IMAGE_GAUSSIAN; the FFT filters take any. */
#define TWITE_IMAGE_MAX_TAPS 8001
#define TWITE_IMAGE_MAX_BLOCK 255
#define TWITE_IMAGE_MAX_CHANNELS 64

typedef enum twite_pixel_type {
    TWITE_PIXEL_DEFAULT = 0, /**< Only for the result of a step. */
    TWITE_PIXEL_U8 = 1,
    TWITE_PIXEL_U16 = 2,
    TWITE_PIXEL_I16 = 3,
    TWITE_PIXEL_F32 = 4
} twite_pixel_type;

/** A view of the caller's memory, at any alignment. */
typedef struct twite_image {
    void *pixels; /**< The top left one. */
    size_t width, height;
    twite_pixel_type type;
    /** In bytes, of either sign. 0 means packed. Packed pixels are the quickest, and those of
     * several channels must be packed. */
    ptrdiff_t row_stride, pixel_stride;
} twite_image;

/** Each names the fields of twite_image_step that it reads, and the default type of its result. */
typedef enum twite_image_operation {
    /** `sigma`, `sigma_y`, `taps`, `taps_y`, `border`. Without them, its weights are (1 2 1) x
     * (1 2 1) / 16. The input's type. */
    TWITE_IMAGE_GAUSSIAN = 1,
    /** `border`. The 3 x 3 Sobel gradients, unscaled. I16 from U8, otherwise F32. */
    TWITE_IMAGE_GRADIENT_X = 2,
    TWITE_IMAGE_GRADIENT_Y = 3,
    /** `l2`, `border`. Their magnitude. U8, saturated, for the L1 norm of U8; otherwise F32. */
    TWITE_IMAGE_SOBEL = 4,
    /** `low`, `high`, `l2`, `blur`, `one_hop`. Its gradients repeat the border's pixels. U8: 255 on
     * edges and 0 elsewhere. */
    TWITE_IMAGE_CANNY = 5,
    /** `measure`, `block`, `gaussian_window`, `k`, `full_scale`. A score for each pixel; F32. */
    TWITE_IMAGE_HARRIS = 6,
    /** `quality`, `distance`, `max_corners`. The last step: it gives a list, and no image. Right
     * after TWITE_IMAGE_HARRIS it takes those scores; otherwise the smaller eigenvalue, block 3,
     * with its own `full_scale`. */
    TWITE_IMAGE_CORNERS = 7,
    /** `sigma`, above 0. Multiplies the spectrum by exp(-2 pi^2 sigma^2 f^2), with f in cycles a
     * pixel, so borders are periodic. Pixels that are not finite are left out, and become NaN. F32.
     */
    TWITE_IMAGE_LOWPASS = 8,
    /** The same, with 1 less that factor. */
    TWITE_IMAGE_HIGHPASS = 9
} twite_image_operation;

/** Of the matrix of the gradients' products, summed over a block. */
typedef enum twite_corner_measure {
    TWITE_CORNER_HARRIS = 0,     /**< determinant - k trace^2 */
    TWITE_CORNER_EIGEN = 1,      /**< The smaller eigenvalue. */
    TWITE_CORNER_NOBLE = 2,      /**< determinant / trace, or 0 where the trace is. */
    TWITE_CORNER_DETERMINANT = 3 /**< Harris with k = 0. */
} twite_corner_measure;

/** What stands outside the row `abcd`. The names are OpenCV's. */
typedef enum twite_border {
    TWITE_BORDER_REFLECT_101 = 0, /**< cb|abcd|cb */
    TWITE_BORDER_REFLECT = 1,     /**< ba|abcd|dc */
    TWITE_BORDER_REPLICATE = 2,   /**< aa|abcd|dd */
    TWITE_BORDER_CONSTANT = 3     /**< 00|abcd|00 */
} twite_border;

/** Start from `{.size = sizeof step, .operation = ...}`: zero is the default of every other field.
 */
typedef struct twite_image_step {
    size_t size;
    twite_image_operation operation;
    /** Of the result. Integers are rounded half up and saturated, and NaN becomes 0. */
    twite_pixel_type type;
    double sigma; /**< In pixels. */

    /** Magnitudes of the gradient, in the input's units and in either order. An edge is above the
     * lower one, and joined to a pixel above the higher. They have no default: 0 and 0 keep every
     * ridge of the gradient. For pixels from 0 to 255, 50 and 150 are usual. */
    double low, high;
    int l2;      /**< Nonzero: the magnitude is sqrt(gx^2 + gy^2), not |gx| + |gy|. */
    int blur;    /**< Nonzero: the 3 x 3 Gaussian comes first. */
    int one_hop; /**< Nonzero: only the 8 neighbours of a strong pixel are joined to it. */

    twite_corner_measure measure;
    size_t block; /**< Default 3. An even one reaches further up and left. */
    double k;     /**< Default 0.04. */
    /** Nonzero: the block is weighed by binomial coefficients, which add up to as much as the box.
     */
    int gaussian_window;

    double quality;     /**< A corner scores above this share of the best. Default 0.01. */
    double distance;    /**< No corner is nearer than this to a stronger one. */
    size_t max_corners; /**< Default: all. */

    /** Corner measures divide the pixels by this, so that their fourth powers fit a float. From
     * 1e-36 to 1e36. Default: the largest value of an integer type, or 1 for F32. */
    double full_scale;

    double sigma_y; /**< Downwards. Default: `sigma`. */
    /** The Gaussian's width and height, which are odd. By default `taps` follows the sigma, and
     * `taps_y` is `taps`. With no sigma, they choose one as in OpenCV. */
    size_t taps, taps_y;
    twite_border border;
} twite_image_step;

typedef struct twite_corner {
    uint32_t x, y;
    float score;
} twite_corner;

/** One step on a gray image, on the calling thread, by a pipeline that is made for this call. The
 * result has the target's type. */
TWITE_API twite_status twite_image_apply(const twite_image *source, const twite_image *target,
                                         const twite_image_step *step);

/** Start from `{.size = sizeof options}`. The steps are not needed after creation. */
typedef struct twite_pipeline_options {
    size_t size;
    size_t width, height;  /**< Of every image; each 1 or more. */
    twite_pixel_type type; /**< Of the source. */
    const twite_image_step *steps;
    size_t step_count; /**< 0 copies. */
    /** Default: the CPUs allowed, but for a very wide image as many as take about 12 MiB. An image
     * too small to gain gets fewer in any case. */
    size_t threads;
    /** The numbers in a pixel, as 3 for RGB; default 1. Each is filtered apart, by the Gaussian,
     * the gradients and Sobel alone. The limits on the size count the numbers, not the pixels. */
    size_t channels;
} twite_pipeline_options;

/** What a pipeline's options came to. The caller sets `size`. */
typedef struct twite_pipeline_info {
    size_t size;
    twite_pixel_type type; /**< Of the result; TWITE_PIXEL_DEFAULT for a list of corners. */
    /** Row y can be pulled once row y + delay, or the last, has been pushed. It is the height with
     * full hysteresis, corners or an FFT filter. */
    size_t delay;
    size_t strip_rows; /**< Pushes and pulls of this many rows are the quickest. */
    size_t threads;
    size_t memory; /**< About the most bytes that it takes, but for a list of corners. */
} twite_pipeline_info;

/** One thread at a time may use it, for any number of images. It allocates nothing after its
 * creation, but for a list of corners, which grows. */
typedef struct twite_pipeline twite_pipeline;

/** On failure `*created` is NULL. */
TWITE_API twite_status twite_pipeline_create(const twite_pipeline_options *options,
                                             twite_pipeline **created);

/** Takes NULL. */
TWITE_API void twite_pipeline_destroy(twite_pipeline *pipeline);

TWITE_API twite_status twite_pipeline_describe(const twite_pipeline *pipeline,
                                               twite_pipeline_info *info);

/** Does a whole image, and forgets any rows that were pushed. `target` is NULL for corners.
 *
 * The views lie apart, or else each row of the target overlaps only the same row of the source, as
 * when they are equal. A call that is refused has written nothing.
 */
TWITE_API twite_status twite_pipeline_run(twite_pipeline *pipeline, const twite_image *source,
                                          const twite_image *target);

/** Copies the next rows of an image in, from a strip of any height, and sets `*taken` to their
 * number. It takes fewer than it is given where the image ends, or rows must first be pulled. Once
 * the last row has been pulled, or the list of corners is complete, a push starts the next image.
 */
TWITE_API twite_status twite_pipeline_push(twite_pipeline *pipeline, const twite_image *strip,
                                           size_t *taken);

/** Writes as many of the next rows of the result as are ready and fit, and sets `*given` to their
 * number. */
TWITE_API twite_status twite_pipeline_pull(twite_pipeline *pipeline, const twite_image *strip,
                                           size_t *given);

/** Forgets the rows that were pushed, so that the next push starts an image. */
TWITE_API twite_status twite_pipeline_reset(twite_pipeline *pipeline);

/** The corners of the last whole image, strongest first; of equal ones, the later in the image. The
 * list is the pipeline's, and lasts until its next run or push. */
TWITE_API twite_status twite_pipeline_corners(const twite_pipeline *pipeline,
                                              const twite_corner **corners, size_t *count);

/** From the next image on, corners are sought only where this U8 image is not 0, and their quality
 * is relative to the best score there. It is read with each image, so it must last. NULL ends that.
 */
TWITE_API twite_status twite_pipeline_mask(twite_pipeline *pipeline, const twite_image *mask);

/** The bit planes of a Canny step. The caller sets `size`. Pixel (x, y) is bit x % 64 of word
 * y x row_words + x / 64. The caller may change the bits of pixels, and no others. */
typedef struct twite_edge_planes {
    size_t size;
    uint64_t *weak;   /**< Thinned, and above the lower threshold. */
    uint64_t *strong; /**< Those of them that are known to be edges. */
    size_t row_words;
} twite_edge_planes;

/** For images that are shared among several pipelines, whose edges must cross between them.
 *
 * The last step is Canny with full hysteresis. Between the last push and the first pull, the planes
 * are the caller's to read and to seed. The first pull links whatever is left to link.
 */
TWITE_API twite_status twite_pipeline_edges(twite_pipeline *pipeline, twite_edge_planes *planes);

/** Hysteresis, at that same time: makes strong every weak pixel that a chain of weak ones joins to
 * a strong pixel in this rectangle, and perhaps others that the first pull would. Its time follows
 * the rectangle and the chains, not the image.
 */
TWITE_API twite_status twite_pipeline_link(twite_pipeline *pipeline, size_t x, size_t y,
                                           size_t width, size_t height);

#ifdef __cplusplus
}
#endif

#endif
