/* A complex fixed-point transform in natural order, within its output array. */
#ifndef TW_FFT_Q15_COMPLEX_H
#define TW_FFT_Q15_COMPLEX_H

#include "fft/crew.h"
#include "fft/q15/matrix.h"

/* The exponents of the result. */
static inline size_t tw_q15_output_blocks(const tw_q15_matrix *matrix) {
    return matrix->columns == 1 ? 1 : matrix->rows;
}

/* The output is the input, if that is int16, or lies apart from it. `levels` gets an entry for each
 * output block. It takes the scratch's buffer and crew. */
void tw_q15_run_complex(const tw_q15_matrix *matrix, const char *input, const tw_q15_notes *notes,
                        char *output, tw_q15_levels levels, const tw_scratch *scratch);

#endif
