/* Untangles the spectrum of a real signal from that of its samples taken as pairs, or tangles it
 * for an inverse. A bin and its mirror image are first brought to one exponent. */
#ifndef TW_FFT_Q15_REAL_H
#define TW_FFT_Q15_REAL_H

#include "fft/q15/complex.h"

/* The weight of bin k is -i w^k, or its conjugate for an inverse. */
typedef struct tw_q15_weights {
    size_t blocks; /* Of the spectrum. */
    /* Points, for the bins from 1 to `blocks`. With one block, pairs, for the lower half. */
    char *near;
    tw_q15_twiddle *far; /* w^(blocks i) */
} tw_q15_weights;

/* `roots` has the signal's length as its order. */
static inline tw_complex tw_q15_weight(const tw_roots *roots, size_t bin, bool inverse) {
    tw_complex root = tw_root_at(roots, bin);
    return (tw_complex){root.im, inverse ? root.re : -root.re};
}

static inline void tw_q15_set_shift(tw_q15_shifts *shifts, size_t lane, int bits) {
    shifts->up[lane] = (int16_t)(bits < 0 && bits > -15 ? 1 << -bits : 1);
    shifts->down[lane] = tw_q15_down(bits);
    shifts->even_bit[lane] = (int16_t)(bits > 0 && bits < 15 ? 1 << bits : 0);
}

twite_status tw_q15_weights_init(tw_q15_weights *weights, tw_arena *arena,
                                 const tw_q15_matrix *matrix, const tw_roots *roots);

/* Of the scratch's stack, for the next two. */
size_t tw_q15_mirror_bytes(const tw_q15_matrix *matrix, const tw_q15_weights *weights);

/* In place. The array grows by a pair, and the exponents become those of the result. */
void tw_q15_untangle(const tw_q15_matrix *matrix, const tw_q15_weights *weights, char *bins,
                     tw_q15_levels levels, const tw_scratch *scratch);

/* In place, on bins whose first pair holds the real parts of the first and of the last. It finds
 * what the levels need by itself. */
void tw_q15_tangle(const tw_q15_matrix *matrix, const tw_q15_weights *weights, char *bins,
                   tw_q15_levels levels, const tw_scratch *scratch);

#endif
