/* The method and the table of tiny.h for 32 rows of 16, whose butterflies fill 32 registers.
 * Unrolled whole, the compiler spills so much that loops over the vectors are quicker. */
#ifndef TW_FFT_KERNELS_LOOPED_H
#define TW_FFT_KERNELS_LOOPED_H

#include "fft/kernels/tiny.h"

#define LOOPED_ROWS ((size_t)32)
#define LOOPED_COLUMNS ((size_t)16)

INLINE void pairs_dft16(vec *x, const char *input, size_t pitch, vec sign, tw_prefetch *prefetch) {
    UNROLL
    for (size_t odd = 0; odd < 2; odd++) {
        tw_prefetch_step(prefetch);
        UNROLL
        for (size_t i = 0; i < 8; i++)
            x[8 * odd + i] = vec_pin(vec_read(input + (2 * reverse_bits(i, 8) + odd) * pitch));
        pairs_butterfly(x + 8 * odd, 8, sign);
    }
    UNROLL
    for (size_t k = 0; k < 8; k++)
        join_pairs(x, 16, k, sign);
}

INLINE void looped_columns(const scalar *table, const char *input, vec *turned,
                           tw_prefetch prefetch) {
    size_t pitch = LOOPED_COLUMNS * PAIR_BYTES;
    vec sign = vec_load(table);
    const scalar *twiddles = table + LANES;
    KEEP_LOOP
    for (size_t column = 0; column < LOOPED_COLUMNS;
         column += PAIRS, twiddles += 2 * LOOPED_ROWS * LANES) {
        vec x[LOOPED_ROWS];
        pairs_dft16(x, input + column * PAIR_BYTES, 2 * pitch, sign, &prefetch);
        pairs_dft16(x + 16, input + column * PAIR_BYTES + pitch, 2 * pitch, sign, &prefetch);
        UNROLL
        for (size_t tile = 0; tile < LOOPED_ROWS / PAIRS; tile++) {
            size_t first = tile % 2 * 16 + tile / 2 * PAIRS;
            UNROLL
            for (size_t row = first; row < first + PAIRS; row++) {
                if (row < 16)
                    join_pairs(x, LOOPED_ROWS, row, sign);
                x[row] = twist_row(x[row], twiddles, row);
            }
            pairs_transpose(x + first);
            UNROLL
            for (size_t i = 0; i < PAIRS; i++)
                turned[first / PAIRS * LOOPED_COLUMNS + column + i] = x[first + i];
        }
    }
}

INLINE void looped_rows(void (*put)(void *, vec), vec sign, const vec *turned, char *output) {
    size_t pitch = LOOPED_ROWS * PAIR_BYTES;
    KEEP_LOOP
    for (char *end = output + pitch; output != end;
         output += VECTOR_BYTES, turned += LOOPED_COLUMNS) {
        vec x[LOOPED_COLUMNS];
        pairs_dft16(x, (const char *)turned, VECTOR_BYTES, sign, &(tw_prefetch){0});
        UNROLL
        for (size_t k = 0; k < LOOPED_COLUMNS; k++)
            put(output + k * pitch, x[k]);
    }
}

INLINE void looped_transform(const void *table, const char *input, char *output,
                             const tw_flow *flow) {
    vec turned[LOOPED_ROWS / PAIRS * LOOPED_COLUMNS];
    if (flow)
        looped_columns(table, input, turned, flow->prefetch);
    else
        looped_columns(table, input, turned, (tw_prefetch){0});
    if (flow && flow->streams)
        looped_rows(vec_stream, vec_load(table), turned, output);
    else
        looped_rows(vec_write, vec_load(table), turned, output);
}

#endif
