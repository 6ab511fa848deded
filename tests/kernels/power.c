/* The kernels together: whole frames of each size, with every array against a guard page. */
#include "spectrometer/power.h"

#include "core/integer.h"
#include "kernels/check.h"

/* Large enough for every kind of stage on every instruction set but AVX-512's third in the first
 * pass, which the Python tests reach. */
enum { MOST_CHANNELS = 1 << 17 };

static bool plan_is_right(tw_isa isa, size_t channels, twite_sample_type type, bool real,
                          twite_window window) {
    tw_arena arena = {0};
    tw_power_plan plan;
    error_sum sum = {0};
    if (tw_power_init(&plan, &arena, isa, channels, type, real, window) == TWITE_OK) {
        float *sums = guarded(plan.sums_size * sizeof(float), 0);
        double *expected = guarded(channels * sizeof(double), 0);
        tw_power_frame frames[TW_FFT_MAX_LANES];
        size_t count = tw_clamp(4096 / channels, 1, plan.fft_kernels->lanes);
        for (size_t i = 0; i < count; i++) {
            char *samples = guarded(2 * channels * number_bytes(type), i % 2 ? AT_START : i);
            fill_random(samples, 2 * channels, type);
            add_reference_powers(expected, samples, 1, channels, type, real, window);
            frames[i] = (tw_power_frame){samples, sums,
                                         (uintptr_t)samples + 2 * channels * number_bytes(type)};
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
        bool passed = true;
        for (unsigned type = 0; type < TW_NUMBER_TYPES; type++) {
            twite_window window = (twite_window)((type + tw_log2(channels)) % 4);
            passed = plan_is_right(isa, channels, (twite_sample_type)type, real, window) && passed;
        }
        report(passed, NULL, "%s frames of %zu channels", real ? "real" : "complex", channels);
    }
}

void check_power_plans(tw_isa isa) {
    static const size_t others[] = {9, 12, 67, 100, 192};
    for (size_t channels = TWITE_MIN_CHANNELS; channels <= MOST_CHANNELS; channels *= 2)
        check_size(isa, channels);
    for (size_t i = 0; i < TW_COUNT(others); i++)
        check_size(isa, others[i]);
}
