#include "cli/framing.h"

#include <inttypes.h>

#include "cli/values.h"
#include "core/error.h"
#include "formats/interrupt.h"

static twite_status parse_channels(const char *text, void *field) {
    uint64_t channels = 0;
    if (tw_parse_in_range(text, TWITE_MIN_CHANNELS, TWITE_MAX_CHANNELS, &channels) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from %d to %d, such as 1024 or 256Ki",
                       TWITE_MIN_CHANNELS, TWITE_MAX_CHANNELS);
    *(size_t *)field = (size_t)channels;
    return TWITE_OK;
}

static twite_status parse_window(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_window_names, &choice));
    *(twite_window *)field = (twite_window)choice;
    return TWITE_OK;
}

static twite_status parse_arithmetic(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_arithmetic_names, &choice));
    *(twite_arithmetic *)field = (twite_arithmetic)choice;
    return TWITE_OK;
}

#define FIELD(name) offsetof(tw_framing_request, name)

const tw_option tw_transform_options[] = {
    {"channels", "N", parse_channels, FIELD(channels),
     .help = "8 to 16777216; quickest as a power of two (default 1024)"},
    {"window", "NAME", parse_window, FIELD(window),
     .help = "rect (default), hann, hamming or blackman-harris"},
    {"arith", "f32|q15", parse_arithmetic, FIELD(arithmetic),
     .help = "float (default), or 16-bit fixed point"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {0}};

const tw_option tw_framing_file_options[] = {
    {"input-format", "NAME", tw_parse_text, FIELD(input_format),
     .help = "dada or raw, whatever the content says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace files that exist"},
    {0}};

tw_framing_request tw_framing_defaults(tw_console *console) {
    return (tw_framing_request){.channels = 1024, .observer = tw_console_observer(console)};
}

static double data_seconds(const tw_framing_result *result) {
    return (double)result->samples / result->recording.rate;
}

json_t *tw_framing_as_json(const tw_framing_request *request, const tw_framing_result *result,
                           const tw_json_field *own) {
    const tw_json_field fields[] = {
        {"samples", tw_json_count(result->samples)},
        {"lost_samples", tw_json_count(result->lost_samples)},
        {"spectra", tw_json_count(result->spectra)},
        {"channels", tw_json_count(result->channels)},
        {"start_utc", tw_json_utc(tw_recording_start(&result->recording))},
        {"time_step_s", tw_json_number(result->time_step)},
        {"frequency_start_hz", tw_json_number(result->lowest_frequency)},
        {"frequency_step_hz", tw_json_number(result->channel_width)},
        {"duration_s", tw_json_number(data_seconds(result))},
        {"seconds", tw_json_number(result->seconds)},
        {"realtime_factor", tw_json_number(data_seconds(result) / result->seconds)},
        {"arith", json_string(tw_arithmetic_names[request->arithmetic])},
        {"isa", json_string(result->isa)},
        {"threads", tw_json_count(result->threads)},
        {"interrupted", json_boolean(tw_interrupted())},
        {NULL, NULL}};
    json_t *summary = tw_json_object(fields);
    if (json_object_update_new(summary, tw_json_object(own)) == 0)
        return summary;
    json_decref(summary);
    return NULL;
}

void tw_framing_print(FILE *stream, const tw_framing_request *request,
                      const tw_framing_result *result) {
    char steps[160] = "";
    char factor[48] = "";
    if (result->recording.origins.rate) {
        snprintf(steps, sizeof steps, " (%s by %s)", tw_with_prefix(result->time_step, 6, "s").text,
                 tw_with_prefix(result->channel_width, 6, "Hz").text);
        snprintf(factor, sizeof factor, ", %.2fx real time",
                 data_seconds(result) / result->seconds);
    }
    tw_print_line(stream, "%s: %" PRIu64 " %s of %zu channels%s%s", request->output,
                  result->spectra, result->spectra == 1 ? "spectrum" : "spectra", result->channels,
                  steps, tw_interrupted() ? ", interrupted" : "");
    tw_print_line(stream, "%" PRIu64 " samples in %.3f s: %.1f MS/s%s (%s, %zu thread%s)",
                  result->samples, result->seconds, (double)result->samples / result->seconds / 1e6,
                  factor, result->isa, result->threads, result->threads == 1 ? "" : "s");
}
