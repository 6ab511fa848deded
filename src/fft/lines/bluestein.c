/* Any length, by Bluestein's method: a correlation, done with transforms of a convenient length.
 *
 * With the chirp c[m] = w^(m^2 / 2), X[k] = conj(c[k]) sum over n of x[n] conj(c[n]) c[n + k].
 * Written with n + k, not the usual n - k, it takes the same forward transform twice.
 */
#include <string.h>

#include "core/error.h"
#include "fft/lines/line.h"

typedef struct bluestein_line {
    tw_line line;
    const tw_dft_kernels *kernels;
    const tw_line *inner;
    size_t length, outputs, padded_length, own_stack;
    char *chirp;    /* Conjugated. */
    char *response; /* The transform of the reversed chirp, with all scales. */
} bluestein_line;

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const bluestein_line *self = (const bluestein_line *)line;
    size_t pair_bytes = tw_dft_pair_bytes(self->kernels);
    char *padded = scratch->stack;
    tw_scratch rest = tw_scratch_after(scratch, self->own_stack, true);
    self->kernels->multiply(input, self->chirp, padded, self->length);
    memset(padded + self->length * pair_bytes, 0,
           (self->padded_length - self->length) * pair_bytes);
    self->inner->run(self->inner, padded, padded, &rest);
    self->kernels->multiply(padded, self->response, padded, self->padded_length);
    self->inner->run(self->inner, padded, padded, &rest);
    self->kernels->multiply(padded, self->chirp, output, self->outputs);
}

/* The least power of two times a small odd number that holds `least` points. */
static size_t convenient_length(size_t least, size_t lanes) {
    static const size_t odd_factors[] = {1, 3, 5, 7, 9, 15, 25};
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < TW_COUNT(odd_factors); i++) {
        size_t length = odd_factors[i] * (i == 0 ? 1 : lanes * lanes);
        while (length < least)
            length *= 2;
        best = tw_min(best, length);
    }
    return best;
}

static twite_status make_tables(bluestein_line *self, tw_arena *temporary,
                                tw_line_problem problem) {
    size_t length = self->length;
    tw_roots roots;
    tw_scratch scratch = {.buffer = tw_arena_array(temporary, self->inner->buffer_bytes, 1),
                          .stack = tw_arena_array(temporary, self->inner->stack_bytes, 1)};
    if (temporary->failed)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_roots_init(&roots, temporary, 2 * length));
    double scale = problem.scale / (double)self->padded_length;
    size_t square = 0; /* m^2 modulo 2 length */
    for (size_t m = 0; m < length + self->outputs - 1; m++) {
        tw_complex chirp = tw_conjugate_if(problem.inverse, tw_root_at(&roots, square));
        if (m < length)
            tw_put_pair(self->kernels, self->chirp, m, tw_conjugate_if(true, chirp));
        tw_put_pair(self->kernels, self->response, m ? self->padded_length - m : 0,
                    tw_scaled(chirp, scale));
        for (square += 2 * m + 1; square >= 2 * length;)
            square -= 2 * length;
    }
    self->inner->run(self->inner, self->response, self->response, &scratch);
    return TWITE_OK;
}

const tw_line *tw_plan_bluestein(tw_planner *planner, tw_line_problem problem) {
    const tw_dft_kernels *kernels = planner->tiers[0];
    size_t outputs = problem.half_wanted ? problem.length / 2 + 1 : problem.length;
    size_t padded_length = convenient_length(problem.length + outputs - 1, kernels->lanes);
    bluestein_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    char *chirp = tw_arena_array(planner->arena, problem.length, planner->pair_bytes);
    char *response = tw_arena_array(planner->arena, padded_length, planner->pair_bytes);
    if (!self || !chirp || !response)
        return NULL;
    tw_planner_say(planner, "%zu points by Bluestein's method, twice through:", problem.length);
    const tw_line *inner =
        tw_plan_inner_line(planner, (tw_line_problem){padded_length, .scale = 1});
    if (!inner)
        return NULL;
    size_t own_stack = tw_stack_bytes(planner, padded_length);
    *self = (bluestein_line){tw_line_around(run, own_stack, inner),
                             kernels,
                             inner,
                             problem.length,
                             outputs,
                             padded_length,
                             own_stack,
                             chirp,
                             response};
    tw_arena temporary = {0};
    planner->arena->failed = make_tables(self, &temporary, problem) != TWITE_OK;
    tw_arena_free(&temporary);
    return planner->arena->failed ? NULL : &self->line;
}
