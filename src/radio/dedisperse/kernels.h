/* The kernels of the convolving filter bank, and of what is made from its channels. */
#ifndef TW_RADIO_DEDISPERSE_KERNELS_H
#define TW_RADIO_DEDISPERSE_KERNELS_H

#include <stdint.h>

#include "core/isa.h"
#include "unpack/shape.h"

/* Samples as a matrix with a row for each frame. Strips of `lanes` columns become points. */
typedef struct tw_strip_load {
    const char *const *rows;
    size_t points; /* In a strip. A real one has the row `points` later as its imaginary part. */
    size_t first_byte, strips;
    float *columns;
    size_t column_pitch;
} tw_strip_load;

/* The bins of `lanes` channels. They come in blocks, with a point for each channel. Each block is
 * transposed, so that the channels become the lanes. */
typedef struct tw_bin_gather {
    const float *matrix;
    size_t blocks, block_pitch;
    const uint32_t *sources; /* Of each channel, within a block. */
    const float *chirp;      /* A point for each bin, in the order in which they come, */
    const uint32_t *targets; /* and where in `series` it goes. */
    float *series;
} tw_bin_gather;

/* The frames of one transform. They are of `lanes` channels, as points at `offsets`; or, where that
 * is NULL, of one channel, as pairs in a row. */
typedef struct tw_series {
    float *streams[2];
    const uint32_t *offsets;
} tw_series;

/* Frames in a row that add to one cell. So that floats sum them well, there are no more than
 * TW_MOST_SEGMENT_FRAMES. */
typedef struct tw_segment {
    uint32_t count, cell;
    int32_t position; /* Of the first, for `edges`. */
} tw_segment;

enum { TW_MOST_SEGMENT_FRAMES = 1024 };

/* A cell has the sums of P, or else of PP, QQ, Re(P Q*) and Im(P Q*). */
typedef struct tw_cells {
    const tw_segment *segments, *end;
    char *sums;
    char *squares; /* Of each stream's powers, as doubles; or NULL. */
    size_t cell_bytes;
    size_t plane_pitch; /* In values. */
    /* Or NULL. For each lane, the position from which frames add to the next cell. */
    const int32_t *edges;
} tw_cells;

typedef void tw_cell_adder(const tw_series *series, const tw_cells *cells);

typedef struct tw_dedisperse_kernels {
    void (*load_strips[TW_NUMBER_TYPES][2])(const tw_strip_load *load); /* [type][real] */
    void (*gather_bins[2])(const tw_bin_gather *gather);                /* [conjugates] */
    tw_cell_adder *add_lanes[2][2][2]; /* [crossed][with squares][with edges] */
    tw_cell_adder *add_pairs[2][2];
    /* Writes `count` frames of the first stream as pairs, each times its pair of `turns`. A frame's
     * channels follow each other, and frames are `pitch` floats apart. */
    void (*store_frames)(const tw_series *series, const float *turns, size_t count, float *rows,
                         size_t pitch);
    /* The rest take `count` pairs. This makes them from (numbers[i] - i numbers[count + i]) x
     * turns[i]. */
    void (*fold_real)(const float *numbers, const float *turns, size_t count, float *pairs);
    void (*multiply)(const float *pairs, const float *factors, size_t count, float *products);
    /* As `multiply`, on pairs that come in turn from `rising`, and conjugated from before
     * `falling`.
     */
    void (*multiply_mirrored)(const float *rising, const float *falling, const float *factors,
                              size_t count, float *products);
} tw_dedisperse_kernels;

/* `isa` is available. */
const tw_dedisperse_kernels *tw_dedisperse_kernels_for(tw_isa isa);

#endif
