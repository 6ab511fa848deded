/* Loads and stores of butterfly legs in the layout of kernels.h. */
#ifndef TW_FFT_SCRAMBLED_LEGS_H
#define TW_FFT_SCRAMBLED_LEGS_H

#include "fft/kernels/mixed_radix.h"

/* Radix 16 needs the 32 registers of AVX-512. */
#define RADIX ((size_t)(LANES == 16 ? 16 : 8))
#define POINT ((size_t)2 * LANES)
#define RUN ((RADIX + 1) * POINT)

typedef struct leg_source {
    const float *data;
    size_t leg;
    const float *twiddles;
} leg_source;

typedef struct leg_target {
    float *data;
    size_t leg;
} leg_target;

INLINE cvec load_plain(const void *source, size_t leg) {
    const leg_source *from = source;
    return cvec_load(from->data + leg * from->leg);
}

/* With one twiddle for all lanes. */
INLINE cvec load_twiddled(const void *source, size_t leg) {
    const leg_source *from = source;
    cvec x = load_plain(source, leg);
    return leg == 0 ? x : cvec_mul(x, cvec_set(from->twiddles + 2 * (leg - 1)));
}

/* With a twiddle for each lane. */
INLINE cvec load_twisted(const void *source, size_t leg) {
    const leg_source *from = source;
    cvec x = load_plain(source, leg);
    return leg == 0 ? x : cvec_mul(x, cvec_load(from->twiddles + POINT * (leg - 1)));
}

/* The same, for a run that still has to swap its quarters: see tw_fft_leaves. */
INLINE cvec load_from_leaf(const void *source, size_t leg) {
#if LANES == 8
    const leg_source *from = source;
    const char *first = (const char *)(from->data + leg % 4 * POINT);
    const char *second = first + 4 * POINT * sizeof(float);
    cvec x = {vec_load_halves(first, second, leg / 4),
              vec_load_halves(first + sizeof(vec), second + sizeof(vec), leg / 4)};
    return leg == 0 ? x : cvec_mul(x, cvec_load(from->twiddles + POINT * (leg - 1)));
#else
    return load_twisted(source, leg);
#endif
}

INLINE void store_plain(void *target, size_t leg, cvec value) {
    const leg_target *to = target;
    cvec_store(to->data + leg * to->leg, value);
}

#endif
