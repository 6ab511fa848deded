/* Writes a synthetic recording, as PSRDADA or raw samples. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "app/radio/synthesis.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/output_file.h"
#include "io/read/dada/header.h"
#include "io/read/foreign.h"
#include "io/read/settings.h"
#include "io/text/number.h"

enum { DADA, RAW };
static const char *const format_names[] = {"dada", "raw", NULL};

typedef struct job {
    const char *output, *output_format; /* The format may be NULL. */
    bool force;
    tw_recording recording;
    double duration;
    tw_synthesis signal;

    int format;
    tw_output_file file;
    uint64_t written; /* Samples: fewer than were asked for, after an interrupt. */
} job;

#define FIELD(name) offsetof(job, name)

static const tw_option length_options[] = {{"duration", "SECONDS", tw_parse_duration,
                                            FIELD(duration),
                                            .help = "the length as a time (default 16Mi samples)"},
                                           {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), "PSRDADA for .dada and -; otherwise raw", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "dada or raw, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static twite_status settle_length(job *self) {
    if (self->duration == 0) {
        self->signal.samples = self->signal.samples ? self->signal.samples : 16 << 20;
        return TWITE_OK;
    }
    if (self->signal.samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--samples and --duration set the same thing; give one of them");
    double samples = round(self->duration * self->recording.rate);
    if (samples < 1 || samples > (double)TW_MOST_SYNTHETIC_SAMPLES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--duration: %g s is %g samples; the range is 1 to 2^50", self->duration,
                       samples);
    self->signal.samples = (uint64_t)samples;
    return TWITE_OK;
}

/* A SigMF dataset is raw samples. */
static bool is_other_format(const char *path) {
    const tw_radio_format *format = tw_radio_format_of_name(path);
    if (!format)
        return tw_foreign_extension(path) != NULL;
    return format != &tw_dada_format && format != &tw_raw_format &&
           !tw_has_extension(path, "sigmf-data");
}

static twite_status choose_format(job *self) {
    if (!self->output_format) {
        if (is_other_format(self->output))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "%s: synth writes PSRDADA or raw samples; end the name in .dada or .bin",
                           self->output);
        const char *dot = strrchr(tw_base_name(self->output), '.');
        const tw_dtype *named = dot ? tw_dtype_named(dot + 1) : NULL;
        if (named && named != self->recording.dtype)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: the samples would be %s; give --dtype %s",
                           self->output, self->recording.dtype->name, named->name);
        bool dada = tw_has_extension(self->output, "dada") || tw_output_is_direct(self->output);
        self->format = dada ? DADA : RAW;
        return TWITE_OK;
    }
    self->format = tw_find_word(format_names, self->output_format);
    if (self->format < 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--output-format: '%s' is not dada or raw",
                       self->output_format);
    return TWITE_OK;
}

static twite_status write_header(job *self, uint64_t samples) {
    char header[TW_DADA_USUAL_HEADER_BYTES];
    uint64_t bytes = samples * tw_recording_step_bytes(&self->recording);
    tw_dada_compose(header, &self->recording, bytes, "twite", "");
    return tw_output_set_header(&self->file, header, self->format == DADA ? sizeof header : 0);
}

static twite_status write_recording(job *self, tw_observer observer, double started) {
    TW_TRY(write_header(self, self->signal.samples));
    double reported = 0;
    for (uint64_t block = 0; self->written < self->signal.samples && !tw_interrupted(); block++) {
        size_t steps = tw_at_most(TW_SIGNAL_BLOCK, self->signal.samples - self->written);
        TW_TRY(tw_output_write(&self->file, tw_synthesize(&self->signal, block, block, steps),
                               steps * tw_recording_step_bytes(&self->recording)));
        self->written += steps;
        tw_progress progress = {self->written, self->signal.samples, tw_clock() - started,
                                .rate = self->recording.rate};
        tw_report_if_due(observer, &reported, progress);
    }
    TW_TRY(tw_output_flush(&self->file));
    if (self->written < self->signal.samples)
        TW_TRY(write_header(self, self->written));
    return tw_output_commit(&self->file);
}

static twite_status print_summary(const job *self, double seconds, tw_console *console) {
    const tw_recording *recording = &self->recording;
    const char *format = format_names[self->format];
    double clipped_share =
        (double)self->signal.clipped / (double)(self->written * self->signal.parts);
    if (clipped_share > 0)
        tw_note(&console->notes,
                "%.3g%% of the values were clipped; lower --noise or the amplitudes",
                100 * clipped_share);
    if (!console->json) {
        tw_print_line(tw_console_results(console), "%s: %" PRIu64 " %s samples at %s (%s, %s)",
                      self->output, self->written, recording->dtype->name,
                      tw_with_prefix(recording->rate, 9, "S/s").text, format,
                      tw_with_prefix((double)self->file.size, 4, "B").text);
        return TWITE_OK;
    }
    json_object *keys = TW_JSON_OBJECT({
        {"output", tw_json_text(self->output)},
        {"output_format", tw_json_string(format)},
        {"samples", tw_json_count(self->written)},
        {"bytes", tw_json_count(self->file.size)},
        {"clipped_share", tw_json_number(clipped_share)},
        {"seconds", tw_json_number(seconds)},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_console_json(console, keys);
}

static twite_status run(job *self, tw_console *console) {
    double started = tw_clock();
    TW_TRY(tw_synthesis_start(&self->signal, &self->recording));
    TW_TRY(choose_format(self));
    TW_TRY(tw_output_open(&self->file, self->output, (tw_output_rules){.force = self->force}));
    TW_TRY(tw_output_refuse_terminal(&self->file));
    TW_TRY(write_recording(self, tw_console_observer(console), started));
    return print_summary(self, tw_clock() - started, console);
}

twite_status tw_synth_command(int argc, char **argv, tw_console *console) {
    /* A fixed start, so that the same seed gives the same file. */
    tw_recording defaults = {.origins = {.dtype = "default", .rate = "default", .start = "default"},
                             .dtype = tw_dtype_named("ri8"),
                             .rate = 1e9,
                             .start = {.day = 51544},
                             .source = "synthetic",
                             .telescope = "fake"};
    job self = {.recording = defaults, .signal = TW_DEFAULT_SYNTHESIS};
    const tw_option_group groups[] = {
        {"Signal", tw_signal_options, &self.signal},
        {"", length_options, &self},
        {"Recording (by default ri8 at 1G, in the baseband, from 2000-01-01)", tw_recording_options,
         &self.recording},
        {"Files and results", file_options, &self},
        {0}};
    tw_usage usage = {
        "synth",
        "-o OUTPUT [OPTION]...",
        "Makes a recording of seeded Gaussian noise, tones, chirps and a pulsar. Values\n"
        "that do not fit the sample type saturate, and their share is reported.",
        "  twite synth -o test.dada --duration 100ms --tone 123M:2 --chirp 200M:300M:4\n"
        "  twite synth -o psr.dada --rate 100M --freq 1400M --duration 1 \\\n"
        "      --pulsar 5.757ms:30\n"
        "  twite synth -o sdr.cu8 --dtype cu8 --rate 2M --freq 1090M --tone 1090.25M:8",
        NULL,
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (!self.output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "synth: needs an output; give -o FILE");
    TW_TRY(tw_recording_take_labels(&self.recording, &self.recording));
    tw_recording_complete(&self.recording);
    TW_TRY(settle_length(&self));

    console->no_bar = console->data_on_stdout = tw_output_is_standard(self.output);
    twite_status status = run(&self, console);
    tw_output_close(&self.file);
    tw_synthesis_free(&self.signal);
    return status;
}
