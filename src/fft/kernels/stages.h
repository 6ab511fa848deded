/* Templates for the stages of a column: its entry, those in place, and its exit. */
#ifndef TW_FFT_KERNELS_STAGES_H
#define TW_FFT_KERNELS_STAGES_H

#include "core/prefetch.h"
#include "fft/kernels/kernels.h"
#include "fft/kernels/lean_eight.h"
#include "fft/kernels/mixed_radix.h"
#include "simd/shuffles.h"

#define PAIR_BYTES ((size_t)2 * SCALAR_BYTES)
#define POINT_BYTES ((size_t)2 * VECTOR_BYTES)

/* A loaded value with two uses. AVX2 is short of registers and of instruction slots, so it does
 * best to read memory in both instructions. AVX-512 is short of loads. */
INLINE vec operand(vec x) {
    return VECTOR_BYTES == 64 ? vec_pin(x) : x;
}

/* A register for each of 16 legs is more than x86 has, so the last 8 count from a second base. */
INLINE char *leg_address(const char *first, size_t leg, ptrdiff_t pitch) {
    if (leg >= 8 && !__builtin_constant_p(pitch)) {
        first += 8 * pitch;
        __asm__("" : "+r"(first));
        leg -= 8;
    }
    return (char *)first + (ptrdiff_t)leg * pitch;
}

INLINE cvec point_load(const void *from) {
    return (cvec){operand(vec_load(from)), operand(vec_load((const scalar *)from + LANES))};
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
    const char *row = leg_address(from->first, leg, from->leg);
    vec a = operand(vec_read(row));
    vec b = operand(vec_read(row + VECTOR_BYTES));
    vec_unzip(&a, &b);
    return from->swapped ? (cvec){b, a} : (cvec){a, b};
}

INLINE void put_row(void (*put)(void *, vec), const row_target *to, size_t leg, cvec x) {
    char *row = leg_address(to->first, leg, to->leg);
    vec a = to->swapped ? x.im : x.re;
    vec b = to->swapped ? x.re : x.im;
    vec_zip(&a, &b);
    put(row, a);
    put(row + VECTOR_BYTES, b);
}

INLINE void store_row(void *target, size_t leg, cvec x) {
    put_row(vec_write, target, leg, x);
}

INLINE void stream_row(void *target, size_t leg, cvec x) {
    put_row(vec_stream, target, leg, x);
}

INLINE void stream_point(void *target, size_t leg, cvec x) {
    const point_legs *to = target;
    vec_stream(to->first + leg * to->leg, x.re);
    vec_stream(to->first + leg * to->leg + VECTOR_BYTES, x.im);
}

INLINE cvec load_point(const void *source, size_t leg) {
    const point_legs *from = source;
    return cvec_load((const void *)(from->first + leg * from->leg));
}

INLINE cvec load_twiddled_point(const void *source, size_t leg) {
    const point_legs *from = source;
    cvec x = load_point(source, leg);
    return leg == 0 ? x : cvec_mul(x, cvec_set(from->twiddles + 2 * (leg - 1)));
}

INLINE cvec load_scaled_point(const void *source, size_t leg) {
    const point_legs *from = source;
    cvec x = point_load(from->first + leg * from->leg);
    return leg == 0 ? cvec_scale(x, from->scale)
                    : cvec_mul(x, cvec_set(from->twiddles + 2 * (leg - 1)));
}

INLINE void store_point(void *target, size_t leg, cvec x) {
    const point_legs *to = target;
    point_store(to->first + leg * to->leg, x);
}

/* The address of the column after the one at `at`, in a row whose last is at `last`. */
INLINE char *next_column(const char *at, const char *last) {
    return (char *)(last - at > (ptrdiff_t)POINT_BYTES ? at + POINT_BYTES : last);
}

INLINE void prefetch_legs(size_t radix, const char *first, ptrdiff_t leg_pitch, ptrdiff_t ahead) {
    if (__builtin_expect(!ahead, 1))
        return;
    uintptr_t row = (uintptr_t)first + (uintptr_t)ahead;
    UNROLL
    for (size_t leg = 0; leg < radix; leg++, row += (uintptr_t)leg_pitch) {
        UNROLL
        for (size_t line = 0; line < POINT_BYTES; line += TW_CACHE_LINE)
            tw_prefetch_line(row + line);
    }
}

INLINE void entry_template(size_t radix, bool inverse, store_fn *store, const tw_dft_block *shape,
                           const char *rows, size_t leg, const uint32_t *places, size_t count,
                           tw_prefetch *prefetch) {
    const tw_dft_block block = *shape;
    const uint32_t *end = places + count;
    size_t last = (block.width - LANES) * PAIR_BYTES;
    ptrdiff_t leg_pitch = (ptrdiff_t)leg * block.row_pitch;
    /* The quickest transforms have one column, and would feel the inner loop. */
    if (store == stream_point || (radix % 4 == 0 && last == 0 && !block.ahead)) {
        tw_prefetch ahead = *prefetch;
        for (; places != end; places++, rows += block.row_pitch) {
            tw_prefetch_step(&ahead);
            any_butterfly(
                radix, load_row, &(row_source){rows, leg_pitch, inverse}, store,
                &(point_legs){.first = block.columns + *places * POINT_BYTES, .leg = POINT_BYTES});
        }
        prefetch->next = ahead.next;
        return;
    }
    for (; places != end; places++, rows += block.row_pitch) {
        char *run = block.columns + *places * POINT_BYTES;
        tw_prefetch_step(prefetch);
        for (const char *at = rows;; at = next_column(at, rows + last), run += block.column_pitch) {
            prefetch_legs(radix, at, leg_pitch, block.ahead);
            any_butterfly(radix, load_row, &(row_source){at, leg_pitch, inverse}, store,
                          &(point_legs){.first = run, .leg = POINT_BYTES});
            if (at == rows + last)
                break;
        }
    }
}

INLINE void butterfly_in_place(size_t radix, point_legs *legs) {
#if VECTOR_BYTES == 32
    if (radix == 8) {
        lean_butterfly_8((void *)legs->first, legs->leg / SCALAR_BYTES, legs->twiddles);
        return;
    }
#endif
    any_butterfly(radix, load_twiddled_point, legs, store_point, legs);
}

INLINE void stage_template(size_t radix, const tw_dft_stage *stage, char *column, size_t blocks,
                           tw_prefetch *prefetch) {
    size_t leg = stage->leg * POINT_BYTES;
    size_t span = stage->count * POINT_BYTES;
    const scalar *twiddles = stage->twiddles;
    tw_prefetch ahead = *prefetch;
    for (; blocks > 0; blocks--, column += radix * leg) {
        point_legs legs = {.first = column, .leg = leg, .twiddles = twiddles};
        do {
            tw_prefetch_step(&ahead);
            butterfly_in_place(radix, &legs);
            legs.first += POINT_BYTES;
            legs.twiddles += 2 * (radix - 1);
        } while (legs.first != column + span);
    }
    prefetch->next = ahead.next;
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
        for (char *at = row;; at = next_column(at, row + last)) {
            prefetch_legs(radix, at, leg_pitch, block.ahead);
            any_butterfly(radix, load_scaled_point, &legs, store_row,
                          &(row_target){at, leg_pitch, inverse});
            if (at == row + last)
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

INLINE void prime_stage_template(const tw_dft_stage *stage, char *column, size_t blocks,
                                 tw_prefetch *prefetch) {
    size_t radix = stage->radix;
    size_t leg = stage->leg * POINT_BYTES;
    const scalar *roots = stage->roots;
    for (; blocks > 0; blocks--, column += radix * leg) {
        point_legs legs = {.first = column, .leg = leg, .twiddles = stage->twiddles};
        for (; legs.first != column + stage->count * POINT_BYTES; legs.first += POINT_BYTES) {
            tw_prefetch_step(prefetch);
            prime_butterfly(radix, roots, &legs);
            legs.twiddles += 2 * (radix - 1);
        }
    }
}

#endif
