/* Complex arithmetic and forward DFTs in 16 bits. Nothing here scales: the caller leaves room. */
#ifndef TW_FFT_Q15_BUTTERFLIES_H
#define TW_FFT_Q15_BUTTERFLIES_H

#include "fft/q15/kernels.h"
#include "simd/q15.h"

#define Q_POINT_BYTES ((size_t)2 * VECTOR_BYTES)

typedef struct qpoint {
    qvec re, im;
} qpoint;

typedef qpoint q_load_fn(const void *source, size_t leg);
typedef void q_store_fn(void *target, size_t leg, qpoint x);

INLINE qpoint read_point(const char *from) {
    return (qpoint){q_pin(q_read(from)), q_pin(q_read(from + VECTOR_BYTES))};
}

INLINE qpoint read_point_swapped_if(bool swapped, const char *from) {
    size_t first = swapped ? VECTOR_BYTES : 0;
    return (qpoint){q_pin(q_read(from + first)), q_pin(q_read(from + (first ^ VECTOR_BYTES)))};
}

INLINE void write_point(char *to, qpoint x) {
    q_write(to, x.re);
    q_write(to + VECTOR_BYTES, x.im);
}

INLINE qpoint read_pairs(const char *from) {
    qpoint x = read_point(from);
    q_unzip(&x.re, &x.im);
    return x;
}

INLINE void write_pairs(char *to, qpoint x) {
    q_zip(&x.re, &x.im);
    write_point(to, x);
}

INLINE qpoint set_twiddle(const tw_q15_twiddle *twiddle) {
    return (qpoint){q_set_twice(twiddle->re), q_set_twice(twiddle->im)};
}

INLINE qpoint point_add(qpoint a, qpoint b) {
    return (qpoint){q_add(a.re, b.re), q_add(a.im, b.im)};
}

INLINE qpoint point_sub(qpoint a, qpoint b) {
    return (qpoint){q_sub(a.re, b.re), q_sub(a.im, b.im)};
}

INLINE qpoint point_scale(qpoint x, qvec factor) {
    return (qpoint){q_mul(x.re, factor), q_mul(x.im, factor)};
}

INLINE qpoint point_mul(qpoint x, qpoint w) {
    return (qpoint){q_sub(q_mul(x.re, w.re), q_mul(x.im, w.im)),
                    q_add(q_mul(x.re, w.im), q_mul(x.im, w.re))};
}

/* The product of two twiddles can round to just over 1. */
INLINE qpoint twiddle_mul(qpoint v, qpoint w) {
    return (qpoint){q_sub_saturated(q_mul(v.re, w.re), q_mul(v.im, w.im)),
                    q_add_saturated(q_mul(v.re, w.im), q_mul(v.im, w.re))};
}

/* a - i b, and a + i b. */
INLINE qpoint minus_turned(qpoint a, qpoint b) {
    return (qpoint){q_add(a.re, b.im), q_sub(a.im, b.re)};
}

INLINE qpoint plus_turned(qpoint a, qpoint b) {
    return (qpoint){q_sub(a.re, b.im), q_add(a.im, b.re)};
}

/* x exp(-i pi / 4), for a modulus up to half the range. */
INLINE qpoint eighth_turn(qpoint x) {
    return point_scale((qpoint){q_add(x.re, x.im), q_sub(x.im, x.re)}, q_set(23170));
}

INLINE void q_dft4(qpoint *y, q_load_fn *load, const void *source, size_t first, size_t step) {
    qpoint a = load(source, first);
    qpoint b = load(source, first + 2 * step);
    qpoint even_sum = point_add(a, b);
    qpoint even_difference = point_sub(a, b);
    a = load(source, first + step);
    b = load(source, first + 3 * step);
    qpoint odd_sum = point_add(a, b);
    qpoint odd_difference = point_sub(a, b);
    y[0] = point_add(even_sum, odd_sum);
    y[2] = point_sub(even_sum, odd_sum);
    y[1] = minus_turned(even_difference, odd_difference);
    y[3] = plus_turned(even_difference, odd_difference);
}

/* The DFT of 2, 4 or 8 legs. Every load comes before the first store. */
INLINE void q_butterfly(size_t radix, q_load_fn *load, const void *source, q_store_fn *store,
                        void *target) {
    qpoint even[4];
    qpoint odd[4];
    if (radix == 2) {
        even[0] = load(source, 0);
        odd[0] = load(source, 1);
        store(target, 0, point_add(even[0], odd[0]));
        store(target, 1, point_sub(even[0], odd[0]));
        return;
    }
    q_dft4(even, load, source, 0, radix / 4);
    if (radix == 8)
        q_dft4(odd, load, source, 1, 2);
    UNROLL
    for (size_t k = 0; k < 4; k++) {
        if (radix == 4) {
            store(target, k, even[k]);
            continue;
        }
        qpoint b = k % 2 ? eighth_turn(odd[k]) : odd[k];
        store(target, k, k < 2 ? point_add(even[k], b) : minus_turned(even[k], b));
        store(target, k + 4, k < 2 ? point_sub(even[k], b) : plus_turned(even[k], b));
    }
}

#endif
