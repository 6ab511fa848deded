/* The kernels that make one sweep over pairs. */
#ifndef TW_FFT_KERNELS_POINTWISE_H
#define TW_FFT_KERNELS_POINTWISE_H

#include "fft/kernels/stages.h"

/* One pair, in every place. A tail goes through the same arithmetic as the rest. */
INLINE vec read_pair(const char *from) {
    scalar pair[2];
    memcpy(pair, from, sizeof pair);
    return pairs_set(pair);
}

INLINE void write_pair(char *to, vec x) {
    scalar pair[2] = {x[0], x[1]};
    memcpy(to, pair, sizeof pair);
}

INLINE void untangle_pairs(vec *near, vec *far, vec weight) {
    vec minus_plus = pairs_minus_plus();
    vec t = pairs_mul(vec_fma(*far, minus_plus, *near), weight);
    vec mirrored = vec_mul(vec_sub(t, *near), minus_plus);
    *near = vec_fnma(*far, minus_plus, t);
    *far = mirrored;
}

INLINE vec full_weight(vec weight, bool turned, vec turn) {
    static const scalar half[2] = {0.5F, 0};
    return turned ? vec_add(pairs_mul(weight, turn), pairs_set(half)) : weight;
}

INLINE void untangle_template(bool turned, const char *input, char *output, size_t mirror,
                              size_t first, size_t end, const char *weights, const char *turn) {
    vec factor = turned ? read_pair(turn) : vec_set(0);
    size_t k = first;
    for (; k + PAIRS <= end; k += PAIRS, weights += VECTOR_BYTES) {
        size_t far_offset = (mirror - k - (PAIRS - 1)) * PAIR_BYTES;
        vec near = vec_read(input + k * PAIR_BYTES);
        vec far = pairs_reverse(vec_read(input + far_offset));
        untangle_pairs(&near, &far, full_weight(vec_read(weights), turned, factor));
        vec_write(output + k * PAIR_BYTES, near);
        vec_write(output + far_offset, pairs_reverse(far));
    }
    for (; k < end; k++, weights += PAIR_BYTES) {
        vec near = read_pair(input + k * PAIR_BYTES);
        vec far = read_pair(input + (mirror - k) * PAIR_BYTES);
        untangle_pairs(&near, &far, full_weight(read_pair(weights), turned, factor));
        write_pair(output + k * PAIR_BYTES, near);
        write_pair(output + (mirror - k) * PAIR_BYTES, far);
    }
}

static void untangle(const char *input, char *output, size_t mirror, size_t first, size_t end,
                     const void *weights, const void *turn) {
    if (turn)
        untangle_template(true, input, output, mirror, first, end, weights, turn);
    else
        untangle_template(false, input, output, mirror, first, end, weights, NULL);
}

static void multiply(const char *input, const void *factors, char *output, size_t count) {
    const char *by = factors;
    size_t bytes = count * PAIR_BYTES;
    size_t at = 0;
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        vec_write(output + at, pairs_mul(vec_read(input + at), vec_read(by + at)));
    for (; at < bytes; at += PAIR_BYTES)
        write_pair(output + at, pairs_mul(read_pair(input + at), read_pair(by + at)));
}

#endif
