/* The six-step method, in two passes over memory, for any product of two smooth lengths.
 *
 * The input is a matrix. The first pass transforms its columns, twists them, and stores them as
 * rows. The second transforms the columns of that, which leaves the result in natural order.
 * Both passes stride, so three_pass.c is quicker wherever the lanes divide the length.
 *
 * A real signal of odd length goes forward through half the matrix. The first pass takes two
 * neighbouring columns as one of pairs, and stores only the lower half of each one's bins. Half of
 * what the second pass makes of those belongs to the upper half of the result, and is mirrored into
 * place.
 */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "fft/column.h"
#include "fft/lines/line.h"

enum { TURN_COST = 16 };

/* By this factor, narrower vectors are slower than the model of cost says: the narrowest on x86
 * have no FMA. */
static const double NARROW_COST = 1.2;

typedef struct split {
    const tw_dft_kernels *kernels;
    size_t rows, columns;
    size_t signals; /* The columns in one of pairs: 2 if they are real. */
    size_t bins;    /* That the first pass stores of each column. */
    double cost;
} split;

typedef struct six_step_line {
    tw_line line;
    tw_dft_column first, second;
    tw_dft_groups first_groups, second_groups;
    size_t tiles; /* In a column of the first pass. */
    char *near, *far, *corners;
    size_t middle_pitch;
} six_step_line;

typedef struct job {
    const six_step_line *self;
    const char *input;
    char *middle, *output;
    size_t middle_pitch, output_pitch;
    tw_prefetch prefetch;
} job;

/* Those of the vector of columns that is turned as number `index`. */
static tw_dft_twists twists_of(const six_step_line *self, size_t index) {
    const tw_dft_kernels *kernels = self->first.kernels;
    return (tw_dft_twists){self->near + index * kernels->lanes * tw_dft_point_bytes(kernels),
                           self->far,
                           self->corners + index * self->tiles * tw_dft_pair_bytes(kernels)};
}

static void first_pass(const void *context, size_t group, size_t end, const tw_scratch *own) {
    const job *work = context;
    const six_step_line *self = work->self;
    const tw_dft_kernels *kernels = self->first.kernels;
    size_t lanes = kernels->lanes;
    size_t pair_bytes = tw_dft_pair_bytes(kernels);
    size_t columns = self->second.length;
    tw_prefetch prefetch = work->prefetch;
    for (; group < end; group++) {
        size_t first = group * self->first_groups.width;
        tw_dft_block block =
            tw_dft_column_rows(&self->first, (ptrdiff_t)(columns * pair_bytes),
                               tw_dft_group_width(&self->first_groups, group), own->buffer);
        tw_dft_column_enter(&self->first, &block, work->input + first * pair_bytes, &prefetch);
        char *points = own->buffer;
        for (size_t at = first; at < first + block.width;
             at += lanes, points += block.column_pitch) {
            tw_dft_twists twists = twists_of(self, at >> tw_log2(lanes));
            tw_dft_column_steps(&self->first, points, &prefetch);
            kernels->turn(points, self->first.length, &twists,
                          work->middle + tw_min(at, columns - lanes) * work->middle_pitch,
                          work->middle_pitch);
        }
    }
}

/* For `width` pairs of real columns from `first` on, in whole vectors from number `vector`. */
static void turn_real_columns(const job *work, size_t first, size_t width, size_t vector,
                              char *buffer, tw_prefetch *prefetch) {
    const six_step_line *self = work->self;
    const tw_dft_kernels *kernels = self->first.kernels;
    tw_dft_block block = tw_dft_column_rows(
        &self->first, (ptrdiff_t)(self->second.length * kernels->scalar_bytes), width, buffer);
    tw_dft_column_enter(&self->first, &block, work->input + first * kernels->scalar_bytes,
                        prefetch);
    for (size_t at = first; at < first + 2 * width; at += 2 * kernels->lanes, vector++) {
        tw_dft_column_steps(&self->first, buffer, prefetch);
        for (size_t odd = 0; odd < 2; odd++) {
            tw_dft_twists twists = twists_of(self, 2 * vector + odd);
            kernels->real_turn(buffer, self->first.length, odd, &twists,
                               work->middle + (at + odd) * work->middle_pitch,
                               2 * work->middle_pitch);
        }
        buffer += block.column_pitch;
    }
}

/* The last vector overlaps the one before by an odd number of columns, so it enters alone. One
 * thread does both, so that the bits do not depend on which is first. */
static void real_first_pass(const void *context, size_t group, size_t end, const tw_scratch *own) {
    const job *work = context;
    const tw_dft_groups *groups = &work->self->first_groups;
    size_t lanes = work->self->first.kernels->lanes;
    tw_prefetch prefetch = work->prefetch;
    for (; group < end; group++) {
        size_t pair = group * groups->width;
        turn_real_columns(work, 2 * pair, tw_dft_group_width(groups, group), pair >> tw_log2(lanes),
                          own->buffer, &prefetch);
        if (group + 1 == groups->count)
            turn_real_columns(work, work->self->second.length - 2 * lanes, lanes,
                              groups->total >> tw_log2(lanes), own->buffer, &prefetch);
    }
}

static void second_pass(const void *context, size_t group, size_t end, const tw_scratch *own) {
    const job *work = context;
    const six_step_line *self = work->self;
    size_t pair_bytes = tw_dft_pair_bytes(self->second.kernels);
    for (; group < end; group++) {
        size_t offset = group * self->second_groups.width * pair_bytes;
        tw_dft_column_transform(&self->second, tw_dft_group_width(&self->second_groups, group),
                                work->middle + offset, (ptrdiff_t)work->middle_pitch,
                                work->output + offset, (ptrdiff_t)work->output_pitch, own->buffer,
                                (tw_prefetch){0});
    }
}

static job start_job(const six_step_line *self, const char *input, char *output,
                     const tw_scratch *scratch) {
    return (job){self,
                 input,
                 scratch->stack,
                 output,
                 self->middle_pitch,
                 self->first.length * tw_dft_pair_bytes(self->first.kernels),
                 scratch->flow ? scratch->flow->prefetch : (tw_prefetch){0}};
}

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const six_step_line *self = (const six_step_line *)line;
    job work = start_job(self, input, output, scratch);
    /* The second pass can work in place, so an output of its own can hold the middle. */
    if (input != output) {
        work.middle = output;
        work.middle_pitch = work.output_pitch;
    }
    tw_scratch rest = tw_scratch_after(scratch, 0, line->shares);
    tw_share(&rest, self->first_groups.count, first_pass, &work);
    tw_share(&rest, self->second_groups.count, second_pass, &work);
}

/* A row of the result starts with its own bins, and ends with those of its mirror image. */
static void unfold_rows(const void *context, size_t row, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const tw_dft_kernels *kernels = work->self->first.kernels;
    size_t pair_bytes = tw_dft_pair_bytes(kernels);
    size_t bins = work->self->second_groups.total;
    for (; row < end; row++) {
        size_t image = work->self->second.length - 1 - row;
        char *to = work->output + row * work->output_pitch;
        memcpy(to, work->middle + row * work->middle_pitch, bins * pair_bytes);
        if (image != row)
            kernels->mirror(work->middle + image * work->middle_pitch + pair_bytes,
                            to + bins * pair_bytes, bins - 1);
    }
}

static void run_real(const tw_line *line, const char *input, char *output,
                     const tw_scratch *scratch) {
    const six_step_line *self = (const six_step_line *)line;
    job work = start_job(self, input, output, scratch);
    job in_place = work;
    in_place.output = work.middle;
    in_place.output_pitch = work.middle_pitch;
    tw_scratch rest = tw_scratch_after(scratch, 0, line->shares);
    tw_share(&rest, self->first_groups.count, real_first_pass, &work);
    tw_share(&rest, self->second_groups.count, second_pass, &in_place);
    tw_share(&rest, self->second.length / 2 + 1, unfold_rows, &work);
    size_t scalar_bytes = self->first.kernels->scalar_bytes;
    memset(output + scalar_bytes, 0, scalar_bytes);
}

static void consider(split *best, const tw_dft_kernels *kernels, size_t rows, size_t columns,
                     bool real) {
    size_t lanes = kernels->lanes;
    size_t signals = real ? 2 : 1;
    size_t bins = real ? rows / 2 + 1 : rows;
    if (bins < lanes || columns < signals * lanes || tw_max(rows, columns) > UINT32_MAX)
        return;
    size_t first = tw_choose_radices(kernels, rows, false).cost * rows +
                   TURN_COST * signals * tw_round_up(bins, lanes);
    size_t second = tw_choose_radices(kernels, columns, true).cost * columns;
    double cost = (double)first * (double)tw_divide_up(columns, signals * lanes) +
                  (double)second * (double)tw_divide_up(bins, lanes);
    /* Long columns leave the caches. */
    cost *= 1 + (double)((rows + columns) * tw_dft_point_bytes(kernels)) / (1 << 20);
    if (!best->kernels || cost < best->cost)
        *best = (split){kernels, rows, columns, signals, bins, cost};
}

static split choose_split(const tw_planner *planner, size_t length, bool real) {
    split best = {0};
    size_t side = (size_t)sqrt((double)length);
    /* Only the squarest splits are worth their cost to work out. */
    for (size_t tried = 0; side > 1 && tried < 8; side--) {
        if (length % side != 0)
            continue;
        tried++;
        for (size_t i = 0; i < planner->tier_count; i++) {
            consider(&best, planner->tiers[i], side, length / side, real);
            consider(&best, planner->tiers[i], length / side, side, real);
        }
    }
    return best;
}

/* The twiddle of row r + i and column c + p is w^(i (c + p)) w^(r p) w^(r c). The lanes of real
 * columns take only the even p. */
static twite_status make_twists(six_step_line *self, tw_arena *arena, const tw_roots *roots,
                                split shape) {
    const tw_dft_kernels *kernels = shape.kernels;
    size_t lanes = kernels->lanes;
    size_t width = shape.signals * lanes;
    size_t vectors = shape.signals * tw_divide_up(shape.columns, width);
    self->tiles = tw_divide_up(shape.bins, lanes);
    self->near = tw_arena_array(arena, vectors * lanes, tw_dft_point_bytes(kernels));
    self->far = tw_arena_array(arena, self->tiles, tw_dft_point_bytes(kernels));
    self->corners = tw_arena_array(arena, vectors * self->tiles, tw_dft_pair_bytes(kernels));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t tile = 0; tile < self->tiles; tile++)
        tw_put_point(kernels, self->far, tile, roots, 0,
                     shape.signals * tw_min(tile * lanes, shape.bins - lanes), 1);
    for (size_t vector = 0; vector < vectors; vector++) {
        size_t column =
            tw_min(vector / shape.signals * width, shape.columns - width) + vector % shape.signals;
        for (size_t i = 0; i < lanes; i++)
            tw_put_point(kernels, self->near, vector * lanes + i, roots, column * i,
                         shape.signals * i, 1);
        for (size_t tile = 0; tile < self->tiles; tile++)
            tw_put_pair(kernels, self->corners, vector * self->tiles + tile,
                        tw_root_at(roots, column * tw_min(tile * lanes, shape.bins - lanes)));
    }
    return TWITE_OK;
}

static twite_status build(six_step_line *self, tw_planner *planner, tw_line_problem problem,
                          split shape) {
    bool far = problem.length * planner->pair_bytes >= TW_FAR_BYTES;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, planner->arena, problem.length));
    tw_planner_say(planner, "%zu %spoints in six steps, on %zu lanes: %zu by ", problem.length,
                   problem.real ? "real " : "", shape.kernels->lanes, shape.rows);
    TW_TRY(tw_dft_column_init(
        &self->first, planner, shape.kernels, &roots,
        (tw_dft_column_options){shape.rows, .swaps_in = problem.inverse, .far = far}));
    tw_planner_go_on(planner, "; %zu by ", shape.columns);
    TW_TRY(tw_dft_column_init(&self->second, planner, shape.kernels, &roots,
                              (tw_dft_column_options){shape.columns, false, true, problem.inverse,
                                                      problem.scale / (double)shape.signals, far}));
    size_t lanes = shape.kernels->lanes;
    self->first_groups = tw_dft_group_columns(
        &self->first, problem.real ? shape.columns / (2 * lanes) * lanes : shape.columns);
    self->second_groups = tw_dft_group_columns(&self->second, shape.bins);
    self->middle_pitch =
        (tw_divide_up(shape.bins * planner->pair_bytes, TW_CACHE_LINE) | 1) * TW_CACHE_LINE;

    self->line =
        (tw_line){problem.real ? run_real : run,
                  tw_max(self->first_groups.buffer_bytes, self->second_groups.buffer_bytes),
                  shape.columns * self->middle_pitch,
                  .shares = shape.columns * shape.bins * planner->pair_bytes >= 2 * TW_SHARE_BYTES};
    if (!self->line.shares)
        self->line.prefetch_steps = self->first_groups.count * self->first.entry_count +
                                    tw_divide_up(shape.columns, shape.signals * lanes) *
                                        tw_dft_column_prefetch_steps(&self->first);
    return make_twists(self, planner->arena, &roots, shape);
}

const tw_line *tw_plan_six_step(tw_planner *planner, tw_line_problem problem) {
    if (!tw_is_smooth(problem.length, TW_DFT_MAX_PRIME))
        return NULL;
    split shape = choose_split(planner, problem.length, problem.real);
    if (problem.real && shape.kernels) {
        /* Half a matrix may be too narrow for the vectors that the whole one fills. */
        split whole = choose_split(planner, problem.length, false);
        if (whole.kernels->lanes > shape.kernels->lanes && whole.cost < NARROW_COST * shape.cost)
            return NULL;
    }
    six_step_line *self = shape.kernels ? tw_arena_array(planner->arena, 1, sizeof *self) : NULL;
    return self && build(self, planner, problem, shape) == TWITE_OK ? &self->line : NULL;
}
