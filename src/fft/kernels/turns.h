/* The kernels that transpose, so that what lay across the lanes comes to lie along a column. */
#ifndef TW_FFT_KERNELS_TURNS_H
#define TW_FFT_KERNELS_TURNS_H

#include "fft/kernels/tiles.h"

INLINE void finish_template(bool inverse, bool turned, store_fn *store, const tw_dft_join *join,
                            const char *column, char *rows, tw_prefetch *prefetch) {
    tw_prefetch ahead = *prefetch;
    vec factor = vec_set((scalar)join->scale);
    const char *twiddles = join->twiddles;
    const scalar *turns = join->turns;
    size_t row_pitch = join->row_pitch;
    for (size_t tiles = join->tiles; tiles > 0; tiles--) {
        tw_prefetch_step(&ahead);
        const char *points[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            points[i] = column + i * POINT_BYTES;
        cvec legs[LANES];
        load_tile(legs, points, true, twiddles, factor, turned, turns);
        butterfly(LANES, load_register, legs, store,
                  &(row_target){rows, (ptrdiff_t)row_pitch, inverse});
        column += LANES * POINT_BYTES;
        twiddles += (LANES - 1) * POINT_BYTES;
        rows += POINT_BYTES;
    }
    prefetch->next = ahead.next;
}

/* The points of a tile, and in a column of real signals the end that they are mirrored about. */
typedef struct tile_source {
    const char *column;
    size_t first, length;
} tile_source;

INLINE cvec load_bin(const void *source, size_t i) {
    const tile_source *from = source;
    return point_load(from->column + (from->first + i) * POINT_BYTES);
}

INLINE cvec load_mirrored_bin(const void *source, size_t i) {
    const tile_source *from = source;
    size_t bin = i == 0 && from->first == 0 ? 0 : from->length - from->first - i;
    return point_load(from->column + bin * POINT_BYTES);
}

INLINE cvec load_first_signal(const void *source, size_t i) {
    cvec near = load_bin(source, i);
    cvec far = load_mirrored_bin(source, i);
    return (cvec){vec_add(near.re, far.re), vec_sub(near.im, far.im)};
}

INLINE cvec load_second_signal(const void *source, size_t i) {
    cvec near = load_bin(source, i);
    cvec far = load_mirrored_bin(source, i);
    return (cvec){vec_add(near.im, far.im), vec_sub(far.re, near.re)};
}

/* Half a tile: PAIRS points from `half` on become PAIRS pairs of each row. */
INLINE void turn_half(load_fn *load, const tile_source *tile, size_t half, const char *near,
                      cvec far, char *rows, size_t row_pitch) {
    vec parts[LANES];
    UNROLL
    for (size_t i = 0; i < PAIRS; i++) {
        cvec twist = half + i ? cvec_mul(point_load(near + (half + i) * POINT_BYTES), far) : far;
        cvec x = cvec_mul(load(tile, half + i), twist);
        parts[2 * i] = x.re;
        parts[2 * i + 1] = x.im;
    }
    transpose_squares(parts, LANES);
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        vec_write(rows + pair_in_lane[lane] * row_pitch, parts[lane]);
}

INLINE void turn_template(load_fn *load, const char *column, size_t length, size_t bins,
                          const tw_dft_twists *twists, char *rows, size_t row_pitch) {
    const char *near = twists->near;
    const char *far = twists->far;
    const scalar *corner = twists->corners;
    for (size_t next = 0; next < bins; next += LANES, far += POINT_BYTES, corner += 2) {
        tile_source tile = {column, next + LANES < bins ? next : bins - LANES, length};
        cvec factor = cvec_mul(point_load(far), cvec_set(corner));
        UNROLL
        for (size_t half = 0; half < LANES; half += PAIRS)
            turn_half(load, &tile, half, near, factor, rows + (tile.first + half) * PAIR_BYTES,
                      row_pitch);
    }
}

static void turn(const char *column, size_t length, const tw_dft_twists *twists, char *rows,
                 size_t row_pitch) {
    turn_template(load_bin, column, length, length, twists, rows, row_pitch);
}

static void real_turn(const char *column, size_t length, bool second, const tw_dft_twists *twists,
                      char *rows, size_t row_pitch) {
    if (second)
        turn_template(load_second_signal, column, length, length / 2 + 1, twists, rows, row_pitch);
    else
        turn_template(load_first_signal, column, length, length / 2 + 1, twists, rows, row_pitch);
}

#endif
