/* The six-step method, in two passes over memory. The first transforms `lanes` columns at a time,
 * and stores them transposed. The second applies the six-step twiddles and transforms `lanes` rows
 * at a time.
 *
 * It serves the instruction sets whose radix is more than their lanes, and frames that are too
 * short to go depth first.
 */
#include "core/error.h"
#include "core/integer.h"
#include "fft/scrambled/methods.h"

/* The stages after a column's first work through this much at a time, so that it stays in L1. */
enum { CHUNK_BYTES = 16 << 10 };

/* Addresses this far apart share an L1 set. */
enum { L1_WAY_BYTES = 4096 };

enum { NARROW_BYTES = 16, FAR_FRAME_BYTES = 512 << 10 };

bool tw_two_pass_takes(const tw_scrambled *plan) {
    return tw_scrambled_points(plan) >=
           TW_FFT_FEW_GROUPS * plan->kernels->radix * plan->kernels->radix;
}

static void choose_split(tw_scrambled *plan) {
    size_t radix = plan->kernels->radix;
    size_t points = tw_scrambled_points(plan);
    size_t groups = points >= radix * radix * radix ? radix : TW_FFT_FEW_GROUPS;
    size_t height = groups * radix;
    plan->legs = groups << plan->real;
    /* A first pass of two stages keeps its column in L1, so it grows a third only where the second
     * pass would need a fourth. The largest sizes end square. */
    size_t three_stages = radix * radix * radix;
    if (points / height > three_stages)
        height *= radix;
    while (points / height > tw_max(three_stages, height))
        height *= 2;
    plan->rows = plan->real ? 2 * height : height;
    plan->columns = points / height;
}

static twite_status make_twists(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    size_t legs = plan->twist.radix;
    size_t leg_columns = plan->columns / legs;
    size_t butterflies = tw_scrambled_exit_twists(plan) ? 0 : leg_columns;
    plan->twists_per_block = (legs - 1 + butterflies) * tw_fft_point_size(plan->kernels);
    plan->twists = tw_arena_array(arena, plan->row_blocks * plan->twists_per_block, sizeof(float));
    if (!plan->twists)
        return TWITE_ERROR_MEMORY;
    float *point = plan->twists;
    for (size_t block = 0; block < plan->row_blocks; block++) {
        const uint32_t *rows = plan->first.bins + block * plan->kernels->lanes;
        for (size_t leg = 1; leg < legs; leg++)
            point = tw_scrambled_put_twist(point, plan, roots, rows, 0, leg * leg_columns);
        for (size_t column = 0; column < butterflies; column++)
            point = tw_scrambled_put_twist(point, plan, roots, rows, 0, column);
    }
    return TWITE_OK;
}

/* Those after the column's first stage. */
static size_t count_butterflies(const tw_scrambled *plan, const tw_column *column) {
    size_t count = 0;
    for (size_t i = 0; i < column->stage_count; i++)
        count += plan->row_blocks * plan->columns / column->stages[i].shape.radix;
    return count;
}

/* The scratch holds the strips, one column and the rows, in that order. */

static size_t strips_size(const tw_scrambled *plan) {
    /* With a line of padding for each of up to 16 strips. */
    return (plan->rows * TW_FFT_WIDEST_STRIP + (size_t)16 * TW_CACHE_LINE) / sizeof(float);
}

static size_t column_size(const tw_scrambled *plan) {
    return tw_fft_offset(plan->kernels, plan->first.groups * plan->first.group_length);
}

twite_status tw_two_pass_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    choose_split(plan);
    TW_TRY(
        tw_column_init(&plan->first, arena, kernels, roots, plan->rows, tw_scrambled_start(plan)));
    plan->row_blocks = plan->first.groups * plan->first.group_length / kernels->lanes;
    /* An odd number of points, so that the first pass's stores fall into different sets. */
    plan->row_pitch = tw_fft_offset(kernels, plan->columns) | tw_fft_point_size(kernels);
    /* The same for whoever sorts the results: neighbouring bins are in different blocks. */
    plan->results_pitch = plan->columns + !tw_scrambled_exit_twists(plan);

    size_t radix = tw_column_next_radix(kernels, plan->columns);
    plan->twist = tw_column_stage_shape(kernels, plan->columns, radix);
    TW_TRY(tw_column_init(&plan->second, arena, kernels, roots, plan->columns,
                          (tw_column_start){radix, 0, radix, NULL}));
    plan->butterflies = count_butterflies(plan, &plan->first) +
                        plan->row_blocks * plan->columns / radix +
                        count_butterflies(plan, &plan->second);
    plan->scratch_size = strips_size(plan) + column_size(plan) + plan->row_blocks * plan->row_pitch;
    return make_twists(plan, arena, roots);
}

static size_t groups_per_chunk(const tw_column *column) {
    size_t group_bytes = column->group_length * tw_fft_point_size(column->kernels) * sizeof(float);
    return column->stage_count == 1 ? column->groups : tw_max(1, CHUNK_BYTES / group_bytes);
}

/* Points the entry at the columns from `first` on.
 *
 * Where they are much narrower than a cache line and the legs share an L1 set, every load would
 * miss; so would those of any width in a frame that has left L2. Then a line of each row is first
 * cut into strips, which the next entries read in order. */
static void aim_entry(tw_fft_entry *entry, const tw_scrambled *plan,
                      const tw_scrambled_frame *frame, size_t first, char *strips) {
    size_t width = plan->kernels->lanes * frame->sample_bytes;
    size_t row_bytes = plan->columns * frame->sample_bytes;
    size_t offset = first * frame->sample_bytes;
    entry->samples = frame->samples + offset;
    entry->step_bytes = row_bytes;
    entry->leg_bytes = row_bytes * entry->butterflies;
    bool pays = width <= NARROW_BYTES ? entry->leg_bytes >= L1_WAY_BYTES
                                      : plan->rows * row_bytes >= FAR_FRAME_BYTES;
    if (!pays || row_bytes < TW_CACHE_LINE)
        return;

    tw_fft_strips shape = {row_bytes, plan->rows / entry->butterflies, entry->butterflies,
                           plan->rows * width + TW_CACHE_LINE};
    if (offset % TW_CACHE_LINE == 0)
        plan->kernels->strip[tw_log2(width) - 2](&shape, entry->samples, strips);
    entry->samples = strips + offset % TW_CACHE_LINE / width * shape.strip_bytes;
    entry->step_bytes = shape.legs * width;
    entry->leg_bytes = width;
}

static void first_pass(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                       float *rows, tw_prefetch *prefetch) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    const tw_column *column = &plan->first;
    size_t last_stage = column->stage_count - 1;
    size_t chunk = groups_per_chunk(column);
    size_t runs_per_group = column->group_length / kernels->radix;
    size_t blocks_per_group = column->group_length / kernels->lanes;
    /* A group that turns into just one block of rows is built in that block's place, which halves
     * what has to stay in L1. */
    bool in_place = blocks_per_group == 1;
    size_t run_pitch = in_place ? plan->row_pitch : tw_fft_offset(kernels, kernels->radix);
    tw_fft_entry entry = {.butterflies = column->group_length,
                          .group_pitch = runs_per_group * run_pitch,
                          .run_bits = tw_log2(kernels->radix),
                          .folded_pitch = plan->columns,
                          .odd_offset = column->group_length * plan->columns};
    for (size_t first = 0; first < plan->columns; first += kernels->lanes) {
        float *target = rows + tw_fft_offset(kernels, first);
        entry.groups = in_place ? target : scratch + strips_size(plan);
        entry.window = frame->window ? frame->window + first * plan->rows : NULL;
        entry.folded = plan->real ? frame->folded + first : NULL;
        if (frame->feed)
            frame->feed(frame->feed_context, first, &entry);
        else
            aim_entry(&entry, plan, frame, first, (char *)scratch);
        frame->entry(&entry);
        for (size_t group = 0; group < column->groups; group += chunk) {
            size_t count = tw_min(chunk, column->groups - group);
            tw_column_run(column, last_stage, entry.groups, group, count, prefetch);
            kernels->turn(entry.groups + group * entry.group_pitch, count * runs_per_group,
                          run_pitch, tw_column_twiddles(column, last_stage, group),
                          target + group * blocks_per_group * plan->row_pitch, plan->row_pitch,
                          prefetch);
        }
    }
}

static void second_pass(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *rows,
                        tw_prefetch *prefetch) {
    const tw_scrambled_kernels *kernels = plan->kernels;
    const tw_column *column = &plan->second;
    tw_fft_twist_fn *twist = kernels->twist[tw_log2(plan->twist.radix) - 1];
    size_t last_stage = column->stage_count - 1;
    size_t chunk = groups_per_chunk(column);
    size_t runs_per_group = column->group_length / kernels->radix;
    for (size_t block = 0; block < plan->row_blocks; block++) {
        float *data = rows + block * plan->row_pitch;
        twist(&plan->twist, data, plan->twists + block * plan->twists_per_block, prefetch);
        for (size_t group = 0; group < column->groups; group += chunk) {
            size_t count = tw_min(chunk, column->groups - group);
            size_t point = group * column->group_length;
            tw_column_run(column, last_stage, data, group, count, prefetch);
            frame->exit(data + tw_fft_offset(kernels, point), count * runs_per_group,
                        tw_column_twiddles(column, last_stage, group), frame->exit_context,
                        block * plan->results_pitch + point, prefetch);
        }
    }
}

/* A frame of one column, whose groups are one run each. A run turns in place into a block of rows,
 * and goes out while it is still in L1. */
static void both_passes(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *runs,
                        tw_prefetch *prefetch) {
    enum { RUNS_AT_ONCE = 4 };
    size_t lanes = plan->kernels->lanes;
    size_t width = lanes * frame->sample_bytes;
    const float *twiddles = plan->first.stages[0].twiddles;
    tw_fft_entry entry = {frame->samples,
                          lanes * width,
                          width,
                          lanes,
                          frame->window,
                          runs,
                          plan->row_pitch,
                          tw_log2(lanes),
                          frame->folded,
                          lanes,
                          .odd_offset = lanes * lanes};
    frame->entry(&entry);
    for (size_t first = 0; first < plan->row_blocks; first += RUNS_AT_ONCE) {
        size_t count = tw_min(RUNS_AT_ONCE, plan->row_blocks - first);
        float *data = runs + first * plan->row_pitch;
        plan->kernels->turn(data, count, plan->row_pitch, twiddles + first * 2 * (lanes - 1), data,
                            plan->row_pitch, prefetch);
        frame->exit(data, count, plan->twists + first * plan->twists_per_block, frame->exit_context,
                    first * plan->results_pitch, prefetch);
    }
}

void tw_two_pass_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                     tw_prefetch *prefetch) {
    if (plan->columns == plan->kernels->lanes) {
        both_passes(plan, frame, scratch, prefetch);
        return;
    }
    float *rows = scratch + strips_size(plan) + column_size(plan);
    first_pass(plan, frame, scratch, rows, prefetch);
    if (tw_scrambled_exit_twists(plan))
        frame->exit(rows, plan->row_blocks, plan->twists, frame->exit_context, 0, prefetch);
    else
        second_pass(plan, frame, rows, prefetch);
}
