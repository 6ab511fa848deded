/* A real signal of odd length, as a complex one with no imaginary part. */
#include <string.h>

#include "fft/copy.h"
#include "fft/lines/line.h"

typedef struct odd_real_line {
    tw_line line;
    const tw_line *inner;
    size_t length, pair_bytes, own_stack;
} odd_real_line;

static void transform(const odd_real_line *self, const tw_scratch *scratch) {
    tw_scratch rest = tw_scratch_after(scratch, self->own_stack, true);
    self->inner->run(self->inner, scratch->stack, scratch->stack, &rest);
}

static void copy_real_parts(const odd_real_line *self, char *to, size_t to_step, const char *from,
                            size_t from_step) {
    tw_copy_lines(to, (tw_steps){.element = (ptrdiff_t)to_step}, from,
                  (tw_steps){.element = (ptrdiff_t)from_step}, self->pair_bytes / 2, self->length,
                  1);
}

static void forward(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const odd_real_line *self = (const odd_real_line *)line;
    size_t pair_bytes = self->pair_bytes;
    memset(scratch->stack, 0, self->length * pair_bytes);
    copy_real_parts(self, scratch->stack, pair_bytes, input, pair_bytes / 2);
    transform(self, scratch);
    memcpy(output, scratch->stack, (self->length / 2 + 1) * pair_bytes);
    memset(output + pair_bytes / 2, 0, pair_bytes / 2);
}

static void halve_real_part(char *pair, size_t pair_bytes) {
    if (pair_bytes == 2 * sizeof(float))
        *(float *)(void *)pair /= 2;
    else
        *(double *)(void *)pair /= 2;
}

/* The signal is twice the real part of what half its spectrum gives. */
static void inverse(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const odd_real_line *self = (const odd_real_line *)line;
    size_t pair_bytes = self->pair_bytes;
    size_t given = (self->length / 2 + 1) * pair_bytes;
    memcpy(scratch->stack, input, given);
    memset(scratch->stack + given, 0, self->length * pair_bytes - given);
    memset(scratch->stack + pair_bytes / 2, 0, pair_bytes / 2);
    halve_real_part(scratch->stack, pair_bytes);
    transform(self, scratch);
    copy_real_parts(self, output, pair_bytes / 2, scratch->stack, pair_bytes);
}

const tw_line *tw_plan_odd_real(tw_planner *planner, tw_line_problem problem) {
    tw_planner_say(planner, "%zu real points, as complex ones:", problem.length);
    problem.real = false;
    problem.scale *= problem.inverse ? 2 : 1;
    const tw_line *inner = tw_plan_inner_line(planner, problem);
    odd_real_line *self = inner ? tw_arena_array(planner->arena, 1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    size_t own_stack = tw_stack_bytes(planner, problem.length);
    *self = (odd_real_line){tw_line_around(problem.inverse ? inverse : forward, own_stack, inner),
                            inner, problem.length, planner->pair_bytes, own_stack};
    return &self->line;
}
