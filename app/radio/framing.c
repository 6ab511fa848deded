#include "app/radio/framing.h"

#include <inttypes.h>
#include <math.h>

#include "app/cli/values.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "io/file/interrupt.h"

static const char *const arithmetic_names[] = {"f32", "q15", NULL};

twite_status tw_parse_channels(const char *text, void *field) {
    uint64_t channels = 0;
    if (tw_parse_in_range(text, 1, TWITE_SPECTROMETER_MAX_CHANNELS, &channels) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from 1 to %d, such as 1024 or 256Ki",
                       TWITE_SPECTROMETER_MAX_CHANNELS);
    *(size_t *)field = (size_t)channels;
    return TWITE_OK;
}

static twite_status parse_taps(const char *text, void *field) {
    uint64_t taps = 0;
    TW_TRY(tw_parse_in_range(text, 1, TWITE_SPECTROMETER_MAX_TAPS, &taps));
    *(size_t *)field = (size_t)taps;
    return TWITE_OK;
}

static twite_status parse_window(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_window_names, &choice));
    *(twite_window *)field = (twite_window)(TWITE_WINDOW_RECT + choice);
    return TWITE_OK;
}

static twite_status parse_arithmetic(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, arithmetic_names, &choice));
    *(twite_precision *)field = choice ? TWITE_Q15 : TWITE_F32;
    return TWITE_OK;
}

#define FIELD(name) offsetof(tw_framing_request, name)

const tw_option tw_transform_options[] = {
    {"channels", "N", tw_parse_channels, FIELD(channels),
     .help = "in each coarse channel, up to 16Mi (default 1024);\n"
             "quickest as a power of two; 1 has no transform"},
    {"taps", "T", parse_taps, FIELD(taps), .help = "a polyphase filter bank of up to 64 taps"},
    {"window", "NAME", parse_window, FIELD(window),
     .help = "rect, hann, hamming or blackman-harris\n(default rect, and hann with --taps)"},
    {"arith", "f32|q15", parse_arithmetic, FIELD(precision),
     .help = "float (default), or 16-bit fixed point"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {0}};

tw_framing_request tw_framing_defaults(tw_console *console) {
    return (tw_framing_request){.channels = 1024, .observer = tw_console_observer(console)};
}

static double data_seconds(const tw_framing_result *result) {
    return (double)result->samples / result->rate;
}

static json_object *file_as_json(const tw_written *file, const tw_file_summary *own) {
    const tw_json_field fields[] = {
        {"output", tw_json_text(file->name)},
        {"spectra", tw_json_count(file->spectra)},
        {"channels", tw_json_count(file->channels)},
        {"lost_samples", tw_json_count(file->lost_samples)},
        {"start_utc", tw_json_utc(file->has_start ? &file->start : NULL)},
        {"time_step_s", tw_json_number(file->time_step)},
        {"frequency_start_hz", tw_json_number(file->lowest_frequency)},
        {"frequency_step_hz", tw_json_number(file->channel_width)},
        {"bits", tw_json_count(file->bits)},
        {"gain", tw_json_number(file->gain)},
        {"clipped_share", tw_json_number(file->clipped_share)},
        {"underflow_share", tw_json_number(file->underflow_share)},
        {NULL, NULL}};
    return tw_json_merge(tw_json_object(fields), own->as_json(own->context, file));
}

/* The keys of the first file stand at the top too. */
static json_object *summary_as_json(const tw_framing_request *request,
                                    const tw_framing_result *result, const tw_file_summary *own) {
    json_object *files = tw_json_array();
    for (size_t i = 0; i < result->file_count; i++)
        tw_json_append(files, file_as_json(&result->files[i], own));
    const tw_json_field fields[] = {
        {"samples", tw_json_count(result->samples)},
        {"lost_samples", tw_json_count(result->lost_samples)},
        {"duration_s", tw_json_number(data_seconds(result))},
        {"seconds", tw_json_number(result->seconds)},
        {"realtime_factor", tw_json_number(data_seconds(result) / result->seconds)},
        {"taps", tw_json_count(result->taps)},
        {"arith", tw_json_string(arithmetic_names[request->precision == TWITE_Q15])},
        {"isa", tw_json_string(result->isa)},
        {"threads", tw_json_count(result->threads)},
        {"ranks", tw_ranks_as_json(result->ranks)},
        {"device", tw_json_text(result->device.name)},
        {"interrupted", tw_json_boolean(tw_interrupted())},
        {"files", files},
        {NULL, NULL}};
    json_object *summary =
        tw_json_merge(file_as_json(&result->files[0], own), tw_json_object(fields));
    return tw_json_merge(summary, own->more);
}

static void print_file(FILE *stream, const tw_written *file) {
    char steps[160] = "";
    if (!isnan(file->time_step))
        snprintf(steps, sizeof steps, " (%s by %s)", tw_with_prefix(file->time_step, 6, "s").text,
                 tw_with_prefix(file->channel_width, 6, "Hz").text);
    tw_print_line(stream, "%s: %" PRIu64 " %s of %zu channel%s%s%s", file->name, file->spectra,
                  file->spectra == 1 ? "spectrum" : "spectra", file->channels,
                  file->channels == 1 ? "" : "s", steps, tw_interrupted() ? ", interrupted" : "");
    char scale[48] = "with a scale for each channel";
    if (!isnan(file->gain))
        snprintf(scale, sizeof scale, "at a gain of %.6g", file->gain);
    if (file->bits == 8)
        tw_print_line(stream, "8 bits %s: %.3g%% of the values clipped, %.3g%% underflowed", scale,
                      100 * file->clipped_share, 100 * file->underflow_share);
}

static void print_speed(FILE *stream, const tw_framing_result *result) {
    char lost[64] = "";
    char factor[48] = "";
    char ranks[48] = "";
    if (result->ranks)
        snprintf(ranks, sizeof ranks, "%zu rank%s of ", result->ranks,
                 result->ranks == 1 ? "" : "s");
    if (result->lost_samples)
        snprintf(lost, sizeof lost, " (%" PRIu64 " lost)", result->lost_samples);
    if (!isnan(result->rate))
        snprintf(factor, sizeof factor, ", %.2fx real time",
                 data_seconds(result) / result->seconds);
    tw_print_line(stream, "%" PRIu64 " samples%s in %.3f s: %.1f MS/s%s (%s, %s%zu thread%s)",
                  result->samples, lost, result->seconds,
                  (double)result->samples / result->seconds / 1e6, factor,
                  *result->device.name ? result->device.name : result->isa, ranks, result->threads,
                  result->threads == 1 ? "" : "s");
}

twite_status tw_framing_summarise(tw_console *console, bool json, const tw_framing_request *request,
                                  const tw_framing_result *result, const tw_file_summary *own) {
    if (json)
        return tw_console_json(console, summary_as_json(request, result, own));
    FILE *stream = tw_console_results(console);
    for (size_t i = 0; i < result->file_count; i++) {
        print_file(stream, &result->files[i]);
        if (own->print)
            own->print(own->context, &result->files[i], stream);
    }
    print_speed(stream, result);
    return TWITE_OK;
}
