/* What a plan's options come to: the checked shape, and where the elements of each array lie. */
#ifndef TW_FFT_LAYOUT_H
#define TW_FFT_LAYOUT_H

#include <stdbool.h>

#include "twite/fft.h"

/* The bytes that an array covers, from `low`, 0 or less, to below `high`, around its element 0. */
typedef struct tw_span {
    ptrdiff_t low, high;
} tw_span;

typedef struct tw_fft_array {
    size_t element_bytes;
    size_t shape[TWITE_FFT_MAX_RANK];
    ptrdiff_t strides[TWITE_FFT_MAX_RANK]; /* In bytes; 0 where the length is 1. */
    tw_span span;
} tw_fft_array;

typedef struct tw_fft_layout {
    twite_precision precision;
    bool real, inverse, int8_input;
    size_t rank, batch_rank;
    size_t shape[TWITE_FFT_MAX_RANK];
    /* A real-to-real transform is not `real`, since no dimension is halved. Its kinds are those to
     * be run, so an inverse has the inverse ones. They are 0 for other dimensions and transforms.
     */
    bool real_to_real, orthogonal;
    twite_fft_kind kinds[TWITE_FFT_MAX_RANK];
    tw_fft_array input, output;
    size_t complex_bytes; /* Of the complex array, or else of the output, were it packed. */
    double scale;
    const char *not_in_place; /* Why it cannot work in place, or NULL. */
} tw_fft_layout;

twite_status tw_fft_layout_init(tw_fft_layout *layout, const twite_fft_options *given);

#endif
