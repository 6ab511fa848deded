#include "radio/spectrometer_trial.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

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

size_t expected_spectra(const trial *run) {
    return run->options.integrate ? frames_in(run, run->steps) / frames_per_spectrum(run) : 1;
}

int keep_spectrum(void *context, const twite_spectrum *spectrum) {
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

int read_samples(void *context, const twite_planes *planes) {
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

void restart(trial *run, size_t threads) {
    twite_spectrometer_destroy(run->spectrometer);
    run->options.threads = threads;
    run->spectra = run->lost_frames = 0;
    assert_ok(twite_spectrometer_create(&run->options, &run->spectrometer));
    run->info.size = sizeof run->info;
    assert_ok(twite_spectrometer_describe(run->spectrometer, &run->info));
}

trial *begin(twite_spectrometer_options options, size_t frames) {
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

void end(trial *run) {
    twite_spectrometer_destroy(run->spectrometer);
    free(run->samples - 1);
    free(run->values);
    free(run->valid_frames);
    free(run);
}

twite_status push(const trial *run, size_t first, size_t last) {
    return twite_spectrometer_push(run->spectrometer, run->samples + first * run->info.step_bytes,
                                   last - first);
}

void feed_whole(trial *run) {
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

void feed_in_pieces(trial *run) {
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

void assert_matches_reference(const trial *run) {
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

float *copy_of_values(const trial *run) {
    size_t bytes = run->spectra * values_of(run) * sizeof(float);
    return memcpy(must_allocate(bytes, 1), run->values, bytes);
}

bool has_values(const trial *run, const float *values) {
    return memcmp(run->values, (const void *)values,
                  run->spectra * values_of(run) * sizeof(float)) == 0;
}
