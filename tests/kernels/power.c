/* The kernels together: whole frames of each size, with every array against a guard page. */
#include "radio/power/fused.h"

#include "core/integer.h"
#include "kernels/check.h"

/* Large enough for every kind of stage on every instruction set. */
enum { MOST_CHANNELS = 1 << 17 };

static bool plan_is_right(tw_isa isa, tw_frame_shape shape) {
    size_t channels = shape.channels;
    size_t bytes = shape.taps * tw_block_bytes(&shape);
    tw_arena arena = {0};
    tw_power_plan plan;
    error_sum sum = {0};
    if (tw_power_init(&plan, &arena, isa, &shape, false) == TWITE_OK) {
        float *sums = guarded(plan.sums_size * sizeof(float), 0);
        double *expected = guarded(channels * sizeof(double), 0);
        tw_power_frame frames[TW_FFT_MAX_LANES];
        size_t count = tw_clamp(4096 / channels, 1, plan.fft_kernels->lanes);
        for (size_t i = 0; i < count; i++) {
            char *samples = guarded(bytes, i % 2 ? AT_START : i);
            fill_random(samples, shape.taps * 2 * channels, shape.type);
            add_reference_powers(expected, samples, 1, &shape);
            frames[i] = (tw_power_frame){{samples, samples, samples + bytes},
                                         sums,
                                         (uintptr_t)samples + bytes,
                                         .cold_sums = random_below(2)};
        }
        tw_power_add(&plan, frames, count, random_floats(plan.scratch_size));
        for (size_t i = 0; i < channels; i++)
            add_error(&sum, sums[plan.places[i]], expected[i]);
    }
    tw_arena_free(&arena);
    return error_within(sum, float_tolerance(2 * channels));
}

static void check_size(tw_isa isa, size_t channels) {
    for (unsigned real = 0; real < 2; real++) {
        tw_frame_shape shape = {channels, .real = real, .taps = 1};
        bool passed = true;
        if (!tw_power_takes(isa, &shape))
            continue;
        for (unsigned type = 0; type < TW_NUMBER_TYPES; type++) {
            shape.type = (twite_sample_type)type;
            shape.window = (twite_window)(TWITE_WINDOW_RECT + (type + tw_log2(channels)) % 4);
            passed = plan_is_right(isa, shape) && passed;
        }
        shape.type = (twite_sample_type)((tw_log2(channels) + real) % TW_NUMBER_TYPES);
        shape.taps = 3 + real;
        passed = plan_is_right(isa, shape) && passed;
        report(passed, NULL, "%s frames of %zu channels", real ? "real" : "complex", channels);
    }
}

/* A power of 3 has the longest chain. Its places must each be of one channel. */
static void check_longest_chain(tw_isa isa) {
    tw_frame_shape shape = {11337408, TWITE_SAMPLE_I8, true, TWITE_WINDOW_RECT, .taps = 1};
    tw_arena arena = {0};
    tw_power_plan plan;
    if (!tw_power_takes(isa, &shape))
        return;
    bool passed = tw_power_init(&plan, &arena, isa, &shape, false) == TWITE_OK &&
                  plan.link_count < TW_POWER_MAX_LINKS;
    bool *is_taken = passed ? guarded(plan.sums_size, 0) : NULL;
    for (size_t i = 0; passed && i < shape.channels; i++) {
        passed = plan.places[i] < plan.sums_size && !is_taken[plan.places[i]];
        if (passed)
            is_taken[plan.places[i]] = true;
    }
    tw_arena_free(&arena);
    report(passed, NULL, "the longest chain");
}

void check_power_plans(tw_isa isa) {
    /* In lanes, then through entries of 3, 5 and 7 legs. The reference is slow for longer ones. */
    static const size_t others[] = {9, 10, 21, 100, 250, 432, 784, 1200};
    for (size_t channels = 8; channels <= MOST_CHANNELS; channels *= 2)
        check_size(isa, channels);
    for (size_t i = 0; i < TW_COUNT(others); i++)
        check_size(isa, others[i]);
    check_longest_chain(isa);
}
