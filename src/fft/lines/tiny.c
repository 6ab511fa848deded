/* A short power of two: one kernel does it all. */
#include "fft/lines/line.h"

typedef struct tiny_line {
    tw_line line;
    tw_dft_tiny_fn *kernel;
    void *table;
} tiny_line;

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    (void)scratch;
    const tiny_line *self = (const tiny_line *)line;
    self->kernel(self->table, input, output);
}

static void fill_table(void *table, const tw_dft_kernels *kernels, const tw_roots *roots,
                       tw_line_problem problem) {
    size_t lanes = kernels->lanes;
    size_t pairs = lanes / 2;
    size_t rows = (size_t)1 << (tw_log2(problem.length) + 1) / 2;
    double sign = problem.inverse ? -1 : 1;
    for (size_t pair = 0; pair < pairs; pair++)
        tw_put_pair(kernels, table, pair, (tw_complex){sign, -sign});
    for (size_t column = 0; column < problem.length / rows; column++) {
        for (size_t row = 0; row < rows; row++) {
            tw_complex root = tw_scaled(tw_root_at(roots, row * column), problem.scale);
            size_t at = (1 + 2 * (column / pairs * rows + row)) * pairs + column % pairs;
            tw_put_pair(kernels, table, at, (tw_complex){root.re, root.re});
            tw_put_pair(kernels, table, at + pairs, (tw_complex){sign * root.im, sign * root.im});
        }
    }
}

const tw_line *tw_plan_tiny(tw_planner *planner, tw_line_problem problem) {
    size_t bits = tw_log2(problem.length);
    if (!tw_is_power_of_two(problem.length) || bits > knob("TINY", TW_DFT_MAX_TINY_BITS))
        return NULL;
    const tw_dft_kernels *kernels = NULL;
    for (size_t i = 0; i < planner->tier_count && !kernels; i++)
        kernels = planner->tiers[i]->tiny[bits] ? planner->tiers[i] : NULL;
    if (!kernels)
        return NULL;
    tw_roots roots;
    tiny_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    void *table =
        tw_arena_array(planner->arena, kernels->lanes + 2 * problem.length, planner->pair_bytes);
    if (!self || !table || tw_roots_init(&roots, planner->arena, problem.length) != TWITE_OK)
        return NULL;
    fill_table(table, kernels, &roots, problem);
    *self = (tiny_line){{.run = run}, kernels->tiny[bits], table};
    tw_planner_say(planner, "%zu points in registers of %zu lanes", problem.length, kernels->lanes);
    return &self->line;
}
