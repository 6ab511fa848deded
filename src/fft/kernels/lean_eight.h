/* The butterfly of radix 8 for machines with 16 vector registers, in an order that spills none.
 *
 * On a Zen 3 a store keeps both FMA units waiting for a cycle, so a butterfly takes about as many
 * cycles as its stores and half its FMAs. Spills are stores, and that of butterflies.h has four.
 */
#ifndef TW_FFT_KERNELS_LEAN_EIGHT_H
#define TW_FFT_KERNELS_LEAN_EIGHT_H

#include "fft/kernels/butterflies.h"

#if VECTOR_BYTES == 32

/* The compiler may not move the making of `x` past another such call. */
INLINE vec in_order(vec x) {
    __asm__ volatile("" : "+x"(x));
    return x;
}

/* a and b become their sum and their difference. */
INLINE void add_and_subtract(vec *a, vec *b) {
    vec sum = in_order(vec_add(*a, *b));
    *b = in_order(vec_sub(*a, *b));
    *a = sum;
}

INLINE void add_and_subtract_points(cvec *a, cvec *b) {
    add_and_subtract(&a->re, &b->re);
    add_and_subtract(&a->im, &b->im);
}

INLINE void store_sum_and_difference(scalar *sum, scalar *difference, vec a, vec b) {
    vec_store(sum, in_order(vec_add(a, b)));
    vec_store(difference, in_order(vec_sub(a, b)));
}

/* A point times a pair, in three registers, since each product reads the point from memory. */
INLINE cvec twiddle_from_memory(const scalar *point, const scalar *again, const scalar *twiddle) {
    vec factor = vec_set(twiddle[0]);
    vec re = in_order(vec_mul(factor, vec_load(point)));
    vec im = in_order(vec_mul(factor, vec_load(point + LANES)));
    factor = vec_set(twiddle[1]);
    re = in_order(vec_fnma(factor, vec_load(again + LANES), re));
    return (cvec){re, in_order(vec_fma(factor, vec_load(again), im))};
}

INLINE cvec twiddle_in_registers(const scalar *point, const scalar *twiddle) {
    vec factor = vec_set(twiddle[0]);
    cvec x = {in_order(vec_load(point)), in_order(vec_load(point + LANES))};
    vec re = in_order(vec_mul(factor, x.re));
    vec im = in_order(vec_mul(factor, x.im));
    factor = vec_set(twiddle[1]);
    re = in_order(vec_fnma(factor, x.im, re));
    return (cvec){re, in_order(vec_fma(factor, x.re, im))};
}

/* In place, on points that are `leg` scalars apart, with a pair for each leg from 1 up. */
INLINE void lean_butterfly_8(scalar *first, size_t leg, const scalar *twiddles) {
    cvec x[8];
    UNROLL
    for (size_t i = 0; i < 3; i++) {
        size_t k = i == 0 ? 1 : 4 - i;
        x[k] = twiddle_in_registers(first + k * leg, twiddles + 2 * (k - 1));
        if (k == 2)
            add_and_subtract_points(&x[1], &x[3]);
        x[k + 4] = twiddle_in_registers(first + (k + 4) * leg, twiddles + 2 * (k + 3));
        add_and_subtract_points(&x[k], &x[k + 4]);
    }
    add_and_subtract(&x[5].re, &x[7].im);
    add_and_subtract(&x[5].im, &x[7].re);
    /* The odd legs' outputs 1 and 3, which are then turned by 1 and 3 eighths, times the root of 2.
     */
    cvec one = {x[5].re, x[7].re};
    cvec three = {x[7].im, x[5].im};
    const scalar *again = first + 4 * leg;
    __asm__("" : "+r"(again));
    x[4] = twiddle_from_memory(first + 4 * leg, again, twiddles + 6);
    add_and_subtract(&one.im, &one.re);
    add_and_subtract(&three.im, &three.re);

    scalar *re = first;
    scalar *im = first + LANES;
    x[0].re = in_order(vec_load(re));
    add_and_subtract(&x[0].re, &x[4].re);
    add_and_subtract(&x[0].re, &x[2].re);
    store_sum_and_difference(re, re + 4 * leg, x[0].re, x[1].re);
    store_sum_and_difference(re + 2 * leg, re + 6 * leg, x[2].re, x[3].im);
    x[0].im = in_order(vec_load(im));
    add_and_subtract(&x[0].im, &x[4].im);
    add_and_subtract(&x[0].im, &x[2].im);
    store_sum_and_difference(im, im + 4 * leg, x[0].im, x[1].im);
    store_sum_and_difference(im + 6 * leg, im + 2 * leg, x[2].im, x[3].re);

    vec half_root = vec_set((scalar)cosine_32(4));
    add_and_subtract(&x[4].re, &x[6].im);
    add_and_subtract(&x[4].im, &x[6].re);
    store_sum_and_difference(re + leg, re + 5 * leg, x[4].re, in_order(vec_mul(half_root, one.im)));
    store_sum_and_difference(im + leg, im + 5 * leg, x[6].re, in_order(vec_mul(half_root, one.re)));
    store_sum_and_difference(re + 3 * leg, re + 7 * leg, x[6].im,
                             in_order(vec_mul(half_root, three.re)));
    store_sum_and_difference(im + 7 * leg, im + 3 * leg, x[4].im,
                             in_order(vec_mul(half_root, three.im)));
}

#endif

#endif
