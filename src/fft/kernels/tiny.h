/* Whole transforms of a few vectors. They stay in pairs: it is too short a way for separating the
 * parts to pay.
 *
 * The input is a matrix of 2^ceil(bits / 2) rows. Its columns are transformed, multiplied by
 * twiddles and transposed, and transformed again. The table holds vectors: the pair (1, -1), or
 * (-1, 1) for an inverse; then, for each vector of columns and each row, the real parts of the
 * twiddles twice each, and their imaginary parts twice each. The twiddles include the scale.
 *
 * For a real signal, two vectors follow for each one of output. Of the weights w that untangling
 * takes (see kernels.h), they hold the real parts twice each, and the pairs (-im w, im w).
 */
#ifndef TW_FFT_KERNELS_TINY_H
#define TW_FFT_KERNELS_TINY_H

#include "fft/kernels/stages.h"

/* Outputs k and k + size / 2, as join_pair() makes them. Times `sign`, swapped parts make a quarter
 * turn in the transform's direction. */
INLINE void join_pairs(vec *x, size_t size, size_t k, vec sign) {
    vec a = x[k];
    vec b = x[k + size / 2];
    if (k == 0) {
        x[k] = vec_add(a, b);
        x[k + size / 2] = vec_sub(a, b);
        return;
    }
    size_t step = 32 * k / size;
    vec scale = sign;
    vec turned = pairs_swap_parts(b);
    if (step != 8) {
        scale = vec_set((scalar)cosine_32(step));
        if (step == 4 || step == 12) {
            turned = step == 4 ? vec_fma(turned, sign, b) : vec_fnma(turned, sign, b);
        } else {
            vec tangent = vec_set((scalar)(sine_32(step) / cosine_32(step)));
            turned = vec_fma(turned, vec_mul(sign, tangent), b);
        }
    }
    x[k] = vec_fma(turned, scale, a);
    x[k + size / 2] = vec_fnma(turned, scale, a);
}

INLINE size_t reverse_bits(size_t index, size_t size) {
    size_t of_16 = (index & 1) << 3 | (index & 2) << 1 | (index & 4) >> 1 | (index & 8) >> 3;
    return of_16 * size / 16;
}

/* The DFT of 16 vectors or fewer, which are given in bit-reversed order. */
INLINE void pairs_butterfly(vec *x, size_t size, vec sign) {
    UNROLL
    for (size_t level = 1; level <= 4; level++) {
        size_t block = (size_t)1 << level;
        UNROLL
        for (size_t i = 0; i < size / 2; i++) {
            if (block <= size)
                join_pairs(x + i / (block / 2) * block, block, i % (block / 2), sign);
        }
    }
}

INLINE vec twist_row(vec x, const scalar *twiddles, size_t row) {
    const scalar *parts = twiddles + 2 * row * LANES;
    return row ? pairs_mul_parts(x, vec_load(parts), vec_load(parts + LANES))
               : vec_mul(x, vec_load(parts));
}

/* Each vector of bins is worked out alone. That takes more operations than in mirrored twos, but
 * keeps all in its place. */
INLINE void write_untangled(size_t count, const vec *spectrum, const scalar *weights,
                            char *output) {
    UNROLL
    for (size_t i = 0; i < count; i++) {
        size_t at = i % 2 ? count - 1 - i / 2 : i / 2;
        vec mirrored = pairs_mirror(spectrum[count - 1 - at], spectrum[(count - at) % count]);
        vec conjugate = vec_mul(mirrored, -pairs_minus_plus());
        vec difference = vec_sub(spectrum[at], conjugate);
        const scalar *parts = weights + 2 * at * LANES;
        vec_write(output + at * VECTOR_BYTES, vec_fma(difference, vec_load(parts),
                                                      vec_fma(pairs_swap_parts(difference),
                                                              vec_load(parts + LANES), conjugate)));
    }
    scalar last[2] = {spectrum[0][0] - spectrum[0][1], 0};
    memcpy(output + count * VECTOR_BYTES, last, sizeof last);
}

INLINE void tiny_template(size_t bits, bool real, const scalar *table, const char *input,
                          char *output, const tw_flow *flow) {
    if (__builtin_expect(flow != NULL, 0))
        tw_prefetch_step(&(tw_prefetch){flow->prefetch.next, flow->prefetch.lines});
    size_t rows = (size_t)1 << (bits + 1) / 2;
    size_t columns = (size_t)1 << bits / 2;
    vec sign = vec_load(table);
    vec turned[16 / PAIRS][16];
    vec spectrum[64];
    UNROLL
    for (size_t column = 0; column < columns; column += PAIRS) {
        vec x[16];
        UNROLL
        for (size_t row = 0; row < rows; row++)
            x[row] = vec_read(input + (reverse_bits(row, rows) * columns + column) * PAIR_BYTES);
        pairs_butterfly(x, rows, sign);
        UNROLL
        for (size_t first = 0; first < rows; first += PAIRS) {
            UNROLL
            for (size_t row = first; row < first + PAIRS; row++) {
                x[row] = twist_row(x[row], table + (1 + 2 * column / PAIRS * rows) * LANES, row);
            }
            pairs_transpose(x + first);
            UNROLL
            for (size_t i = 0; i < PAIRS; i++)
                turned[first / PAIRS][reverse_bits(column + i, columns)] = x[first + i];
        }
    }
    UNROLL
    for (size_t first = 0; first < rows; first += PAIRS) {
        pairs_butterfly(turned[first / PAIRS], columns, sign);
        UNROLL
        for (size_t k = 0; k < columns; k++) {
            if (real)
                spectrum[(k * rows + first) / PAIRS] = turned[first / PAIRS][k];
            else
                vec_write(output + (k * rows + first) * PAIR_BYTES, turned[first / PAIRS][k]);
        }
    }
    if (real)
        write_untangled(rows * columns / PAIRS, spectrum, table + LANES + 4 * rows * columns,
                        output);
}

#endif
