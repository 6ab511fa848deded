/* The fixed-point part of a public plan: a packed batch of transforms, and their scale. */
#ifndef TW_FFT_Q15_BATCH_H
#define TW_FFT_Q15_BATCH_H

#include "fft/layout.h"
#include "fft/q15/transform.h"

typedef struct tw_q15_batch {
    tw_q15_transform transform;
    size_t count;
    size_t input_pitch, output_pitch;
    int scale_bits;
} tw_q15_batch;

typedef struct tw_q15_arrays {
    const char *input;
    const int16_t *input_exponents;
    char *output;
    int16_t *output_exponents;
} tw_q15_arrays;

/* Refuses what fixed point does not take. */
twite_status tw_q15_batch_init(tw_q15_batch *batch, tw_arena *arena, const tw_fft_layout *layout,
                               tw_isa isa);

/* Checks the exponents' values and places. */
twite_status tw_q15_batch_check(const tw_q15_batch *batch, const tw_q15_arrays *arrays);

void tw_q15_batch_run(const tw_q15_batch *batch, const tw_q15_arrays *arrays,
                      const tw_scratch *scratch);

#endif
