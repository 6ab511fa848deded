#include "radio/power/fused.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "fft/radices.h"
#include "radio/filterbank/window.h"

TW_DEFINE_DISPATCH(tw_power_kernels)

/* From here up, a frame's own work pushes its sums out of L2. */
enum { FAR_CHANNELS = 1 << 16 };

/* Up to here, the lanes are quicker than a transform that puts its bins in order. */
enum { MOST_LANE_CHANNELS = 4096 };

bool tw_power_takes(tw_isa isa, const tw_frame_shape *shape) {
    tw_scrambled first = {tw_scrambled_kernels_for(isa), tw_block_steps(shape),
                          .real = shape->real};
    return shape->channels >= 8 && tw_is_smooth(shape->channels, 7) &&
           (shape->channels <= MOST_LANE_CHANNELS || tw_scrambled_takes(&first));
}

/* Whether the filter feeds the first link, and need not write a whole frame. */
static bool is_fed(const tw_frame_shape *shape) {
    return shape->taps > 1 && tw_filter_is_long(shape) && tw_is_power_of_two(shape->channels);
}

/* Whether it does so a piece of each leg at a time. */
static bool feeds_legs(const tw_power_plan *plan) {
    return plan->links[0].fft.leaf_points && is_fed(&plan->shape);
}

static size_t fed_leg_bytes(const tw_power_plan *plan) {
    return TW_FFT_PIECE_STEPS * plan->links[0].sample_bytes;
}

/* In floats. */
static size_t filtered_pitch(const tw_power_plan *plan) {
    size_t bytes = feeds_legs(plan) ? plan->links[0].fft.legs * fed_leg_bytes(plan)
                                    : tw_filter_output_bytes(plan->filter);
    return (bytes + TW_CACHE_LINE) / sizeof(float);
}

/* The channel of a bin, in a transform of the frame folded to `length` samples, which is `folds`
 * times shorter. */
static size_t channel_of_bin(const tw_power_plan *plan, size_t bin, size_t length, size_t folds) {
    if (!plan->shape.real)
        return bin < length - length / 2 ? bin + length / 2 : bin - (length - length / 2);
    return tw_min(bin, length - bin) * folds;
}

/* Tiles go in the order of their channels, since scattered reads cost less than scattered writes.
 */
static int compare_starts(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static twite_status add_link(tw_power_plan *plan, tw_arena *arena, const tw_roots *roots,
                             const tw_entry_kernels *entries, size_t number_bytes) {
    tw_power_link *link = &plan->links[plan->link_count++];
    tw_scrambled *fft = &link->fft;
    TW_TRY(tw_scrambled_init(fft, arena, roots));
    size_t length = fft->length;
    size_t folds = roots->order / length;
    link->entry = entries->entry[fft->real][tw_fft_entry_kind(fft->legs, fft->real)];
    link->folded_pitch = tw_scrambled_folded_length(fft) + TW_FFT_MAX_LANES;
    link->sample_bytes = plan->shape.real ? number_bytes : 2 * number_bytes;
    link->sums_offset = plan->sums_size;
    size_t lanes = plan->fft_kernels->lanes;
    bool has_tiles =
        link == plan->links && fft->columns == lanes && fft->legs == lanes << fft->real;
    size_t tiled = has_tiles ? fft->first.group_length * lanes : 0;
    if (has_tiles && !(plan->tile_starts = tw_arena_array(arena, tiled, sizeof(uint32_t))))
        return TWITE_ERROR_MEMORY;
    /* In this order, `places` is written a few lines at a time. */
    for (size_t column = 0; column < fft->columns; column++) {
        for (size_t block = 0; block < fft->row_blocks; block++) {
            size_t place = link->sums_offset + (block * fft->results_pitch + column) * lanes;
            for (size_t lane = 0; lane < lanes; lane++) {
                size_t bin = tw_scrambled_bin(fft, block, column, lane);
                size_t channel = channel_of_bin(plan, bin, length, folds);
                plan->places[channel] = (uint32_t)(place + lane);
                if (place < tiled)
                    plan->tile_starts[place + lane] = (uint32_t)(channel & ~(lanes - 1));
                if (plan->signs && fft->real && bin > length / 2)
                    plan->signs[place + lane] = -1;
            }
        }
    }
    if (has_tiles)
        qsort(plan->tile_starts, tiled / lanes, lanes * sizeof(uint32_t), compare_starts);
    plan->sums_size += fft->row_blocks * fft->results_pitch * lanes;
    plan->scratch_size = tw_max(plan->scratch_size, fft->scratch_size);
    return TWITE_OK;
}

static twite_status add_lanes(tw_power_plan *plan, tw_arena *arena, const tw_roots *roots,
                              size_t length, const tw_entry_kernels *entries) {
    const tw_scrambled_kernels *kernels = plan->fft_kernels;
    tw_power_lanes *lanes = &plan->lanes;
    size_t points = plan->shape.real ? length / 2 : length;
    *lanes = (tw_power_lanes){.points = points,
                              .gather = entries->gather,
                              .padded_channels = tw_round_up(points, kernels->lanes),
                              .sums_offset = plan->sums_size};
    TW_TRY(tw_column_init(&lanes->fft, arena, kernels, roots, points,
                          (tw_column_start){1, 0, 1, NULL}));
    for (size_t i = 0; i < lanes->fft.stage_count; i++)
        lanes->butterflies += points / lanes->fft.stages[i].shape.radix;
    lanes->sources = tw_arena_array(arena, lanes->padded_channels, sizeof *lanes->sources);
    if (!lanes->sources)
        return TWITE_ERROR_MEMORY;
    for (size_t point = 0; point < points; point++) {
        size_t bin = lanes->fft.bins[point];
        tw_complex root = tw_root(roots, bin, length);
        tw_channel_source *source = &lanes->sources[bin];
        source->offset = (uint32_t)tw_column_offset(&lanes->fft, point);
        source->root[0] = (float)root.re;
        source->root[1] = (float)root.im;
        lanes->sources[bin ? points - bin : 0].mirror = source->offset;
        plan->places[channel_of_bin(plan, bin, length, roots->order / length)] =
            (uint32_t)(lanes->sums_offset + bin);
    }
    plan->sums_size += lanes->padded_channels;
    plan->scratch_size = tw_max(plan->scratch_size, tw_column_offset(&lanes->fft, points));
    return TWITE_OK;
}

/* The transforms take turns at the start of the scratch; the folded frames follow. Those of the
 * last link wait there, one for each lane. */
static void place_folded_frames(tw_power_plan *plan) {
    for (size_t i = 0; i < plan->link_count; i++) {
        size_t frames = i + 1 == plan->link_count ? plan->fft_kernels->lanes : 1;
        plan->links[i].folded_offset = plan->scratch_size;
        plan->scratch_size += frames * plan->links[i].folded_pitch;
    }
}

static twite_status add_chain(tw_power_plan *plan, tw_arena *arena, const tw_roots *roots,
                              const tw_entry_kernels *entries) {
    size_t length = tw_block_steps(&plan->shape);
    size_t number_bytes = plan->number_bytes;
    for (tw_power_link *link = plan->links; length > 0; link++) {
        link->fft = (tw_scrambled){plan->fft_kernels, length, plan->shape.real,
                                   .is_folded = link > plan->links};
        if (!tw_scrambled_takes(&link->fft))
            break;
        TW_TRY(add_link(plan, arena, roots, entries, number_bytes));
        if (link > plan->links)
            tw_scrambled_join(&link[-1].fft, &link->fft);
        length = tw_scrambled_folded_length(&link->fft);
        entries = &plan->kernels->entries[TWITE_SAMPLE_F32][false];
        number_bytes = sizeof(float);
    }
    if (length)
        TW_TRY(add_lanes(plan, arena, roots, length, entries));
    place_folded_frames(plan);
    if (plan->link_count)
        plan->prefetched_lines = tw_divide_up(tw_block_bytes(&plan->shape),
                                              plan->links[0].fft.butterflies * TW_CACHE_LINE);
    return TWITE_OK;
}

static twite_status make_window(tw_power_plan *plan, tw_arena *arena, const tw_roots *roots,
                                twite_window window) {
    size_t lanes = plan->fft_kernels->lanes;
    size_t count = plan->link_count ? tw_block_steps(&plan->shape) : 2 * plan->shape.channels;
    plan->window = tw_arena_array(arena, count, sizeof(float));
    if (!plan->window)
        return TWITE_ERROR_MEMORY;
    /* Without links, frames are weighed number by number, so complex ones need each weight twice.
     */
    unsigned repeat_bits = !plan->link_count && !plan->shape.real;
    for (size_t i = 0; i < count; i += lanes) {
        size_t first =
            plan->link_count ? tw_scrambled_window_start(&plan->links[0].fft, i / lanes) : i;
        for (size_t lane = 0; lane < tw_min(lanes, count - i); lane++)
            plan->window[i + lane] =
                (float)tw_window_weight(window, roots, (first + lane) >> repeat_bits);
    }
    return TWITE_OK;
}

static twite_status add_filter(tw_power_plan *plan, tw_arena *arena, tw_isa isa,
                               size_t row_numbers) {
    if (plan->shape.taps == 1)
        return TWITE_OK;
    plan->filter = tw_arena_array(arena, 1, sizeof *plan->filter);
    if (!plan->filter)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_filter_init(plan->filter, arena, isa, &plan->shape,
                          is_fed(&plan->shape) ? row_numbers : 0));
    /* Short frames are filtered a batch at a time. */
    size_t frames = tw_filter_is_long(&plan->shape) || plan->fixed ? 1 : plan->fft_kernels->lanes;
    plan->filtered_offset = tw_round_up(plan->scratch_size, TW_FFT_MAX_LANES);
    plan->scratch_size = plan->filtered_offset + frames * filtered_pitch(plan);
    return TWITE_OK;
}

static twite_status plan_fixed(tw_power_plan *plan, tw_arena *arena, tw_isa isa) {
    const tw_frame_shape *shape = &plan->shape;
    size_t channels = shape->channels;
    plan->fixed = tw_arena_array(arena, 1, sizeof *plan->fixed);
    if (!plan->fixed)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_fixed_chain_init(plan->fixed, arena, isa, shape, plan->places));
    for (size_t bin = 0; bin < channels / 2 && !shape->real; bin++) {
        uint32_t place = plan->places[bin];
        plan->places[bin] = plan->places[bin + channels / 2];
        plan->places[bin + channels / 2] = place;
    }
    plan->sums_size = tw_round_up(plan->fixed->sums_size, plan->fft_kernels->lanes);
    plan->scratch_size = plan->fixed->scratch_bytes / sizeof(float);
    return add_filter(plan, arena, isa, 2 * plan->fixed->rest.transform.matrix.columns);
}

static twite_status plan_floats(tw_power_plan *plan, tw_arena *arena, tw_isa isa) {
    const tw_frame_shape *shape = &plan->shape;
    twite_sample_type type = shape->taps > 1 ? TWITE_SAMPLE_F32 : shape->type;
    bool windowed = shape->taps == 1 && shape->window != TWITE_WINDOW_RECT;
    tw_roots roots;
    plan->number_bytes = tw_number_bytes(type);
    TW_TRY(tw_roots_init(&roots, arena, tw_block_steps(shape)));
    TW_TRY(add_chain(plan, arena, &roots, &plan->kernels->entries[type][windowed]));
    tw_scrambled *first = &plan->links[0].fft;
    TW_TRY(add_filter(plan, arena, isa,
                      first->leaf_points ? 0 : first->columns * (shape->real ? 1 : 2)));
    if (plan->filter && !tw_filter_is_long(shape) && tw_scrambled_take_pieces(first)) {
        plan->filter->legs = first->legs;
        plan->filter->piece_segments =
            TW_FFT_PIECE_STEPS * (shape->real ? 1U : 2U) / TW_FILTER_SEGMENT;
    }
    plan->held_offset = tw_round_up(plan->scratch_size, TW_FFT_MAX_LANES);
    size_t held = tw_max(2 * plan->sums_size,
                         first->leaf_points ? tw_scrambled_lead(first) + first->scratch_size : 0);
    plan->scratch_size = plan->held_offset + (plan->signs ? held : 0);
    /* A bin of 16-bit samples is below 2^16 times their number, and 32 squares must stay finite. */
    plan->square_scale =
        ldexpf(1, 60 - 2 * (int)(16 + tw_log2(2 * shape->taps * tw_block_steps(shape))));
    return windowed ? make_window(plan, arena, &roots, shape->window) : TWITE_OK;
}

twite_status tw_power_init(tw_power_plan *plan, tw_arena *arena, tw_isa isa,
                           const tw_frame_shape *shape, bool crossed) {
    *plan = (tw_power_plan){tw_scrambled_kernels_for(isa), tw_power_kernels_for(isa), *shape,
                            .places = tw_arena_array(arena, shape->channels, sizeof *plan->places)};
    /* Padding never doubles the sums, but for the last vector. */
    size_t most_sums = crossed ? 2 * shape->channels + TW_FFT_MAX_LANES : 0;
    plan->signs = crossed ? tw_arena_array(arena, most_sums, 1) : NULL;
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    if (crossed)
        memset(plan->signs, 1, most_sums);
    return (shape->precision == TWITE_Q15 ? plan_fixed : plan_floats)(plan, arena, isa);
}

typedef struct strip_feed {
    const tw_power_plan *plan;
    const tw_blocks *blocks;
    char *strip;
} strip_feed;

static void feed_strip(void *context, size_t first, tw_fft_entry *entry) {
    const strip_feed *feed = context;
    const tw_filter *filter = feed->plan->filter;
    size_t number = feed->plan->shape.real ? first : 2 * first;
    size_t legs = filter->rows / entry->butterflies;
    if (number % TW_FILTER_SEGMENT == 0)
        tw_filter_strip(filter, feed->blocks, number / TW_FILTER_SEGMENT, legs, feed->strip);
    entry->samples = feed->strip + number % TW_FILTER_SEGMENT * sizeof(float);
    entry->leg_bytes = filter->output_segment_bytes;
    entry->step_bytes = legs * filter->output_segment_bytes;
}

static void feed_legs(void *context, size_t first, tw_fft_entry *entry) {
    const strip_feed *feed = context;
    const tw_power_plan *plan = feed->plan;
    size_t parts = plan->shape.real ? 1 : 2;
    size_t legs = plan->links[0].fft.legs;
    entry->samples = feed->strip;
    entry->leg_bytes = fed_leg_bytes(plan);
    tw_filter_pieces(plan->filter, feed->blocks,
                     (tw_filter_cut){legs, first * parts / TW_FILTER_SEGMENT,
                                     TW_FFT_PIECE_STEPS * parts / TW_FILTER_SEGMENT},
                     feed->strip);
}

/* For the sums from `offset` on. */
static tw_power_target target_of(const tw_power_plan *plan, const tw_power_frame *frame,
                                 size_t offset, float *scratch) {
    float *sums = frame->sums + offset;
    return (tw_power_target){sums,
                             plan->squares_offset ? sums + plan->squares_offset : NULL,
                             plan->square_scale,
                             plan->crossed_pitch ? scratch + plan->held_offset + 2 * offset : NULL,
                             frame->is_q ? sums + plan->crossed_pitch : NULL,
                             frame->is_q ? sums + 2 * plan->crossed_pitch : NULL};
}

static tw_fft_exit_fn *exit_for(const tw_power_plan *plan, const tw_power_link *link,
                                const tw_power_frame *frame, const tw_power_target *target) {
    tw_fft_exit_kind kind = tw_scrambled_exit_kind(&link->fft);
    bool far = (frame->cold_sums || plan->shape.channels >= FAR_CHANNELS) && kind != TW_FFT_TWISTED;
    if (far && !target->held && !target->squares)
        return plan->kernels->far_exits[kind];
    return plan->kernels->exits[tw_pairing_of(target)][target->squares != NULL][kind];
}

/* Whether each frame, `step` places after another, is the next of the same input. */
static bool follow_on(const tw_power_plan *plan, const tw_power_frame *frames, size_t step) {
    for (size_t i = 1; i < TW_FILTER_FRAMES; i++) {
        if (frames[i * step].blocks.first !=
            tw_next_blocks(frames[(i - 1) * step].blocks, &plan->shape).first)
            return false;
    }
    return true;
}

/* Filters the first one or more of `count` frames, and returns how many. Two streams may take
 * turns. */
static size_t filter_frames(const tw_power_plan *plan, const tw_power_frame *frames, size_t count,
                            float *output) {
    size_t pitch = filtered_pitch(plan);
    for (size_t streams = 1; streams <= 2 && plan->filter->frames_kernel; streams++) {
        if (streams * TW_FILTER_FRAMES > count || !follow_on(plan, frames, streams) ||
            !follow_on(plan, frames + streams - 1, streams))
            continue;
        for (size_t i = 0; i < streams; i++)
            tw_filter_frames(plan->filter, &frames[i].blocks, (char *)(output + i * pitch),
                             streams * pitch * sizeof(float));
        return streams * TW_FILTER_FRAMES;
    }
    tw_filter_block(plan->filter, &frames->blocks, (char *)output);
    return 1;
}

/* Returns what is left of the frame for the lanes. */
static const char *run_links(const tw_power_plan *plan, const tw_power_frame *frame,
                             const char *samples, size_t lane, float *scratch) {
    strip_feed feed = {plan, &frame->blocks, (char *)(scratch + plan->filtered_offset)};
    for (size_t i = 0; i < plan->link_count; i++) {
        const tw_power_link *link = &plan->links[i];
        float *folded = scratch + link->folded_offset;
        if (i + 1 == plan->link_count)
            folded += lane * link->folded_pitch;
        tw_power_target target = target_of(plan, frame, link->sums_offset, scratch);
        tw_scrambled_frame step = {.entry = link->entry,
                                   .samples = samples,
                                   .sample_bytes = link->sample_bytes,
                                   .feed = i > 0 || !is_fed(&plan->shape) ? NULL
                                           : feeds_legs(plan)             ? feed_legs
                                                                          : feed_strip,
                                   .feed_context = &feed,
                                   .window = i == 0 ? plan->window : NULL,
                                   .folded = folded,
                                   .exit = exit_for(plan, link, frame, &target),
                                   .exit_context = &target,
                                   .exit_points = frame->is_q ? target.held : NULL};
        tw_prefetch prefetch = {i == 0 ? frame->upcoming : 0,
                                i == 0 && frame->upcoming ? plan->prefetched_lines : 0};
        /* A long frame of P is held where it was transformed, which the caches still have. */
        bool is_in_place = i == 0 && link->fft.leaf_points && tw_pairing_of(&target) == TW_AS_P;
        link->fft.run(&link->fft, &step,
                      is_in_place ? target.held + tw_scrambled_lead(&link->fft) : scratch,
                      &prefetch);
        samples = (const char *)folded;
    }
    return samples;
}

static void run_chain(const tw_power_plan *plan, const tw_power_frame *frames, size_t count,
                      float *scratch) {
    const tw_power_lanes *lanes = &plan->lanes;
    const char *samples[TW_FFT_MAX_LANES];
    float *sums[TW_FFT_MAX_LANES];
    bool filters = plan->filter && !is_fed(&plan->shape);
    float *filtered = scratch + plan->filtered_offset;
    for (size_t i = 0, waiting = 0; i < count; i++) {
        samples[i] = frames[i].blocks.first;
        if (filters && waiting == 0) {
            /* Only frames that go straight to the lanes are kept until then. */
            filtered = plan->link_count ? scratch + plan->filtered_offset : filtered;
            waiting = filter_frames(plan, frames + i, count - i, filtered);
        }
        if (filters) {
            samples[i] = (const char *)filtered;
            filtered += filtered_pitch(plan);
            waiting--;
        }
        samples[i] = run_links(plan, &frames[i], samples[i], i, scratch);
        sums[i] = frames[i].sums + lanes->sums_offset;
    }
    if (count == 0 || lanes->points == 0)
        return;
    for (size_t i = count; i < plan->fft_kernels->lanes; i++)
        samples[i] = samples[0];
    tw_prefetch prefetch =
        tw_prefetch_over(plan->link_count ? 0 : frames[0].upcoming,
                         count * tw_block_bytes(&plan->shape), lanes->butterflies);
    lanes->gather(samples, 2 * lanes->points, plan->window, lanes->fft.run_bits, scratch);
    tw_column_run(&lanes->fft, lanes->fft.stage_count, scratch, 0, 1, &prefetch);
    if (!plan->squares_offset && !plan->crossed_pitch) {
        plan->kernels->detect[plan->shape.real](scratch, lanes->sources, lanes->padded_channels,
                                                sums, count);
        return;
    }
    tw_power_target targets[TW_FFT_MAX_LANES];
    for (size_t i = 0; i < count; i++)
        targets[i] = target_of(plan, &frames[i], lanes->sums_offset, scratch);
    plan->kernels->detect_all[plan->shape.real](scratch, lanes->sources, lanes->padded_channels,
                                                targets, count);
}

void tw_power_add(const tw_power_plan *plan, const tw_power_frame *frames, size_t count,
                  float *scratch) {
    if (!plan->fixed) {
        run_chain(plan, frames, count, scratch);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tw_fixed_frame frame = {&frames[i].blocks, plan->filter,
                                (char *)(scratch + plan->filtered_offset), frames[i].upcoming};
        tw_fixed_chain_add(plan->fixed, &frame, frames[i].sums, (char *)scratch);
    }
}
