/* Templates for the stages of a column: its entry, those in place, and its exit. */
#ifndef TW_FFT_KERNELS_STAGES_H
#define TW_FFT_KERNELS_STAGES_H

#include "fft/kernels/kernels.h"
#include "fft/kernels/mixed_radix.h"
#include "simd/shuffles.h"

#define PAIR_BYTES ((size_t)2 * SCALAR_BYTES)
#define POINT_BYTES ((size_t)2 * VECTOR_BYTES)

INLINE cvec point_load(const void *from) {
    return cvec_load(from);
}

INLINE void point_store(void *to, cvec x) {
    cvec_store(to, x);
}

typedef struct row_source {
    const char *first;
    ptrdiff_t leg;
    bool swapped;
} row_source;

typedef struct row_target {
    char *first;
    ptrdiff_t leg;
    bool swapped;
} row_target;

typedef struct point_legs {
    char *first;
    size_t leg;
    const scalar *twiddles;
    vec scale;
} point_legs;

INLINE cvec load_row(const void *source, size_t leg) {
    const row_source *from = source;
    const char *row = from->first + (ptrdiff_t)leg * from->leg;
    vec a = vec_pin(vec_read(row));
    vec b = vec_pin(vec_read(row + VECTOR_BYTES));
    vec_unzip(&a, &b);
    return from->swapped ? (cvec){b, a} : (cvec){a, b};
}

INLINE void store_row(void *target, size_t leg, cvec x) {
    const row_target *to = target;
    char *row = to->first + (ptrdiff_t)leg * to->leg;
    vec a = to->swapped ? x.im : x.re;
    vec b = to->swapped ? x.re : x.im;
    vec_zip(&a, &b);
    vec_write(row, a);
    vec_write(row + VECTOR_BYTES, b);
}

INLINE cvec load_point(const void *source, size_t leg) {
    const point_legs *from = source;
    return point_load(from->first + leg * from->leg);
}

INLINE cvec load_twiddled_point(const void *source, size_t leg) {
    const point_legs *from = source;
    cvec x = load_point(source, leg);
    return leg == 0 ? x : cvec_mul(x, cvec_set(from->twiddles + 2 * (leg - 1)));
}

INLINE cvec load_scaled_point(const void *source, size_t leg) {
    const point_legs *from = source;
    cvec x = load_twiddled_point(source, leg);
    return leg == 0 ? cvec_scale(x, from->scale) : x;
}

INLINE void store_point(void *target, size_t leg, cvec x) {
    const point_legs *to = target;
    point_store(to->first + leg * to->leg, x);
}

/* The offset of the column after the one at `offset`, in a row whose last is at `last`. */
INLINE size_t next_column(size_t offset, size_t last) {
    return offset + POINT_BYTES < last ? offset + POINT_BYTES : last;
}

INLINE void entry_template(size_t radix, bool inverse, const tw_dft_block *shape, const char *rows,
                           size_t leg, const uint32_t *firsts, size_t count) {
    const tw_dft_block block = *shape;
    size_t last = (block.width - LANES) * PAIR_BYTES;
    ptrdiff_t leg_pitch = (ptrdiff_t)leg * block.row_pitch;
    for (size_t i = 0; i < count; i++) {
        const char *row = rows + (ptrdiff_t)firsts[i] * block.row_pitch;
        char *run = block.columns + i * radix * POINT_BYTES;
        for (size_t offset = 0;; offset = next_column(offset, last), run += block.column_pitch) {
            any_butterfly(radix, load_row, &(row_source){row + offset, leg_pitch, inverse},
                          store_point, &(point_legs){.first = run, .leg = POINT_BYTES});
            if (offset == last)
                break;
        }
    }
}

INLINE void stage_template(size_t radix, const tw_dft_stage *stage, char *column, size_t blocks) {
    size_t leg = stage->leg * POINT_BYTES;
    const scalar *twiddles = stage->twiddles;
    for (; blocks > 0; blocks--, column += radix * leg) {
        point_legs legs = {.first = column, .leg = leg, .twiddles = twiddles};
        do {
            any_butterfly(radix, load_twiddled_point, &legs, store_point, &legs);
            legs.first += POINT_BYTES;
            legs.twiddles += 2 * (radix - 1);
        } while (legs.first != column + leg);
    }
}

INLINE void exit_template(size_t radix, bool inverse, const tw_dft_block *shape, char *rows,
                          const tw_dft_stage *stage, double scale) {
    const tw_dft_block block = *shape;
    size_t count = stage->leg;
    size_t last = (block.width - LANES) * PAIR_BYTES;
    ptrdiff_t leg_pitch = (ptrdiff_t)count * block.row_pitch;
    point_legs legs = {NULL, count * POINT_BYTES, stage->twiddles, vec_set((scalar)scale)};
    for (size_t i = 0; i < count; i++, legs.twiddles += 2 * (radix - 1)) {
        char *row = rows + (ptrdiff_t)i * block.row_pitch;
        legs.first = block.columns + i * POINT_BYTES;
        for (size_t offset = 0;; offset = next_column(offset, last)) {
            any_butterfly(radix, load_scaled_point, &legs, store_row,
                          &(row_target){row + offset, leg_pitch, inverse});
            if (offset == last)
                break;
            legs.first += block.column_pitch;
        }
    }
}

/* odd_butterfly(), for a radix that is known only now. */
INLINE void prime_butterfly(size_t radix, const scalar *roots, point_legs *legs) {
    cvec sums[TW_DFT_MAX_PRIME / 2 + 1];
    cvec differences[TW_DFT_MAX_PRIME / 2 + 1];
    cvec first = load_point(legs, 0);
    cvec total = first;
    for (size_t j = 1; j <= radix / 2; j++) {
        cvec a = load_twiddled_point(legs, j);
        cvec b = load_twiddled_point(legs, radix - j);
        sums[j] = cvec_add(a, b);
        differences[j] = cvec_sub(b, a); /* The roots hold the sines negated. */
        total = cvec_add(total, sums[j]);
    }
    store_point(legs, 0, total);
    for (size_t k = 1; k <= radix / 2; k++) {
        cvec even = first;
        cvec odd = {vec_set(0), vec_set(0)};
        size_t step = k;
        for (size_t j = 1; j <= radix / 2; j++) {
            even = cvec_add_scaled(even, sums[j], vec_set(roots[2 * step]));
            odd = cvec_add_scaled(odd, differences[j], vec_set(roots[2 * step + 1]));
            step = step + k < radix ? step + k : step + k - radix;
        }
        store_mirrored(store_point, legs, radix, k, even, odd);
    }
}

static void prime_stage(const tw_dft_stage *stage, char *column, size_t blocks) {
    size_t radix = stage->radix;
    size_t leg = stage->leg * POINT_BYTES;
    const scalar *roots = stage->twiddles;
    for (; blocks > 0; blocks--, column += radix * leg) {
        point_legs legs = {.first = column, .leg = leg, .twiddles = roots + 2 * radix};
        for (; legs.first != column + leg; legs.first += POINT_BYTES) {
            prime_butterfly(radix, roots, &legs);
            legs.twiddles += 2 * (radix - 1);
        }
    }
}

#endif
