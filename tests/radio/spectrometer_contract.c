/* What a caller may count on: stopping, forking, its own state, and refusals. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "radio/spectrometer_trial.h"

static twite_status read_between(trial *run, size_t first, size_t last) {
    twite_status status =
        twite_spectrometer_read_from(run->spectrometer, read_samples, run, first, last - first);
    assert_int_equal(run->readers, 0);
    return status;
}

TEST(a_sink_can_stop_it_for_good) {
    for (size_t threads = 1; threads <= 3; threads += 2) {
        trial *run = begin((twite_spectrometer_options){.integrate = 64, .threads = threads}, 4096);
        run->wanted_spectra = 3;
        run->slow = true;
        assert_fails(read_between(run, 0, run->steps), TWITE_ERROR_STOPPED, "sink");
        assert_fails(twite_spectrometer_finish(run->spectrometer), TWITE_ERROR_STOPPED, "sink");
        assert_int_equal(run->spectra, 3);
        end(run);
    }
}

TEST(a_source_that_stops_leaves_only_whole_spectra) {
    enum { TASK_STEPS = 1 << 20 };
    seed_random(7);
    trial *run = begin((twite_spectrometer_options){.integrate = 50, .threads = 1}, 5000);
    feed_whole(run);
    float *expected = copy_of_values(run);
    size_t spectrum_steps = 50 * run->info.frame_steps;
    for (size_t round = 0; round < 12; round++) {
        restart(run, 1 + round % 4);
        size_t pushed = random_below(300000);
        size_t offsets[] = {0, run->steps - pushed - 1, random_below(run->steps - pushed)};
        run->bad_step = pushed + offsets[tw_min(round / 2, 2)];
        run->slow = round % 3 == 2;
        assert_ok(push(run, 0, pushed));
        assert_fails(read_between(run, pushed, run->steps), TWITE_ERROR_STOPPED, "source");
        assert_fails(twite_spectrometer_finish(run->spectrometer), TWITE_ERROR_STOPPED, "source");
        assert_in_range(run->bad_step, run->spectra * spectrum_steps,
                        (run->spectra + 1) * spectrum_steps + TASK_STEPS);
        assert_true(has_values(run, expected));
    }
    free(expected);
    end(run);
}

TEST(both_sides_of_a_fork_carry_on) {
    trial *run = begin((twite_spectrometer_options){.integrate = 50, .threads = 3}, 4096);
    feed_whole(run);
    float *expected = copy_of_values(run);
    run->spectra = 0;
    size_t first = 0;
    /* Small pushes leave their tasks to the threads. */
    for (; first < run->steps / 2; first += 65536)
        assert_ok(push(run, first, first + 65536));
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0 && !THREADS_AFTER_FORK)
        _exit(0);
    bool right = push(run, first, run->steps) == TWITE_OK &&
                 twite_spectrometer_finish(run->spectrometer) == TWITE_OK &&
                 run->spectra == expected_spectra(run) && has_values(run, expected);
    free(expected);
    end(run);
    if (child == 0)
        _exit(!right);
    int status = 1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(right);
}

TEST(the_callers_floating_point_mode_is_kept_and_changes_nothing) {
    trial *run = begin((twite_spectrometer_options){.sample_type = TWITE_SAMPLE_F32,
                                                    .window = TWITE_WINDOW_HANN,
                                                    .threads = 2},
                       600);
    /* A frame whose powers underflow, which traps in the mode below. */
    memset(run->samples, 1, run->info.frame_steps * sizeof(float));
    feed_whole(run);
    float *expected = copy_of_values(run);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_UNDERFLOW);
    restart(run, 2);
    feed_whole(run);
    volatile float tiny = 1e-20F;
    volatile float rounded = 1 + tiny;
    fesetenv(FE_DFL_ENV);
    assert_true(rounded > 1);
    assert_true(has_values(run, expected));
    free(expected);
    end(run);
}

static twite_status create_with(twite_spectrometer_options options) {
    twite_spectrometer *spectrometer = NULL;
    options.size = options.size ? options.size : sizeof options;
    options.sink = keep_spectrum;
    twite_status status = twite_spectrometer_create(&options, &spectrometer);
    assert_true((status == TWITE_OK) == (spectrometer != NULL));
    twite_spectrometer_destroy(spectrometer);
    return status;
}

TEST(bad_options_are_named) {
    static const struct {
        twite_spectrometer_options options;
        const char *words;
    } cases[] = {
        {{.taps = 65}, "taps is 65"},
        {{.taps = 64, .channels = TWITE_SPECTROMETER_MAX_CHANNELS}, "`channels` times `taps`"},
        {{.products = TWITE_PRODUCTS_STOKES}, "not 1 stream"},
        {{.products = TWITE_PRODUCTS_STOKES, .streams = 2, .channels = 1}, "`channels=2` or more"},
        {{.kurtosis_sigma = NAN}, "kurtosis_sigma"},
        {{.sample_scale = -1}, "sample_scale"},
        {{.channels = (size_t)2 * TWITE_SPECTROMETER_MAX_CHANNELS}, "16777216"},
        {{.streams = SIZE_MAX / 2 + 2, .coarse_channels = 2}, "1048576"},
        {{.streams = 17, .channels = TWITE_SPECTROMETER_MAX_CHANNELS}, "268435456"},
        {{.threads = 1025}, "threads"},
        {{.integrate = UINT64_MAX}, "integrate"},
        {{.sample_type = (twite_sample_type)4}, "sample_type"},
        {{.window = (twite_window)-1}, "window"},
        {{.products = (twite_products)4}, "products"},
        {{.precision = TWITE_F64}, "precision"},
        {{.size = sizeof(void *)}, "options.size"},
        {{.size = offsetof(twite_spectrometer_options, sink)}, "options.size"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++)
        assert_fails(create_with(cases[i].options), TWITE_ERROR_ARGUMENT, cases[i].words);
}

TEST(bad_arguments_do_not_spoil_the_run) {
    trial *run = begin((twite_spectrometer_options){.channels = 16, .streams = 2}, 3);
    twite_spectrometer *other = NULL;
    assert_fails(twite_spectrometer_create(NULL, &other), TWITE_ERROR_ARGUMENT, "options");
    assert_fails(twite_spectrometer_create(&run->options, NULL), TWITE_ERROR_ARGUMENT, "created");
    assert_fails(twite_spectrometer_flush(NULL), TWITE_ERROR_ARGUMENT, "spectrometer");
    assert_fails(twite_spectrometer_push(run->spectrometer, NULL, 1), TWITE_ERROR_ARGUMENT,
                 "samples");
    assert_fails(twite_spectrometer_push(run->spectrometer, "", SIZE_MAX / 2 + 1),
                 TWITE_ERROR_ARGUMENT, "count");
    assert_fails(twite_spectrometer_read_from(run->spectrometer, NULL, NULL, 0, 1),
                 TWITE_ERROR_ARGUMENT, "source");
    assert_fails(twite_spectrometer_read_from(run->spectrometer, read_samples, run, UINT64_MAX, 1),
                 TWITE_ERROR_ARGUMENT, "first");
    assert_fails(twite_spectrometer_skip(run->spectrometer, UINT64_MAX), TWITE_ERROR_ARGUMENT,
                 "2^40");
    assert_ok(twite_spectrometer_push(run->spectrometer, NULL, 0));
    feed_whole(run);
    assert_matches_reference(run);
    end(run);
}

TEST(structs_from_a_later_version_work_unless_they_ask_for_more) {
    struct {
        twite_spectrometer_options options;
        uint64_t later;
    } larger = {{.size = sizeof larger, .sink = keep_spectrum}, 1};
    twite_spectrometer *spectrometer = NULL;
    assert_fails(twite_spectrometer_create(&larger.options, &spectrometer), TWITE_ERROR_UNSUPPORTED,
                 "field");
    larger.later = 0;
    assert_ok(twite_spectrometer_create(&larger.options, &spectrometer));
    struct {
        twite_spectrometer_info info;
        uint64_t later;
    } longer = {{.size = sizeof longer}, 77};
    assert_ok(twite_spectrometer_describe(spectrometer, &longer.info));
    assert_int_equal(longer.info.frame_steps, 2048);
    assert_int_equal(longer.later, 0);
    twite_spectrometer_destroy(spectrometer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sink_can_stop_it_for_good),
        cmocka_unit_test(a_source_that_stops_leaves_only_whole_spectra),
        cmocka_unit_test(both_sides_of_a_fork_carry_on),
        cmocka_unit_test(the_callers_floating_point_mode_is_kept_and_changes_nothing),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(bad_arguments_do_not_spoil_the_run),
        cmocka_unit_test(structs_from_a_later_version_work_unless_they_ask_for_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
