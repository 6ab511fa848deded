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

/* `product` is (a - b) w, and `far` the conjugate of b. */
INLINE void untangle_pairs(vec *near, vec *far, vec product) {
    vec mirrored = vec_mul(vec_sub(product, *near), pairs_minus_plus());
    *near = vec_fnma(*far, pairs_minus_plus(), product);
    *far = mirrored;
}

INLINE vec tangled_difference(vec near, vec far) {
    return vec_fma(far, pairs_minus_plus(), near);
}

INLINE vec turned_weight(vec weight, vec turn) {
    static const scalar half[2] = {0.5F, 0};
    return vec_fms_fma(weight, vec_evens_twice(turn),
                       vec_fms(pairs_swap_parts(weight), vec_odds_twice(turn), pairs_set(half)));
}

INLINE void untangle_template(bool turned, const char *input, char *output, size_t mirror,
                              size_t first, size_t end, const char *weights, const char *turn) {
    vec factor = turned ? read_pair(turn) : vec_set(0);
    size_t vectors = (end - first) / PAIRS;
    size_t near_at = first * PAIR_BYTES;
    size_t far_at = (mirror - first + 1) * PAIR_BYTES;
    UNROLL_TWICE
    for (size_t i = 0; i < vectors; i++, near_at += VECTOR_BYTES, weights += VECTOR_BYTES) {
        far_at -= VECTOR_BYTES;
        vec near = vec_read(input + near_at);
        vec far = pairs_reverse(vec_read(input + far_at));
        vec difference = tangled_difference(near, far);
        untangle_pairs(&near, &far,
                       turned ? pairs_mul(difference, turned_weight(vec_read(weights), factor))
                              : pairs_mul_at(difference, weights));
        vec_write(output + near_at, near);
        vec_write(output + far_at, pairs_reverse(far));
    }
    for (; near_at < end * PAIR_BYTES; near_at += PAIR_BYTES, weights += PAIR_BYTES) {
        far_at -= PAIR_BYTES;
        vec near = read_pair(input + near_at);
        vec far = read_pair(input + far_at);
        vec weight = turned ? turned_weight(read_pair(weights), factor) : read_pair(weights);
        untangle_pairs(&near, &far, pairs_mul(tangled_difference(near, far), weight));
        write_pair(output + near_at, near);
        write_pair(output + far_at, far);
    }
}

static void untangle(const char *input, char *output, size_t mirror, size_t first, size_t end,
                     const void *weights, const void *turn) {
    if (turn)
        untangle_template(true, input, output, mirror, first, end, weights, turn);
    else
        untangle_template(false, input, output, mirror, first, end, weights, NULL);
}

static void mirror_pairs(const char *input, char *output, size_t count) {
    size_t last = count * PAIR_BYTES - VECTOR_BYTES;
    for (size_t next = 0; next < last + VECTOR_BYTES; next += VECTOR_BYTES) {
        size_t at = next < last ? next : last;
        vec_write(output + at,
                  vec_mul(pairs_reverse(vec_read(input + last - at)), -pairs_minus_plus()));
    }
}

static void widen(const char *restrict input, void *restrict output, size_t count) {
    scalar *pairs = output;
    for (size_t i = 0; i < count; i++) {
        scalar number;
        memcpy(&number, input + i * SCALAR_BYTES, sizeof number);
        pairs[2 * i] = number;
        pairs[2 * i + 1] = 0;
    }
}

static void multiply(const char *input, const void *factors, char *output, size_t count) {
    const char *by = factors;
    size_t bytes = count * PAIR_BYTES;
    size_t at = 0;
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        vec_write(output + at, pairs_mul_at(vec_read(input + at), by + at));
    for (; at < bytes; at += PAIR_BYTES)
        write_pair(output + at, pairs_mul(read_pair(input + at), read_pair(by + at)));
}

#endif
