/* The kernels' arithmetic on one value, for tables and for the few bins that fill no vector. */
#ifndef TW_FFT_Q15_SCALAR_H
#define TW_FFT_Q15_SCALAR_H

#include <math.h>
#include <string.h>

#include "fft/q15/kernels.h"
#include "fft/roots.h"

typedef struct tw_q15_pair {
    int16_t re, im;
} tw_q15_pair;

/* From -1 to 1. The range is kept even, since instruction sets differ on -32768 squared. */
static inline int16_t tw_q15_round(double value) {
    long rounded = lrint(value * 32768);
    return (int16_t)(rounded > INT16_MAX ? INT16_MAX : rounded < -INT16_MAX ? -INT16_MAX : rounded);
}

static inline tw_q15_pair tw_q15_pair_of(tw_complex value) {
    return (tw_q15_pair){tw_q15_round(value.re), tw_q15_round(value.im)};
}

static inline uint32_t tw_q15_twice(int16_t value) {
    return (uint16_t)value * 0x10001U;
}

static inline tw_q15_twiddle tw_q15_twiddle_of(tw_complex value) {
    tw_q15_pair pair = tw_q15_pair_of(value);
    return (tw_q15_twiddle){tw_q15_twice(pair.re), tw_q15_twice(pair.im)};
}

static inline int tw_q15_mul(int a, int b) {
    return (a * b + 0x4000) >> 15;
}

static inline tw_q15_pair tw_q15_pair_mul(tw_q15_pair x, tw_q15_pair w) {
    return (tw_q15_pair){(int16_t)(tw_q15_mul(x.re, w.re) - tw_q15_mul(x.im, w.im)),
                         (int16_t)(tw_q15_mul(x.re, w.im) + tw_q15_mul(x.im, w.re))};
}

/* 2^exponent. Those that samples of 16 bits or fewer come to, even doubled, are in the range. */
static inline float tw_q15_level(int exponent) {
    uint32_t bits = (uint32_t)(127 + exponent) << 23;
    float level = 0;
    memcpy(&level, &bits, sizeof level);
    return level;
}

/* The factor that shifts right by `bits`, 0 or more. */
static inline int16_t tw_q15_down(int bits) {
    return (int16_t)(bits <= 0 ? INT16_MAX : bits < 16 ? 1 << (15 - bits) : 0);
}

/* Right by `bits`, to even; or left, if that is negative and the result fits. */
static inline int16_t tw_q15_shift(int x, int bits) {
    if (bits <= 0)
        return (int16_t)(bits < -15 ? 0 : x * (1 << -bits));
    return (int16_t)(bits > 16 ? 0 : (x + (1 << (bits - 1)) - 1 + (x >> bits & 1)) >> bits);
}

static inline tw_q15_pair tw_q15_pair_shift(tw_q15_pair x, int bits) {
    return (tw_q15_pair){tw_q15_shift(x.re, bits), tw_q15_shift(x.im, bits)};
}

/* As tw_q15_mirror describes, on values that have been shifted. */
static inline void tw_q15_untangle_pair(tw_q15_pair *bin, tw_q15_pair *image, tw_q15_pair weight) {
    tw_q15_pair a = *bin;
    tw_q15_pair b = *image;
    tw_q15_pair odd =
        tw_q15_pair_mul((tw_q15_pair){(int16_t)(a.re - b.re), (int16_t)(a.im + b.im)}, weight);
    *image = (tw_q15_pair){(int16_t)(a.re + b.re - odd.re), (int16_t)(odd.im - a.im + b.im)};
    *bin = (tw_q15_pair){(int16_t)(a.re + b.re + odd.re), (int16_t)(a.im - b.im + odd.im)};
}

/* At any address. */

static inline tw_q15_pair tw_q15_get_pair(const char *pairs, size_t index) {
    tw_q15_pair pair;
    memcpy(&pair, pairs + index * sizeof pair, sizeof pair);
    return pair;
}

static inline void tw_q15_put_pair(char *pairs, size_t index, tw_q15_pair pair) {
    memcpy(pairs + index * sizeof pair, &pair, sizeof pair);
}

/* Of aligned points. */

static inline tw_q15_pair tw_q15_get_lane(size_t lanes, const void *points, size_t index,
                                          size_t lane) {
    const int16_t *parts = (const int16_t *)points + 2 * lanes * index + lane;
    return (tw_q15_pair){parts[0], parts[lanes]};
}

static inline void tw_q15_put_lane(size_t lanes, void *points, size_t index, size_t lane,
                                   tw_q15_pair pair) {
    int16_t *parts = (int16_t *)points + 2 * lanes * index + lane;
    parts[0] = pair.re;
    parts[lanes] = pair.im;
}

#endif
