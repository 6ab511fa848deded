/* Lines one at a time. Those that are not contiguous are copied, a few together. */
#include "fft/copy.h"
#include "fft/passes/pass.h"

enum { MOST_COPIED = 16, COPIED_BYTES = 256 << 10 };

typedef struct side {
    size_t length, element_bytes;
    tw_steps steps;
    bool copied;
} side;

typedef struct rows_pass {
    tw_pass pass;
    const tw_line *line;
    const tw_dft_kernels *kernels;
    side input, output;
    bool may_stream; /* The line writes its output once, and does not read it back. */
    size_t lines, piece_lines;
    size_t pitch; /* Of the copies. */
} rows_pass;

static void run_contiguous(const tw_pass *pass, const char *input, char *output, size_t first,
                           size_t end, const tw_scratch *scratch) {
    const rows_pass *self = (const rows_pass *)pass;
    for (ptrdiff_t i = (ptrdiff_t)first; i < (ptrdiff_t)end; i++)
        self->line->run(self->line, input + i * self->input.steps.line,
                        output + i * self->output.steps.line, scratch);
}

/* While a line is transformed, the next is fetched. The hardware does not do that, since the first
 * stage reads 8 or 16 short runs at once. */
static void run_streamed(const tw_pass *pass, const char *input, char *output, size_t first,
                         size_t end, const tw_scratch *scratch) {
    const rows_pass *self = (const rows_pass *)pass;
    size_t input_bytes = self->input.length * self->input.element_bytes;
    /* The cursor is aimed below; a start of 0 would turn it off. */
    tw_flow flow = {.prefetch = tw_prefetch_over(1, input_bytes, self->line->prefetch_steps)};
    tw_scratch rest = *scratch;
    rest.flow = &flow;
    for (size_t i = first; i < end; i++) {
        const char *from = input + (ptrdiff_t)i * self->input.steps.line;
        char *to = output + (ptrdiff_t)i * self->output.steps.line;
        flow.prefetch.next = (uintptr_t)from + (uintptr_t)self->input.steps.line;
        flow.streams = self->may_stream && from != to && (uintptr_t)to % TW_CACHE_LINE == 0;
        self->line->run(self->line, from, to, &rest);
    }
    self->kernels->end_streams();
}

static void run_copied(const tw_pass *pass, const char *input, char *output, size_t piece,
                       size_t end, const tw_scratch *scratch) {
    const rows_pass *self = (const rows_pass *)pass;
    const side *in = &self->input;
    const side *out = &self->output;
    ptrdiff_t pitch = (ptrdiff_t)self->pitch;
    char *copies = scratch->stack;
    tw_scratch rest = tw_scratch_after(scratch, self->piece_lines * self->pitch, true);
    for (; piece < end; piece++) {
        size_t first = piece * self->piece_lines;
        size_t count = tw_min(self->piece_lines, self->lines - first);
        const char *from = input + (ptrdiff_t)first * in->steps.line;
        char *to = output + (ptrdiff_t)first * out->steps.line;
        if (in->copied)
            tw_copy_lines(copies, (tw_steps){(ptrdiff_t)in->element_bytes, pitch}, from, in->steps,
                          in->element_bytes, in->length, count);
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            self->line->run(self->line, in->copied ? copies + i * pitch : from + i * in->steps.line,
                            out->copied ? copies + i * pitch : to + i * out->steps.line, &rest);
        if (out->copied)
            tw_copy_lines(to, out->steps, copies, (tw_steps){(ptrdiff_t)out->element_bytes, pitch},
                          out->element_bytes, out->length, count);
    }
}

static side describe_side(const tw_planner *planner, tw_line_problem line, bool is_input,
                          tw_steps steps) {
    bool real = line.kind || (line.real && is_input != line.inverse);
    size_t length = line.real && !real ? line.length / 2 + 1 : line.length;
    size_t element_bytes = planner->pair_bytes / (real ? 2 : 1);
    return (side){length, element_bytes, steps,
                  length > 1 && steps.element != (ptrdiff_t)element_bytes};
}

const tw_pass *tw_plan_rows(tw_planner *planner, const tw_pass_problem *problem) {
    rows_pass *self = tw_arena_array(planner->arena, 1, sizeof *self);
    if (!self)
        return NULL;
    self->input = describe_side(planner, problem->line, true,
                                (tw_steps){problem->input_stride, problem->across.input});
    self->output = describe_side(planner, problem->line, false,
                                 (tw_steps){problem->output_stride, problem->across.output});
    bool copied = self->input.copied || self->output.copied;
    if (copied)
        tw_planner_say(planner, "copied to contiguous lines:");
    self->lines = problem->across.length;
    self->pitch = tw_stack_bytes(planner, problem->line.real ? problem->line.length / 2 + 1
                                                             : problem->line.length);
    size_t bytes = tw_saturating_product(self->lines, self->pitch);
    tw_line_problem each = problem->line;
    each.flows = !copied && bytes >= TW_FAR_BYTES;
    const tw_line *line = (copied ? tw_plan_inner_line : tw_plan_line)(planner, each);
    if (!line)
        return NULL;
    self->line = line;
    self->pass = (tw_pass){run_contiguous,    self->lines,  line->buffer_bytes,
                           line->stack_bytes, line->shares, line};
    self->kernels = planner->tiers[0];
    if (each.flows && line->prefetch_steps) {
        self->pass.run = run_streamed;
        self->may_stream =
            bytes >= TW_STREAMED_BYTES && (!problem->line.real || problem->line.inverse);
        tw_planner_say(planner, "each while the next is fetched");
    }
    if (copied) {
        self->piece_lines =
            tw_clamp(COPIED_BYTES / self->pitch, 1, tw_min(MOST_COPIED, self->lines));
        self->pass.run = run_copied;
        self->pass.pieces = tw_divide_up(self->lines, self->piece_lines);
        self->pass.stack_bytes += self->piece_lines * self->pitch;
        self->pass.line = NULL;
    }
    return &self->pass;
}
