#include "radio/filterbank/bins.h"

#include <string.h>

#include "core/error.h"
#include "radio/filterbank/window.h"

TW_DEFINE_DISPATCH(tw_store_kernels)

/* Returns the offset. A few lines more keep arrays of a power of two out of each other's sets. */
static size_t reserve(tw_bins_plan *plan, size_t bytes) {
    size_t offset = plan->scratch_bytes;
    plan->scratch_bytes += tw_round_up(bytes, TW_CACHE_LINE) + (size_t)5 * TW_CACHE_LINE;
    return offset;
}

static twite_status add_filter(tw_bins_plan *plan, tw_arena *arena, tw_isa isa) {
    plan->filter = tw_arena_array(arena, 1, sizeof *plan->filter);
    return plan->filter ? tw_filter_init(plan->filter, arena, isa, &plan->shape, 0)
                        : TWITE_ERROR_MEMORY;
}

static twite_status plan_floats(tw_bins_plan *plan, tw_arena *arena, tw_isa isa, bool has_bins) {
    const tw_frame_shape *shape = &plan->shape;
    plan->offsets.bins = reserve(plan, plan->pairs_bytes);
    if (shape->channels == 1 || has_bins)
        return TWITE_OK;
    tw_planner planner;
    TW_TRY(tw_planner_init(&planner, arena, isa, TWITE_F32, 1));
    plan->line =
        tw_plan_line(&planner, (tw_line_problem){tw_block_steps(shape), shape->real, .scale = 1});
    if (!plan->line)
        return TWITE_ERROR_MEMORY;
    plan->offsets.buffer = reserve(plan, plan->line->buffer_bytes);
    plan->offsets.stack = reserve(plan, plan->line->stack_bytes);
    bool weighed = shape->taps > 1 || shape->window != TWITE_WINDOW_RECT;
    return weighed ? add_filter(plan, arena, isa) : TWITE_OK;
}

static twite_status plan_fixed(tw_bins_plan *plan, tw_arena *arena, tw_isa isa) {
    const tw_frame_shape *shape = &plan->shape;
    tw_q15_problem problem = {tw_block_steps(shape), shape->real, false,
                              shape->taps > 1 ? TWITE_SAMPLE_I16 : shape->type};
    plan->fixed = tw_arena_array(arena, 1, sizeof *plan->fixed);
    if (!plan->fixed)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_q15_init(plan->fixed, arena, isa, problem));
    plan->period = plan->fixed->output_blocks;
    plan->offsets.bins = reserve(plan, plan->pairs_bytes / 2);
    plan->offsets.exponents = reserve(plan, plan->period * sizeof(int16_t));
    plan->offsets.buffer = reserve(plan, plan->fixed->buffer_bytes);
    plan->offsets.stack = reserve(plan, plan->fixed->stack_bytes);
    return shape->taps > 1 ? add_filter(plan, arena, isa)
                           : tw_window_fixed_transform(plan->fixed, arena, shape->window);
}

twite_status tw_bins_init(tw_bins_plan *plan, tw_arena *arena, tw_isa isa,
                          const tw_frame_shape *shape, bool has_bins) {
    /* A real transform also writes its Nyquist bin, and a filter whole segments. */
    size_t numbers = tw_round_up(2 * shape->channels + 2, TW_FILTER_SEGMENT);
    *plan = (tw_bins_plan){*shape, tw_convert_kernels_for(isa), tw_store_kernels_for(isa),
                           .period = 1, .pairs_bytes = numbers * sizeof(float)};
    TW_TRY(shape->precision == TWITE_Q15 ? plan_fixed(plan, arena, isa)
                                         : plan_floats(plan, arena, isa, has_bins));
    plan->offsets.scales = reserve(plan, 2 * (plan->period + TW_STORE_STEP) * sizeof(float));
    return TWITE_OK;
}

static tw_scratch transform_scratch(const tw_bins_plan *plan, char *scratch) {
    return (tw_scratch){scratch + plan->offsets.buffer, .stack = scratch + plan->offsets.stack};
}

/* In place: a second array of floats crowds the caches, and is no quicker. */
static void transform_floats(const tw_bins_plan *plan, const tw_blocks *blocks, char *bins,
                             char *scratch) {
    const char *samples = bins;
    if (plan->filter)
        tw_filter_block(plan->filter, blocks, bins);
    else if (plan->shape.type != TWITE_SAMPLE_F32 || !plan->line)
        plan->convert_kernels->to_floats[plan->shape.type](blocks->first, 2 * plan->shape.channels,
                                                           (float *)(void *)bins);
    else
        samples = blocks->first;
    tw_scratch own = transform_scratch(plan, scratch);
    if (plan->line)
        plan->line->run(plan->line, samples, bins, &own);
}

/* Sets the scales of one period. */
static void transform_fixed(const tw_bins_plan *plan, const tw_blocks *blocks, char *bins,
                            const float given[2], float *scales, char *scratch) {
    int16_t *exponents = (int16_t *)(void *)(scratch + plan->offsets.exponents);
    int shared = plan->filter ? tw_filter_block(plan->filter, blocks, bins) : 0;
    float undo = plan->filter ? (float)(1 / plan->filter->gain) : 1;
    tw_scratch own = transform_scratch(plan, scratch);
    tw_q15_run(plan->fixed, plan->filter ? bins : blocks->first, NULL, bins, exponents, &own);
    for (size_t i = 0; i < plan->period; i++) {
        float level = undo * tw_q15_level(exponents[i] + shared);
        scales[2 * i] = given[0] * level;
        scales[2 * i + 1] = given[1] * level;
    }
}

tw_bin_sweep tw_bins_for_sweep(const tw_bins_plan *plan, const tw_blocks *blocks,
                               const float scales[2], char *scratch) {
    char *bins = scratch + plan->offsets.bins;
    float *pattern = (float *)(void *)(scratch + plan->offsets.scales);
    if (plan->fixed) {
        transform_fixed(plan, blocks, bins, scales, pattern, scratch);
    } else {
        transform_floats(plan, blocks, bins, scratch);
        memcpy(pattern, scales, 2 * sizeof(float));
    }
    size_t length = plan->period + TW_STORE_STEP;
    for (size_t filled = plan->period; filled < length; filled *= 2)
        memcpy(pattern + 2 * filled, pattern, 2 * tw_min(filled, length - filled) * sizeof(float));
    return (tw_bin_sweep){bins, 0, plan->shape.channels, pattern, plan->period};
}

void tw_bins_as_floats(const tw_bins_plan *plan, const tw_blocks *blocks, float *pairs,
                       char *scratch) {
    if (!plan->fixed) {
        transform_floats(plan, blocks, (char *)pairs, scratch);
        return;
    }
    tw_bin_sweep sweep = tw_bins_for_sweep(plan, blocks, (const float[]){1, 1}, scratch);
    plan->store_kernels->store[true][false][false](&sweep, (char *)pairs);
}
