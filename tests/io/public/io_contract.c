/* What twite/io.h promises of sources, sinks and runs. The files of real formats are tested from
 * Python. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/integer.h"
#include "support/testing.h"
#include "twite/io.h"

enum {
    STREAMS = 2,
    CHANNELS = 8,
    FRAME = 2 * CHANNELS,
    INTEGRATE = 4,
    SPECTRUM = FRAME * INTEGRATE
};

/* Stream s has the constant value s + 1, so that its power is (s + 1)^2 x FRAME at DC. */
typedef struct script {
    const twite_stretch *stretches; /* Up to the end. */
    uint64_t used;                  /* Of the first of them. */
    uint64_t failing_step;          /* Or 0. */
    uint64_t cancelling_step, given;
} script;

static twite_status next(void *context, uint64_t first, uint64_t most, twite_stretch *stretch) {
    script *self = context;
    assert_int_equal(first, self->given);
    *stretch = *self->stretches;
    stretch->count = tw_at_most((size_t)(stretch->count - self->used), most);
    self->given += stretch->count;
    self->used += stretch->count;
    if (self->used == self->stretches->count && stretch->kind != TWITE_STRETCH_END) {
        self->stretches++;
        self->used = 0;
    }
    return TWITE_OK;
}

static twite_status fetch(void *context, const twite_planes *planes) {
    const script *self = context;
    for (size_t stream = 0; stream < STREAMS; stream++)
        memset(planes->samples + stream * planes->stream_pitch, (int)stream + 1, planes->count);
    if (self->failing_step == 0 || planes->first + planes->count <= self->failing_step)
        return TWITE_OK;
    twite_set_error_message("the cable is out");
    return TWITE_ERROR_IO;
}

static int is_cancelled(void *context) {
    const script *self = context;
    return self->cancelling_step > 0 && self->given >= self->cancelling_step;
}

static twite_recording *open_script(script *self) {
    twite_source source = {sizeof source,   "script",     .streams = STREAMS,
                           .context = self, .next = next, .fetch = fetch};
    const char *settings[] = {"rate",       "64",          "freq",  "1k", "start",
                              "2020-01-01", "trust_dtype", "false", NULL};
    twite_recording *recording = NULL;
    assert_ok(twite_recording_from_source(
        &source,
        &(twite_recording_options){sizeof(twite_recording_options), settings, is_cancelled, self},
        &recording));
    return recording;
}

/* A letter for each call: Begin, a spectrum or a lost one (-), Commit, Abandon, or abandon as
 * Worthless. */
typedef struct diary {
    char calls[64];
    size_t failing_call; /* Or 0. */
    double frequency, day_fraction;
} diary;

static twite_status enter(diary *self, char letter) {
    self->calls[strlen(self->calls)] = letter;
    if (strlen(self->calls) != self->failing_call)
        return TWITE_OK;
    twite_set_error_message("the disk is full");
    return TWITE_ERROR_IO;
}

static twite_status begin(void *context, const twite_axes *axes) {
    diary *self = context;
    self->frequency = axes->frequency_start;
    self->day_fraction = axes->start.fraction;
    return enter(self, 'B');
}

static twite_status write_block(void *context, const twite_block *block) {
    float dc = *(const float *)block->values;
    assert_true(isnan(dc) ? block->weights[0] == 0 : dc == (1 + 4) * FRAME);
    return enter(context, isnan(dc) ? '-' : 's');
}

static twite_status commit(void *context, const twite_result *result) {
    assert_true(result->spectra > 0);
    return enter(context, 'C');
}

static void abandon(void *context, int is_worthless) {
    enter(context, is_worthless ? 'W' : 'A');
}

static twite_run *make_run(twite_recording *recording, diary *diaries, size_t outputs,
                           const char *path) {
    twite_run *run = NULL;
    assert_ok(twite_run_create(
        recording, &(twite_run_options){sizeof(twite_run_options), .threads = 2}, &run));
    for (size_t i = 0; i < outputs; i++) {
        twite_sink sink = {sizeof sink, &diaries[i],      begin,
                           write_block, .commit = commit, .abandon = abandon};
        assert_ok(twite_run_add(
            run, &(twite_output_options){sizeof(twite_output_options), .channels = CHANNELS,
                                         .integrate = INTEGRATE, .output = path,
                                         .sinks = (const twite_sink *[]){&sink}, .sink_count = 1}));
    }
    return run;
}

#define SAMPLES(spectra)                                                                           \
    { TWITE_STRETCH_SAMPLES, (uint64_t)(spectra)*SPECTRUM, 0 }
#define GAP(spectra)                                                                               \
    { TWITE_STRETCH_GAP, (uint64_t)(spectra)*SPECTRUM, 0 }
#define RETUNE(freq)                                                                               \
    { TWITE_STRETCH_RETUNE, 0, freq }
#define END                                                                                        \
    { TWITE_STRETCH_END, 0, 0 }

TEST(gaps_keep_their_time_and_a_retune_begins_new_axes) {
    const twite_stretch stretches[] = {SAMPLES(2),  {TWITE_STRETCH_WAIT, 0, 0},
                                       GAP(1),      SAMPLES(1),
                                       RETUNE(5e3), GAP(1),
                                       RETUNE(9e3), SAMPLES(1),
                                       END};
    script source = {.stretches = stretches};
    diary calls = {.failing_call = 0};
    twite_recording *recording = open_script(&source);
    twite_run *run = make_run(recording, &calls, 1, NULL);
    assert_ok(twite_run_execute(run));
    assert_string_equal(calls.calls, "Bss-sCB-WBsC");
    assert_true(calls.frequency == 9e3 - 16 && fabs(calls.day_fraction * 86400 - 5) < 1e-9);
    assert_int_equal(twite_run_result(run, 0)->lost_samples, SPECTRUM);
    assert_true(twite_run_result(run, 0)->axes->frequency_start == 1e3 - 16 &&
                !twite_run_result(run, 2));
    assert_fails(twite_run_execute(run), TWITE_ERROR_ARGUMENT, "has ended");
    twite_run_destroy(run);
    run = make_run(recording, &calls, 1, NULL);
    assert_fails(twite_run_execute(run), TWITE_ERROR_UNSUPPORTED, "only be read once");
    twite_run_destroy(run);
    twite_recording_close(recording);
}

TEST(a_failure_or_a_cancellation_keeps_the_finished_spectra) {
    static const struct {
        uint64_t failing_step, cancelling_step;
        size_t failing_call;
        const char *calls[2], *message;
    } cases[] = {{2 * SPECTRUM + 1, 0, 0, {"BssA", "BssA"}, "the cable is out"},
                 {0, 2 * SPECTRUM, 0, {"BssC", "BssC"}, NULL},
                 {0, 0, 3, {"BssA", "BssssC"}, "the disk is full; the other spectra are whole"},
                 {0, 0, 6, {"BssssCA", "BssssC"}, "the disk is full"},
                 {0, 0, 1, {"BA", ""}, "the disk is full"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        script source = {(const twite_stretch[]){SAMPLES(4), END}, 0, cases[i].failing_step,
                         .cancelling_step = cases[i].cancelling_step};
        diary calls[2] = {{.failing_call = cases[i].failing_call}};
        twite_recording *recording = open_script(&source);
        twite_run *run = make_run(recording, calls, 2, NULL);
        twite_status status = TWITE_OK;
        for (int ended = 0; !ended;)
            status = twite_run_advance(run, SPECTRUM, &ended);
        if (cases[i].message)
            assert_fails(status, TWITE_ERROR_IO, cases[i].message);
        else
            assert_ok(status);
        twite_run_destroy(run);
        twite_recording_close(recording);
        assert_string_equal(calls[0].calls, cases[i].calls[0]);
        assert_string_equal(calls[1].calls, cases[i].calls[1]);
    }
}

TEST(a_sink_outlives_one_of_its_own_output_that_fails) {
    static const struct {
        size_t failing_call;
        int is_accessory;
        const char *calls[2];
    } cases[] = {{4, 0, {"BWBsA", "BWBssCBsC"}},
                 {7, 0, {"BWBssCBA", "BWBssCBsC"}},
                 {4, 1, {"BWBsA", "BWBsA"}}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        /* A receiver may tell its frequency before its first sample. */
        script source = {.stretches = (const twite_stretch[]){RETUNE(2e3), SAMPLES(2), RETUNE(5e3),
                                                              SAMPLES(1), END}};
        diary calls[2] = {{.failing_call = cases[i].failing_call}};
        twite_sink sinks[2];
        for (size_t j = 0; j < 2; j++)
            sinks[j] = (twite_sink){sizeof sinks[j],
                                    &calls[j],
                                    begin,
                                    write_block,
                                    .commit = commit,
                                    .abandon = abandon,
                                    .is_accessory = cases[i].is_accessory};
        twite_recording *recording = open_script(&source);
        twite_run *run = make_run(recording, NULL, 0, NULL);
        assert_ok(twite_run_add(
            run, &(twite_output_options){
                     sizeof(twite_output_options), .channels = CHANNELS, .integrate = INTEGRATE,
                     .sinks = (const twite_sink *[]){&sinks[0], &sinks[1]}, .sink_count = 2}));
        assert_fails(twite_run_execute(run), TWITE_ERROR_IO, "the disk is full");
        assert_null(twite_recording_note(recording, !cases[i].is_accessory));
        twite_run_destroy(run);
        twite_recording_close(recording);
        assert_string_equal(calls[0].calls, cases[i].calls[0]);
        assert_string_equal(calls[1].calls, cases[i].calls[1]);
    }
}

TEST(samples_are_read_up_to_a_retune_with_nan_for_a_gap) {
    script source = {.stretches =
                         (const twite_stretch[]){SAMPLES(2), GAP(1), RETUNE(5e3), SAMPLES(1), END}};
    twite_recording *recording = open_script(&source);
    twite_recording_info info = {.size = sizeof info};
    float values[4 * SPECTRUM][STREAMS];
    size_t read = 0;
    assert_ok(twite_recording_seek(recording, 2 * SPECTRUM - 1));
    assert_ok(twite_recording_read(recording, *values, TW_COUNT(values), &read));
    assert_true(read == SPECTRUM + 1 && values[0][0] == 1 && values[0][1] == 2 &&
                isnan(values[1][0]) && isnan(values[SPECTRUM][1]));
    assert_ok(twite_recording_describe(recording, &info));
    assert_true(info.freq == 5e3 && info.position == (uint64_t)3 * SPECTRUM &&
                info.steps == TWITE_UNKNOWN_STEPS);
    for (size_t expected = SPECTRUM, turn = 0; turn < 2; turn++, expected = 0) {
        assert_ok(twite_recording_read(recording, *values, TW_COUNT(values), &read));
        assert_int_equal(read, expected);
    }
    assert_fails(twite_recording_seek(recording, 0), TWITE_ERROR_UNSUPPORTED, "only be read once");
    twite_recording_close(recording);
}

TEST(files_are_read_back_and_saved_again_and_an_unfinished_one_is_kept) {
    char folder[] = "/tmp/twite-test-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    script source = {.stretches = (const twite_stretch[]){SAMPLES(2), GAP(1), SAMPLES(9), END}};
    diary calls = {.failing_call = 0};
    twite_recording *recording = open_script(&source);
    twite_run *run = make_run(recording, &calls, 1, "a.npy");
    assert_ok(twite_run_advance(run, (uint64_t)4 * SPECTRUM, &(int){0}));
    assert_fails(twite_recording_seek(recording, 0), TWITE_ERROR_ARGUMENT, "in use");
    twite_run_destroy(run);
    twite_recording_close(recording);

    const char *names[] = {"a.npy.part", "b.fil", "a.npy.json.part"};
    for (size_t i = 0; i < 2; i++) {
        twite_spectra *spectra = NULL;
        float values[4][CHANNELS];
        assert_ok(twite_spectra_open(names[i], &spectra));
        const twite_axes *axes = twite_spectra_axes(spectra);
        assert_true(axes->expected_spectra == 4 && axes->time_step == 1 &&
                    fabs(axes->frequency_start - 984) < 1e-9);
        assert_ok(twite_spectra_read(spectra, 0, 4, values));
        assert_true(values[3][0] == 5 * FRAME &&
                    (i == 0 ? isnan(values[2][0]) : values[2][0] == 5 * FRAME));
        assert_fails(twite_spectra_read(spectra, 4, 1, values), TWITE_ERROR_ARGUMENT, "only 4");
        twite_output_options file = {.size = sizeof file, .output = "b.fil"};
        assert_int_equal(twite_spectra_save(axes, &(twite_block){.spectra = 4, .values = values},
                                            &file, 0, NULL, NULL),
                         i == 0 ? TWITE_OK : TWITE_ERROR_IO);
        twite_spectra_close(spectra);
    }
    for (size_t i = 0; i < TW_COUNT(names); i++)
        assert_int_equal(unlink(names[i]), 0);
    assert_true(chdir("/") == 0 && rmdir(folder) == 0);
}

TEST(bad_settings_and_options_are_named) {
    static const char *const settings[][4] = {{"colour", "red", NULL, "no setting"},
                                              {"rate", "fast", NULL, "rate: 'fast'"},
                                              {"rate", NULL, NULL, "no value"},
                                              {"signed", "maybe", NULL, "false or true"},
                                              {"select", "0", NULL, "`select`"}};
    twite_source source = {sizeof source, .next = next, .fetch = fetch};
    twite_recording *recording = NULL;
    for (size_t i = 0; i < TW_COUNT(settings); i++) {
        twite_recording_options options = {sizeof options, .settings = settings[i]};
        assert_fails(twite_recording_from_source(&source, &options, &recording),
                     TWITE_ERROR_ARGUMENT, settings[i][3]);
        assert_null(recording);
    }
    assert_fails(twite_recording_open(NULL, 0, NULL, &recording), TWITE_ERROR_ARGUMENT, "no path");
    static const struct {
        twite_output_options options;
        const char *words;
    } outputs[] = {
        {{.channels = 8}, "no file and no sink"},
        {{.output = "a.fil", .bits = 3}, "bits"},
        {{.output = "a.fil", .tsamp = -1}, "tsamp"},
        {{.output = "a.txt"}, "`output_format`"},
        {{.output = "a.npy", .kind = TWITE_VOLTAGES, .integrate = 2}, "voltages take no"},
        {{.output = "a.fil", .kind = TWITE_FLAGS}, "kind"},
        {{.sink_count = 1}, "sinks"}};
    twite_run *run = NULL;
    assert_ok(twite_recording_from_source(&source, NULL, &recording));
    assert_ok(twite_run_create(recording, NULL, &run));
    for (size_t i = 0; i < TW_COUNT(outputs); i++) {
        twite_output_options options = outputs[i].options;
        options.size = sizeof options;
        assert_fails(twite_run_add(run, &options), TWITE_ERROR_ARGUMENT, outputs[i].words);
    }
    assert_fails(twite_run_execute(run), TWITE_ERROR_ARGUMENT, "no output");
    twite_run_destroy(run);
    twite_recording_close(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_keep_their_time_and_a_retune_begins_new_axes),
        cmocka_unit_test(a_failure_or_a_cancellation_keeps_the_finished_spectra),
        cmocka_unit_test(a_sink_outlives_one_of_its_own_output_that_fails),
        cmocka_unit_test(samples_are_read_up_to_a_retune_with_nan_for_a_gap),
        cmocka_unit_test(files_are_read_back_and_saved_again_and_an_unfinished_one_is_kept),
        cmocka_unit_test(bad_settings_and_options_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
