/* The FFT kernels, and the layout that they share.
 *
 * A point is one complex value of `lanes` independent transforms: a vector of real parts, then one
 * of imaginary parts. A run is `radix` points and one point of padding, which keeps the legs of a
 * butterfly out of each other's cache sets. Pitches and legs are counted in floats.
 *
 * Transforms work in place, from natural order to digit-reversed order. A stage splits each block
 * into as many smaller ones as its radix. Its twiddles multiply the inputs.
 */
#ifndef TW_FFT_SCRAMBLED_KERNELS_H
#define TW_FFT_SCRAMBLED_KERNELS_H

#include <stddef.h>

#include "core/isa.h"
#include "core/prefetch.h"

enum {
    TW_FFT_MAX_LANES = 16,
    TW_FFT_MAX_RADIX = 16,
    TW_FFT_TWIST_RADICES = 4,
    TW_FFT_STRIP_WIDTHS = 6,
    TW_FFT_WIDEST_STRIP = 128
};

typedef struct tw_fft_stage {
    size_t radix;
    size_t block_pitch;
    size_t leg; /* From one input of a butterfly to the next. */
    size_t run_pitch;
    size_t runs;       /* Runs in a leg, */
    size_t run_length; /* and butterflies in each: 1 where the whole butterfly lies in one run. */
} tw_fft_stage;

/* Runs a stage on `blocks` blocks. `twiddles` has, for each block, a complex number for each leg
 * from 1 up; or it is NULL where all are 1. */
typedef void tw_fft_stage_fn(const tw_fft_stage *stage, float *data, size_t blocks,
                             const float *twiddles, tw_prefetch *prefetch);

/* The first stage of the six-step method's second pass, on one block. `twists` holds the
 * six-step twiddles as points, in two factors: one for each leg from 1 up, which multiplies that
 * input, then one for each butterfly, which multiplies all its outputs. */
typedef void tw_fft_twist_fn(const tw_fft_stage *stage, float *data, const float *twists,
                             tw_prefetch *prefetch);

/* The last stage of the first pass: one butterfly on each of `runs` runs, which are `run_pitch`
 * apart, transposed as it is stored. Lane j of output k of run r becomes lane k % lanes of point j
 * in row block (r radix + k) / lanes. Row blocks are `row_pitch` apart, and may replace the runs.
 */
typedef void tw_fft_turn_fn(const float *data, size_t runs, size_t run_pitch, const float *twiddles,
                            float *rows, size_t row_pitch, tw_prefetch *prefetch);

enum { TW_FFT_SMALL_LEAF = 16, TW_FFT_LARGE_LEAF = 64 };

/* The last stages of a transform that goes depth first, on `count` leaves of one of those sizes,
 * each of which is followed by a point of padding. With 8 lanes they are all of radix 4. With 16
 * there are only large leaves, of radix 4 and then 16.
 *
 * The first stage has a point of `first_twiddles` for each leg of each leaf, from leg 0 up. The
 * others have twiddles as any stage does, and only three stages have the middle one. The last is
 * transposed as in tw_fft_turn_fn, so that each `lanes` points become a run of `runs`.
 *
 * With 8 lanes, the upper halves of a run's first four points and the lower halves of its last four
 * are left in each other's places. The exit swaps them as it loads, which needs no shuffle. */
typedef struct tw_fft_leaves {
    float *data;
    size_t count;
    const float *first_twiddles, *middle_twiddles, *last_twiddles;
    float *runs;
    uintptr_t wanted; /* Unless it is 0, as many points are prefetched from here. */
} tw_fft_leaves;

typedef void tw_fft_leaves_fn(const tw_fft_leaves *leaves);

/* Multiplies `count` tiles of `lanes` points by the point `factor`, and transposes each into a run,
 * as leaves do. They follow each other without padding, but none starts after `last`. `wanted` is
 * as for leaves. */
typedef void tw_fft_tiles_fn(const float *data, size_t count, const float *last,
                             const float *factor, float *runs, uintptr_t wanted);

/* A real butterfly on 2 `lanes` vectors, transposed into a run. Output 1 also stands in for output
 * 0, and `folded` gets the two sums of tw_fft_entry. */
typedef void tw_fft_real_tile_fn(const float *samples, float *run, float *folded);

/* Copies `bytes`, a multiple of 256, from each of `legs` places `pitch` apart, end to end. It
 * prefetches what follows them. */
typedef void tw_fft_pieces_fn(const char *from, size_t pitch, size_t legs, size_t bytes, char *to);

/* Copies one cache line from each of legs x butterflies rows, cut into pieces of one width; or one
 * piece, if that is wider. Piece i of row j butterflies + q goes to place q legs + j of strip i.
 * `legs` is a multiple of 4. */
typedef struct tw_fft_strips {
    size_t row_bytes, legs, butterflies;
    size_t strip_bytes; /* From one strip to the next. */
} tw_fft_strips;

typedef void tw_fft_strip_fn(const tw_fft_strips *shape, const char *rows, char *strips);

typedef struct tw_scrambled_kernels {
    size_t lanes;
    size_t radix; /* The widest butterfly that suits the registers; a multiple of `lanes`. */
    tw_fft_stage_fn *stage[TW_FFT_MAX_RADIX + 1]; /* By radix: 2 to 8, 10 and 16. */
    tw_fft_twist_fn *twist[TW_FFT_TWIST_RADICES]; /* Radix 2, 4, 8, 16. */
    tw_fft_turn_fn *turn;
    tw_fft_strip_fn *strip[TW_FFT_STRIP_WIDTHS]; /* Pieces of 4 to 128 bytes. */
    /* The rest are NULL unless the radix is the lanes. */
    tw_fft_leaves_fn *leaves[2]; /* [large]. The first may be NULL too. */
    tw_fft_pieces_fn *copy_pieces;
    tw_fft_tiles_fn *turn_tiles;
    tw_fft_real_tile_fn *real_tile;
} tw_scrambled_kernels;

/* `isa` is available. */
const tw_scrambled_kernels *tw_scrambled_kernels_for(tw_isa isa);

static inline size_t tw_fft_point_size(const tw_scrambled_kernels *kernels) {
    return 2 * kernels->lanes;
}

/* Where point `index` starts, padding included. */
static inline size_t tw_fft_offset(const tw_scrambled_kernels *kernels, size_t index) {
    return (index + (index >> __builtin_ctzll(kernels->radix))) * tw_fft_point_size(kernels);
}

#endif
