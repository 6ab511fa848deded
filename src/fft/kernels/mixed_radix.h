/* Butterflies whose radix is no power of two, in the manner of butterflies.h. */
#ifndef TW_FFT_KERNELS_MIXED_RADIX_H
#define TW_FFT_KERNELS_MIXED_RADIX_H

#include "fft/kernels/butterflies.h"

enum { WIDEST_ODD_RADIX = 9 };

INLINE cvec cvec_add(cvec a, cvec b) {
    return (cvec){vec_add(a.re, b.re), vec_add(a.im, b.im)};
}

INLINE cvec cvec_sub(cvec a, cvec b) {
    return (cvec){vec_sub(a.re, b.re), vec_sub(a.im, b.im)};
}

INLINE cvec cvec_scale(cvec x, vec factor) {
    return (cvec){vec_mul(x.re, factor), vec_mul(x.im, factor)};
}

/* sum + x factor */
INLINE cvec cvec_add_scaled(cvec sum, cvec x, vec factor) {
    return (cvec){vec_fma(x.re, factor, sum.re), vec_fma(x.im, factor, sum.im)};
}

/* cos(2 pi step / radix) for part 0, and the sine for part 1. */
INLINE vec odd_root(size_t radix, size_t step, size_t part) {
    static const double roots[WIDEST_ODD_RADIX / 2 + 1][WIDEST_ODD_RADIX / 2 + 1][2] = {
        [3 / 2] = {{1, 0}, {-0.5, 0.86602540378443864676}},
        [5 / 2] = {{1, 0},
                   {0.30901699437494742410, 0.95105651629515357212},
                   {-0.80901699437494742410, 0.58778525229247312917}},
        [7 / 2] = {{1, 0},
                   {0.62348980185873353053, 0.78183148246802980871},
                   {-0.22252093395631440429, 0.97492791218182360702},
                   {-0.90096886790241912624, 0.43388373911755812048}},
        [9 / 2] = {{1, 0},
                   {0.76604444311897803520, 0.64278760968653932632},
                   {0.17364817766693034885, 0.98480775301220805937},
                   {-0.5, 0.86602540378443864676},
                   {-0.93969262078590838405, 0.34202014332566873304}}};
    step %= radix;
    bool mirrored = 2 * step > radix;
    double value = roots[radix / 2][mirrored ? radix - step : step][part];
    return vec_set((scalar)(mirrored && part ? -value : value));
}

/* Outputs k and radix - k, from the sums over the cosines and over the sines. */
INLINE void store_mirrored(store_fn *store, void *target, size_t radix, size_t k, cvec even,
                           cvec odd) {
    store(target, k, (cvec){vec_add(even.re, odd.im), vec_sub(even.im, odd.re)});
    store(target, radix - k, (cvec){vec_sub(even.re, odd.im), vec_add(even.im, odd.re)});
}

/* As a double, this sine is off by nearly half a unit, always the same way. Its distance from 1 is
 * exact enough, and costs no more. */
INLINE cvec times_sine_of_60(cvec x) {
    return cvec_add_scaled(x, x, vec_set((scalar)-0.13397459621556135324));
}

INLINE void odd_butterfly(size_t radix, load_fn *load, const void *source, store_fn *store,
                          void *target) {
    cvec sums[WIDEST_ODD_RADIX / 2 + 1];
    cvec differences[WIDEST_ODD_RADIX / 2 + 1];
    cvec first = load(source, 0);
    cvec total = first;
    UNROLL
    for (size_t j = 1; j <= radix / 2; j++) {
        cvec a = load(source, j);
        cvec b = load(source, radix - j);
        sums[j] = cvec_add(a, b);
        differences[j] = cvec_sub(a, b);
        total = cvec_add(total, sums[j]);
    }
    store(target, 0, total);
    UNROLL
    for (size_t k = 1; k <= radix / 2; k++) {
        cvec even = cvec_add_scaled(first, sums[1], odd_root(radix, k, 0));
        cvec odd = radix == 3 ? times_sine_of_60(differences[1])
                              : cvec_scale(differences[1], odd_root(radix, k, 1));
        UNROLL
        for (size_t j = 2; j <= radix / 2; j++) {
            even = cvec_add_scaled(even, sums[j], odd_root(radix, j * k, 0));
            if (j * k % radix)
                odd = cvec_add_scaled(odd, differences[j], odd_root(radix, j * k, 1));
        }
        store_mirrored(store, target, radix, k, even, odd);
    }
}

/* The same for real legs. It stores outputs 0 to radix / 2, of which the first has only a real
 * part. */
INLINE void real_odd_butterfly(size_t radix, load_real_fn *load, const void *source,
                               store_fn *store, void *target) {
    vec sums[WIDEST_ODD_RADIX / 2 + 1];
    vec differences[WIDEST_ODD_RADIX / 2 + 1];
    vec first = load(source, 0);
    vec total = first;
    UNROLL
    for (size_t j = 1; j <= radix / 2; j++) {
        vec a = load(source, j);
        vec b = load(source, radix - j);
        sums[j] = vec_add(a, b);
        differences[j] = vec_sub(b, a);
        total = vec_add(total, sums[j]);
    }
    store(target, 0, (cvec){total, vec_set(0)});
    UNROLL
    for (size_t k = 1; k <= radix / 2; k++) {
        cvec y = {vec_fma(sums[1], odd_root(radix, k, 0), first),
                  vec_mul(differences[1], odd_root(radix, k, 1))};
        UNROLL
        for (size_t j = 2; j <= radix / 2; j++)
            y = (cvec){vec_fma(sums[j], odd_root(radix, j * k, 0), y.re),
                       vec_fma(differences[j], odd_root(radix, j * k, 1), y.im)};
        store(target, k, y);
    }
}

INLINE cvec load_register(const void *source, size_t leg) {
    return ((const cvec *)source)[leg];
}

INLINE void store_register(void *target, size_t leg, cvec value) {
    ((cvec *)target)[leg] = value;
}

/* Twice an odd radix. The two factors are coprime, so no twiddles stand between them. */
INLINE void twice_odd_butterfly(size_t radix, load_fn *load, const void *source, store_fn *store,
                                void *target) {
    size_t odd = radix / 2;
    cvec halves[2][WIDEST_ODD_RADIX];
    UNROLL
    for (size_t j = 0; j < odd; j++) {
        cvec a = load(source, 2 * j);
        cvec b = load(source, (2 * j + odd) % radix);
        halves[0][j] = cvec_add(a, b);
        halves[1][j] = cvec_sub(a, b);
    }
    UNROLL
    for (size_t parity = 0; parity < 2; parity++) {
        odd_butterfly(odd, load_register, halves[parity], store_register, halves[parity]);
        UNROLL
        for (size_t k = 0; k < odd; k++)
            store(target, k % 2 == parity ? k : k + odd, halves[parity][k]);
    }
}

/* The DFT of 1 to 10, or 16, complex legs. Every load comes before the first store. */
INLINE void any_butterfly(size_t radix, load_fn *load, const void *source, store_fn *store,
                          void *target) {
    if (radix == 1)
        store(target, 0, load(source, 0));
    else if (radix % 2)
        odd_butterfly(radix, load, source, store, target);
    else if (radix & (radix - 1))
        twice_odd_butterfly(radix, load, source, store, target);
    else
        butterfly(radix, load, source, store, target);
}

#endif
