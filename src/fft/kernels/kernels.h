/* The kernels of transforms in natural order, and the layouts that they share.
 *
 * Callers' arrays hold pairs: a real part, then an imaginary part, at any address. A point is one
 * complex value of `lanes` independent transforms: an aligned vector of real parts, then one of
 * imaginary parts. A column is the points of those transforms, one after another.
 *
 * A column is transformed by decimation in time. The entry reads rows of pairs in digit-reversed
 * order, and each stage joins `radix` neighbouring blocks in place. An inverse is the same, with
 * the two parts swapped on the way in and on the way out. Pitches are in bytes.
 *
 * A kernel that takes a prefetch cursor steps it once for each butterfly of one column, or for each
 * tile, and leaves it where the next kernel goes on. The cursor is never NULL.
 */
#ifndef TW_FFT_KERNELS_KERNELS_H
#define TW_FFT_KERNELS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/isa.h"
#include "core/prefetch.h"
#include "twite/fft.h"

enum {
    TW_DFT_MAX_LANES = 16,
    TW_DFT_MAX_RADIX = 16,
    TW_DFT_MAX_PRIME = 61,
    TW_DFT_LOOPED_BITS = 9, /* The tiny transform that looped.h does. */
    TW_DFT_MAX_TINY_BITS = 9
};

typedef struct tw_dft_stage {
    size_t radix;
    size_t leg;           /* Points from one input of a butterfly to the next. */
    size_t count;         /* Butterflies in a block: `leg`, or fewer to do a part. */
    const void *twiddles; /* For each of them, a pair for each leg from 1 up. */
    const void *roots;    /* The prime stage's: `radix` pairs. */
} tw_dft_stage;

/* Columns side by side, and the rows of pairs that they come from or go to. */
typedef struct tw_dft_block {
    ptrdiff_t row_pitch;
    /* Pairs in a row: `lanes` or more. Where it is no multiple, the last column overlaps the one
     * before. */
    size_t width;
    char *columns;
    size_t column_pitch;
    ptrdiff_t ahead; /* From each row to one that is prefetched as it is used; or 0. */
} tw_dft_block;

/* Butterfly i of `count` reads the rows i + k leg, and writes from point places[i] on. */
typedef void tw_dft_entry_fn(const tw_dft_block *block, const char *rows, size_t leg,
                             const uint32_t *places, size_t count, tw_prefetch *prefetch);

/* Runs a stage in place, on `blocks` blocks of radix x leg points that follow each other. */
typedef void tw_dft_stage_fn(const tw_dft_stage *stage, char *column, size_t blocks,
                             tw_prefetch *prefetch);

/* The last stage, which writes rows. Leg 0 is multiplied by `scale`; the twiddles include it. */
typedef void tw_dft_exit_fn(const tw_dft_block *block, char *rows, const tw_dft_stage *stage,
                            double scale);

/* The last stage of a signal that was dealt out to the lanes, or a run of its tiles. Before the DFT
 * across the lanes, lane l of point p is multiplied by w^(l p). A long signal factors that into
 * `twiddles`, counted from the run's first point, and the `turns` of that point. */
typedef struct tw_dft_join {
    const void *twiddles; /* For each tile, a point for each lane from 1 up. With the scale. */
    const void *turns;    /* A pair for each lane from 1 up, for the kernels that take turns. */
    size_t tiles;
    size_t row_pitch; /* Of the output, which is `lanes` rows. */
    double scale;     /* Lane 0's, which has no twiddle. */
} tw_dft_join;

/* Joins the lanes of a column, which hold the DFTs of every lanes-th element of one signal. A tile
 * is `lanes` points. Its output k is `lanes` pairs in row k of `rows`. */
typedef void tw_dft_finish_fn(const tw_dft_join *join, const char *column, char *rows,
                              tw_prefetch *prefetch);

/* The six-step twiddle of point i in tile t is near[i] x far[t] x corners[t]. */
typedef struct tw_dft_twists {
    const void *near, *far; /* Points. */
    const void *corners;    /* Pairs. */
} tw_dft_twists;

/* Twists a column of `length` points, `lanes` or more, and writes the transform of each pair that
 * the entry read as a row. The last tile overlaps the one before, where it must. */
typedef void tw_dft_turn_fn(const char *column, size_t length, const tw_dft_twists *twists,
                            char *rows, size_t row_pitch);

/* The same where each pair that the entry read is two real signals, of odd `length`. It writes
 * twice the bins 0 to length / 2, which are `lanes` or more, of the first signals or of the second.
 */
typedef void tw_dft_real_turn_fn(const char *column, size_t length, bool second,
                                 const tw_dft_twists *twists, char *rows, size_t row_pitch);

/* Writes the conjugates of `count` pairs, lanes / 2 or more, in reverse order and apart from them.
 */
typedef void tw_dft_mirror_fn(const char *input, char *output, size_t count);

/* A whole transform; see tiny.h for the table. `flow` may be NULL. Its cursor is stepped once or,
 * at TW_DFT_LOOPED_BITS, once for every eight vectors of pairs. */
typedef void tw_dft_tiny_fn(const void *table, const char *input, char *output,
                            const tw_flow *flow);

/* Between the spectrum of a real signal and that of its samples taken as pairs. With
 * a = input[k], b = conj(input[mirror - k]) and t = (a - b) w[k], it writes output[k] = b + t and
 * output[mirror - k] = conj(a - t), for k from `first` to `end` - 1, which is at most mirror / 2.
 * w[k] is weights[k - first], or where `turn` is not NULL, that times the pair `turn`, plus 1/2. */
typedef void tw_dft_untangle_fn(const char *input, char *output, size_t mirror, size_t first,
                                size_t end, const void *weights, const void *turn);

/* Multiplies `count` pairs by as many. The output may be the input. */
typedef void tw_dft_multiply_fn(const char *input, const void *factors, char *output, size_t count);

typedef struct tw_dft_kernels {
    size_t lanes, scalar_bytes;
    uint8_t pair_in_lane[TW_DFT_MAX_LANES]; /* Which of a row's pairs the entry puts in a lane. */
    /* NULL where there is no such radix. Kernels that stream write past the caches where the CPU
     * can. An entry that streams takes one column, and a finish needs rows aligned to vectors. */
    tw_dft_entry_fn *entry[TW_DFT_MAX_RADIX + 1][2][2]; /* [radix][streams][inverse] */
    tw_dft_stage_fn *stage[TW_DFT_MAX_RADIX + 1];
    tw_dft_exit_fn *exit[TW_DFT_MAX_RADIX + 1][2]; /* [radix][inverse] */
    tw_dft_stage_fn *prime_stage;                  /* Any odd radix up to TW_DFT_MAX_PRIME. */
    tw_dft_finish_fn *finish[2][2][2];             /* [takes turns][streams][inverse] */
    tw_dft_turn_fn *turn;
    tw_dft_real_turn_fn *real_turn;
    tw_dft_mirror_fn *mirror;
    void (*widen)(const char *numbers, void *pairs, size_t count); /* With no imaginary parts. */
    tw_dft_tiny_fn *tiny[TW_DFT_MAX_TINY_BITS + 1][2]; /* [log2 of the pairs][real and forward] */
    tw_dft_untangle_fn *untangle;
    tw_dft_multiply_fn *multiply;
    /* Whole points, to an aligned target. NULL where a finish is not helped by it. */
    void (*stream_copy)(char *to, const char *from, size_t bytes);
    void (*end_streams)(void); /* Other threads see streamed data only after this. */
    const struct tw_r2r_kernels *real_to_real;
    const struct tw_residue_kernels *residues; /* Or NULL. */
} tw_dft_kernels;

/* `isa` is available. */
const tw_dft_kernels *tw_dft_kernels_for(tw_isa isa, twite_precision precision);

static inline size_t tw_dft_pair_bytes(const tw_dft_kernels *kernels) {
    return 2 * kernels->scalar_bytes;
}

static inline size_t tw_dft_point_bytes(const tw_dft_kernels *kernels) {
    return kernels->lanes * tw_dft_pair_bytes(kernels);
}

#endif
