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
} tw_separable_span;

typedef void tw_separable_fn(const tw_separable_span *span);

typedef struct tw_separable_pair {
    tw_separable_fn *down, *along;
} tw_separable_pair;

typedef struct tw_separable_kernels {
    size_t lanes; /* Floats in a vector. */
    /* Gaussians, whose weights are symmetric about a middle one. The sums of bytes are int16, 2^15
     * too low. */
    tw_separable_pair blur_bytes, blur_floats;
    /* From rows of TW_ROLLING_GRADIENTS to three planes of floats: gx gx, gx gy and gy gy. */
    tw_separable_fn *tensor;
    tw_separable_fn *measure[TWITE_CORNER_NOBLE + 1];
    /* Both passes for a box of 3, straight from `rows`. It reads a vector's pixels before `first`,
     * and three vectors' after the last. */
    tw_separable_fn *measure_box_3[TWITE_CORNER_NOBLE + 1];
} tw_separable_kernels;

/* `isa` is available. */
const tw_separable_kernels *tw_separable_kernels_for(tw_isa isa);

#endif
