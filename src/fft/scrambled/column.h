/* A column: the stages of `lanes` transforms side by side, in the layout of kernels.h. */
#ifndef TW_FFT_SCRAMBLED_COLUMN_H
#define TW_FFT_SCRAMBLED_COLUMN_H

#include "fft/roots.h"
#include "fft/scrambled/kernels.h"

enum { TW_COLUMN_MAX_STAGES = 8 };

/* The first stage differs between a column's users, who run it themselves. It has `radix` legs,
 * and keeps the outputs from `first_group` on, as `groups` blocks. */
typedef struct tw_column_start {
    size_t radix, first_group, groups;
    /* Chooses the later stages, in place of tw_column_next_radix(); or NULL. */
    size_t (*next_radix)(const tw_scrambled_kernels *kernels, size_t length);
} tw_column_start;

typedef struct tw_column_stage {
    tw_fft_stage shape;
    size_t blocks_per_group;
    const float *twiddles;
} tw_column_stage;

typedef struct tw_column {
    const tw_scrambled_kernels *kernels;
    size_t groups, group_length;
    size_t stage_count; /* After the first. The last of them works within runs. */
    tw_column_stage stages[TW_COLUMN_MAX_STAGES];
    uint32_t *bins; /* For each point at the end, the DFT output that it holds. */
} tw_column;

/* The radix of the next stage for blocks of `length` points. */
size_t tw_column_next_radix(const tw_scrambled_kernels *kernels, size_t length);

/* The shape of a stage of `radix` on blocks of `length` points. */
tw_fft_stage tw_column_stage_shape(const tw_scrambled_kernels *kernels, size_t length,
                                   size_t radix);

/* `length` is a power of two that divides the order of `roots`. */
twite_status tw_column_init(tw_column *column, tw_arena *arena, const tw_scrambled_kernels *kernels,
                            const tw_roots *roots, size_t length, tw_column_start start);

/* The twiddles of stage `index`, from group `group` on. NULL where all are 1. */
const float *tw_column_twiddles(const tw_column *column, size_t index, size_t group);

/* Runs the first `stages` stages on `count` groups from `first`. `data` is the whole column. */
void tw_column_run(const tw_column *column, size_t stages, float *data, size_t first, size_t count,
                   tw_prefetch *prefetch);

#endif
