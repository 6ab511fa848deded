/* Forward DFTs of 2 to 16 complex or 8 to 32 real points, on registers. Lanes are independent
 * transforms, with real and imaginary parts in separate vectors, so nothing here shuffles.
 *
 * A butterfly takes its loads and stores as functions. It loads each input just before its first
 * use and stores each output as soon as it is known, which keeps the fewest values alive.
 */
#ifndef TW_FFT_KERNELS_BUTTERFLIES_H
#define TW_FFT_KERNELS_BUTTERFLIES_H

#include <stdbool.h>
#include <stddef.h>

#include "simd/simd.h"

typedef struct cvec {
    vec re, im;
} cvec;

typedef vec load_real_fn(const void *source, size_t leg);
typedef cvec load_fn(const void *source, size_t leg);
typedef void store_fn(void *target, size_t leg, cvec value);

INLINE cvec cvec_load(const scalar *from) {
    return (cvec){vec_pin(vec_load(from)), vec_pin(vec_load(from + LANES))};
}

INLINE void cvec_store(scalar *to, cvec x) {
    vec_store(to, x.re);
    vec_store(to + LANES, x.im);
}

/* One complex number, real part first, in every lane. */
INLINE cvec cvec_set(const scalar *pair) {
    return (cvec){vec_set(pair[0]), vec_set(pair[1])};
}

INLINE cvec cvec_mul(cvec a, cvec b) {
    return (cvec){vec_fnma(a.im, b.im, vec_mul(a.re, b.re)),
                  vec_fma(a.im, b.re, vec_mul(a.re, b.im))};
}

/* cos(2 pi step / 32) and sin(2 pi step / 32), for steps 0 to 31. */
INLINE double cosine_32(size_t step) {
    static const double quadrant[9] = {1.0,
                                       0.98078528040323044913,
                                       0.92387953251128675613,
                                       0.83146961230254523708,
                                       0.70710678118654752440,
                                       0.55557023301960222474,
                                       0.38268343236508977173,
                                       0.19509032201612826785,
                                       0.0};
    size_t folded = step <= 16 ? step : 32 - step;
    return folded <= 8 ? quadrant[folded] : -quadrant[16 - folded];
}

INLINE double sine_32(size_t step) {
    return cosine_32((step + 24) % 32);
}

INLINE cvec root_32(size_t step) {
    return (cvec){vec_set((scalar)cosine_32(step)), vec_set((scalar)-sine_32(step))};
}

/* x exp(-2 pi i step / 32), for steps 1 to 15 but 8, as a vector times `*scale`. The scale rides
 * on the additions that follow, as FMAs, so the rotation costs two operations, not four. */
INLINE cvec rotate(cvec x, size_t step, vec *scale) {
    double cosine = cosine_32(step);
    double sine = sine_32(step);
    bool by_cosine = step <= 4 || step >= 12;
    *scale = vec_set((scalar)(by_cosine ? cosine : sine));
    if (step == 4)
        return (cvec){vec_add(x.re, x.im), vec_sub(x.im, x.re)};
    if (step == 12)
        return (cvec){vec_sub(x.re, x.im), vec_add(x.im, x.re)};
    vec ratio = vec_set((scalar)(by_cosine ? sine / cosine : cosine / sine));
    if (by_cosine)
        return (cvec){vec_fma(ratio, x.im, x.re), vec_fnma(ratio, x.re, x.im)};
    return (cvec){vec_fma(ratio, x.re, x.im), vec_fms(ratio, x.im, x.re)};
}

/* Makes outputs k and k + size / 2 from the DFTs of the even and odd inputs, which fill the
 * two halves of x. */
INLINE void join_pair(cvec *x, size_t size, size_t k) {
    cvec a = x[k];
    cvec b = x[k + size / 2];
    if (k == 0) {
        x[k] = (cvec){vec_add(a.re, b.re), vec_add(a.im, b.im)};
        x[k + size / 2] = (cvec){vec_sub(a.re, b.re), vec_sub(a.im, b.im)};
    } else if (4 * k == size) {
        x[k] = (cvec){vec_add(a.re, b.im), vec_sub(a.im, b.re)};
        x[k + size / 2] = (cvec){vec_sub(a.re, b.im), vec_add(a.im, b.re)};
    } else {
        vec scale;
        b = rotate(b, 32 * k / size, &scale);
        x[k] = (cvec){vec_fma(scale, b.re, a.re), vec_fma(scale, b.im, a.im)};
        x[k + size / 2] = (cvec){vec_fnma(scale, b.re, a.re), vec_fnma(scale, b.im, a.im)};
    }
}

INLINE void join(cvec *x, size_t size) {
    UNROLL
    for (size_t k = 0; k < size / 2; k++)
        join_pair(x, size, k);
}

/* dftN transforms the legs first, first + step, ... into x. */
INLINE void dft2(cvec *x, load_fn *load, const void *source, size_t first, size_t step) {
    x[0] = load(source, first);
    x[1] = load(source, first + step);
    join(x, 2);
}

INLINE void dft4(cvec *x, load_fn *load, const void *source, size_t first, size_t step) {
    dft2(x, load, source, first, 2 * step);
    dft2(x + 2, load, source, first + step, 2 * step);
    join(x, 4);
}

INLINE void butterfly_2(load_fn *load, const void *source, store_fn *store, void *target) {
    cvec x[2];
    dft2(x, load, source, 0, 1);
    store(target, 0, x[0]);
    store(target, 1, x[1]);
}

INLINE void butterfly_4(load_fn *load, const void *source, store_fn *store, void *target) {
    cvec x[4];
    dft4(x, load, source, 0, 1);
    UNROLL
    for (size_t k = 0; k < 4; k++)
        store(target, k, x[k]);
}

INLINE void butterfly_8(load_fn *load, const void *source, store_fn *store, void *target) {
    cvec x[8];
    dft4(x, load, source, 0, 2);
    dft4(x + 4, load, source, 1, 2);
    UNROLL
    for (size_t k = 0; k < 4; k++) {
        join_pair(x, 8, k);
        store(target, k, x[k]);
        store(target, k + 4, x[k + 4]);
    }
}

INLINE void butterfly_16(load_fn *load, const void *source, store_fn *store, void *target) {
    cvec x[16];
    dft4(x, load, source, 0, 4);
    dft4(x + 4, load, source, 2, 4);
    dft4(x + 8, load, source, 1, 4);
    dft4(x + 12, load, source, 3, 4);
    UNROLL
    for (size_t k = 0; k < 4; k++) {
        join_pair(x, 8, k);
        if (k % 2 == 0) {
            join_pair(x + 8, 8, k);
            join_pair(x, 16, k);
            join_pair(x, 16, k + 4);
            UNROLL
            for (size_t i = k; i < 16; i += 4)
                store(target, i, x[i]);
        } else {
            /* Two operations more than three join_pair, but those would all be FMAs, and leave
             * idle the adders of a CPU that has its own. */
            cvec y[4] = {x[k], x[k + 4], cvec_mul(x[k + 8], root_32(2 * k)),
                         cvec_mul(x[k + 12], root_32(6 * k))};
            join(y + 2, 2);
            join(y, 4);
            UNROLL
            for (size_t i = 0; i < 4; i++)
                store(target, k + 4 * i, y[i]);
        }
    }
}

/* The DFT of `radix` complex legs: 2, 4, 8 or 16. Every load comes before the first store. */
INLINE void butterfly(size_t radix, load_fn *load, const void *source, store_fn *store,
                      void *target) {
    if (radix == 2)
        butterfly_2(load, source, store, target);
    else if (radix == 4)
        butterfly_4(load, source, store, target);
    else if (radix == 8)
        butterfly_8(load, source, store, target);
    else
        butterfly_16(load, source, store, target);
}

/* Real input. The DFT of `size` real legs is kept in size / 2 complex values: outputs 1 and up in
 * their places, and in place 0 the sums of the even and of the odd legs, which outputs 0 and
 * size / 2 are the sum and the difference of. */

INLINE void join_real_ends(cvec *y, const cvec *even, const cvec *odd, size_t size) {
    y[0] = (cvec){vec_add(even[0].re, even[0].im), vec_add(odd[0].re, odd[0].im)};
    y[size / 4] = (cvec){vec_sub(even[0].re, even[0].im), vec_sub(odd[0].im, odd[0].re)};
}

/* Makes outputs k and size / 2 - k. */
INLINE void join_real_pair(cvec *y, const cvec *even, const cvec *odd, size_t size, size_t k) {
    vec scale;
    cvec a = even[k];
    cvec b = rotate(odd[k], 32 * k / size, &scale);
    y[k] = (cvec){vec_fma(scale, b.re, a.re), vec_fma(scale, b.im, a.im)};
    y[size / 2 - k] = (cvec){vec_fnma(scale, b.re, a.re), vec_fms(scale, b.im, a.im)};
}

INLINE void join_real(cvec *y, const cvec *even, const cvec *odd, size_t size) {
    join_real_ends(y, even, odd, size);
    UNROLL
    for (size_t k = 1; k < size / 4; k++)
        join_real_pair(y, even, odd, size, k);
}

INLINE void real_dft4(cvec *y, load_real_fn *load, const void *source, size_t first, size_t step) {
    cvec even = {load(source, first), load(source, first + 2 * step)};
    cvec odd = {load(source, first + step), load(source, first + 3 * step)};
    join_real(y, &even, &odd, 4);
}

INLINE void real_dft8(cvec *y, load_real_fn *load, const void *source, size_t first, size_t step) {
    cvec halves[4];
    real_dft4(halves, load, source, first, 2 * step);
    real_dft4(halves + 2, load, source, first + step, 2 * step);
    join_real(y, halves, halves + 2, 8);
}

INLINE void real_dft16(cvec *y, load_real_fn *load, const void *source, size_t first, size_t step) {
    cvec halves[8];
    real_dft8(halves, load, source, first, 2 * step);
    real_dft8(halves + 4, load, source, first + step, 2 * step);
    join_real(y, halves, halves + 4, 16);
}

/* The DFT of `radix` real legs: 8, 16 or 32. Stores places 0 to radix / 2 - 1. */
INLINE void real_butterfly(size_t radix, load_real_fn *load, const void *source, store_fn *store,
                           void *target) {
    cvec halves[2][8];
    cvec y[16];
    UNROLL
    for (size_t odd = 0; odd < 2; odd++) {
        if (radix == 8)
            real_dft4(halves[odd], load, source, odd, 2);
        else if (radix == 16)
            real_dft8(halves[odd], load, source, odd, 2);
        else
            real_dft16(halves[odd], load, source, odd, 2);
    }
    join_real_ends(y, halves[0], halves[1], radix);
    store(target, 0, y[0]);
    store(target, radix / 4, y[radix / 4]);
    UNROLL
    for (size_t k = 1; k < radix / 4; k++) {
        join_real_pair(y, halves[0], halves[1], radix, k);
        store(target, k, y[k]);
        store(target, radix / 2 - k, y[radix / 2 - k]);
    }
}

#endif
