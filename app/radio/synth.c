/* Writes a synthetic recording, as PSRDADA or raw samples. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "app/radio/signal_generator.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/output_file.h"
#include "io/read/dada/header.h"
#include "io/read/foreign.h"
#include "io/read/settings.h"
#include "io/text/number.h"

static const uint64_t most_samples = (uint64_t)1 << 50;
static const double highest_level = 1e12;

enum { DADA, RAW };
static const char *const format_names[] = {"dada", "raw", NULL};

/* The real numbers of a time step. */
enum { MOST_PARTS = 2 * TW_MOST_POLS };

/* From one sky frequency at the start to another at the end, in Hz: a tone where they are equal. */
typedef struct sweep {
    double from, to, amplitude;
} sweep;

typedef struct sweep_list {
    size_t count;
    sweep list[TW_MOST_WAVES];
} sweep_list;

typedef struct job {
    /* The options set these, and the generator's noise and seed. */
    const char *output, *output_format; /* The format may be NULL. */
    bool force;
    tw_recording recording;
    uint64_t samples;
    double duration;
    sweep_list sweeps;

    tw_signal_generator generator;
    int format;
    size_t parts;
    tw_output_file file;
    float *waves, *noisy, *interleaved;
    void *packed;
    uint64_t written; /* Samples: fewer than were asked for, after an interrupt. */
    uint64_t clipped; /* Real numbers. */
} job;

static twite_status parse_samples(const char *text, void *field) {
    return tw_parse_in_range(text, 1, most_samples, field);
}

static twite_status parse_seed(const char *text, void *field) {
    return tw_parse_in_range(text, 0, UINT64_MAX, field);
}

static twite_status parse_level(const char *text, void *field) {
    double *level = field;
    if (tw_parse_decimal(text, level) && *level >= 0 && *level <= highest_level)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from 0 to %g", highest_level);
}

/* One or two frequencies and perhaps an amplitude, with colons between them. */
static twite_status parse_sweep(const char *text, size_t frequencies, sweep_list *sweeps) {
    if (sweeps->count == TW_MOST_WAVES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "within the limit of %d tones and chirps",
                       TW_MOST_WAVES);
    char copy[TW_NAME_BYTES];
    bool valid = (size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy;
    char *rest = copy;
    double ends[2] = {0, 0};
    double amplitude = 1;
    for (size_t i = 0; i < frequencies; i++)
        valid = valid && rest && tw_parse_hertz(strsep(&rest, ":"), &ends[i]);
    if (!valid || (rest && parse_level(rest, &amplitude) != TWITE_OK))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, frequencies == 1
                                                 ? "HZ[:AMPLITUDE], such as 123M:2"
                                                 : "FROM:TO[:AMPLITUDE], such as 100M:200M:2");
    sweeps->list[sweeps->count++] = (sweep){ends[0], ends[frequencies - 1], amplitude};
    return TWITE_OK;
}

static twite_status parse_tone(const char *text, void *field) {
    return parse_sweep(text, 1, field);
}

static twite_status parse_chirp(const char *text, void *field) {
    return parse_sweep(text, 2, field);
}

#define FIELD(name) offsetof(job, name)

static const tw_option signal_options[] = {
    {"samples", "N", parse_samples, FIELD(samples), .help = "length in samples (default 16Mi)"},
    {"duration", "SECONDS", tw_parse_duration, FIELD(duration), .help = "the same as a time"},
    {"noise", "SIGMA", parse_level, FIELD(generator.noise),
     .help = "standard deviation of each real number (default 16)"},
    {"tone", "HZ[:A]", parse_tone, FIELD(sweeps),
     .help =
         "add a tone of amplitude A (default 1) at this\nfrequency of the band; may be repeated"},
    {"chirp", "HZ:HZ[:A]", parse_chirp, FIELD(sweeps),
     .help = "add a linear sweep, from start to end"},
    {"seed", "N", parse_seed, FIELD(generator.seed), .help = "of the noise (default 0)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), "PSRDADA for .dada and -; otherwise raw", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "dada or raw, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static twite_status settle_length(job *self) {
    if (self->duration == 0) {
        self->samples = self->samples ? self->samples : 16 << 20;
        return TWITE_OK;
    }
    if (self->samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--samples and --duration set the same thing; give one of them");
    double samples = round(self->duration * self->recording.rate);
    if (samples < 1 || samples > (double)most_samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--duration: %g s is %g samples; the range is 1 to 2^50", self->duration,
                       samples);
    self->samples = (uint64_t)samples;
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

/* In cycles a sample. */
static twite_status baseband_frequency(const tw_recording *recording, double sky,
                                       double *frequency) {
    double half = recording->bandwidth / 2;
    if (fabs(sky - recording->centre) > half * (1 + 1e-12))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%.12g Hz is outside the band, %.12g to %.12g Hz; change it, --freq or --rate", sky,
            recording->centre - half, recording->centre + half);
    double offset = sky - tw_recording_zero_frequency(recording);
    *frequency = (recording->lower_sideband ? -offset : offset) / recording->rate;
    return TWITE_OK;
}

static twite_status make_generator(job *self) {
    tw_signal_generator *generator = &self->generator;
    generator->complex_samples = self->recording.dtype->complex_samples;
    generator->wave_count = self->sweeps.count;
    for (size_t i = 0; i < generator->wave_count; i++) {
        const sweep *own = &self->sweeps.list[i];
        double from = 0;
        double to = 0;
        TW_TRY(baseband_frequency(&self->recording, own->from, &from));
        TW_TRY(baseband_frequency(&self->recording, own->to, &to));
        generator->waves[i] = (tw_wave){from, (to - from) / (double)self->samples, own->amplitude};
    }
    self->parts = self->recording.streams * (generator->complex_samples ? 2 : 1);
    size_t block_bytes = TW_SIGNAL_BLOCK * sizeof(float);
    self->waves = tw_arena_array(&generator->arena, 2, block_bytes);
    self->noisy = tw_arena_array(&generator->arena, 1, block_bytes);
    self->interleaved = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    self->packed = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    return tw_signal_init(generator);
}

/* Rounds to the nearest level, which lies `zero` above its code, and saturates. Returns how many
 * were clipped. The sum with 1.5 x 2^23 rounds, in a form that the compiler vectorises. */
static uint32_t quantise(const float *restrict values, size_t count, float zero, int32_t lowest,
                         int32_t highest, int32_t *restrict codes) {
    uint32_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        float shifted = (values[i] + zero) + 0x1.8p23F;
        int32_t bits = 0;
        memcpy(&bits, &shifted, sizeof bits);
        int32_t code = (bits < 0 ? 0 : bits) - 0x4B400000;
        codes[i] = code < lowest ? lowest : code > highest ? highest : code;
        clipped += codes[i] != code;
    }
    return clipped;
}

static const void *pack(job *self, size_t count) {
    int32_t codes[MOST_PARTS * TW_SIGNAL_BLOCK];
    twite_sample_type type = self->recording.dtype->type;
    if (type == TWITE_SAMPLE_F32)
        return self->interleaved;
    if (type == TWITE_SAMPLE_I16) {
        int16_t *words = self->packed;
        self->clipped += quantise(self->interleaved, count, 0, INT16_MIN, INT16_MAX, codes);
        for (size_t i = 0; i < count; i++)
            words[i] = (int16_t)codes[i];
        return words;
    }
    uint8_t *bytes = self->packed;
    self->clipped += type == TWITE_SAMPLE_U8
                         ? quantise(self->interleaved, count, 127.5F, 0, UINT8_MAX, codes)
                         : quantise(self->interleaved, count, 0, INT8_MIN, INT8_MAX, codes);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)codes[i];
    return bytes;
}

/* The polarisations have the same waves, and noise of their own. */
static twite_status write_block(job *self, uint64_t block, size_t steps) {
    const tw_signal_generator *generator = &self->generator;
    size_t parts = self->parts;
    float *noisy = parts == 1 ? self->interleaved : self->noisy;
    tw_signal_waves(generator, block, self->waves, self->waves + TW_SIGNAL_BLOCK);
    for (size_t part = 0; part < parts; part++) {
        size_t imaginary = generator->complex_samples ? part % 2 : 0;
        tw_signal_add_noise(generator, block * parts + part,
                            self->waves + imaginary * TW_SIGNAL_BLOCK, noisy);
        for (size_t i = 0; parts > 1 && i < steps; i++)
            self->interleaved[i * parts + part] = noisy[i];
    }
    self->written += steps;
    return tw_output_write(&self->file, pack(self, steps * parts),
                           steps * tw_recording_step_bytes(&self->recording));
}

static twite_status write_header(job *self, uint64_t samples) {
    char header[TW_DADA_USUAL_HEADER_BYTES];
    uint64_t bytes = samples * tw_recording_step_bytes(&self->recording);
    tw_dada_compose(header, &self->recording, bytes, "twite", "");
    return tw_output_set_header(&self->file, header, self->format == DADA ? sizeof header : 0);
}

static twite_status write_recording(job *self, tw_observer observer, double started) {
    TW_TRY(write_header(self, self->samples));
    double reported = 0;
    for (uint64_t block = 0; self->written < self->samples && !tw_interrupted(); block++) {
        TW_TRY(
            write_block(self, block, tw_at_most(TW_SIGNAL_BLOCK, self->samples - self->written)));
        tw_progress progress = {self->written, self->samples, tw_clock() - started,
                                .rate = self->recording.rate};
        tw_report_if_due(observer, &reported, progress);
    }
    TW_TRY(tw_output_flush(&self->file));
    if (self->written < self->samples)
        TW_TRY(write_header(self, self->written));
    return tw_output_commit(&self->file);
}

static twite_status print_summary(const job *self, double seconds, tw_console *console) {
    const tw_recording *recording = &self->recording;
    const char *format = format_names[self->format];
    double clipped_share = (double)self->clipped / (double)(self->written * self->parts);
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
    const tw_dtype *dtype = self->recording.dtype;
    if (dtype->coding != TW_CODING_NATIVE)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--dtype %s: synth writes ri8, ru8, ri16_le, rf32_le, ci8, cu8, ci16_le or "
                       "cf32_le",
                       dtype->name);
    TW_TRY(choose_format(self));
    TW_TRY(make_generator(self));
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
    job self = {.recording = defaults, .generator.noise = 16};
    const tw_option_group groups[] = {
        {"Signal", signal_options, &self},
        {"Recording (by default ri8 at 1G, in the baseband, from 2000-01-01)", tw_recording_options,
         &self.recording},
        {"Files and results", file_options, &self},
        {0}};
    tw_usage usage = {
        "synth",
        "-o OUTPUT [OPTION]...",
        "Makes a recording of seeded Gaussian noise, tones and chirps. Values that do not\n"
        "fit the sample type saturate, and their share is reported.",
        "  twite synth -o test.dada --duration 100ms --tone 123M:2 --chirp 200M:300M:4\n"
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
    tw_arena_free(&self.generator.arena);
    return status;
}
