/* The steps before and after the FFT of a real-to-real line; real_to_real.h has their tables.
 *
 * Products are formed in double in both precisions. A sine transform of type 2 or 4 is the cosine
 * transform of the input with its odd elements negated, stored backwards. That of type 3 is the
 * transpose: loaded backwards, with the odd elements of the output negated. So each template takes
 * a `sign`, which is -1 for a sine transform and is also the step in that direction.
 */
#ifndef TW_FFT_KERNELS_REAL_STEPS_H
#define TW_FFT_KERNELS_REAL_STEPS_H

#include <string.h>

#include "fft/kernels/real_to_real.h"
#include "simd/simd.h"

/* In the caller's array, at any address. */
typedef scalar number __attribute__((aligned(1), may_alias));

INLINE tw_complex multiply(tw_complex w, double re, double im) {
    return (tw_complex){re * w.re - im * w.im, re * w.im + im * w.re};
}

INLINE void put(scalar *spectrum, ptrdiff_t index, tw_complex value) {
    spectrum[2 * index] = (scalar)value.re;
    spectrum[2 * index + 1] = (scalar)value.im;
}

INLINE void load_half_complex(ptrdiff_t n, const number *x, scalar *to) {
    for (ptrdiff_t k = 0; 2 * k <= n; k++)
        put(to, k, (tw_complex){x[k], k > 0 && 2 * k < n ? x[n - k] : 0});
}

/* Types 1 take twice the length: the ways to avoid that lose accuracy as n grows. */
INLINE void load_even_extension(tw_r2r_line line, const number *x, scalar *to) {
    ptrdiff_t last = line.length - 1;
    for (ptrdiff_t j = 1; j < last; j++)
        to[j] = to[2 * last - j] = x[j];
    to[0] = (scalar)(x[0] * line.end_scale);
    to[last] = (scalar)(x[last] * line.end_scale);
}

INLINE void load_odd_extension(ptrdiff_t n, const number *x, scalar *to) {
    to[0] = to[n + 1] = 0;
    for (ptrdiff_t j = 0; j < n; j++) {
        to[j + 1] = -x[j];
        to[2 * n + 1 - j] = x[j];
    }
}

/* Makhoul's order: the even elements, then the odd ones backwards. */
INLINE void load_type_2(ptrdiff_t n, const number *x, ptrdiff_t sign, scalar *to) {
    for (ptrdiff_t j = 0; j < n / 2; j++) {
        to[j] = x[2 * j];
        to[n - 1 - j] = (scalar)sign * x[2 * j + 1];
    }
    if (n % 2)
        to[n / 2] = x[n - 1];
}

INLINE void load_type_3(tw_r2r_line line, const number *x, ptrdiff_t sign, scalar *to) {
    ptrdiff_t n = line.length;
    x += sign < 0 ? n - 1 : 0;
    put(to, 0, (tw_complex){x[0] * line.end_scale, 0});
    for (ptrdiff_t j = 1; j <= n / 2; j++) {
        tw_complex z = multiply(line.before[j], x[j * sign], x[(n - j) * sign]);
        put(to, j, (tw_complex){z.re, -z.im});
    }
}

INLINE void load_type_4(tw_r2r_line line, const number *x, ptrdiff_t sign, scalar *to) {
    ptrdiff_t n = line.length;
    if (n % 2 == 0) {
        for (ptrdiff_t j = 0; j < n / 2; j++)
            put(to, j, multiply(line.before[j], x[2 * j], (scalar)sign * x[n - 1 - 2 * j]));
        return;
    }
    for (ptrdiff_t j = 0; j < n; j++) {
        double value = 2 * j < n ? x[2 * j] : (scalar)-sign * x[2 * (n - j) - 1];
        put(to, j, (tw_complex){value * line.before[j].re, value * line.before[j].im});
    }
}

static void load_line(const tw_r2r_line *line, const void *restrict from, void *restrict to) {
    ptrdiff_t n = line->length;
    ptrdiff_t sign = line->kind >= TWITE_FFT_DST_1 ? -1 : 1;
    switch (line->kind) {
    case TWITE_FFT_DCT_1:
        load_even_extension(*line, from, to);
        break;
    case TWITE_FFT_DST_1:
        load_odd_extension(n, from, to);
        break;
    case TWITE_FFT_DCT_2:
    case TWITE_FFT_DST_2:
        load_type_2(n, from, sign, to);
        break;
    case TWITE_FFT_DCT_3:
        load_type_3(*line, from, 1, to);
        break;
    case TWITE_FFT_DST_3:
        load_type_3(*line, from, -1, to);
        break;
    case TWITE_FFT_DCT_4:
    case TWITE_FFT_DST_4:
        load_type_4(*line, from, sign, to);
        break;
    case TWITE_FFT_HARTLEY:
    case TWITE_FFT_TO_HALF_COMPLEX:
        memcpy(to, from, (size_t)n * SCALAR_BYTES);
        break;
    case TWITE_FFT_FROM_HALF_COMPLEX:
        load_half_complex(n, from, to);
        break;
    }
}

INLINE void store_every_second(ptrdiff_t n, const scalar *from, number *y) {
    for (ptrdiff_t k = 0; k < n; k++)
        y[k] = from[2 * k];
}

INLINE void store_dct_1(tw_r2r_line line, const scalar *from, number *y) {
    ptrdiff_t last = line.length - 1;
    store_every_second(last, from, y);
    y[0] = (scalar)(from[0] / line.end_scale);
    y[last] = (scalar)(from[2 * last] / line.end_scale);
}

INLINE void store_half_complex(ptrdiff_t n, const scalar *from, number *y) {
    store_every_second(n / 2 + 1, from, y);
    for (ptrdiff_t k = 1; 2 * k < n; k++)
        y[n - k] = from[2 * k + 1];
}

INLINE void store_hartley(ptrdiff_t n, const number *from, number *y) {
    y[0] = from[0];
    for (ptrdiff_t k = 1; k <= n / 2; k++) {
        y[k] = from[2 * k] - from[2 * k + 1];
        y[n - k] = from[2 * k] + from[2 * k + 1];
    }
}

/* A loop for each half of the result lets the compiler use vectors. */
INLINE void store_type_2(tw_r2r_line line, const scalar *from, ptrdiff_t sign, number *y) {
    ptrdiff_t n = line.length;
    y += sign < 0 ? n - 1 : 0;
    y[0] = (scalar)(2 * from[0] / line.end_scale);
    for (ptrdiff_t k = 1; k <= n / 2; k++)
        y[k * sign] = (scalar)(2 * multiply(line.after[k], from[2 * k], from[2 * k + 1]).re);
    for (ptrdiff_t k = 1; k <= (n - 1) / 2; k++)
        y[(n - k) * sign] = (scalar)(-2 * multiply(line.after[k], from[2 * k], from[2 * k + 1]).im);
}

INLINE void store_type_3(ptrdiff_t n, const scalar *from, ptrdiff_t sign, number *y) {
    for (ptrdiff_t k = 0; k < n / 2; k++) {
        y[2 * k] = from[k];
        y[2 * k + 1] = (scalar)sign * from[n - 1 - k];
    }
    if (n % 2)
        y[n - 1] = from[n / 2];
}

INLINE void store_type_4(tw_r2r_line line, const scalar *from, ptrdiff_t sign, number *y) {
    ptrdiff_t n = line.length;
    y += sign < 0 ? n - 1 : 0;
    if (n % 2) {
        for (ptrdiff_t k = 0; k < n; k++)
            y[k * sign] = (scalar)(2 * multiply(line.after[k], from[2 * k], from[2 * k + 1]).re);
        return;
    }
    for (ptrdiff_t k = 0; k < n / 2; k++) {
        tw_complex z = multiply(line.after[k], from[2 * k], from[2 * k + 1]);
        y[2 * k * sign] = (scalar)(2 * z.re);
        y[(n - 1 - 2 * k) * sign] = (scalar)(-2 * z.im);
    }
}

static void store_line(const tw_r2r_line *line, const void *restrict from, void *restrict to) {
    ptrdiff_t n = line->length;
    ptrdiff_t sign = line->kind >= TWITE_FFT_DST_1 ? -1 : 1;
    switch (line->kind) {
    case TWITE_FFT_DCT_1:
        store_dct_1(*line, from, to);
        break;
    case TWITE_FFT_DST_1: /* The imaginary parts, from bin 1 on. */
        store_every_second(n, (const scalar *)from + 3, to);
        break;
    case TWITE_FFT_DCT_2:
        store_type_2(*line, from, 1, to);
        break;
    case TWITE_FFT_DST_2:
        store_type_2(*line, from, -1, to);
        break;
    case TWITE_FFT_DCT_3:
    case TWITE_FFT_DST_3:
        store_type_3(n, from, sign, to);
        break;
    case TWITE_FFT_DCT_4:
    case TWITE_FFT_DST_4:
        store_type_4(*line, from, sign, to);
        break;
    case TWITE_FFT_HARTLEY:
        store_hartley(n, from, to);
        break;
    case TWITE_FFT_TO_HALF_COMPLEX:
        store_half_complex(n, from, to);
        break;
    case TWITE_FFT_FROM_HALF_COMPLEX:
        memcpy(to, from, (size_t)n * SCALAR_BYTES);
        break;
    }
}

#endif
