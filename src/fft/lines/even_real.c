/* A real signal of even length, as half as many pairs. A sweep untangles the spectra of the even
 * and the odd samples after a forward transform, or tangles them before an inverse. */
#include <string.h>

#include "core/error.h"
#include "fft/lines/line.h"

/* Past WHOLE_TABLE weights, each is the product of one for its span and one within the span. */
enum { WHOLE_TABLE = 8192, SPAN = 1024 };

typedef struct even_real_line {
    tw_line line;
    const tw_dft_kernels *kernels;
    const tw_line *inner;
    size_t half, own_stack;
    size_t pair_bytes;
    size_t count, spans; /* Of bins that have a mirror image above them. */
    char *weights, *turns;
} even_real_line;

typedef struct sweep {
    const even_real_line *self;
    const char *input;
    char *output;
} sweep;

static void untangle_spans(const void *context, size_t span, size_t end, const tw_scratch *own) {
    (void)own;
    const sweep *work = context;
    const even_real_line *self = work->self;
    for (; span < end; span++)
        self->kernels->untangle(work->input, work->output, self->half, span * SPAN,
                                tw_min((span + 1) * SPAN, self->count), self->weights,
                                self->turns + span * self->pair_bytes);
}

static inline tw_complex get_pair(size_t pair_bytes, const char *from) {
    tw_complex wide;
    float narrow[2];
    if (pair_bytes == sizeof wide)
        return *(tw_complex *)memcpy(&wide, from, sizeof wide);
    memcpy(narrow, from, sizeof narrow);
    return (tw_complex){narrow[0], narrow[1]};
}

static inline void put_pair(size_t pair_bytes, char *to, tw_complex value) {
    if (pair_bytes == sizeof value)
        memcpy(to, &value, sizeof value);
    else
        memcpy(to, (float[]){(float)value.re, (float)value.im}, 2 * sizeof(float));
}

static inline void untangle(const even_real_line *self, const char *input, char *output,
                            const tw_scratch *scratch) {
    if (self->turns) {
        tw_scratch shared = tw_scratch_after(scratch, 0, self->line.shares);
        tw_share(&shared, self->spans, untangle_spans, &(sweep){self, input, output});
    } else {
        self->kernels->untangle(input, output, self->half, 0, self->count, self->weights, NULL);
    }
    if (self->half % 2 == 0) {
        size_t middle = self->count * self->pair_bytes;
        put_pair(self->pair_bytes, output + middle,
                 tw_conjugate_if(true, get_pair(self->pair_bytes, input + middle)));
    }
}

static void forward(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const even_real_line *self = (const even_real_line *)line;
    size_t pair_bytes = self->pair_bytes;
    char *last = output + self->half * pair_bytes;
    self->inner->run(self->inner, input, output, scratch);
    tw_complex sums = get_pair(pair_bytes, output);
    put_pair(pair_bytes, last, sums);
    untangle(self, output, output, scratch);
    put_pair(pair_bytes, output, (tw_complex){sums.re + sums.im, 0});
    put_pair(pair_bytes, last, (tw_complex){sums.re - sums.im, 0});
}

static void inverse(const tw_line *line, const char *input, char *output,
                    const tw_scratch *scratch) {
    const even_real_line *self = (const even_real_line *)line;
    size_t pair_bytes = self->pair_bytes;
    double first = get_pair(pair_bytes, input).re / 2;
    double last = get_pair(pair_bytes, input + self->half * pair_bytes).re / 2;
    untangle(self, input, scratch->stack, scratch);
    put_pair(pair_bytes, scratch->stack, (tw_complex){first + last, first - last});
    tw_scratch rest = tw_scratch_after(scratch, self->own_stack, true);
    rest.flow = scratch->flow;
    self->inner->run(self->inner, scratch->stack, output, &rest);
}

/* The weight of bin k is (1 - i w^k) / 2, or its conjugate for an inverse. */
static twite_status make_weights(even_real_line *self, tw_planner *planner,
                                 tw_line_problem problem) {
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, planner->arena, problem.length));
    bool whole = self->count <= WHOLE_TABLE;
    size_t count = whole ? self->count : SPAN;
    self->spans = whole ? 0 : tw_divide_up(self->count, SPAN);
    self->weights = tw_arena_array(planner->arena, count + self->spans, planner->pair_bytes);
    if (!self->weights)
        return TWITE_ERROR_MEMORY;
    self->turns = whole ? NULL : self->weights + count * planner->pair_bytes;
    for (size_t k = 0; k < count; k++) {
        tw_complex root = tw_root_at(&roots, k);
        tw_complex weight = {(root.im + whole) / 2, -root.re / 2};
        tw_put_pair(self->kernels, self->weights, k, tw_conjugate_if(problem.inverse, weight));
    }
    for (size_t span = 0; span < self->spans; span++)
        tw_put_pair(self->kernels, self->turns, span,
                    tw_conjugate_if(problem.inverse, tw_root_at(&roots, span * SPAN)));
    return TWITE_OK;
}

const tw_line *tw_plan_even_real(tw_planner *planner, tw_line_problem problem) {
    if (problem.length % 2)
        return NULL;
    size_t half = problem.length / 2;
    tw_planner_say(planner, "%zu real points, as pairs:", problem.length);
    /* Tangling halves the spectrum. */
    tw_line_problem pairs = {half, false, problem.inverse,
                             .scale = problem.scale * (problem.inverse ? 2 : 1),
                             .flows = problem.flows};
    const tw_line *inner = tw_plan_inner_line(planner, pairs);
    even_real_line *self = inner ? tw_arena_array(planner->arena, 1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    size_t own_stack = problem.inverse ? tw_stack_bytes(planner, half + 1) : 0;
    *self = (even_real_line){tw_line_around(problem.inverse ? inverse : forward, own_stack, inner),
                             planner->tiers[0],
                             inner,
                             half,
                             own_stack,
                             planner->pair_bytes,
                             .count = (half + 1) / 2};
    self->line.prefetch_steps = inner->prefetch_steps;
    return make_weights(self, planner, problem) == TWITE_OK ? &self->line : NULL;
}
