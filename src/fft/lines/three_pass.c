/* The method of direct.c, for lengths that leave the caches. It passes over memory three times, and
 * always along it, which the hardware prefetches well: the entry; the blocks of the last stage,
 * each depth first; and that stage with the joining of the lanes, a span at a time. Threads share
 * each.
 */
#include "core/error.h"
#include "fft/column.h"
#include "fft/lines/line.h"

enum { SPAN_BYTES = 32 << 10, ENTRY_PIECE = 256 };

/* The second pass reads memory in bursts, so it prefetches this far ahead. */
enum { LEAD_BYTES = 64 << 10 };

typedef struct three_pass_line {
    tw_line line;
    tw_dft_column column;
    const tw_dft_step *last;
    tw_dft_finish_fn *finish[2]; /* [the output starts on a cache line] */
    tw_dft_join join;
    size_t span, spans; /* Points in a span, and spans in a leg of the last stage. */
    size_t point_bytes;
    size_t prefetch_lines;
} three_pass_line;

typedef struct job {
    const three_pass_line *self;
    const char *input;
    char *points, *output;
} job;

static void enter(const void *context, size_t piece, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const tw_dft_column *column = &work->self->column;
    size_t point_bytes = work->self->point_bytes;
    size_t first = piece * ENTRY_PIECE;
    tw_dft_block block = {(ptrdiff_t)point_bytes, column->kernels->lanes, work->points, 0, 0};
    column->entry(&block, work->input + first * point_bytes, column->entry_count,
                  column->places + first, tw_min(end * ENTRY_PIECE, column->entry_count) - first,
                  &(tw_prefetch){0});
    column->kernels->end_streams();
}

static void run_blocks(const void *context, size_t leg, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const three_pass_line *self = work->self;
    size_t leg_bytes = self->last->stage.leg * self->point_bytes;
    for (; leg < end; leg++) {
        char *block = work->points + leg * leg_bytes;
        tw_prefetch prefetch = {(uintptr_t)block + LEAD_BYTES, self->prefetch_lines};
        tw_dft_column_block(&self->column, self->column.step_count - 1, block, &prefetch);
    }
}

static void finish_spans(const void *context, size_t span, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const three_pass_line *self = work->self;
    const tw_dft_stage *whole = &self->last->stage;
    size_t lanes = self->column.kernels->lanes;
    size_t pair_bytes = tw_dft_pair_bytes(self->column.kernels);
    tw_dft_finish_fn *finish = self->finish[(uintptr_t)work->output % TW_CACHE_LINE == 0];
    tw_prefetch none = {0};
    for (; span < end; span++) {
        size_t first = span * self->span;
        tw_dft_stage part = *whole;
        part.count = tw_min(self->span, whole->leg - first);
        part.twiddles = (const char *)whole->twiddles + first * (whole->radix - 1) * pair_bytes;
        self->last->run(&part, work->points + first * self->point_bytes, 1, &none);
        tw_dft_join join = self->join;
        join.tiles = part.count / lanes;
        for (size_t leg = 0; leg < whole->radix; leg++) {
            size_t point = first + leg * whole->leg;
            char *points = work->points + point * self->point_bytes;
            join.turns =
                (const char *)self->join.turns + (span * whole->radix + leg) * lanes * pair_bytes;
            finish(&join, points, work->output + point * pair_bytes, &none);
        }
    }
    self->column.kernels->end_streams();
}

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const three_pass_line *self = (const three_pass_line *)line;
    job work = {self, input, scratch->stack, output};
    tw_scratch rest = tw_scratch_after(scratch, 0, line->shares);
    tw_share(&rest, tw_divide_up(self->column.entry_count, ENTRY_PIECE), enter, &work);
    tw_share(&rest, self->last->stage.radix, run_blocks, &work);
    tw_share(&rest, self->spans, finish_spans, &work);
}

/* The twiddle of point f + i in lane l is w^(l i) w^(l f), where f starts a span. */
static twite_status make_join(three_pass_line *self, tw_arena *arena, const tw_roots *roots) {
    const tw_dft_kernels *kernels = self->column.kernels;
    const tw_dft_stage *last = &self->last->stage;
    size_t lanes = kernels->lanes;
    size_t tiles = self->span / lanes;
    void *twiddles = tw_arena_array(arena, tiles * (lanes - 1), self->point_bytes);
    void *turns = tw_arena_array(arena, self->spans * last->radix, self->point_bytes);
    if (!twiddles || !turns)
        return TWITE_ERROR_MEMORY;
    for (size_t lane = 1; lane < lanes; lane++) {
        for (size_t tile = 0; tile < tiles; tile++)
            tw_put_point(kernels, twiddles, tile * (lanes - 1) + lane - 1, roots,
                         tile * lanes * lane, lane, self->column.scale);
        for (size_t i = 0; i < self->spans * last->radix; i++) {
            size_t first = i / last->radix * self->span + i % last->radix * last->leg;
            tw_put_pair(kernels, turns, i * lanes + lane - 1, tw_root_at(roots, lane * first));
        }
    }
    self->join =
        (tw_dft_join){twiddles, turns, tiles, self->column.length * tw_dft_pair_bytes(kernels),
                      self->column.scale};
    return TWITE_OK;
}

static twite_status build(three_pass_line *self, tw_planner *planner, tw_line_problem problem) {
    const tw_dft_kernels *kernels = planner->tiers[0];
    size_t bytes = problem.length * planner->pair_bytes;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, planner->arena, problem.length));
    tw_planner_say(planner, "%zu points in three passes: ", problem.length);
    tw_dft_column_options options = {problem.length / kernels->lanes, problem.inverse,
                                     .scale = problem.scale};
    TW_TRY(tw_dft_column_init(&self->column, planner, kernels, &roots, options));
    tw_planner_go_on(planner, ", then %zu across the lanes", kernels->lanes);
    self->line = (tw_line){run, .stack_bytes = bytes, .shares = bytes >= 2 * TW_SHARE_BYTES};
    self->last = &self->column.steps[self->column.step_count - 1];
    bool streams = bytes >= TW_STREAMED_BYTES;
    self->finish[false] = kernels->finish[true][false][problem.inverse];
    self->finish[true] = kernels->finish[true][streams][problem.inverse];
    /* Only some radices have an entry that streams. */
    tw_dft_entry_fn *entry = kernels->entry[self->column.entry_radix][streams][problem.inverse];
    self->column.entry = entry ? entry : self->column.entry;
    self->point_bytes = tw_dft_point_bytes(kernels);
    /* Two steps of radix 8 prefetch, so each butterfly fetches half as much as it reads. */
    self->prefetch_lines = bytes >= TW_FAR_BYTES ? 4 * self->point_bytes / TW_CACHE_LINE : 0;
    self->span = tw_min(SPAN_BYTES / self->point_bytes, self->last->stage.leg);
    self->spans = tw_divide_up(self->last->stage.leg, self->span);
    return make_join(self, planner->arena, &roots);
}

const tw_line *tw_plan_three_pass(tw_planner *planner, tw_line_problem problem) {
    size_t lanes = planner->tiers[0]->lanes;
    size_t points = problem.length / lanes;
    if (problem.length % lanes || points > UINT32_MAX ||
        problem.length * planner->pair_bytes <= TW_DIRECT_BYTES ||
        !tw_is_smooth(problem.length, TW_DFT_MAX_PRIME))
        return NULL;
    /* No tile may straddle two legs of the last stage. */
    tw_radices radices = tw_choose_radices(planner->tiers[0], points, false);
    if (points / radices.radix[radices.count - 1] % lanes)
        return NULL;
    three_pass_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    return self && build(self, planner, problem) == TWITE_OK ? &self->line : NULL;
}
