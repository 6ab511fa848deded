/* A real-to-real transform, through an FFT of about its length. */
#include "fft/kernels/real_to_real.h"

#include <math.h>

#include "fft/kinds.h"
#include "fft/lines/line.h"

typedef struct real_line {
    tw_line line;
    const tw_line *inner;
    const tw_r2r_kernels *kernels;
    tw_r2r_line steps;
    size_t own_stack;
} real_line;

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const real_line *self = (const real_line *)line;
    tw_scratch rest = tw_scratch_after(scratch, self->own_stack, true);
    self->kernels->load(&self->steps, input, scratch->stack);
    self->inner->run(self->inner, scratch->stack, scratch->stack, &rest);
    self->kernels->store(&self->steps, scratch->stack, output);
}

/* 1 to 4 for a cosine or sine transform, and otherwise 0. */
static int type_of(twite_fft_kind kind) {
    return kind < TWITE_FFT_HARTLEY ? ((int)kind - TWITE_FFT_DCT_1) % 4 + 1 : 0;
}

static tw_line_problem fft_for(tw_line_problem problem) {
    size_t n = problem.length;
    int type = type_of(problem.kind);
    if (type == 4)
        return (tw_line_problem){n % 2 ? n : n / 2, .scale = problem.scale};
    return (tw_line_problem){type == 1 ? tw_kind_period(problem.kind, n) : n, true,
                             type == 3 || problem.kind == TWITE_FFT_FROM_HALF_COMPLEX,
                             .scale = problem.scale};
}

/* Entry i is the root of power first + i step. */
static const tw_complex *make_table(tw_arena *arena, const tw_roots *roots, size_t count,
                                    size_t first, size_t step) {
    tw_complex *table = tw_arena_array(arena, count, sizeof *table);
    for (size_t i = 0; table && i < count; i++)
        table[i] = tw_root_at(roots, first + i * step);
    return table;
}

static void make_tables(tw_r2r_line *steps, tw_arena *arena) {
    size_t n = (size_t)steps->length;
    int type = type_of(steps->kind);
    tw_roots roots;
    if (type < 2 || tw_roots_init(&roots, arena, 16 * n) != TWITE_OK)
        return;
    if (type < 4) {
        steps->before = steps->after = make_table(arena, &roots, n / 2 + 1, 0, 4);
    } else if (n % 2 == 0) {
        steps->before = steps->after = make_table(arena, &roots, n / 2, 1, 8);
    } else {
        steps->before = make_table(arena, &roots, n, 0, 8);
        steps->after = make_table(arena, &roots, n, 2, 4);
    }
}

const tw_line *tw_plan_real_to_real(tw_planner *planner, tw_line_problem problem) {
    tw_planner_say(planner, "%zu points, %s, through:", problem.length, tw_kind_name(problem.kind));
    tw_line_problem fft = fft_for(problem);
    const tw_line *inner = tw_plan_inner_line(planner, fft);
    real_line *self = inner ? tw_arena_array(planner->arena, 1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    size_t own_stack = tw_stack_bytes(planner, fft.real ? fft.length / 2 + 1 : fft.length);
    *self = (real_line){
        tw_line_around(run, own_stack, inner),
        inner,
        planner->tiers[0]->real_to_real,
        {problem.kind, (ptrdiff_t)problem.length, .end_scale = problem.orthogonal ? M_SQRT2 : 1},
        own_stack};
    make_tables(&self->steps, planner->arena);
    return planner->arena->failed ? NULL : &self->line;
}
