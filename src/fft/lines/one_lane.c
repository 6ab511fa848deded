/* A length too short to split: it runs as a column, and the other lanes idle. */
#include <string.h>

#include "fft/column.h"
#include "fft/copy.h"
#include "fft/lines/line.h"

enum { LONGEST = 40 };

typedef struct one_lane_line {
    tw_line line;
    tw_dft_column column;
} one_lane_line;

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const tw_dft_column *column = &((const one_lane_line *)line)->column;
    size_t pair_bytes = tw_dft_pair_bytes(column->kernels);
    size_t point_bytes = tw_dft_point_bytes(column->kernels);
    size_t bytes = column->length * pair_bytes;
    char *matrix = scratch->stack;
    /* Rows a pair apart overlap: the idle lanes get the same signal, shifted. */
    memcpy(matrix, input, bytes);
    memset(matrix + bytes, 0, point_bytes);
    tw_dft_column_transform(column, column->kernels->lanes, matrix, (ptrdiff_t)pair_bytes, matrix,
                            (ptrdiff_t)point_bytes, scratch->buffer, (tw_prefetch){0});
    tw_copy_lines(output, (tw_steps){.element = (ptrdiff_t)pair_bytes}, matrix,
                  (tw_steps){.element = (ptrdiff_t)point_bytes}, pair_bytes, column->length, 1);
}

const tw_line *tw_plan_one_lane(tw_planner *planner, tw_line_problem problem) {
    if (problem.length > LONGEST)
        return NULL;
    const tw_dft_kernels *kernels = planner->tiers[0];
    tw_roots roots;
    one_lane_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    if (!self || tw_roots_init(&roots, planner->arena, problem.length) != TWITE_OK)
        return NULL;
    tw_planner_say(planner, "%zu points in one lane: ", problem.length);
    tw_dft_column_options options = {problem.length, problem.inverse, true, problem.inverse,
                                     .scale = problem.scale};
    if (tw_dft_column_init(&self->column, planner, kernels, &roots, options) != TWITE_OK)
        return NULL;
    self->line =
        (tw_line){run, self->column.pitch,
                  .stack_bytes = tw_stack_bytes(planner, (problem.length + 1) * kernels->lanes)};
    return &self->line;
}
