/* Loads a tile of points for the butterfly that joins their lanes. */
#ifndef TW_FFT_KERNELS_TILES_H
#define TW_FFT_KERNELS_TILES_H

#include "fft/kernels/stages.h"

/* Wide vectors are loaded half at a time, which does the dearest step of transposing them. */
#define SQUARE (VECTOR_BYTES > 16 ? LANES / 2 : LANES)

static const uint8_t pair_in_lane[LANES] = {EACH_LANE(PAIR_IN_LANE, 0)};

/* Lanes `first` to `first` + SQUARE - 1 of the vectors that are `offset` bytes into the points. */
INLINE void load_transposed(vec *lanes, const char *const *points, size_t offset, size_t first) {
    UNROLL
    for (size_t i = 0; i < SQUARE; i++) {
        const char *low = points[pair_in_lane[i]] + offset;
#if VECTOR_BYTES > 16
        lanes[i] = vec_load_halves(low, points[pair_in_lane[i + SQUARE]] + offset, first / SQUARE);
#else
        lanes[i] = vec_read(low + first * SCALAR_BYTES);
#endif
    }
    transpose_squares(lanes, SQUARE);
}

/* The legs are the lanes of the points, times the factors of a tw_dft_join. Lanes that an entry has
 * `unzipped` from pairs are not in the signal's order. */
INLINE void load_tile(cvec *legs, const char *const *points, bool unzipped, const char *twiddles,
                      vec scale, bool turned, const scalar *turns) {
    UNROLL
    for (size_t first = 0; first < LANES; first += SQUARE) {
        vec re[SQUARE];
        vec im[SQUARE];
        load_transposed(re, points, 0, first);
        load_transposed(im, points, VECTOR_BYTES, first);
        UNROLL
        for (size_t i = 0; i < SQUARE; i++) {
            size_t leg = unzipped ? pair_in_lane[first + i] : first + i;
            cvec x = {re[i], im[i]};
            legs[leg] = leg ? cvec_mul(x, point_load(twiddles + (leg - 1) * POINT_BYTES))
                            : cvec_scale(x, scale);
            if (turned && leg)
                legs[leg] = cvec_mul(legs[leg], cvec_set(turns + 2 * (leg - 1)));
        }
    }
}

#endif
