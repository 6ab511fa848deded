/* One fixed-point transform, complex or real, in natural order. */
#ifndef TW_FFT_Q15_TRANSFORM_H
#define TW_FFT_Q15_TRANSFORM_H

#include "core/integer.h"
#include "fft/q15/real.h"
#include "twite/fft.h"

typedef struct tw_q15_transform {
    tw_q15_problem problem;
    tw_q15_matrix matrix;
    tw_q15_weights weights;
    size_t input_blocks, output_blocks; /* Pair i has exponent i % blocks. */
    size_t buffer_bytes, stack_bytes;   /* Whole cache lines. */
    bool shares; /* It uses the crew, whose helpers need no stack for that. */
} tw_q15_transform;

static inline bool tw_q15_takes(size_t length) {
    return tw_is_power_of_two(length) && length >= TWITE_FFT_MIN_FIXED_LENGTH &&
           length <= TWITE_FFT_MAX_FIXED_LENGTH;
}

twite_status tw_q15_init(tw_q15_transform *transform, tw_arena *arena, tw_isa isa,
                         tw_q15_problem problem);

/* Without scaling. The output is the input, if that is int16, or lies apart from it. The input's
 * exponents may be NULL, for zeros, or the same array as the output's. */
void tw_q15_run(const tw_q15_transform *transform, const char *input,
                const int16_t *input_exponents, char *output, int16_t *output_exponents,
                const tw_scratch *scratch);

#endif
