/* The kernels that convert pixels, and those around the transforms of the FFT filters.
 *
 * A strip is `strip_lines` lines side by side: all of their first floats, then all of their second
 * ones, and so on. Each two lines are the parts of one complex signal.
 */
#ifndef TW_IMAGE_KERNELS_POINTWISE_H
#define TW_IMAGE_KERNELS_POINTWISE_H

#include "core/isa.h"
#include "image/kernels/block.h"
#include "twite/image.h"

enum { TW_MOST_STRIP_LINES = 32 };

typedef void tw_convert_pixels_fn(const char *source, size_t count, char *result);

/* One row of a filtered image. */
typedef struct tw_filtered_span {
    const char *original; /* Floats. */
    /* The row's place in the first strip of columns. The low-pass is less `offset`. `coverage` is
     * the low-pass of 1 at each finite pixel, and divides it. */
    const float *low, *coverage;
    size_t strip_pitch; /* In floats. */
    float offset;
    size_t y, count;
    char *result;
    ptrdiff_t original_ahead, result_ahead;
} tw_filtered_span;

typedef struct tw_pointwise_kernels {
    size_t strip_lines;
    /* By the integer type. Floats are rounded half up and saturated, and NaN becomes 0. */
    tw_convert_pixels_fn *to_floats[TWITE_PIXEL_F32], *from_floats[TWITE_PIXEL_F32];
    /* Makes rows of floats the lines of a strip. A finite pixel becomes itself less `offset` or, in
     * the second kernel, 1; others become 0. Returns whether there is any such. */
    bool (*rows_to_strip[2])(const char *const *rows, size_t count, float offset, float *strip);
    /* From a strip of rows into those rows of the strips of columns. */
    void (*turn_strip)(const float *strip, size_t count, float *columns, size_t strip_pitch);
    /* Multiplies the floats of each line by the gains. `length` may be any. */
    void (*weigh)(float *strip, const float *gains, size_t length);
    void (*filtered[2][2])(const tw_filtered_span *span); /* [high-pass][with coverage] */
} tw_pointwise_kernels;

/* `isa` is available. */
const tw_pointwise_kernels *tw_pointwise_kernels_for(tw_isa isa);

#endif
