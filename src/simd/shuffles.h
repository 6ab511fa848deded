/* Moves between the two ways in which vectors hold complex numbers: as PAIRS pairs of a real and an
 * imaginary part, as callers store them, or with the parts in separate vectors.
 *
 * Shuffles are cheap within a cell of 16 bytes, and dear across cells.
 */
#ifndef TW_SIMD_SHUFFLES_H
#define TW_SIMD_SHUFFLES_H

#include <string.h>

#include "simd/simd.h"

#define PAIRS (LANES / 2)
#define CELL (16 / SCALAR_BYTES)

/* At any address. */
INLINE vec vec_read(const void *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void vec_write(void *to, vec x) {
    memcpy(to, &x, sizeof x);
}

#define UNZIP(lane, part)                                                                          \
    ((lane) % CELL / (CELL / 2) * LANES + (lane) / CELL * CELL + (lane) % (CELL / 2) * 2 + (part))
#define ZIP(lane, half)                                                                            \
    ((lane) % 2 * LANES + (lane) / CELL * CELL + (lane) % CELL / 2 + (half) * (CELL / 2))

/* Two vectors of pairs become one of real and one of imaginary parts, without crossing cells. */
INLINE void vec_unzip(vec *a, vec *b) {
    vec evens = SHUFFLE(*a, *b, EACH_LANE(UNZIP, 0));
    *b = SHUFFLE(*a, *b, EACH_LANE(UNZIP, 1));
    *a = evens;
}

/* The reverse of vec_unzip(). */
INLINE void vec_zip(vec *a, vec *b) {
    vec low = SHUFFLE(*a, *b, EACH_LANE(ZIP, 0));
    *b = SHUFFLE(*a, *b, EACH_LANE(ZIP, 1));
    *a = low;
}

/* Which of the LANES pairs vec_unzip() puts in a lane. */
#define PAIR_IN_LANE(lane, unused) (UNZIP(lane, 0) / 2)

#define OTHER_PART(lane, unused) ((lane) ^ 1)
#define ONE_PART(lane, part) ((lane) / 2 * 2 + (part))
#define MIRRORED_PAIR(lane, unused) ((lane) ^ (LANES - 2))

INLINE vec pairs_swap_parts(vec x) {
    return SHUFFLE(x, x, EACH_LANE(OTHER_PART, 0));
}

INLINE vec pairs_reverse(vec x) {
    return SHUFFLE(x, x, EACH_LANE(MIRRORED_PAIR, 0));
}

#define NEGATED_PAIR(lane, unused) ((LANES - (lane) / 2 * 2) % LANES + (lane) % 2)
#define FIRST_PAIR_OF_SECOND(lane, unused) ((lane) < 2 ? LANES + (lane) : (lane))
#define MIRRORED_ABOUT_NEXT(lane, unused) (LANES - (lane) / 2 * 2 + (lane) % 2)

/* Pair i comes from i places before the start of `next`, which follows `x`. */
INLINE vec pairs_mirror(vec x, vec next) {
#if VECTOR_BYTES == 32 /* The compiler would take three shuffles. */
    vec negated = SHUFFLE(x, x, EACH_LANE(NEGATED_PAIR, 0));
    return SHUFFLE(negated, next, EACH_LANE(FIRST_PAIR_OF_SECOND, 0));
#else
    return SHUFFLE(x, next, EACH_LANE(MIRRORED_ABOUT_NEXT, 0));
#endif
}

/* The pair (-1, 1), PAIRS times. */
INLINE vec pairs_minus_plus(void) {
    return (vec){EACH_LANE(MINUS_IN_EVEN_LANES, 0)};
}

#define PART_OF(lane, pair) ((pair)[(lane) % 2])

INLINE vec pairs_set(const scalar *pair) {
    return (vec){EACH_LANE(PART_OF, pair)};
}

/* x w, given the real part of w twice in `re`, and its imaginary part twice in `im`. */
INLINE vec pairs_mul_parts(vec x, vec re, vec im) {
    return vec_fms_fma(x, re, vec_mul(pairs_swap_parts(x), im));
}

#if !defined(vec_evens_twice)
#define vec_evens_twice(x) SHUFFLE(x, x, EACH_LANE(ONE_PART, 0))
#define vec_odds_twice(x) SHUFFLE(x, x, EACH_LANE(ONE_PART, 1))
#endif

/* x times the pairs at `factors`. */
INLINE vec pairs_mul_at(vec x, const void *factors) {
    const void *again = factors;
    __asm__("" : "+r"(again)); /* Two loads are cheaper than two shuffles. */
    vec first = vec_read(factors);
    vec second = vec_read(again);
    return pairs_mul_parts(x, vec_evens_twice(first), vec_odds_twice(second));
}

INLINE vec pairs_mul(vec x, vec w) {
    return pairs_mul_parts(x, vec_evens_twice(w), vec_odds_twice(w));
}

/* Of each two neighbouring runs of `width` lanes, `a` gives its second for the first of `b`. */
#define FIRST_RUNS(lane, width) ((lane) & (width) ? LANES + (lane) - (width) : (lane))
#define SECOND_RUNS(lane, width)                                                                   \
    (((lane) & (width) ? LANES + (lane) : (lane) + (width)) % (2 * LANES))
#define EXCHANGE(a, b, width)                                                                      \
    do {                                                                                           \
        vec first_ = SHUFFLE(a, b, EACH_LANE(FIRST_RUNS, width));                                  \
        (b) = SHUFFLE(a, b, EACH_LANE(SECOND_RUNS, width));                                        \
        (a) = first_;                                                                              \
    } while (0)

/* One step of transposing `count` rows: between rows that are `apart`, for runs of `width`. */
INLINE void exchange_runs(vec *rows, size_t count, size_t apart, size_t width) {
    UNROLL
    for (size_t i = 0; i < count; i++) {
        if (i & apart)
            continue;
        if (width == 2)
            EXCHANGE(rows[i], rows[i + apart], 2);
        else if (width == 4)
            EXCHANGE(rows[i], rows[i + apart], 4);
        else
            EXCHANGE(rows[i], rows[i + apart], 8);
    }
}

/* Transposes PAIRS vectors of pairs in place. */
INLINE void pairs_transpose(vec *rows) {
    UNROLL
    for (size_t step = 0; step < 3; step++) {
        if (1U << step < PAIRS)
            exchange_runs(rows, PAIRS, 1U << step, 2U << step);
    }
}

/* Transposes each square of `count` lanes in `count` vectors. It is CELL or more. */
INLINE void transpose_squares(vec *rows, size_t count) {
    UNROLL
    for (size_t i = 0; i < count; i += CELL) {
        vec_unzip(rows + i, rows + i + 1);
        if (CELL == 4) {
            vec_unzip(rows + i + 2, rows + i + 3);
            vec_unzip(rows + i, rows + i + 2);
            vec_unzip(rows + i + 1, rows + i + 3);
        }
    }
    UNROLL
    for (size_t step = 1; step < 4; step++) {
        if (1U << step >= CELL && 1U << step < count)
            exchange_runs(rows, count, 1U << step, 1U << step);
    }
}

#endif
