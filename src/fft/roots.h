/* Roots of unity in double precision, as products from two small tables. */
#ifndef TW_FFT_ROOTS_H
#define TW_FFT_ROOTS_H

#include <stdint.h>

#include "core/memory.h"
#include "twite/core.h"

typedef struct tw_complex {
    double re, im;
} tw_complex;

typedef struct tw_roots {
    size_t order;
    unsigned fine_bits;
    tw_complex *fine, *coarse;
} tw_roots;

/* `order` is a power of two. */
twite_status tw_roots_init(tw_roots *roots, tw_arena *arena, size_t order);

/* exp(-2 pi i power / order), to a few units in the last place. `order` divides the table's. */
static inline tw_complex tw_root(const tw_roots *roots, uint64_t power, size_t order) {
    unsigned finer = (unsigned)(__builtin_ctzll(roots->order) - __builtin_ctzll(order));
    size_t index = (size_t)(power & (order - 1)) << finer;
    tw_complex a = roots->coarse[index >> roots->fine_bits];
    tw_complex b = roots->fine[index & (((size_t)1 << roots->fine_bits) - 1)];
    return (tw_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

#endif
