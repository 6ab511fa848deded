#include "radio/power/fixed/depth_first.h"

#include "core/error.h"
#include "core/integer.h"
#include "fft/scrambled/column.h"

TW_DEFINE_DISPATCH(tw_fixed_kernels)

/* An odd bit goes first, where a wide radix hides the time of the outer caches. */
static size_t next_radix(const tw_scrambled_kernels *unused, size_t length) {
    (void)unused;
    return tw_exact_log2(length) % 2 == 0 ? 4 : length == 2 * (size_t)TW_FIXED_SMALL_LEAF ? 2 : 8;
}

static tw_complex scaled(tw_complex value, int factor) {
    return (tw_complex){value.re * factor / 32768, value.im * factor / 32768};
}

/* Those of a stage of the column, times `factor` over 2^15; or NULL without memory. */
static const tw_q15_twiddle *round_twiddles(tw_arena *arena, const tw_column *column, size_t index,
                                            int factor) {
    const tw_column_stage *stage = &column->stages[index];
    size_t count = column->groups * stage->blocks_per_group * (stage->shape.radix - 1);
    tw_q15_twiddle *twiddles = tw_arena_array(arena, count, sizeof *twiddles);
    for (size_t i = 0; i < count && twiddles; i++) {
        tw_complex root = {(double)stage->twiddles[2 * i], (double)stage->twiddles[2 * i + 1]};
        twiddles[i] = tw_q15_twiddle_of(scaled(root, factor));
    }
    return twiddles;
}

/* Two stages of radix 4 share one search for the greatest modulus. A third would cost 6 dB, so the
 * stage before a small leaf always notes it: that leaf's first two stages are such a pair. */
static void plan_stages(tw_fixed_link *link, tw_arena *arena, const tw_column *column) {
    for (bool is_blind = false;
         column->stages[link->stage_count].block_points > link->leaf_points;) {
        size_t index = link->stage_count++;
        size_t radix = column->stages[index].shape.radix;
        is_blind = !is_blind && radix == 4 && link->leaf_points == TW_FIXED_LARGE_LEAF;
        link->stages[index] = (tw_fixed_outer_stage){
            is_blind ? link->kernels->blind_stage : link->kernels->stage[tw_exact_log2(radix) - 1],
            is_blind, radix, column->stages[index].block_points / radix / link->leaf_points,
            round_twiddles(arena, column, index, 32768)};
    }
}

static void put_root(tw_fixed_point *point, size_t lane, const tw_roots *roots, uint64_t power,
                     int factor) {
    tw_q15_pair pair =
        tw_q15_pair_of(scaled(tw_root_at(roots, power & (roots->order - 1)), factor));
    point->re[lane] = pair.re;
    point->im[lane] = pair.im;
}

/* Sample t of the point with bin k needs the root of t k. The part of k that a leaf's points share
 * rides on its first twiddles. */
static void put_first_twiddles(const tw_fixed_link *link, const tw_roots *roots, uint64_t bin,
                               tw_fixed_point *points) {
    for (size_t leg = 0; leg < 4; leg++) {
        size_t first = leg * link->leaf_points / 4 * TW_FIXED_LANES;
        for (size_t lane = 0; lane < TW_FIXED_LANES; lane++)
            put_root(points + leg, lane, roots, bin * (first + tw_fixed_sample_of_lane(lane)),
                     32768);
    }
}

/* The rest of k is the same in every leaf, and rides on the two stages across the lanes. */
static void put_twists(const tw_fixed_link *link, const tw_roots *roots, const uint32_t *bins,
                       tw_fixed_point *twists) {
    uint64_t rows = link->problem.length / TW_FIXED_LANES;
    for (size_t point = 0; point < link->leaf_points; point++) {
        tw_fixed_point *tile = twists + point / TW_FIXED_LANES * TW_FIXED_TILE_TWISTS;
        size_t lane = point % TW_FIXED_LANES;
        uint64_t bin = bins[point] - bins[0];
        for (size_t leg = 1; leg < 4; leg++) {
            put_root(tile + leg - 1, lane, roots, 4 * leg * bin, 32768);
            for (size_t butterfly = 0; butterfly < 4; butterfly++)
                put_root(tile + 3 * butterfly + leg + 2, lane, roots,
                         leg * (bin + butterfly * rows), TW_FIXED_QUARTER);
        }
    }
}

static twite_status plan_leaves(tw_fixed_link *link, tw_arena *arena, const tw_roots *roots,
                                const tw_column *column) {
    size_t leaves = link->groups * link->group_points / link->leaf_points;
    size_t last = column->stage_count - 1;
    tw_fixed_point *first = tw_arena_array(arena, 4 * leaves, sizeof *first);
    tw_fixed_point *twists = tw_arena_array(
        arena, link->leaf_points / TW_FIXED_LANES * TW_FIXED_TILE_TWISTS, sizeof *twists);
    link->tables =
        (tw_fixed_leaves){.first_twiddles = first,
                          .middle_twiddles = round_twiddles(arena, column, last - 1, 32768),
                          .last_twiddles = round_twiddles(arena, column, last, TW_FIXED_QUARTER),
                          .twists = twists};
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t leaf = 0; leaf < leaves; leaf++)
        put_first_twiddles(link, roots, column->bins[leaf * link->leaf_points], first + 4 * leaf);
    put_twists(link, roots, column->bins, twists);
    return TWITE_OK;
}

static void note_places(const tw_fixed_link *link, const uint32_t *bins, tw_bin_places to) {
    size_t length = link->problem.length;
    for (size_t output = 0; output < TW_FIXED_LANES; output++) {
        for (size_t point = 0; point < link->groups * link->group_points; point++) {
            size_t bin = bins[point] + output * (length / TW_FIXED_LANES);
            size_t lane = point % TW_FIXED_LANES;
            to.places[(link->problem.real ? tw_min(bin, length - bin) : bin) * to.step] =
                (uint32_t)(to.first + (point - lane) * TW_FIXED_LANES +
                           tw_fixed_place_in_tile(output, lane));
        }
    }
}

static twite_status make_tables(tw_fixed_link *link, tw_arena *arena, tw_arena *temporary,
                                tw_bin_places places) {
    bool real = link->problem.real;
    tw_roots roots;
    tw_column column;
    TW_TRY(tw_roots_init(&roots, temporary, link->problem.length));
    /* Only the bins and the twiddles of this column are used, which no instruction set changes. */
    TW_TRY(tw_column_init(
        &column, temporary, tw_scrambled_kernels_for(TW_ISA_GENERIC), &roots,
        link->problem.length / TW_FIXED_LANES,
        (tw_column_start){(size_t)TW_FIXED_GROUPS << real, real, link->groups, next_radix}));
    plan_stages(link, arena, &column);
    note_places(link, column.bins, places);
    return plan_leaves(link, arena, &roots, &column);
}

twite_status tw_fixed_link_init(tw_fixed_link *link, tw_arena *arena, tw_isa isa,
                                tw_q15_problem problem, tw_bin_places places) {
    size_t points = problem.length / TW_FIXED_LANES / TW_FIXED_GROUPS >> problem.real;
    size_t after_odd_bit = tw_exact_log2(points) % 2 ? points / next_radix(NULL, points) : points;
    size_t leaf = tw_min(after_odd_bit, TW_FIXED_LARGE_LEAF);
    size_t groups = (size_t)TW_FIXED_GROUPS - problem.real;
    /* Points of padding keep legs, and groups of many leaves, out of each other's cache sets. */
    size_t pitch = points + points / leaf + (points > leaf);
    *link = (tw_fixed_link){tw_fixed_kernels_for(isa),
                            problem,
                            groups,
                            points,
                            pitch,
                            leaf,
                            .sums_size = groups * points * TW_FIXED_LANES,
                            .scratch_bytes =
                                (groups * pitch + (size_t)TW_FIXED_GROUPS * TW_FIXED_PIECE) *
                                sizeof(tw_fixed_point)};
    tw_arena temporary = {0};
    twite_status status = make_tables(link, arena, &temporary, places);
    tw_arena_free(&temporary);
    return status;
}

/* The gain that brings the frame's peak as near to TW_FIXED_ENTRY_PEAK as it can be. Bytes stay
 * exact. Int16 goes up to full scale and then down, so that it is rounded only once. */
static float choose_gain(const tw_fixed_link *link, tw_fixed_pieces *pieces) {
    tw_q15_problem problem = link->problem;
    int peak =
        (int)link->kernels->peak[problem.type](pieces->samples, problem.length << !problem.real);
    peak += peak == 0;
    if (problem.type != TWITE_SAMPLE_I16) {
        pieces->up = (int)tw_min((size_t)(TW_FIXED_ENTRY_PEAK / peak), UINT8_MAX) & ~1;
        return (float)pieces->up;
    }
    pieces->up = peak > INT16_MAX ? 1 : INT16_MAX / peak;
    pieces->down = (TW_FIXED_ENTRY_PEAK * 32768 / (peak * pieces->up) - 1) | 1;
    return (float)pieces->up * tw_fixed_times_factor(1, pieces->down);
}

/* Returns the greatest energy in the groups. */
static unsigned enter(const tw_fixed_link *link, tw_fixed_pieces pieces, int16_t *folded,
                      tw_fixed_point *groups) {
    bool real = link->problem.real;
    tw_fixed_gather_fn *gather =
        (real ? link->kernels->real_gather : link->kernels->complex_gather)[link->problem.type];
    tw_fixed_point *gathered = groups + link->groups * link->group_pitch;
    size_t point_bytes = pieces.leg_bytes / link->group_points;
    size_t leaf_bits = tw_exact_log2(link->leaf_points);
    unsigned energy = 0;
    for (size_t first = 0; first < link->group_points; first += TW_FIXED_PIECE) {
        tw_fixed_entry entry = {gathered, groups + first + (first >> leaf_bits), link->group_pitch,
                                real ? folded + first * TW_FIXED_LANES : NULL,
                                real ? folded + (link->group_points + first) * TW_FIXED_LANES
                                     : NULL};
        gather(&pieces, gathered);
        energy = (unsigned)tw_max(energy, link->kernels->entry[real](&entry));
        pieces.samples += TW_FIXED_PIECE * point_bytes;
    }
    return energy;
}

/* Blocks that lie side by side, with a common gain and a common bound on their energy. */
typedef struct siblings {
    tw_fixed_point *data;
    size_t pitch;
    size_t first, count; /* Among all blocks of their size. */
    unsigned energy;
    float gain;
} siblings;

static void run_leaves(const tw_fixed_link *link, siblings blocks, float *sums,
                       tw_prefetch *prefetch) {
    size_t first_point = blocks.first * link->leaf_points;
    tw_fixed_leaves leaves = link->tables;
    leaves.data = blocks.data;
    leaves.count = blocks.count;
    leaves.energy = blocks.energy;
    leaves.gain = blocks.gain;
    leaves.first_twiddles += 4 * blocks.first;
    leaves.middle_twiddles += first_point / 16 * 3;
    leaves.last_twiddles += first_point / 4 * 3;
    leaves.sums = sums + first_point * TW_FIXED_LANES;
    leaves.prefetch = prefetch;
    link->kernels->leaves[link->leaf_points == TW_FIXED_LARGE_LEAF](&leaves);
}

/* The most that a stage can have made of this energy. The margin covers rounding, and makes the
 * next factor about TW_FIXED_QUARTER at full scale. */
static unsigned energy_after(unsigned energy, size_t radix, int factor) {
    float growth = tw_fixed_times_factor((float)radix, factor);
    return (unsigned)((float)(energy + 1) * growth * growth * 1.07F);
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the stages.
static void split(const tw_fixed_link *link, const tw_fixed_outer_stage *stage, siblings blocks,
                  float *sums, tw_prefetch *prefetch) {
    if (stage == link->stages + link->stage_count) {
        run_leaves(link, blocks, sums, prefetch);
        return;
    }
    int factor = tw_fixed_factor(blocks.energy, stage->radix);
    for (size_t i = 0; i < blocks.count; i++) {
        size_t block = blocks.first + i;
        tw_fixed_point *data = blocks.data + i * blocks.pitch;
        unsigned energy =
            stage->kernel(&(tw_fixed_stage){data, stage->leg_leaves, link->leaf_points,
                                            stage->twiddles + block * (stage->radix - 1), factor});
        energy = stage->is_blind ? energy_after(blocks.energy, stage->radix, factor) : energy;
        split(link, stage + 1,
              (siblings){data, stage->leg_leaves * (link->leaf_points + 1), block * stage->radix,
                         stage->radix, energy, tw_fixed_times_factor(blocks.gain, factor)},
              sums, prefetch);
    }
}

float tw_fixed_link_add(const tw_fixed_link *link, const tw_fixed_link_frame *frame, float *sums,
                        char *scratch) {
    tw_q15_problem problem = link->problem;
    size_t bytes = problem.length * tw_number_bytes(problem.type) << !problem.real;
    tw_fixed_point *groups = (tw_fixed_point *)(void *)scratch;
    tw_fixed_pieces pieces = {frame->samples, .leg_bytes = bytes / TW_FIXED_GROUPS >> problem.real};
    float gain = frame->gain * choose_gain(link, &pieces);
    unsigned energy = enter(link, pieces, frame->folded, groups);
    tw_prefetch prefetch =
        tw_prefetch_over(frame->upcoming, bytes, link->groups * link->group_points / 4);
    split(link, link->stages, (siblings){groups, link->group_pitch, 0, link->groups, energy, gain},
          sums, &prefetch);
    return gain;
}
