/* Roots of unity in double precision, from two small tables. */
#ifndef TW_FFT_ROOTS_H
#define TW_FFT_ROOTS_H

#include <stdint.h>

#include "core/memory.h"
#include "twite/core.h"

typedef struct tw_complex {
    double re, im;
} tw_complex;

typedef struct tw_coarse_root {
    tw_complex rounded, error;
} tw_coarse_root;

typedef struct tw_roots {
    size_t order;
    unsigned fine_bits;
    tw_complex *fine; /* Less 1, so small. */
    tw_coarse_root *coarse;
} tw_roots;

twite_status tw_roots_init(tw_roots *roots, tw_arena *arena, size_t order);

/* exp(-2 pi i power / order), to little more than half a unit in the last place of 1, for a power
 * below the order. */
static inline tw_complex tw_root_at(const tw_roots *roots, size_t power) {
    const tw_coarse_root *coarse = &roots->coarse[power >> roots->fine_bits];
    tw_complex a = coarse->rounded;
    tw_complex b = roots->fine[power & (((size_t)1 << roots->fine_bits) - 1)];
    return (tw_complex){a.re + (a.re * b.re - a.im * b.im + coarse->error.re),
                        a.im + (a.re * b.im + a.im * b.re + coarse->error.im)};
}

/* The same for any power, where `order` divides the table's. */
static inline tw_complex tw_root(const tw_roots *roots, uint64_t power, size_t order) {
    return tw_root_at(roots, (size_t)(power % order) * (roots->order / order));
}

#endif
