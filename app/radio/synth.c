#include "app/radio/synth_job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "core/error.h"
#include "io/file/output_file.h"
#include "io/read/settings.h"
#include "io/text/number.h"

static const uint64_t most_samples = (uint64_t)1 << 50;
static const double highest_level = 1e12;

typedef struct arguments {
    tw_synth_request request;
    double duration;
} arguments;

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
static twite_status parse_sweep(const char *text, size_t frequencies, tw_sweeps *sweeps) {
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
    sweeps->list[sweeps->count++] = (tw_sweep){ends[0], ends[frequencies - 1], amplitude};
    return TWITE_OK;
}

static twite_status parse_tone(const char *text, void *field) {
    return parse_sweep(text, 1, field);
}

static twite_status parse_chirp(const char *text, void *field) {
    return parse_sweep(text, 2, field);
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option signal_options[] = {
    {"samples", "N", parse_samples, FIELD(samples), .help = "length in samples (default 16Mi)"},
    {"duration", "SECONDS", tw_parse_duration, offsetof(arguments, duration),
     .help = "the same as a time"},
    {"noise", "SIGMA", parse_level, FIELD(noise),
     .help = "standard deviation of each real number (default 16)"},
    {"tone", "HZ[:A]", parse_tone, FIELD(sweeps),
     .help =
         "add a tone of amplitude A (default 1) at this\nfrequency of the band; may be repeated"},
    {"chirp", "HZ:HZ[:A]", parse_chirp, FIELD(sweeps),
     .help = "add a linear sweep, from start to end"},
    {"seed", "N", parse_seed, FIELD(seed), .help = "of the noise (default 0)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), "PSRDADA for .dada and -; otherwise raw", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "dada or raw, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static twite_status settle_length(arguments *parsed) {
    tw_synth_request *request = &parsed->request;
    if (parsed->duration == 0) {
        request->samples = request->samples ? request->samples : 16 << 20;
        return TWITE_OK;
    }
    if (request->samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--samples and --duration set the same thing; give one of them");
    double samples = round(parsed->duration * request->recording.rate);
    if (samples < 1 || samples > (double)most_samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--duration: %g s is %g samples; the range is 1 to 2^50", parsed->duration,
                       samples);
    request->samples = (uint64_t)samples;
    return TWITE_OK;
}

static twite_status print_summary(const arguments *parsed, const tw_synth_result *result,
                                  tw_console *console) {
    const tw_recording *recording = &parsed->request.recording;
    if (result->clipped_share > 0)
        tw_note(&console->notes,
                "%.3g%% of the values were clipped; lower --noise or the amplitudes",
                100 * result->clipped_share);
    if (!console->json) {
        tw_print_line(tw_console_results(console), "%s: %" PRIu64 " %s samples at %s (%s, %s)",
                      parsed->request.output, result->samples, recording->dtype->name,
                      tw_with_prefix(recording->rate, 9, "S/s").text, result->format,
                      tw_with_prefix((double)result->bytes, 4, "B").text);
        return TWITE_OK;
    }
    json_object *keys = TW_JSON_OBJECT({
        {"output", tw_json_text(parsed->request.output)},
        {"output_format", tw_json_string(result->format)},
        {"samples", tw_json_count(result->samples)},
        {"bytes", tw_json_count(result->bytes)},
        {"clipped_share", tw_json_number(result->clipped_share)},
        {"seconds", tw_json_number(result->seconds)},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_console_json(console, keys);
}

twite_status tw_synth_command(int argc, char **argv, tw_console *console) {
    /* A fixed start, so that the same seed gives the same file. */
    tw_recording defaults = {.origins = {.dtype = "default", .rate = "default", .start = "default"},
                             .dtype = tw_dtype_named("ri8"),
                             .rate = 1e9,
                             .start = {.day = 51544},
                             .source = "synthetic",
                             .telescope = "fake"};
    arguments parsed = {
        .request = {.recording = defaults, .noise = 16, .observer = tw_console_observer(console)}};
    tw_synth_request *request = &parsed.request;
    const tw_option_group groups[] = {
        {"Signal", signal_options, &parsed},
        {"Recording (by default ri8 at 1G, in the baseband, from 2000-01-01)", tw_recording_options,
         &request->recording},
        {"Files and results", file_options, &parsed},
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
    if (!request->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "synth: needs an output; give -o FILE");
    TW_TRY(tw_recording_take_labels(&request->recording, &request->recording));
    tw_recording_complete(&request->recording);
    TW_TRY(settle_length(&parsed));

    console->no_bar = console->data_on_stdout = tw_output_is_standard(request->output);
    tw_synth_result result;
    TW_TRY(tw_synth_run(request, &result));
    return print_summary(&parsed, &result, console);
}
