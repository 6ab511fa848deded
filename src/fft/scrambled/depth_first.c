/* The frame as one column, of points that hold `lanes` samples in a row. Every pass goes along
 * memory.
 *
 * The entry sweeps the whole frame. Each of its groups is then split depth first, so that its
 * blocks are soon in L2 and then in L1, down to leaves. What is left after those is a transform
 * across the lanes of each point, which the exit does once they have been transposed.
 *
 * Before that, lane l of the point with bin k needs the root of l k. The part of k that a leaf's
 * points share rides on the twiddles of its first stage. The rest is the same in every leaf, so it
 * is one small table. Two passes would spend a further multiplication on each point.
 */
#include "core/error.h"
#include "core/integer.h"
#include "fft/scrambled/methods.h"

/* So many points go through the leaves' stages and the exit at once. */
enum { BUNCH = TW_FFT_LARGE_LEAF };

/* The entry's legs would evict each other from one set of L1 if they lay so far apart. A piece of
 * each leg is then first copied to a buffer, unless its samples are wide. */
enum { CLASHING_BYTES = 2048 };

/* An entry copies only pieces that have no padding among their points. */
_Static_assert(CLASHING_BYTES / TW_FFT_MOST_COPIED_BYTES / TW_FFT_MAX_LANES >= TW_FFT_LARGE_LEAF,
               "frames that are copied have large leaves");

static size_t group_points(const tw_scrambled *plan) {
    return tw_scrambled_points(plan) / plan->kernels->radix / plan->kernels->lanes;
}

bool tw_depth_first_takes(const tw_scrambled *plan) {
    size_t points = group_points(plan);
    return points >= TW_FFT_SMALL_LEAF && plan->kernels->leaves[points >= TW_FFT_LARGE_LEAF];
}

/* A wide radix hides the time of the outer caches, and with few registers radix 4 is quicker within
 * L1. Two stages are better than the widest and one of radix 2. */
static size_t next_radix(const tw_scrambled_kernels *kernels, size_t length) {
    size_t leaves = length / (length < TW_FFT_LARGE_LEAF ? TW_FFT_SMALL_LEAF : TW_FFT_LARGE_LEAF);
    if (leaves <= 1)
        return length == kernels->lanes ? length : 4;
    return leaves == 2 * kernels->radix ? kernels->radix / 2 : tw_min(leaves, kernels->radix);
}

/* Each leaf has a point of padding, and so has a long group. That keeps legs out of each other's
 * sets. */
static size_t offset_of(const tw_scrambled *plan, size_t point) {
    size_t long_groups =
        plan->first.group_length > BUNCH ? point >> tw_exact_log2(plan->first.group_length) : 0;
    return (point + (point >> tw_exact_log2(plan->leaf_points)) + long_groups) *
           tw_fft_point_size(plan->kernels);
}

static size_t all_points(const tw_scrambled *plan) {
    return plan->first.groups * plan->first.group_length;
}

/* Those before the leaves'. */
static size_t outer_stages(const tw_scrambled *plan) {
    size_t count = 0;
    while (plan->first.stages[count].block_points > plan->leaf_points)
        count++;
    return count;
}

static void shape_stages(tw_scrambled *plan) {
    for (size_t i = 0, block = plan->first.group_length; i < outer_stages(plan); i++) {
        tw_fft_stage *shape = &plan->first.stages[i].shape;
        size_t leg = block / shape->radix;
        *shape = (tw_fft_stage){shape->radix,
                                offset_of(plan, block),
                                offset_of(plan, leg),
                                offset_of(plan, plan->leaf_points),
                                leg / plan->leaf_points,
                                plan->leaf_points};
        block = leg;
    }
}

static twite_status make_twiddles(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    size_t lanes = plan->kernels->lanes;
    size_t point_bytes = tw_fft_point_size(plan->kernels) * sizeof(float);
    size_t leaf = plan->leaf_points;
    const uint32_t *bins = plan->first.bins;
    float *point = plan->leaf_twiddles =
        tw_arena_array(arena, all_points(plan) / leaf * 4, point_bytes);
    plan->twists = tw_arena_array(arena, BUNCH, point_bytes);
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t first = 0; first < all_points(plan); first += leaf) {
        for (size_t leg = 0; leg < 4; leg++)
            point = tw_scrambled_put_roots(
                point, plan, roots, (uint64_t)bins[first] * leg * leaf / 4 * lanes, bins[first]);
    }
    tw_scrambled_put_twists(plan, roots, BUNCH, leaf);
    return TWITE_OK;
}

/* After the groups, the scratch holds the exit's runs, or else two copies of the entry's pieces. */
static size_t buffer_size(const tw_scrambled *plan) {
    return tw_max(tw_fft_offset(plan->kernels, BUNCH),
                  2 * plan->legs * TW_FFT_PIECE_STEPS * TW_FFT_MOST_COPIED_BYTES / sizeof(float) +
                      TW_FFT_MAX_LANES);
}

twite_status tw_depth_first_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    plan->legs = kernels->radix << plan->real;
    plan->leaf_points =
        group_points(plan) < TW_FFT_LARGE_LEAF ? TW_FFT_SMALL_LEAF : TW_FFT_LARGE_LEAF;
    TW_TRY(tw_scrambled_init_columns(plan, arena, roots, next_radix));
    shape_stages(plan);
    plan->row_blocks = all_points(plan) / kernels->lanes;
    plan->butterflies = plan->row_blocks;
    plan->scratch_size = buffer_size(plan) + offset_of(plan, all_points(plan));
    return make_twiddles(plan, arena, roots);
}

/* The entry for `count` butterflies from `first` on, with the samples where they are. */
static tw_fft_entry entry_at(const tw_scrambled *plan, const tw_scrambled_frame *frame,
                             size_t first, size_t count, float *groups) {
    size_t lanes = plan->kernels->lanes;
    size_t legs = plan->legs;
    size_t all = plan->first.group_length;
    size_t width = lanes * frame->sample_bytes;
    tw_fft_entry entry = {frame->samples + first * width,
                          all * width,
                          width,
                          count,
                          frame->window ? frame->window + first * legs * lanes : NULL,
                          groups + offset_of(plan, first),
                          offset_of(plan, all),
                          tw_exact_log2(plan->leaf_points),
                          plan->real ? frame->folded + first * lanes : NULL,
                          lanes,
                          .odd_offset = all * lanes};
    if (plan->folds_to_pieces) {
        /* The folded frame has two vectors for each butterfly, and as many legs as this one. */
        size_t leg_bits = tw_exact_log2(2 * all) - tw_exact_log2(legs);
        size_t leg = first >> leg_bits;
        entry.folded =
            frame->folded + (first - (leg << leg_bits)) * lanes * legs + leg * TW_FFT_PIECE_STEPS;
        entry.odd_offset = legs / 2 * TW_FFT_PIECE_STEPS;
    }
    if (plan->reads_pieces) {
        entry.samples = frame->samples + first * width * legs;
        entry.leg_bytes = entry.next_leg_bytes = count * width;
        entry.next = first + count < all ? entry.samples + legs * count * width : NULL;
    }
    return entry;
}

static void enter(const tw_scrambled *plan, const tw_scrambled_frame *frame, char *buffer,
                  float *groups) {
    size_t lanes = plan->kernels->lanes;
    size_t all = plan->first.group_length;
    size_t leg_bytes = all * lanes * frame->sample_bytes;
    size_t piece_bytes = TW_FFT_PIECE_STEPS * frame->sample_bytes;
    bool copies = !frame->feed && leg_bytes >= CLASHING_BYTES &&
                  frame->sample_bytes <= TW_FFT_MOST_COPIED_BYTES;
    bool goes_by_pieces = frame->feed || copies || plan->folds_to_pieces || plan->reads_pieces;
    size_t count = goes_by_pieces ? TW_FFT_PIECE_STEPS / lanes : all;
    char *copy = buffer;
    if (copies)
        plan->kernels->copy_pieces(frame->samples, leg_bytes, plan->legs, piece_bytes, copy);
    for (size_t first = 0; first < all; first += count) {
        tw_fft_entry entry = entry_at(plan, frame, first, count, groups);
        if (frame->feed)
            frame->feed(frame->feed_context, first * lanes, &entry);
        if (copies) {
            entry.next = first + count < all ? entry.samples + piece_bytes : NULL;
            entry.next_leg_bytes = leg_bytes;
            entry.samples = copy;
            entry.leg_bytes = piece_bytes;
            copy = entry.next_copy = copy == buffer ? buffer + plan->legs * piece_bytes : buffer;
        }
        frame->entry(&entry);
    }
}

/* Runs the outer stages on every block that starts among so many points. */
static void split_blocks(const tw_scrambled *plan, float *data, size_t first, size_t points) {
    size_t block = plan->first.group_length;
    for (size_t i = 0; block > plan->leaf_points; i++) {
        const tw_column_stage *stage = &plan->first.stages[i];
        size_t radix = stage->shape.radix;
        if ((first & (block - 1)) == 0)
            plan->kernels->stage[radix](
                &stage->shape, data, tw_max(points >> tw_exact_log2(block), 1),
                stage->twiddles + 2 * (radix - 1) * (first >> tw_exact_log2(block)),
                &(tw_prefetch){0});
        block >>= tw_exact_log2(radix);
    }
}

void tw_depth_first_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                        tw_prefetch *prefetch) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    const tw_column_stage *last = &plan->first.stages[plan->first.stage_count - 1];
    size_t all = all_points(plan);
    size_t bunch_leaves = BUNCH >> tw_exact_log2(plan->leaf_points);
    float *buffer = scratch + offset_of(plan, all);
    enter(plan, frame, (char *)buffer, scratch);
    tw_fft_leaves_fn *run_leaves = kernels->leaves[plan->leaf_points == TW_FFT_LARGE_LEAF];
    tw_fft_leaves leaves = {.first_twiddles = plan->leaf_twiddles,
                            .middle_twiddles = last[-1].twiddles,
                            .last_twiddles = last->twiddles,
                            .runs = buffer};
    /* How far a bunch moves through each table. */
    size_t first_step = bunch_leaves * 4 * tw_fft_point_size(kernels);
    size_t middle_step = last[-1].block_points == 16 ? BUNCH / 16 * 6 : 0;
    size_t last_step =
        ((size_t)BUNCH >> tw_exact_log2(last->shape.radix)) * 2 * (last->shape.radix - 1);
    for (size_t first = 0;; first += BUNCH) {
        size_t points = tw_min(BUNCH, all - first);
        leaves.data = scratch + offset_of(plan, first);
        leaves.count = points * bunch_leaves / BUNCH;
        leaves.wanted = tw_scrambled_wanted(plan, frame, first);
        split_blocks(plan, leaves.data, first, points);
        run_leaves(&leaves);
        frame->exit(buffer, points >> tw_exact_log2(kernels->lanes), plan->twists,
                    frame->exit_context, first, prefetch);
        if (first + points == all)
            return;
        leaves.first_twiddles += first_step;
        leaves.middle_twiddles += middle_step;
        leaves.last_twiddles += last_step;
    }
}
