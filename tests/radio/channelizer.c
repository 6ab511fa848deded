/* The channelizer's contract. Its accuracy on files is tested in test_channelize.py. */
#include "twite/channelizer.h"

#include <math.h>
#include <stdlib.h>

#include "core/integer.h"
#include "support/testing.h"

enum {
    CHANNELS = 16,
    FRAME = 2 * CHANNELS,
    FRAMES = 40000,
    SILENT_FRAMES = 9000,
    LOST_FRAME = 20000
};

typedef struct kept {
    size_t frame_bytes, frames;
    size_t stop_after; /* Or 0. */
    double gain;
    char values[FRAMES * FRAME * sizeof(float)];
} kept;

static int8_t samples[FRAMES * FRAME];

static int keep(void *context, const twite_voltages *voltages) {
    kept *all = context;
    assert_int_equal(voltages->index, all->frames);
    assert_int_equal(voltages->channels * voltages->streams, CHANNELS);
    memcpy(all->values + all->frames * all->frame_bytes, voltages->values,
           voltages->frames * all->frame_bytes);
    all->frames += voltages->frames;
    all->gain = voltages->gain;
    return all->stop_after && all->frames >= all->stop_after;
}

static twite_channelizer *create(twite_channelizer_options options, kept *all) {
    twite_channelizer *channelizer = NULL;
    options.size = sizeof options;
    options.channels = CHANNELS;
    options.sink = keep;
    options.sink_context = all;
    all->frame_bytes = FRAME * (options.bits == 8 ? 1 : sizeof(float));
    for (size_t i = 0; i < sizeof samples; i++)
        samples[i] = (int8_t)(i < (size_t)SILENT_FRAMES * FRAME ? 0 : i * 2654435761U >> 13 & 63);
    assert_ok(twite_channelizer_create(&options, &channelizer));
    return channelizer;
}

/* The samples of LOST_FRAME are skipped. */
static void feed(twite_engine *engine, size_t most_steps) {
    for (size_t done = 0, count = 0; done < sizeof samples; done += count) {
        size_t gap = (size_t)LOST_FRAME * FRAME;
        count = tw_min(1 + random_below(most_steps), (done < gap ? gap : sizeof samples) - done);
        count = done == gap ? FRAME : count;
        assert_ok(done == gap ? twite_engine_skip(engine, count)
                              : twite_engine_push(engine, samples + done, count));
        if (random_below(4) == 0)
            assert_ok(twite_engine_flush(engine));
    }
    assert_ok(twite_engine_finish(engine));
}

TEST(values_are_those_of_the_dft) {
    kept *all = calloc(1, sizeof *all);
    twite_channelizer *channelizer = create((twite_channelizer_options){.threads = 2}, all);
    feed(twite_channelizer_engine(channelizer), sizeof samples);
    const float *values = (const void *)all->values;
    assert_int_equal(all->frames, FRAMES);
    assert_true(isnan(values[LOST_FRAME * FRAME]) && !isnan(values[LOST_FRAME * FRAME - 1]));
    for (size_t frame = LOST_FRAME + 1; frame < FRAMES; frame += 999) {
        double complex bins[FRAME];
        for (size_t i = 0; i < FRAME; i++)
            bins[i] = samples[frame * FRAME + i] / sqrt(FRAME);
        reference_dft(bins, FRAME);
        for (size_t i = 0; i < CHANNELS; i++) {
            const float *pair = values + frame * FRAME + 2 * i;
            assert_true(hypot((double)pair[0] - creal(bins[i]), (double)pair[1] - cimag(bins[i])) <
                        1e-4);
        }
    }
    twite_channelizer_destroy(channelizer);
    free(all);
}

TEST(bytes_and_their_gain_do_not_depend_on_threads_cuts_or_an_earlier_input) {
    kept *first = calloc(2, sizeof *first);
    for (size_t threads = 1; threads <= 3; threads++) {
        kept *all = threads == 1 ? first : first + 1;
        twite_channelizer *channelizer =
            create((twite_channelizer_options){.threads = threads, .taps = 3, .bits = 8}, all);
        for (size_t most_steps = 1 << 22; most_steps > 1000; most_steps /= 40) {
            twite_channelizer_totals totals = {.size = sizeof totals};
            all->frames = 0;
            feed(twite_channelizer_engine(channelizer), most_steps);
            assert_ok(twite_channelizer_count(channelizer, &totals));
            assert_true(all->frames == FRAMES - 2 && totals.lost_frames == 3 &&
                        totals.valid_rows == FRAMES - 5);
            assert_true(all->gain == first->gain && all->gain != 1);
            assert_memory_equal(all->values, first->values, all->frames * FRAME);
        }
        twite_channelizer_destroy(channelizer);
    }
    free(first);
}

TEST(a_flush_delivers_every_whole_frame_and_a_sink_can_stop_it) {
    kept *all = calloc(1, sizeof *all);
    twite_engine *engine =
        twite_channelizer_engine(create((twite_channelizer_options){.threads = 2}, all));
    assert_ok(twite_engine_push(engine, samples, 3 * FRAME + 1));
    assert_ok(twite_engine_flush(engine));
    assert_int_equal(all->frames, 3);
    all->stop_after = 4;
    assert_ok(twite_engine_push(engine, samples, FRAME));
    assert_fails(twite_engine_flush(engine), TWITE_ERROR_STOPPED, "sink");
    assert_fails(twite_engine_push(engine, samples, 1), TWITE_ERROR_STOPPED, "channelizer");
    twite_engine_destroy(engine);
    free(all);
}

TEST(bad_options_are_named) {
    static const struct {
        twite_channelizer_options options;
        const char *words;
    } cases[] = {{{.bits = 16}, "bits"},
                 {{.gain = -1}, "gain"},
                 {{.channels = 1}, "real samples"},
                 {{.taps = 65}, "taps"},
                 {{.bits = 8}, "sink"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        twite_channelizer *channelizer = (void *)samples;
        twite_channelizer_options options = cases[i].options;
        options.size = sizeof options;
        assert_fails(twite_channelizer_create(&options, &channelizer), TWITE_ERROR_ARGUMENT,
                     cases[i].words);
        assert_null(channelizer);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_of_the_dft),
        cmocka_unit_test(bytes_and_their_gain_do_not_depend_on_threads_cuts_or_an_earlier_input),
        cmocka_unit_test(a_flush_delivers_every_whole_frame_and_a_sink_can_stop_it),
        cmocka_unit_test(bad_options_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
