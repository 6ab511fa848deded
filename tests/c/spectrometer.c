#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "c/testing.h"
#include "core/integer.h"

/* A recording, and the spectra that it gave. */
typedef struct trial {
    twite_spectrometer_options options;
    twite_spectrometer *spectrometer;
    twite_spectrometer_info info;
    size_t steps;
    char *samples;
    size_t gap_start, gap_end; /* Steps that are lost: */
    size_t gap_streams;        /* in this many streams, from the first. */
    size_t bad_step;           /* The source refuses it. */
    bool slow;                 /* The source takes its time. */
    atomic_int readers;
    size_t wanted_spectra; /* The sink stops at this many. */
    pthread_t caller;
    size_t spectra;
    float *values;
    uint64_t *valid_frames;
    uint64_t lost_frames;
} trial;

static size_t inputs_of(const trial *run) {
    return run->options.streams * run->options.coarse_channels;
}

static size_t values_of(const trial *run) {
    return run->info.products * run->info.channels;
}

static tw_frame_shape shape_of(const trial *run) {
    const twite_spectrometer_options *options = &run->options;
    return tw_shape_settled((tw_frame_shape){options->channels ? options->channels : 1024,
                                             options->sample_type, !options->complex_samples,
                                             options->window, options->taps, options->precision});
}

static size_t frames_in(const trial *run, size_t steps) {
    size_t blocks = steps / run->info.frame_steps;
    return blocks - tw_min(blocks, shape_of(run).taps - 1);
}

static size_t frames_per_spectrum(const trial *run) {
    return run->options.integrate ? (size_t)run->options.integrate : frames_in(run, run->steps);
}

static size_t expected_spectra(const trial *run) {
    return run->options.integrate ? frames_in(run, run->steps) / frames_per_spectrum(run) : 1;
}

static int keep_spectrum(void *context, const twite_spectrum *spectrum) {
    trial *run = context;
    assert_true(pthread_equal(pthread_self(), run->caller));
    assert_int_equal(spectrum->index, run->spectra);
    assert_int_equal(spectrum->frames, frames_per_spectrum(run));
    assert_int_equal(spectrum->products * spectrum->channels, values_of(run));
    assert_true(run->spectra < expected_spectra(run));
    memcpy(run->values + run->spectra * values_of(run), spectrum->values,
           values_of(run) * sizeof(float));
    memcpy(run->valid_frames + run->spectra * inputs_of(run), spectrum->valid_frames,
           spectrum->inputs * sizeof(uint64_t));
    run->lost_frames += spectrum->lost_frames;
    return ++run->spectra == run->wanted_spectra;
}

static int read_samples(void *context, const twite_planes *planes) {
    trial *run = context;
    size_t first = (size_t)planes->first;
    if (first <= run->bad_step && run->bad_step < first + planes->count)
        return 1;
    run->readers++;
    if (run->slow)
        usleep(2000);
    size_t size = run->info.step_bytes / inputs_of(run);
    size_t gap_start = tw_max(first, run->gap_start);
    size_t gap_end = tw_min(first + planes->count, run->gap_end);
    for (size_t stream = 0; stream < run->options.streams; stream++) {
        if (stream < run->gap_streams && gap_start < gap_end)
            planes->lose(planes, stream, gap_start, gap_end - gap_start);
        for (size_t i = 0; i < planes->channels; i++) {
            size_t input = stream * run->options.coarse_channels + planes->first_channel + i;
            char *plane =
                planes->samples + stream * planes->stream_pitch + i * planes->channel_pitch;
            for (size_t step = 0; step < planes->count; step++)
                memcpy(plane + step * size,
                       run->samples + (first + step) * run->info.step_bytes + input * size, size);
        }
    }
    run->readers--;
    return 0;
}

static void restart(trial *run, size_t threads) {
    twite_spectrometer_destroy(run->spectrometer);
    run->options.threads = threads;
    run->spectra = run->lost_frames = 0;
    assert_ok(twite_spectrometer_create(&run->options, &run->spectrometer));
    run->info.size = sizeof run->info;
    assert_ok(twite_spectrometer_describe(run->spectrometer, &run->info));
}

/* The samples are misaligned, and end inside a frame. */
static trial *begin(twite_spectrometer_options options, size_t frames) {
    trial *run = must_allocate(1, sizeof *run);
    options.size = sizeof options;
    options.streams = tw_max(options.streams, 1);
    options.coarse_channels = tw_max(options.coarse_channels, 1);
    options.sink = keep_spectrum;
    options.sink_context = run;
    *run = (trial){.options = options,
                   .gap_streams = options.streams,
                   .bad_step = SIZE_MAX,
                   .caller = pthread_self()};
    restart(run, options.threads);
    run->steps = (frames + shape_of(run).taps - 1) * run->info.frame_steps +
                 random_below(run->info.frame_steps);
    size_t bytes = run->steps * run->info.step_bytes;
    run->samples = (char *)must_allocate(bytes + 1, 1) + 1;
    fill_random(run->samples, bytes / number_bytes(options.sample_type), options.sample_type);
    run->values = must_allocate(expected_spectra(run) * values_of(run), sizeof(float));
    run->valid_frames = must_allocate(expected_spectra(run) * inputs_of(run), sizeof(uint64_t));
    return run;
}

static void end(trial *run) {
    twite_spectrometer_destroy(run->spectrometer);
    free(run->samples - 1);
    free(run->values);
    free(run->valid_frames);
    free(run);
}

static twite_status push(const trial *run, size_t first, size_t last) {
    return twite_spectrometer_push(run->spectrometer, run->samples + first * run->info.step_bytes,
                                   last - first);
}

static void feed_whole(trial *run) {
    assert_ok(push(run, 0, run->gap_start));
    assert_ok(run->gap_streams == run->options.streams
                  ? twite_spectrometer_skip(run->spectrometer, run->gap_end - run->gap_start)
                  : twite_spectrometer_read_from(run->spectrometer, read_samples, run,
                                                 run->gap_start, run->gap_end - run->gap_start));
    assert_ok(push(run, run->gap_end, run->steps));
    assert_ok(twite_spectrometer_finish(run->spectrometer));
    assert_int_equal(run->spectra, expected_spectra(run));
}

/* A piece that is pushed is a copy, which is spoilt and freed on return. */
static void feed_piece(trial *run, size_t first, size_t count) {
    size_t bytes = count * run->info.step_bytes;
    bool in_gap = first >= run->gap_start && first < run->gap_end;
    if (in_gap && run->gap_streams == run->options.streams && random_below(4)) {
        assert_ok(twite_spectrometer_skip(run->spectrometer, count));
    } else if (in_gap || random_below(3) == 0) {
        assert_ok((random_below(2) ? twite_spectrometer_read_from : twite_spectrometer_push_from)(
            run->spectrometer, read_samples, run, first, count));
    } else {
        void *copy =
            memcpy(must_allocate(bytes, 1), run->samples + first * run->info.step_bytes, bytes);
        assert_ok(twite_spectrometer_push(run->spectrometer, copy, count));
        explicit_bzero(copy, bytes);
        free(copy);
    }
}

static void feed_in_pieces(trial *run) {
    size_t longest = 1 + (run->steps >> random_below(7));
    for (size_t first = 0; first < run->steps;) {
        size_t limit = first < run->gap_start ? run->gap_start
                       : first < run->gap_end ? run->gap_end
                                              : run->steps;
        size_t count = tw_min(random_below(2 + (longest >> random_below(12))), limit - first);
        feed_piece(run, first, count);
        first += count;
        if (random_below(16) == 0) {
            assert_ok(twite_spectrometer_flush(run->spectrometer));
            assert_ok(twite_spectrometer_describe(run->spectrometer, &run->info));
            assert_int_equal(run->info.steps, first);
            size_t frames = frames_in(run, first);
            assert_int_equal(run->spectra,
                             run->options.integrate ? frames / run->options.integrate : 0);
        }
    }
    assert_ok(twite_spectrometer_finish(run->spectrometer));
    assert_int_equal(run->spectra, expected_spectra(run));
}

/* The mean of one input, and the number of frames in it. */
static size_t reference_mean(const trial *run, size_t spectrum, size_t input, double *mean,
                             bool *lost) {
    tw_frame_shape shape = shape_of(run);
    const twite_spectrometer_options *options = &run->options;
    size_t length = run->info.frame_steps;
    size_t valid = 0;
    double *powers = must_allocate(options->channels, sizeof(double));
    memset(mean, 0, options->channels * sizeof(double));
    for (size_t i = 0; i < frames_per_spectrum(run); i++) {
        size_t first = (spectrum * frames_per_spectrum(run) + i) * length;
        const char *samples = run->samples + first * run->info.step_bytes +
                              input * run->info.step_bytes / inputs_of(run);
        memset(powers, 0, options->channels * sizeof(double));
        add_reference_powers(powers, samples, inputs_of(run), &shape);
        bool has_gap =
            input / options->coarse_channels < run->gap_streams &&
            tw_max(first, run->gap_start) < tw_min(first + shape.taps * length, run->gap_end);
        if (has_gap || !isfinite(powers[0])) {
            lost[spectrum * frames_per_spectrum(run) + i] = true;
            continue;
        }
        valid++;
        for (size_t channel = 0; channel < options->channels; channel++)
            mean[channel] += powers[channel];
    }
    double energy = reference_energy(&shape);
    for (size_t channel = 0; channel < options->channels; channel++)
        mean[channel] /= energy * (double)valid;
    free(powers);
    return valid;
}

static void assert_matches_reference(const trial *run) {
    const twite_spectrometer_options *options = &run->options;
    double *mean = must_allocate(options->channels, sizeof(double));
    double *expected = must_allocate(values_of(run), sizeof(double));
    bool *lost = must_allocate(frames_in(run, run->steps), sizeof *lost);
    error_sum sum = {0};
    for (size_t spectrum = 0; spectrum < run->spectra; spectrum++) {
        memset(expected, 0, values_of(run) * sizeof(double));
        for (size_t input = 0; input < inputs_of(run); input++) {
            assert_int_equal(run->valid_frames[spectrum * inputs_of(run) + input],
                             reference_mean(run, spectrum, input, mean, lost));
            size_t product =
                options->products == TWITE_PRODUCTS_I ? 0 : input / options->coarse_channels;
            for (size_t channel = 0; channel < options->channels; channel++) {
                size_t at = input % options->coarse_channels * options->channels + channel;
                expected[product * run->info.channels +
                         (options->lower_sideband ? run->info.channels - 1 - at : at)] +=
                    mean[channel];
            }
        }
        for (size_t i = 0; i < values_of(run); i++) {
            float value = run->values[spectrum * values_of(run) + i];
            assert_true(!isnan(value) == !isnan(expected[i]));
            if (!isnan(value))
                add_error(&sum, value, expected[i]);
        }
    }
    assert_true(error_within(sum, float_tolerance(run->info.frame_steps)));
    size_t lost_frames = 0;
    for (size_t i = 0; i < frames_in(run, run->steps); i++)
        lost_frames += lost[i];
    assert_int_equal(run->lost_frames, lost_frames);
    free(lost);
    free(mean);
    free(expected);
}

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

static float *copy_of_values(const trial *run) {
    size_t bytes = run->spectra * values_of(run) * sizeof(float);
    return memcpy(must_allocate(bytes, 1), run->values, bytes);
}

static bool has_values(const trial *run, const float *values) {
    return memcmp(run->values, (const void *)values,
                  run->spectra * values_of(run) * sizeof(float)) == 0;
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
        {{.taps = 64, .channels = TWITE_SPECTROMETER_MAX_CHANNELS}, "channels x taps"},
        {{.products = TWITE_PRODUCTS_STOKES}, "streams is 1"},
        {{.products = TWITE_PRODUCTS_STOKES, .streams = 2, .channels = 1}, "channels is 1"},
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
        cmocka_unit_test(random_configurations_match_the_reference),
        cmocka_unit_test(streams_with_shared_losses_match_the_reference_in_any_pieces),
        cmocka_unit_test(a_broken_promise_of_shared_losses_costs_both_streams_the_frame),
        cmocka_unit_test(values_that_replace_their_sums_match_the_reference),
        cmocka_unit_test(pieces_and_threads_change_no_bit),
        cmocka_unit_test(a_spectrum_that_is_all_gap_is_nan_and_keeps_its_place),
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
