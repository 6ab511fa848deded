/* Complex lines that share vectors, a line to a lane. Either they lie side by side already, or they
 * are copied so. */
#include <string.h>

#include "core/error.h"
#include "fft/column.h"
#include "fft/copy.h"
#include "fft/passes/pass.h"

/* Past LONGEST_BYTES a column leaves L2. From SHORT_ROW up, a contiguous line is quicker alone. */
enum { LONGEST_BYTES = 512 << 10, SHORT_ROW = 64 };

typedef struct columns_pass {
    tw_pass pass;
    tw_pass_problem problem;
    tw_dft_column column;
    tw_dft_groups groups;
} columns_pass;

static void run_side_by_side(const tw_pass *pass, const char *input, char *output, size_t group,
                             size_t end, const tw_scratch *scratch) {
    const columns_pass *self = (const columns_pass *)pass;
    for (; group < end; group++) {
        size_t offset = group * self->groups.width * tw_dft_pair_bytes(self->column.kernels);
        tw_dft_column_transform(&self->column, tw_dft_group_width(&self->groups, group),
                                input + offset, self->problem.input_stride, output + offset,
                                self->problem.output_stride, scratch->buffer,
                                scratch->flow ? scratch->flow->prefetch : (tw_prefetch){0});
    }
}

static void run_gathered(const tw_pass *pass, const char *input, char *output, size_t piece,
                         size_t end, const tw_scratch *scratch) {
    const columns_pass *self = (const columns_pass *)pass;
    const tw_pass_problem *problem = &self->problem;
    size_t lanes = self->column.kernels->lanes;
    size_t length = self->column.length;
    size_t pair_bytes = tw_dft_pair_bytes(self->column.kernels);
    tw_steps packed = {(ptrdiff_t)(lanes * pair_bytes), (ptrdiff_t)pair_bytes};
    char *matrix = scratch->stack;
    for (size_t first = piece * lanes; piece < end; piece++, first += lanes) {
        size_t count = tw_min(lanes, problem->across.length - first);
        if (count < lanes)
            memset(matrix, 0, length * lanes * pair_bytes);
        tw_copy_lines(matrix, packed, input + (ptrdiff_t)first * problem->across.input,
                      (tw_steps){problem->input_stride, problem->across.input}, pair_bytes, length,
                      count);
        tw_dft_column_transform(&self->column, lanes, matrix, packed.element, matrix,
                                packed.element, scratch->buffer, (tw_prefetch){0});
        tw_copy_lines(output + (ptrdiff_t)first * problem->across.output,
                      (tw_steps){problem->output_stride, problem->across.output}, matrix, packed,
                      pair_bytes, length, count);
    }
}

/* The widest that the lines fill, if they can be columns at all. */
static const tw_dft_kernels *choose_kernels(const tw_planner *planner,
                                            const tw_pass_problem *problem) {
    if (problem->line.real || !tw_is_smooth(problem->line.length, TW_DFT_MAX_PRIME))
        return NULL;
    for (size_t i = 0; i < planner->tier_count; i++) {
        const tw_dft_kernels *kernels = planner->tiers[i];
        if (kernels->lanes <= problem->across.length)
            return problem->line.length <= LONGEST_BYTES / tw_dft_point_bytes(kernels) ? kernels
                                                                                       : NULL;
    }
    return NULL;
}

static columns_pass *create(tw_planner *planner, const tw_pass_problem *problem,
                            const tw_dft_kernels *kernels, const char *manner, bool far) {
    tw_line_problem line = problem->line;
    tw_roots roots;
    columns_pass *self = tw_arena_array(planner->arena, 1, sizeof *self);
    if (!self || tw_roots_init(&roots, planner->arena, line.length) != TWITE_OK)
        return NULL;
    self->problem = *problem;
    tw_planner_say(planner, "%zu points %s %zu lanes: ", line.length, manner, kernels->lanes);
    tw_dft_column_options options = {line.length,  line.inverse, true,
                                     line.inverse, line.scale,   far};
    return tw_dft_column_init(&self->column, planner, kernels, &roots, options) == TWITE_OK ? self
                                                                                            : NULL;
}

const tw_pass *tw_plan_columns(tw_planner *planner, const tw_pass_problem *problem) {
    const tw_dft_kernels *kernels = choose_kernels(planner, problem);
    ptrdiff_t pair_bytes = (ptrdiff_t)planner->pair_bytes;
    if (!kernels || problem->across.input != pair_bytes || problem->across.output != pair_bytes)
        return NULL;
    size_t bytes = problem->line.length * problem->across.length * planner->pair_bytes;
    columns_pass *self =
        create(planner, problem, kernels, "side by side in", bytes >= TW_FAR_BYTES);
    if (!self)
        return NULL;
    self->groups = tw_dft_group_columns(&self->column, problem->across.length);
    self->pass =
        (tw_pass){run_side_by_side, self->groups.count, .buffer_bytes = self->groups.buffer_bytes};
    return &self->pass;
}

const tw_pass *tw_plan_gathered_columns(tw_planner *planner, const tw_pass_problem *problem) {
    const tw_dft_kernels *kernels = choose_kernels(planner, problem);
    size_t length = problem->line.length;
    if (!kernels || length >= SHORT_ROW || (length >= 16 && tw_is_power_of_two(length)))
        return NULL;
    /* Gathering can leave lanes idle, so one wider piece does for two. */
    for (size_t i = planner->tier_count; i-- > 0 && kernels->lanes < problem->across.length;)
        kernels = planner->tiers[i];
    columns_pass *self = create(planner, problem, kernels, "gathered into", false);
    if (!self)
        return NULL;
    self->pass = (tw_pass){run_gathered, tw_divide_up(problem->across.length, kernels->lanes),
                           self->column.pitch, .stack_bytes = self->column.pitch};
    return &self->pass;
}
