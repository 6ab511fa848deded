/* The kernels that transpose, so that what lay across the lanes comes to lie along a column. */
#ifndef TW_FFT_KERNELS_TURNS_H
#define TW_FFT_KERNELS_TURNS_H

#include "fft/kernels/stages.h"

/* Wide vectors are loaded half at a time, which does the dearest step of transposing them. */
#define SQUARE (VECTOR_BYTES > 16 ? LANES / 2 : LANES)

static const uint8_t pair_in_lane[LANES] = {EACH_LANE(PAIR_IN_LANE, 0)};

/* Lanes `first` to `first` + SQUARE - 1 of the vectors that are a point apart. */
INLINE void load_transposed(vec *lanes, const char *vectors, size_t first) {
    UNROLL
    for (size_t i = 0; i < SQUARE; i++) {
        const char *low = vectors + pair_in_lane[i] * POINT_BYTES;
#if VECTOR_BYTES > 16
        lanes[i] =
            vec_load_halves(low, vectors + pair_in_lane[i + SQUARE] * POINT_BYTES, first / SQUARE);
#else
        lanes[i] = vec_read(low + first * SCALAR_BYTES);
#endif
    }
    transpose_squares(lanes, SQUARE);
}

INLINE void finish_template(bool inverse, bool turned, store_fn *store, const tw_dft_join *join,
                            const char *column, char *rows, tw_prefetch *prefetch) {
    tw_prefetch ahead = *prefetch;
    vec factor = vec_set((scalar)join->scale);
    const char *twiddles = join->twiddles;
    const scalar *turns = join->turns;
    size_t row_pitch = join->row_pitch;
    for (size_t tiles = join->tiles; tiles > 0; tiles--) {
        tw_prefetch_step(&ahead);
        cvec legs[LANES];

        UNROLL
        for (size_t first = 0; first < LANES; first += SQUARE) {
            vec re[SQUARE];
            vec im[SQUARE];
            load_transposed(re, column, first);
            load_transposed(im, column + VECTOR_BYTES, first);
            UNROLL
            for (size_t i = 0; i < SQUARE; i++) {
                size_t leg = pair_in_lane[first + i];
                cvec x = {re[i], im[i]};
                legs[leg] = leg ? cvec_mul(x, point_load(twiddles + (leg - 1) * POINT_BYTES))
                                : cvec_scale(x, factor);
                if (turned && leg)
                    legs[leg] = cvec_mul(legs[leg], cvec_set(turns + 2 * (leg - 1)));
            }
        }
        butterfly(LANES, load_register, legs, store,
                  &(row_target){rows, (ptrdiff_t)row_pitch, inverse});
        column += LANES * POINT_BYTES;
        twiddles += (LANES - 1) * POINT_BYTES;
        rows += POINT_BYTES;
    }
    prefetch->next = ahead.next;
}

/* Half a tile: PAIRS points become PAIRS pairs of each row. */
INLINE void turn_half(const char *points, const char *near, cvec far, bool first_half, char *rows,
                      size_t row_pitch) {
    vec parts[LANES];
    UNROLL
    for (size_t i = 0; i < PAIRS; i++) {
        cvec twist = first_half && i == 0 ? far : cvec_mul(point_load(near + i * POINT_BYTES), far);
        cvec x = cvec_mul(point_load(points + i * POINT_BYTES), twist);
        parts[2 * i] = x.re;
        parts[2 * i + 1] = x.im;
    }
    transpose_squares(parts, LANES);
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        vec_write(rows + pair_in_lane[lane] * row_pitch, parts[lane]);
}

static void turn(const char *column, size_t length, const tw_dft_twists *twists, char *rows,
                 size_t row_pitch) {
    const char *near = twists->near;
    const char *far = twists->far;
    const scalar *corner = twists->corners;
    for (size_t next = 0; next < length; next += LANES, far += POINT_BYTES, corner += 2) {
        size_t first = next + LANES < length ? next : length - LANES;
        cvec factor = cvec_mul(point_load(far), cvec_set(corner));
        UNROLL
        for (size_t half = 0; half < LANES; half += PAIRS)
            turn_half(column + (first + half) * POINT_BYTES, near + half * POINT_BYTES, factor,
                      half == 0, rows + (first + half) * PAIR_BYTES, row_pitch);
    }
}

#endif
