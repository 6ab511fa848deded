/* A power of two that fits the caches, complex or real, by the method of kernels/residues.h.
 * Threads share the entry, the rows and the finish. */
#include "core/error.h"
#include "fft/kernels/residues.h"
#include "fft/lines/line.h"
#include "fft/radices.h"

enum { LEAST_REAL_POINTS = 8, LEAST_POINTS = 32, PIECE_STEPS = 64 };

/* The limit on the length times the bytes of a pair, for a real signal too. The 16 legs of a longer
 * real one can defeat the way predictor of a Zen 3's L1, depending on their addresses, and then
 * take three times as long. */
enum { MOST_BYTES = 1 << 20 };

typedef struct residue_line {
    tw_line line;
    const tw_dft_kernels *kernels;
    tw_residue_kind kind;
    tw_residue_tables tables;
    size_t rows;
    size_t row_pitch;
} residue_line;

typedef struct job {
    const residue_line *self;
    const char *input;
    char *rows, *output;
    const tw_flow *flow;
} job;

static void enter(const void *context, size_t piece, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const residue_line *self = work->self;
    self->kernels->residues->entry[self->kind](&self->tables, work->input, work->rows,
                                               piece * PIECE_STEPS,
                                               tw_min(end * PIECE_STEPS, self->tables.length),
                                               tw_residue_output_cursor(work->flow, work->output));
}

// NOLINTNEXTLINE(misc-no-recursion): each level takes an eighth of the points.
static void run_stages(const tw_dft_kernels *kernels, const char *twiddles, char *points,
                       size_t count) {
    if (tw_log2(count) <= TW_RESIDUE_BLOCK_BITS) {
        kernels->residues->block[tw_log2(count)](twiddles, points);
        return;
    }
    size_t leg = count / 8;
    for (size_t first = 0; first < count; first += leg)
        run_stages(kernels, twiddles, points + first * tw_dft_point_bytes(kernels), leg);
    tw_dft_stage last = {8, leg, leg,
                         .twiddles = twiddles + (leg - 1) * tw_dft_pair_bytes(kernels)};
    kernels->stage[8](&last, points, 1, &(tw_prefetch){0});
}

static void run_rows(const void *context, size_t row, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const residue_line *self = work->self;
    size_t length = self->tables.length;
    size_t twiddle_bytes = (length - 1) * tw_dft_pair_bytes(self->kernels);
    for (; row < end; row++) {
        bool packed = self->kind == TW_RESIDUE_REAL && row == 0;
        run_stages(self->kernels, (const char *)self->tables.twiddles + row * twiddle_bytes,
                   work->rows + (packed ? TW_RESIDUE_PACKED_ROW : row) * self->row_pitch, length);
        if (packed)
            self->kernels->residues->untangle(&self->tables, work->rows, work->output);
    }
}

static void finish(const void *context, size_t piece, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const residue_line *self = work->self;
    self->kernels->residues->finish[self->kind](
        &self->tables, work->rows, work->output, piece * PIECE_STEPS,
        tw_min(end * PIECE_STEPS, self->tables.length),
        work->flow ? work->flow->prefetch : (tw_prefetch){0});
}

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const residue_line *self = (const residue_line *)line;
    job work = {self, input, scratch->stack, output, scratch->flow};
    tw_scratch rest = tw_scratch_after(scratch, 0, line->shares);
    size_t pieces = tw_divide_up(self->tables.length, PIECE_STEPS);
    tw_share(&rest, pieces, enter, &work);
    tw_share(&rest, TW_RESIDUES, run_rows, &work);
    tw_share(&rest, pieces, finish, &work);
}

static void run_whole(const tw_line *line, const char *input, char *output,
                      const tw_scratch *scratch) {
    line->kernel.run(line->kernel.table, input, output, scratch->flow);
}

/* From one bin of a row to its next. */
static size_t bin_step(const residue_line *self) {
    return (self->kind == TW_RESIDUE_REAL ? 2 : 1) * self->rows;
}

static twite_status make_stages(residue_line *self, tw_planner *planner, const tw_roots *roots) {
    size_t length = self->tables.length;
    uint32_t *places = tw_arena_array(planner->arena, length, sizeof *places);
    void *twiddles = tw_arena_array(planner->arena, self->rows * (length - 1), planner->pair_bytes);
    if (!places || !twiddles)
        return TWITE_ERROR_MEMORY;
    tw_radices radices = {1, .radix = {1}};
    for (size_t leg = 1; leg < length;) {
        size_t radix = tw_residue_radix(length / leg);
        size_t step = roots->order / (bin_step(self) * leg * radix);
        for (size_t row = 0; row < self->rows; row++) {
            size_t index = row * (length - 1) + leg - 1;
            for (size_t bin = row; bin < leg * bin_step(self); bin += bin_step(self)) {
                for (size_t k = 1; k < radix; k++)
                    tw_put_pair(self->kernels, twiddles, index++,
                                tw_root_at(roots, k * bin * step));
            }
        }
        tw_planner_go_on(planner, ", %zu", radix);
        radices.radix[radices.count++] = radix;
        leg *= radix;
    }
    tw_reverse_digits(places, &radices, length);
    self->tables.places = places;
    self->tables.twiddles = twiddles;
    return TWITE_OK;
}

static twite_status make_joins(residue_line *self, tw_arena *arena, const tw_roots *roots) {
    size_t lanes = self->kernels->lanes;
    size_t length = self->tables.length;
    void *joins = tw_arena_array(arena, length * self->rows / lanes * (lanes - 1),
                                 tw_dft_point_bytes(self->kernels));
    if (!joins)
        return TWITE_ERROR_MEMORY;
    size_t index = 0;
    for (size_t step = 0; step < length; step++) {
        size_t first = bin_step(self) * tw_residue_point(self->kind, length, step) +
                       (self->kind == TW_RESIDUE_REAL ? step % 2 : 0);
        for (size_t bin = first; bin < first + self->rows; bin += lanes) {
            for (size_t leg = 1; leg < lanes; leg++)
                tw_put_point(self->kernels, joins, index++, roots, leg * bin, leg,
                             self->tables.scale);
        }
    }
    self->tables.joins = joins;
    return TWITE_OK;
}

static twite_status make_real_tables(residue_line *self, tw_planner *planner,
                                     const tw_roots *roots) {
    size_t lanes = self->kernels->lanes;
    size_t length = self->tables.length;
    void *weights = tw_arena_array(planner->arena, length / 2, planner->pair_bytes);
    void *middles = tw_arena_array(planner->arena, lanes * lanes / 2, planner->pair_bytes);
    if (!weights || !middles)
        return TWITE_ERROR_MEMORY;
    for (size_t k = 1; k <= length / 2; k++) {
        tw_complex root = tw_root(roots, k, 2 * length);
        tw_put_pair(self->kernels, weights, k - 1, (tw_complex){(1 + root.im) / 2, -root.re / 2});
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        for (size_t k = 0; k < lanes / 2; k++)
            tw_put_pair(
                self->kernels, middles, lane * lanes / 2 + k,
                tw_scaled(tw_root(roots, lane * (2 * k + 1), 2 * lanes), self->tables.scale));
    }
    self->tables.weights = weights;
    self->tables.middles = middles;
    return TWITE_OK;
}

static twite_status build(residue_line *self, tw_planner *planner, tw_line_problem problem,
                          size_t points) {
    const tw_dft_kernels *kernels = planner->tiers[0];
    size_t point_bytes = tw_dft_point_bytes(kernels);
    size_t rows = points == (size_t)2 * TW_RESIDUES ? points : TW_RESIDUES;
    *self = (residue_line){.kernels = kernels,
                           .kind = problem.real      ? TW_RESIDUE_REAL
                                   : problem.inverse ? TW_RESIDUE_INVERSE
                                                     : TW_RESIDUE_FORWARD,
                           .tables = {points / rows, .scale = problem.scale},
                           .rows = rows,
                           .row_pitch = (points / rows + TW_RESIDUE_PADDING) * point_bytes};
    if (tw_log2(points) <= TW_RESIDUE_WHOLE_BITS)
        self->line =
            (tw_line){run_whole, .kernel = {kernels->residues->whole[tw_log2(points)][self->kind],
                                            &self->tables}};
    else
        self->line = (tw_line){
            run, .stack_bytes = (problem.real ? TW_RESIDUE_PACKED_ROW + 1 : rows) * self->row_pitch,
            .shares = points * point_bytes >= (size_t)2 * TW_SHARE_BYTES};
    if (problem.real && !self->line.shares)
        self->line.prefetch_steps = self->tables.length;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, planner->arena, problem.length));
    tw_planner_say(planner, "%zu %spoints by residues: radix %zu", problem.length,
                   problem.real ? "real " : "", bin_step(self));
    TW_TRY(make_stages(self, planner, &roots));
    tw_planner_go_on(planner, ", then %zu across the lanes", kernels->lanes);
    TW_TRY(make_joins(self, planner->arena, &roots));
    return problem.real ? make_real_tables(self, planner, &roots) : TWITE_OK;
}

const tw_line *tw_plan_by_residues(tw_planner *planner, tw_line_problem problem) {
    const tw_dft_kernels *kernels = planner->tiers[0];
    size_t pairs = problem.real ? problem.length / 2 : problem.length;
    size_t points = pairs / kernels->lanes;
    /* direct.c can write past the caches, and gives the same bits. */
    if (problem.flows && !problem.real && problem.length * planner->pair_bytes <= TW_DIRECT_BYTES)
        return NULL;
    if (!kernels->residues || (problem.real && problem.inverse) ||
        !tw_is_power_of_two(problem.length) ||
        points < (problem.real ? LEAST_REAL_POINTS : LEAST_POINTS) ||
        problem.length > MOST_BYTES / planner->pair_bytes)
        return NULL;
    residue_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    return self && build(self, planner, problem, points) == TWITE_OK ? &self->line : NULL;
}
