/* Transforms down the columns of a matrix of pairs, a vector of neighbouring columns at a time. */
#ifndef TW_FFT_COLUMN_H
#define TW_FFT_COLUMN_H

#include "core/integer.h"
#include "fft/planner.h"
#include "fft/radices.h"

typedef struct tw_dft_column_options {
    size_t length; /* As for tw_choose_radices(). */
    bool swaps_in;
    bool exits; /* Or else the result stays in the column. */
    bool swaps_out;
    double scale; /* The exit's. */
    bool far;     /* The matrix has TW_FAR_BYTES or more. */
} tw_dft_column_options;

typedef struct tw_dft_step {
    tw_dft_stage_fn *run;
    tw_dft_stage stage;
    size_t near_blocks; /* In a block of the last step that stays in L1. */
} tw_dft_step;

typedef struct tw_dft_column {
    const tw_dft_kernels *kernels;
    size_t length;
    size_t pitch; /* From one column to the next, in a buffer. */
    tw_dft_entry_fn *entry;
    size_t entry_radix, entry_count;
    const uint32_t *places;
    size_t step_count;
    size_t near_steps; /* The first ones, whose blocks stay in L1. */
    tw_dft_step *steps;
    tw_dft_exit_fn *exit;
    tw_dft_stage exit_stage;
    double scale;
    bool far;
} tw_dft_column;

/* The length divides the order of `roots`. Adds the radices to the description's last line. */
twite_status tw_dft_column_init(tw_dft_column *column, tw_planner *planner,
                                const tw_dft_kernels *kernels, const tw_roots *roots,
                                tw_dft_column_options options);

/* How often tw_dft_column_steps() steps its prefetch cursor. */
size_t tw_dft_column_prefetch_steps(const tw_dft_column *column);

static inline tw_dft_block tw_dft_column_rows(const tw_dft_column *column, ptrdiff_t row_pitch,
                                              size_t width, char *buffer) {
    return (tw_dft_block){row_pitch, width, buffer, column->pitch, column->far ? row_pitch : 0};
}

static inline void tw_dft_column_enter(const tw_dft_column *column, const tw_dft_block *block,
                                       const char *rows, tw_prefetch *prefetch) {
    column->entry(block, rows, column->entry_count, column->places, column->entry_count, prefetch);
}

/* Runs the first steps, `near_steps` or more, depth first on one block of the last of them. */
void tw_dft_column_block(const tw_dft_column *column, size_t step_count, char *points,
                         tw_prefetch *prefetch);

/* Runs the stages between entry and exit, on one column. */
static inline void tw_dft_column_steps(const tw_dft_column *column, char *points,
                                       tw_prefetch *prefetch) {
    size_t blocks = column->exit ? column->exit_stage.radix : 1;
    if (column->step_count == column->near_steps) {
        for (const tw_dft_step *step = column->steps; step != column->steps + column->step_count;
             step++)
            step->run(&step->stage, points, blocks * step->near_blocks, prefetch);
        return;
    }
    for (size_t i = 0; i < blocks; i++)
        tw_dft_column_block(
            column, column->step_count,
            points + i * column->exit_stage.leg * tw_dft_point_bytes(column->kernels), prefetch);
}

/* The whole transform of `width` columns, `lanes` or more. The output may be the input. */
void tw_dft_column_transform(const tw_dft_column *column, size_t width, const char *input,
                             ptrdiff_t input_pitch, char *output, ptrdiff_t output_pitch,
                             char *buffer, tw_prefetch prefetch);

/* Cuts the columns of a matrix into groups that go through the buffer together. The last one takes
 * what is left, so none is narrower than a vector. */
typedef struct tw_dft_groups {
    size_t total, width, count;
    size_t buffer_bytes;
} tw_dft_groups;

/* `total` is `lanes` or more. */
tw_dft_groups tw_dft_group_columns(const tw_dft_column *column, size_t total);

static inline size_t tw_dft_group_width(const tw_dft_groups *groups, size_t index) {
    return index + 1 < groups->count ? groups->width : groups->total - index * groups->width;
}

#endif
