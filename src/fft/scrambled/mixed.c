/* A frame whose length has factors 3, 5 or 7, as one column of points that hold `lanes` samples in
 * a row. It goes depth first, as depth_first.c describes, with these differences.
 *
 * The entry has an odd radix, and strides with odd factors need no padding. A leaf is any block
 * that fits L1, and goes through the ordinary stages. It is then turned a tile of `lanes` points at
 * a time, where its share of the lanes' twiddles is a multiplication of its own. Its last tile
 * overlaps the one before, so a few bins are summed in two places.
 */
#include "core/error.h"
#include "core/integer.h"
#include "fft/scrambled/methods.h"

/* A leaf has this many tiles, if its group does, so that the overlap costs little. */
enum { LEAST_LEAF_TILES = 6 };

/* So many are turned, and go out, at once. */
enum { BUNCH_TILES = 16 };

static size_t odd_radix(size_t length) {
    return length % 5 == 0 ? 5 : length % 7 == 0 ? 7 : 3;
}

bool tw_mixed_takes(const tw_scrambled *plan) {
    size_t lanes = plan->kernels->lanes;
    return plan->kernels->turn_tiles && tw_is_smooth(plan->length, 7) &&
           plan->length % lanes == 0 && tw_scrambled_points(plan) > 2 * lanes * lanes &&
           plan->length / odd_radix(plan->length) >= lanes * lanes;
}

static size_t leaf_tiles(const tw_scrambled *plan) {
    return tw_divide_up(plan->leaf_points, plan->kernels->lanes);
}

static size_t tile_start(const tw_scrambled *plan, size_t tile) {
    return tw_min(tile * plan->kernels->lanes, plan->leaf_points - plan->kernels->lanes);
}

static size_t leaf_count(const tw_scrambled *plan) {
    return plan->first.groups * plan->first.group_length / plan->leaf_points;
}

/* The column's bins become those of the tiles' points. */
static twite_status make_tables(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    size_t lanes = plan->kernels->lanes;
    size_t point_bytes = tw_fft_point_size(plan->kernels) * sizeof(float);
    const uint32_t *bins = plan->first.bins;
    uint32_t *tiled = plan->first.bins =
        tw_arena_array(arena, plan->row_blocks * lanes, sizeof *bins);
    float *factor = plan->leaf_twiddles = tw_arena_array(arena, leaf_count(plan), point_bytes);
    plan->twists = tw_arena_array(arena, leaf_tiles(plan) * lanes, point_bytes);
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t leaf = 0; leaf < leaf_count(plan); leaf++, bins += plan->leaf_points) {
        factor = tw_scrambled_put_roots(factor, plan, roots, 0, bins[0]);
        for (size_t i = 0; i < leaf_tiles(plan) * lanes; i++)
            *tiled++ = bins[tile_start(plan, i / lanes) + i % lanes];
    }
    tw_scrambled_put_twists(plan, roots, leaf_tiles(plan) * lanes, leaf_tiles(plan) * lanes);
    return TWITE_OK;
}

twite_status tw_mixed_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    const tw_column *column = &plan->first;
    plan->legs = odd_radix(plan->length);
    TW_TRY(tw_scrambled_init_columns(plan, arena, roots, NULL));
    plan->leaf_points = column->group_length;
    for (size_t i = 0; i < column->stage_count; i++) {
        if (column->stages[i].block_points >= LEAST_LEAF_TILES * kernels->lanes)
            plan->leaf_points = column->stages[i].block_points;
    }
    plan->row_blocks = leaf_count(plan) * leaf_tiles(plan);
    plan->butterflies = plan->row_blocks;
    plan->scratch_size = tw_fft_offset(kernels, BUNCH_TILES * kernels->lanes) +
                         tw_column_offset(column, column->groups * column->group_length);
    return make_tables(plan, arena, roots);
}

/* Turns the tiles of a leaf into `runs`, and takes them through the exit. */
static void leave(const tw_scrambled *plan, const tw_scrambled_frame *frame, size_t leaf,
                  const float *data, float *runs, tw_prefetch *prefetch) {
    size_t lanes = plan->kernels->lanes;
    size_t point = tw_fft_point_size(plan->kernels);
    size_t tiles = leaf_tiles(plan);
    for (size_t tile = 0; tile < tiles; tile += BUNCH_TILES) {
        size_t count = tw_min(BUNCH_TILES, tiles - tile);
        plan->kernels->turn_tiles(data + tile_start(plan, tile) * point, count,
                                  data + tile_start(plan, tiles) * point,
                                  plan->leaf_twiddles + leaf * point, runs,
                                  tw_scrambled_wanted(plan, frame, (leaf * tiles + tile) * lanes));
        frame->exit(runs, count, plan->twists + tile * (lanes - 1) * point, frame->exit_context,
                    (leaf * tiles + tile) * lanes, prefetch);
    }
}

void tw_mixed_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                  tw_prefetch *prefetch) {
    const tw_column *column = &plan->first;
    size_t lanes = plan->kernels->lanes;
    size_t width = lanes * frame->sample_bytes;
    float *groups = scratch;
    float *runs = scratch + tw_column_offset(column, column->groups * column->group_length);
    tw_fft_entry entry = {frame->samples,
                          column->group_length * width,
                          width,
                          column->group_length,
                          frame->window,
                          groups,
                          tw_column_offset(column, column->group_length),
                          column->run_bits,
                          frame->folded,
                          .folded_pitch = lanes};
    frame->entry(&entry);
    size_t next_blocks[TW_COLUMN_MAX_STAGES] = {0};
    for (size_t leaf = 0, leaves = leaf_count(plan); leaf < leaves; leaf++) {
        tw_column_run_through(column, column->stage_count, groups, (leaf + 1) * plan->leaf_points,
                              next_blocks);
        leave(plan, frame, leaf, groups + tw_column_offset(column, leaf * plan->leaf_points), runs,
              prefetch);
    }
}
