/* A column: the stages of `lanes` transforms side by side, in the layout of kernels.h. */
#ifndef TW_FFT_SCRAMBLED_COLUMN_H
#define TW_FFT_SCRAMBLED_COLUMN_H

#include "fft/roots.h"
#include "fft/scrambled/kernels.h"

enum { TW_COLUMN_MAX_STAGES = 16 };

/* The radix of the next stage for blocks of `length` points. */
typedef size_t tw_radix_chooser(const tw_scrambled_kernels *kernels, size_t length);

/* The first stage differs between a column's users, who run it themselves. It has `radix` legs,
 * and keeps the outputs from `first_group` on, as `groups` blocks. */
typedef struct tw_column_start {
    size_t radix, first_group, groups;
    /* Chooses the later stages, in place of tw_column_next_radix(); or NULL. */
    tw_radix_chooser *next_radix;
} tw_column_start;

typedef struct tw_column_stage {
    tw_fft_stage shape;
    size_t block_points, blocks_per_group;
    const float *twiddles;
} tw_column_stage;

typedef struct tw_column {
    const tw_scrambled_kernels *kernels;
    size_t groups, group_length;
    size_t run_bits;    /* A power of two has the padding of runs, and other lengths have none. */
    size_t stage_count; /* After the first. The last of them works within runs. */
    tw_column_stage stages[TW_COLUMN_MAX_STAGES];
    uint32_t *bins; /* For each point at the end, the DFT output that it holds. */
} tw_column;

tw_radix_chooser tw_column_next_radix;

static inline size_t tw_column_offset(const tw_column *column, size_t point) {
    return (point + (point >> column->run_bits)) * tw_fft_point_size(column->kernels);
}

/* The shape of a stage of `radix` on blocks of `length` points, with the padding of runs. */
tw_fft_stage tw_column_stage_shape(const tw_scrambled_kernels *kernels, size_t length,
                                   size_t radix);

/* `length` has no prime factor above 7, and divides the order of `roots`. */
twite_status tw_column_init(tw_column *column, tw_arena *arena, const tw_scrambled_kernels *kernels,
                            const tw_roots *roots, size_t length, tw_column_start start);

/* The twiddles of stage `index`, from group `group` on. NULL where all are 1. */
const float *tw_column_twiddles(const tw_column *column, size_t index, size_t group);

/* Runs the first `stages` stages on `count` groups from `first`. `data` is the whole column. */
void tw_column_run(const tw_column *column, size_t stages, float *data, size_t first, size_t count,
                   tw_prefetch *prefetch);

/* Goes on depth first: runs those stages on the blocks that start before point `end`, and have not
 * had them. `next_blocks` has an entry for each stage, which starts as 0. */
void tw_column_run_through(const tw_column *column, size_t stages, float *data, size_t end,
                           size_t *next_blocks);

#endif
