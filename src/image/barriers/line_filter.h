/* The Gaussian low-pass along one axis, by the FFT, for a strip of lines at a time. */
#ifndef TW_IMAGE_BARRIERS_LINE_FILTER_H
#define TW_IMAGE_BARRIERS_LINE_FILTER_H

#include "core/memory.h"
#include "fft/crew.h"
#include "image/kernels/pointwise.h"
#include "twite/fft.h"

/* All zeros can be freed. */
typedef struct tw_line_filter {
    size_t length;
    const tw_pointwise_kernels *kernels;
    twite_fft_plan *plans[2]; /* [inverse] */
    float *gains;
} tw_line_filter;

/* Raises `sizes` to the scratch that it needs. It must be freed even on failure. */
twite_status tw_line_filter_init(tw_line_filter *self, tw_arena *arena, tw_isa isa, size_t length,
                                 double sigma, tw_scratch_sizes *sizes);
void tw_line_filter_free(tw_line_filter *self);

/* Meanwhile it prefetches about `bytes` from `upcoming`, unless that is NULL. */
void tw_line_filter_run(const tw_line_filter *self, float *strip, const tw_scratch *scratch,
                        const void *upcoming, size_t bytes);

#endif
