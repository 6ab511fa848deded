/* A multiple of the lanes squared that fits the caches. Each lane transforms every lanes-th
 * element, and a last stage joins the lanes. */
#include "fft/column.h"
#include "fft/lines/line.h"

/* A Zen 3 streams at half its speed when it takes turns between rows that lie a multiple of this
 * apart. Such rows are finished in the buffer, this much of each at a time, and streamed from
 * there. */
enum { STAGED_BYTES = 1024 };

typedef struct direct_line {
    tw_line line;
    tw_dft_column column;
    tw_dft_finish_fn *finish[2]; /* [streams] */
    tw_dft_join join;
    size_t point_bytes;
    bool stages;
} direct_line;

static void finish_staged(const direct_line *self, char *columns, char *output,
                          tw_prefetch *prefetch) {
    const tw_dft_kernels *kernels = self->column.kernels;
    size_t lanes = kernels->lanes;
    size_t pitch = self->join.row_pitch;
    char *staged = columns + lanes * pitch;
    tw_dft_join part = self->join;
    part.tiles = STAGED_BYTES / self->point_bytes;
    part.row_pitch = STAGED_BYTES;
    for (size_t offset = 0; offset < pitch; offset += STAGED_BYTES) {
        part.twiddles = (const char *)self->join.twiddles + (lanes - 1) * offset;
        self->finish[false](&part, columns + lanes * offset, staged, prefetch);
        for (size_t row = 0; row < lanes; row++)
            kernels->stream_copy(output + row * pitch + offset, staged + row * STAGED_BYTES,
                                 STAGED_BYTES);
    }
}

static void run(const tw_line *line, const char *input, char *output, const tw_scratch *scratch) {
    const direct_line *self = (const direct_line *)line;
    const tw_dft_column *column = &self->column;
    tw_dft_block block = {(ptrdiff_t)self->point_bytes, column->kernels->lanes, scratch->buffer, 0,
                          0};
    tw_flow flow = scratch->flow ? *scratch->flow : (tw_flow){0};
    tw_dft_column_enter(column, &block, input, &flow.prefetch);
    tw_dft_column_steps(column, block.columns, &flow.prefetch);
    if (flow.streams && self->stages)
        finish_staged(self, block.columns, output, &flow.prefetch);
    else
        self->finish[flow.streams](&self->join, block.columns, output, &flow.prefetch);
}

/* Narrower vectors than the widest serve only where six steps could not fill those either. */
static const tw_dft_kernels *choose_kernels(const tw_planner *planner, size_t length) {
    for (size_t i = 0; i < planner->tier_count; i++) {
        size_t tile = planner->tiers[i]->lanes * planner->tiers[i]->lanes;
        if (length % tile == 0)
            return planner->tiers[i];
        if (length >= 4 * tile)
            break;
    }
    return NULL;
}

const tw_line *tw_plan_direct(tw_planner *planner, tw_line_problem problem) {
    const tw_dft_kernels *kernels = choose_kernels(planner, problem.length);
    if (!kernels || problem.length > TW_DIRECT_BYTES / planner->pair_bytes ||
        !tw_is_smooth(problem.length, TW_DFT_MAX_PRIME))
        return NULL;
    size_t lanes = kernels->lanes;
    size_t tiles = problem.length / (lanes * lanes);
    tw_roots roots;
    direct_line *self = tw_arena_array(planner->arena, 1, sizeof *self);
    void *twiddles =
        tw_arena_array(planner->arena, tiles * (lanes - 1), tw_dft_point_bytes(kernels));
    if (!self || !twiddles || tw_roots_init(&roots, planner->arena, problem.length) != TWITE_OK)
        return NULL;
    for (size_t tile = 0; tile < tiles; tile++) {
        for (size_t leg = 1; leg < lanes; leg++)
            tw_put_point(kernels, twiddles, tile * (lanes - 1) + leg - 1, &roots,
                         tile * lanes * leg, leg, problem.scale);
    }
    *self = (direct_line){
        .line = {run, .buffer_bytes = problem.length * planner->pair_bytes},
        .finish = {kernels->finish[false][false][problem.inverse],
                   kernels->finish[false][true][problem.inverse]},
        .join = {twiddles, NULL, tiles, tiles * tw_dft_point_bytes(kernels), problem.scale},
        .point_bytes = tw_dft_point_bytes(kernels)};
    self->stages = kernels->stream_copy && self->join.row_pitch % STAGED_BYTES == 0;
    if (self->stages)
        self->line.buffer_bytes += lanes * STAGED_BYTES;
    tw_planner_say(planner, "%zu points directly: ", problem.length);
    tw_dft_column_options options = {tiles * lanes, problem.inverse, .scale = problem.scale};
    if (tw_dft_column_init(&self->column, planner, kernels, &roots, options) != TWITE_OK)
        return NULL;
    self->line.prefetch_steps =
        self->column.entry_count + tw_dft_column_prefetch_steps(&self->column) + tiles;
    tw_planner_go_on(planner, ", then %zu across the lanes", lanes);
    return &self->line;
}
