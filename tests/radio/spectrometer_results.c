/* The spectra are right, however the samples arrive. */
#include <math.h>
#include <stdlib.h>

#include "radio/spectrometer_trial.h"

/* About `bytes` of samples, with a gap in some and a few floats that are not finite in others.
 * Unless it is `plain`, it may be one that the reference here does not cover. */
static trial *begin_random(size_t bytes, bool plain) {
    static const uint64_t integrations[] = {0, 0, 1, 2, 7, 32, 33, 100};
    twite_spectrometer_options options = {.threads = 1};
    options.channels = random_below(4) ? (size_t)8 << random_below(11)
                                       : 1 + (random_below(150) >> random_below(9));
    options.taps = random_below(2) ? 0 : 2 + random_below(4);
    options.source_channels = random_below(3);
    options.integrate = integrations[random_below(TW_COUNT(integrations))];
    options.streams = 1 + random_below(3);
    options.coarse_channels = random_below(4) ? 1 : 3;
    options.sample_type = (twite_sample_type)random_below(4);
    options.complex_samples = (int)random_below(2);
    options.lower_sideband = (int)random_below(2);
    options.window = (twite_window)random_below(5);
    options.products = (twite_products)random_below(2);
    if (!plain && options.streams == 2 && (options.channels > 1 || options.complex_samples))
        options.products = (twite_products)random_below(4);
    options.kurtosis_sigma = plain || random_below(4) ? 0 : 2;
    if (!plain && options.sample_type != TWITE_SAMPLE_F32 && options.channels >= 16 &&
        tw_is_power_of_two(options.channels))
        options.precision = random_below(2) ? TWITE_Q15 : TWITE_F32;
    size_t frame_bytes = 2 * options.channels * options.streams * options.coarse_channels *
                         number_bytes(options.sample_type);
    size_t frames = tw_max(bytes / frame_bytes, 24) + random_below(5);
    options.integrate = tw_at_most(frames / 2, options.integrate);
    trial *run = begin(options, frames);
    if (random_below(2)) {
        run->gap_streams = 1 + random_below(options.streams);
        run->gap_start = random_below(run->steps / 2);
        run->gap_end = run->gap_start + (random_below(run->steps / 4) >> random_below(10));
    }
    for (size_t i = 0; options.sample_type == TWITE_SAMPLE_F32 && i < 2; i++) {
        size_t number = random_below(run->steps * run->info.step_bytes / sizeof(float));
        memcpy(run->samples + number * sizeof(float), &(float){i ? NAN : -INFINITY}, sizeof(float));
    }
    return run;
}

TEST(random_configurations_match_the_reference) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        seed_random(seed);
        trial *run = begin_random(50000, true);
        feed_whole(run);
        assert_matches_reference(run);
        end(run);
    }
}

/* Two streams of product I, in whatever way makes them share their sums. */
static trial *begin_merged(twite_precision precision) {
    trial *run =
        begin((twite_spectrometer_options){.channels = 4096,
                                           .integrate = random_below(2) * 35,
                                           .streams = 2,
                                           .coarse_channels = 1 + random_below(3),
                                           .threads = 1,
                                           .sample_type = (twite_sample_type)random_below(3),
                                           .complex_samples = (int)random_below(2),
                                           .lower_sideband = (int)random_below(2),
                                           .precision = precision,
                                           .taps = 1 + random_below(2),
                                           .source_channels = random_below(3),
                                           .shared_losses = 1},
              72);
    run->gap_start = random_below(run->steps / 2);
    run->gap_end = run->gap_start + random_below(run->steps / 8);
    return run;
}

TEST(streams_with_shared_losses_match_the_reference_in_any_pieces) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        seed_random(seed);
        trial *run = begin_merged(seed % 3 ? TWITE_F32 : TWITE_Q15);
        feed_whole(run);
        if (run->options.precision == TWITE_F32)
            assert_matches_reference(run);
        float *expected = copy_of_values(run);
        for (size_t threads = 1; threads <= 3; threads += 2) {
            restart(run, threads);
            feed_in_pieces(run);
            assert_true(has_values(run, expected));
        }
        free(expected);
        end(run);
    }
}

TEST(a_broken_promise_of_shared_losses_costs_both_streams_the_frame) {
    seed_random(1);
    trial *run = begin_merged(TWITE_F32);
    run->gap_streams = 1;
    feed_whole(run);
    run->gap_streams = 2;
    assert_matches_reference(run);
    end(run);
}

TEST(values_that_replace_their_sums_match_the_reference) {
    for (int lower = 0; lower < 2; lower++) {
        seed_random(2);
        trial *run = begin((twite_spectrometer_options){.channels = 16384,
                                                        .integrate = 1,
                                                        .streams = 2,
                                                        .coarse_channels = 17,
                                                        .complex_samples = 1,
                                                        .lower_sideband = lower,
                                                        .products = TWITE_PRODUCTS_PPQQ},
                           2);
        feed_whole(run);
        assert_matches_reference(run);
        end(run);
    }
}

TEST(pieces_and_threads_change_no_bit) {
    for (uint64_t seed = 100; seed < 148; seed++) {
        seed_random(seed);
        /* Some are long enough to go round the ring of slots. */
        trial *run = begin_random(seed % 8 ? 200000 : 7000000, false);
        feed_whole(run);
        float *expected = copy_of_values(run);
        uint64_t lost_frames = run->lost_frames;
        for (size_t threads = 1; threads <= 5; threads += threads) {
            restart(run, threads == 4 ? 5 : threads);
            feed_in_pieces(run);
            assert_int_equal(run->lost_frames, lost_frames);
            assert_true(has_values(run, expected));
        }
        /* After the finish call it is as new, even if that came inside a gap. */
        assert_ok(twite_spectrometer_skip(run->spectrometer, run->info.frame_steps - 1));
        assert_ok(twite_spectrometer_finish(run->spectrometer));
        run->spectra = 0;
        feed_whole(run);
        assert_true(has_values(run, expected));
        free(expected);
        end(run);
    }
}

TEST(a_spectrum_that_is_all_gap_is_nan_and_keeps_its_place) {
    trial *run =
        begin((twite_spectrometer_options){.channels = 64, .integrate = 4, .threads = 1}, 12);
    run->gap_start = 5 * 128 - 129;
    run->gap_end = 7 * 128 + 1;
    feed_whole(run);
    assert_memory_equal(run->valid_frames, ((uint64_t[]){3, 0, 4}), 3 * sizeof(uint64_t));
    assert_true(isnan(run->values[64]));
    assert_matches_reference(run);
    end(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_configurations_match_the_reference),
        cmocka_unit_test(streams_with_shared_losses_match_the_reference_in_any_pieces),
        cmocka_unit_test(a_broken_promise_of_shared_losses_costs_both_streams_the_frame),
        cmocka_unit_test(values_that_replace_their_sums_match_the_reference),
        cmocka_unit_test(pieces_and_threads_change_no_bit),
        cmocka_unit_test(a_spectrum_that_is_all_gap_is_nan_and_keeps_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
