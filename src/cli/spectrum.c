#include "jobs/spectrum.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/values.h"
#include "core/error.h"
#include "core/integer.h"
#include "formats/interrupt.h"
#include "formats/number.h"
#include "formats/output_file.h"

typedef struct arguments {
    tw_spectrum_request request;
    bool has_integrate;
    bool json;
} arguments;

static twite_status parse_channels(const char *text, void *field) {
    uint64_t channels = 0;
    if (tw_parse_in_range(text, TWITE_MIN_CHANNELS, TWITE_MAX_CHANNELS, &channels) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from %d to %d, such as 1024 or 256Ki",
                       TWITE_MIN_CHANNELS, TWITE_MAX_CHANNELS);
    *(size_t *)field = (size_t)channels;
    return TWITE_OK;
}

static twite_status parse_integrate(const char *text, void *field) {
    arguments *parsed = field;
    parsed->has_integrate = true;
    parsed->request.integrate = 0;
    if (strcasecmp(text, "all") == 0 ||
        tw_parse_in_range(text, 1, (uint64_t)1 << 62, &parsed->request.integrate) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of frames from 1 to 2^62, or all");
}

static twite_status parse_window(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_window_names, &choice));
    *(twite_window *)field = (twite_window)choice;
    return TWITE_OK;
}

static twite_status parse_products(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_products_names, &choice));
    *(twite_products *)field = (twite_products)choice;
    return TWITE_OK;
}

static twite_status parse_arithmetic(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_arithmetic_names, &choice));
    *(twite_arithmetic *)field = (twite_arithmetic)choice;
    return TWITE_OK;
}

static twite_status parse_size(const char *text, size_t highest, size_t *size) {
    uint64_t value = 0;
    TW_TRY(tw_parse_in_range(text, 1, highest, &value));
    *size = (size_t)value;
    return TWITE_OK;
}

static twite_status parse_tones(const char *text, void *field) {
    return parse_size(text, TW_MOST_TONES, field);
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option spectra_options[] = {
    {"channels", "N", parse_channels, FIELD(channels),
     .help = "8 to 16777216; quickest as a power of two (default 1024)"},
    {"integrate", "K|all", parse_integrate, .help = "frames in a spectrum (default all)"},
    {"tsamp", "SECONDS", tw_parse_duration, FIELD(tsamp),
     .help = "the same as a time, rounded to whole frames"},
    {"window", "NAME", parse_window, FIELD(window),
     .help = "rect (default), hann, hamming or blackman-harris"},
    {"products", "i|ppqq", parse_products, FIELD(products),
     .help = "the polarisations' sum (default), or each"},
    {"arith", "f32|q15", parse_arithmetic, FIELD(arithmetic),
     .help = "float (default), or 16-bit fixed point"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), ".fil, .npy or .csv; - streams .fil", 'o'},
    {"plot", "FILE", tw_parse_text, FIELD(plot),
     .help = "also draw the spectra: .png, .svg or .pdf"},
    {"tones", "N", parse_tones, FIELD(tones), .help = "also list the N strongest narrow lines"},
    {"input-format", "NAME", tw_parse_text, FIELD(input_format),
     .help = "dada or raw, whatever the content says"},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "fil, npy or csv, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace files that exist"},
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print the summary as JSON"},
    {0}};

static double data_seconds(const tw_spectrum_result *result) {
    return (double)result->samples / result->recording.rate;
}

static double spectrum_seconds(const tw_spectrum_result *result) {
    return (double)result->frames * (double)result->spectrometer.frame_steps /
           result->recording.rate;
}

static double frequency_of(const tw_spectrum_result *result, size_t channel) {
    return result->lowest_frequency + (double)channel * result->channel_width;
}

static double decibels_above_floor(const tw_tone *tone) {
    return 10 * log10(tone->power / tone->floor);
}

static json_t *tones_as_json(const tw_spectrum_result *result) {
    json_t *tones = json_array();
    for (const tw_tone *tone = result->tones; tone < result->tones + result->tone_count; tone++) {
        const tw_json_field fields[] = {
            {"channel", tw_json_count(tone->channel)},
            {"frequency_hz", tw_json_number(frequency_of(result, tone->channel))},
            {"power", tw_json_number(tone->power)},
            {"above_floor_db", tw_json_number(decibels_above_floor(tone))},
            {NULL, NULL}};
        json_array_append_new(tones, tw_json_object(fields));
    }
    return tones;
}

static json_t *summary_as_json(const tw_spectrum_request *request,
                               const tw_spectrum_result *result) {
    const tw_json_field fields[] = {
        {"samples", tw_json_count(result->samples)},
        {"lost_samples", tw_json_count(result->lost_samples)},
        {"spectra", tw_json_count(result->spectra)},
        {"products", tw_json_count(result->spectrometer.products)},
        {"channels", tw_json_count(result->spectrometer.channels)},
        {"integrate", tw_json_count(result->frames)},
        {"start_utc", tw_json_utc(tw_recording_start(&result->recording))},
        {"time_step_s", tw_json_number(spectrum_seconds(result))},
        {"frequency_start_hz", tw_json_number(result->lowest_frequency)},
        {"frequency_step_hz", tw_json_number(result->channel_width)},
        {"duration_s", tw_json_number(data_seconds(result))},
        {"seconds", tw_json_number(result->seconds)},
        {"realtime_factor", tw_json_number(data_seconds(result) / result->seconds)},
        {"isa", json_string(result->spectrometer.isa)},
        {"threads", tw_json_count(result->spectrometer.threads)},
        {"interrupted", json_boolean(tw_interrupted())},
        {"tones", request->tones ? tones_as_json(result) : json_null()},
        {NULL, NULL}};
    return tw_json_object(fields);
}

static void print_tones(FILE *stream, const tw_spectrum_result *result) {
    tw_print_line(stream, "tones found: %zu", result->tone_count);
    for (const tw_tone *tone = result->tones; tone < result->tones + result->tone_count; tone++) {
        char frequency[48] = "";
        if (result->recording.origins.rate)
            snprintf(frequency, sizeof frequency, "%14.6f MHz",
                     frequency_of(result, tone->channel) / 1e6);
        tw_print_line(stream, "%s  channel %-8zu %5.1f dB above the floor", frequency,
                      tone->channel, decibels_above_floor(tone));
    }
}

static void print_summary(FILE *stream, const tw_spectrum_request *request,
                          const tw_spectrum_result *result) {
    const twite_spectrometer_info *info = &result->spectrometer;
    char steps[160] = "";
    char factor[48] = "";
    if (result->recording.origins.rate) {
        snprintf(steps, sizeof steps, " (%s by %s)",
                 tw_with_prefix(spectrum_seconds(result), 6, "s").text,
                 tw_with_prefix(result->channel_width, 6, "Hz").text);
        snprintf(factor, sizeof factor, ", %.2fx real time",
                 data_seconds(result) / result->seconds);
    }
    tw_print_line(stream, "%s: %" PRIu64 " %s of %zu channels%s%s", request->output,
                  result->spectra, result->spectra == 1 ? "spectrum" : "spectra", info->channels,
                  steps, tw_interrupted() ? ", interrupted" : "");
    tw_print_line(stream, "%" PRIu64 " samples in %.3f s: %.1f MS/s%s (%s, %zu thread%s)",
                  result->samples, result->seconds, (double)result->samples / result->seconds / 1e6,
                  factor, info->isa, info->threads, info->threads == 1 ? "" : "s");
    if (request->tones)
        print_tones(stream, result);
}

twite_status tw_spectrum_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.channels = 1024, .observer = tw_console_observer(console)}};
    tw_spectrum_request *request = &parsed.request;
    const tw_option_group groups[] = {
        {"Spectra", spectra_options, &parsed},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &request->given},
        {"Files and results", file_options, &parsed},
        {0}};
    tw_usage usage = {
        "spectrum",
        "INPUT -o OUTPUT [OPTION]...",
        "Turns a PSRDADA or raw recording into power spectra. INPUT may be - for standard\n"
        "input. Ctrl-C ends the run and keeps the finished spectra.",
        "  twite spectrum obs.dada -o obs.npy --channels 262144 --plot obs.png\n"
        "  twite spectrum obs.dada -o obs.fil --channels 4096 --tsamp 64us\n"
        "  rtl_sdr -f 1420.4M -s 2.4M - | twite spectrum - -o hydrogen.csv \\\n"
        "      --dtype cu8 --rate 2.4M --freq 1420.4M --window hann",
        &request->input,
        groups};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    if (!request->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "spectrum: needs an output; give -o FILE (.fil, .npy or .csv)");
    if (parsed.has_integrate && request->tsamp > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--integrate and --tsamp set the same thing; give one of them");

    console->data_on_stdout = tw_output_is_standard(request->output);
    tw_spectrum_result result;
    TW_TRY(tw_spectrum_run(request, &result, &console->notes));
    if (parsed.json)
        return tw_console_json(console, summary_as_json(request, &result));
    print_summary(tw_console_results(console), request, &result);
    return TWITE_OK;
}
