/* The kernels of separable windows: one pass down the columns of several rows into sums, and one
 * along the sums. */
#ifndef TW_IMAGE_KERNELS_SEPARABLE_H
#define TW_IMAGE_KERNELS_SEPARABLE_H

#include "core/isa.h"
#include "image/kernels/block.h"
#include "twite/image.h"

typedef struct tw_separable_span {
    size_t taps;
    /* For bytes they are uint16 that add up to 256, between two zeros. Otherwise floats. */
    const void *weights;
    const char *const *rows; /* One for each tap. */
    size_t first, count;     /* Pixels of `rows`. */
    /* The second pass reads from taps / 2 before these, to taps / 2 + 1 after the last. */
    char *sums;
    size_t plane_bytes; /* From one plane of sums to the next. */
    char *result;
    const char *newest; /* Where the last row came from, for a blur to prefetch the next. */
    ptrdiff_t source_ahead, result_ahead;
    float k;
    size_t channels; /* A blur's or a gradient's neighbours in a row are so many numbers apart. */
} tw_separable_span;

enum { TW_MOST_SIDE_WEIGHT = 64 };

typedef enum tw_gradient_result {
    TW_GRADIENT_X,
    TW_GRADIENT_Y,
    TW_GRADIENT_L1,
    TW_GRADIENT_L2
} tw_gradient_result;

typedef void tw_separable_fn(const tw_separable_span *span);

typedef struct tw_separable_pair {
    tw_separable_fn *down, *along;
} tw_separable_pair;

typedef struct tw_separable_kernels {
    size_t lanes; /* Floats in a vector. */
    /* Gaussians, whose weights are symmetric about a middle one. The sums of bytes are int16, 2^15
     * too low. `blur_bytes` takes one channel, and no weight but the middle one that goes down is
     * above TW_MOST_SIDE_WEIGHT. */
    tw_separable_pair blur_bytes, blur_floats;
    /* From rows of TW_ROLLING_GRADIENTS to three planes of floats: gx gx, gx gy and gy gy. */
    tw_separable_fn *tensor;
    tw_separable_fn *measure[TWITE_CORNER_NOBLE + 1];
    /* Both passes for a box of 3, straight from `rows`. It reads a vector's pixels before `first`,
     * and three vectors' after the last. */
    tw_separable_fn *measure_box_3[TWITE_CORNER_NOBLE + 1];
    /* The passes of `blur_bytes` without those limits. */
    tw_separable_fn *flat_bytes_down, *channels_along;
    /* Bytes with the standard weights of 3, 5 and 7 taps, which they know themselves. Their sums
     * are in a scale of their own, and not offset. */
    tw_separable_pair short_blurs[3];
    /* From three rows of floats that have a pixel more at either end. */
    tw_separable_fn *gradient[TW_GRADIENT_L2 + 1];
} tw_separable_kernels;

/* `isa` is available. */
const tw_separable_kernels *tw_separable_kernels_for(tw_isa isa);

#endif
