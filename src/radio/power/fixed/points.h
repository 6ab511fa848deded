/* What the kernels of kernels.h share: points of 16 lanes, taken a vector at a time. */
#ifndef TW_RADIO_POWER_FIXED_POINTS_H
#define TW_RADIO_POWER_FIXED_POINTS_H

#include "fft/q15/scaling.h"
#include "radio/power/fixed/kernels.h"

enum { POINT_BYTES = sizeof(tw_fixed_point), ROW_BYTES = POINT_BYTES / 2 };

/* `part` goes over the offsets of a row's vectors. */
#define EACH_PART(part) for (size_t part = 0; (part) < ROW_BYTES; (part) += VECTOR_BYTES)

INLINE qpoint read_part(const tw_fixed_point *point, size_t part) {
    return (qpoint){q_pin(q_read((const char *)point->re + part)),
                    q_pin(q_read((const char *)point->im + part))};
}

INLINE void write_part(tw_fixed_point *point, size_t part, qpoint x) {
    q_write((char *)point->re + part, x.re);
    q_write((char *)point->im + part, x.im);
}

/* The legs of a butterfly that works in place. */
typedef struct legs {
    tw_fixed_point *first;
    size_t leg, part;
    qvec factor;            /* Of leg 0. */
    const qpoint *twiddles; /* For each leg. */
    qvec energy;            /* The greatest that was stored. */
} legs;

INLINE void store_point(void *target, size_t leg, qpoint x) {
    const legs *to = target;
    write_part(to->first + leg * to->leg, to->part, x);
}

INLINE void store_noting(void *target, size_t leg, qpoint x) {
    legs *to = target;
    store_point(target, leg, x);
    to->energy = q_max_unsigned(to->energy, energy_of(x));
}

INLINE qpoint load_each_twiddled(const void *source, size_t leg) {
    const legs *from = source;
    return point_mul(read_part(from->first + leg * from->leg, from->part), from->twiddles[leg]);
}

INLINE qpoint load_later_twiddled(const void *source, size_t leg) {
    const legs *from = source;
    return leg == 0 ? point_scale(read_part(from->first, from->part), from->factor)
                    : load_each_twiddled(source, leg);
}

/* A stage on so many butterflies in a row. */
INLINE void sweep(size_t radix, q_load_fn *load, q_store_fn *store, legs *own, size_t count) {
    KEEP_LOOP
    for (const tw_fixed_point *end = own->first + count; own->first != end; own->first++)
        q_butterfly(radix, load, own, store, own);
}

INLINE void hold_twiddles(size_t radix, const tw_q15_twiddle *twiddles, qvec factor, qpoint *held) {
    UNROLL
    for (size_t leg = 1; leg < radix; leg++)
        held[leg] = point_scale(set_twiddle(twiddles + leg - 1), factor);
}

#endif
