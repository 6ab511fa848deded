/* Real signals of odd length, apart from the forward transforms that six_step.c takes. */
#include <string.h>

#include "fft/kernels/real_to_real.h"
#include "fft/lines/line.h"

typedef struct odd_real_line {
    tw_line line;
    const tw_line *inner;
    const tw_dft_kernels *kernels;
    size_t length, own_stack;
} odd_real_line;

static void transform_stack(const odd_real_line *self, const tw_scratch *scratch) {
    tw_scratch rest = tw_scratch_after(scratch, self->own_stack, true);
    self->inner->run(self->inner, scratch->stack, scratch->stack, &rest);
}

/* The signal is taken as a complex one with no imaginary part. */
static void forward(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const odd_real_line *self = (const odd_real_line *)line;
    size_t scalar_bytes = self->kernels->scalar_bytes;
    size_t pair_bytes = 2 * scalar_bytes;
    self->kernels->widen(input, scratch->stack, self->length);
    transform_stack(self, scratch);
    memcpy(output, scratch->stack, (self->length / 2 + 1) * pair_bytes);
    memset(output + scalar_bytes, 0, scalar_bytes);
}

/* The sums and differences of the bins' parts are the signal's Hartley transform. That is real and
 * its own inverse, so a forward transform undoes it. */
static void inverse(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const odd_real_line *self = (const odd_real_line *)line;
    tw_r2r_line hartley = {TWITE_FFT_HARTLEY, .length = (ptrdiff_t)self->length};
    self->kernels->real_to_real->store(&hartley, input, scratch->stack);
    transform_stack(self, scratch);
    self->kernels->real_to_real->store(&hartley, scratch->stack, output);
}

/* `pairs` is the room that the inner line works in. */
static const tw_line *plan_around(tw_planner *planner, tw_line_fn *run, tw_line_problem problem,
                                  size_t pairs) {
    const tw_line *inner = tw_plan_inner_line(planner, problem);
    odd_real_line *self = inner ? tw_arena_array(planner->arena, 1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    size_t own_stack = tw_stack_bytes(planner, pairs);
    *self = (odd_real_line){tw_line_around(run, own_stack, inner), inner, planner->tiers[0],
                            problem.length, own_stack};
    return &self->line;
}

const tw_line *tw_plan_odd_inverse(tw_planner *planner, tw_line_problem problem) {
    if (!problem.inverse)
        return NULL;
    tw_planner_say(planner, "%zu real points, back through a Hartley transform:", problem.length);
    problem.inverse = false;
    return plan_around(planner, inverse, problem, problem.length / 2 + 1);
}

const tw_line *tw_plan_real_as_complex(tw_planner *planner, tw_line_problem problem) {
    tw_planner_say(planner, "%zu real points, as complex ones:", problem.length);
    problem.real = false;
    problem.half_wanted = true;
    return plan_around(planner, forward, problem, problem.length);
}
