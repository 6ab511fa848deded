/* A short power of two: one kernel does it all. */
#include "fft/lines/line.h"

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    line->kernel.run(line->kernel.table, input, output, scratch->flow);
}

static void fill_table(void *table, const tw_dft_kernels *kernels, const tw_roots *roots,
                       tw_line_problem problem) {
    size_t pairs = kernels->lanes / 2;
    size_t rows = (size_t)1 << (tw_log2(problem.length) + 1) / 2;
    double sign = problem.inverse ? -1 : 1;
    for (size_t pair = 0; pair < pairs; pair++)
        tw_put_pair(kernels, table, pair, (tw_complex){sign, -sign});
    size_t at = pairs;
    for (size_t column = 0; column < problem.length / rows; column += pairs) {
        for (size_t row = 0; row < rows; row++, at += pairs) {
            for (size_t pair = 0; pair < pairs; pair++, at++) {
                tw_complex root =
                    tw_scaled(tw_root(roots, row * (column + pair), problem.length), problem.scale);
                double im = sign * root.im;
                tw_put_pair(kernels, table, at, (tw_complex){root.re, root.re});
                tw_put_pair(kernels, table, at + pairs, (tw_complex){im, im});
            }
        }
    }
}

static void fill_weights(void *weights, const tw_dft_kernels *kernels, const tw_roots *roots) {
    size_t pairs = kernels->lanes / 2;
    for (size_t k = 0; k < roots->order / 2; k++) {
        tw_complex root = tw_root_at(roots, k);
        tw_complex weight = {(1 + root.im) / 2, -root.re / 2};
        size_t at = k / pairs * pairs + k;
        tw_put_pair(kernels, weights, at, (tw_complex){weight.re, weight.re});
        tw_put_pair(kernels, weights, at + pairs, (tw_complex){-weight.im, weight.im});
    }
}

const tw_line *tw_plan_tiny(tw_planner *planner, tw_line_problem problem) {
    size_t pairs = problem.real ? problem.length / 2 : problem.length;
    if (!tw_is_power_of_two(problem.length) || pairs == 0 || (problem.real && problem.inverse))
        return NULL;
    size_t bits = tw_log2(pairs);
    const tw_dft_kernels *kernels = NULL;
    for (size_t i = 0; i < planner->tier_count && !kernels && bits <= TW_DFT_MAX_TINY_BITS; i++)
        kernels = planner->tiers[i]->tiny[bits][problem.real] ? planner->tiers[i] : NULL;
    if (!kernels)
        return NULL;
    tw_roots roots;
    size_t table_pairs = kernels->lanes / 2 + 2 * pairs;
    tw_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    char *table = tw_arena_array(planner->arena, table_pairs + (problem.real ? 2 * pairs : 0),
                                 planner->pair_bytes);
    if (!self || !table || tw_roots_init(&roots, planner->arena, problem.length) != TWITE_OK)
        return NULL;
    fill_table(table, kernels, &roots,
               (tw_line_problem){pairs, false, problem.inverse, .scale = problem.scale});
    if (problem.real)
        fill_weights(table + table_pairs * planner->pair_bytes, kernels, &roots);
    size_t steps = bits < TW_DFT_LOOPED_BITS ? 1 : pairs / (4 * kernels->lanes);
    *self = (tw_line){run, .prefetch_steps = steps,
                      .kernel = {kernels->tiny[bits][problem.real], table}};
    tw_planner_say(planner, "%zu %spoints in registers of %zu lanes", problem.length,
                   problem.real ? "real " : "", kernels->lanes);
    return self;
}
