/* Turns a frame of one input into its complex bins, in the FFT's own order and without scaling.
 * It takes any number of channels. One channel is not transformed: its two numbers are its bin. */
#ifndef TW_RADIO_FILTERBANK_BINS_H
#define TW_RADIO_FILTERBANK_BINS_H

#include "fft/lines/line.h"
#include "fft/q15/transform.h"
#include "radio/filterbank/filter.h"
#include "radio/filterbank/store_kernels.h"
#include "unpack/convert.h"

/* Immutable, so threads share it. */
typedef struct tw_bins_plan {
    tw_frame_shape shape;
    const tw_convert_kernels *convert_kernels;
    const tw_store_kernels *store_kernels;
    const tw_line *line;     /* For floats, with more than one channel. */
    tw_q15_transform *fixed; /* Or NULL. */
    tw_filter *filter;       /* Or NULL. */
    size_t period;           /* Of the bins' scales. */
    size_t pairs_bytes;      /* Room for a frame's bins as floats, in whole cache lines. */
    struct {
        size_t bins, exponents, scales, buffer, stack;
    } offsets; /* In the scratch, which starts on a cache line. */
    size_t scratch_bytes;
} tw_bins_plan;

/* The tables live in `arena`. If it `has_bins`, a block of floats is taken as it is. */
twite_status tw_bins_init(tw_bins_plan *plan, tw_arena *arena, tw_isa isa,
                          const tw_frame_shape *shape, bool has_bins);

/* Writes pairs of floats to `pairs_bytes` that start on a cache line. */
void tw_bins_as_floats(const tw_bins_plan *plan, const tw_blocks *blocks, float *pairs,
                       char *scratch);

/* Leaves the bins in the scratch, for a tw_store_fn that multiplies their real and imaginary
 * parts by `scales`. */
tw_bin_sweep tw_bins_for_sweep(const tw_bins_plan *plan, const tw_blocks *blocks,
                               const float scales[2], char *scratch);

#endif
