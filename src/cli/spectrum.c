#include "jobs/spectrum.h"

#include <math.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/framing.h"
#include "cli/values.h"
#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"
#include "formats/output_file.h"

typedef struct arguments {
    tw_spectrum_request request;
    bool has_integrate;
    bool json;
} arguments;

static twite_status parse_integrate(const char *text, void *field) {
    arguments *parsed = field;
    parsed->has_integrate = true;
    parsed->request.integrate = 0;
    if (strcasecmp(text, "all") == 0 ||
        tw_parse_in_range(text, 1, (uint64_t)1 << 62, &parsed->request.integrate) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of frames from 1 to 2^62, or all");
}

static twite_status parse_products(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_products_names, &choice));
    *(twite_products *)field = (twite_products)choice;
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
    {"integrate", "K|all", parse_integrate, .help = "frames in a spectrum (default all)"},
    {"tsamp", "SECONDS", tw_parse_duration, FIELD(tsamp),
     .help = "the same as a time, rounded to whole frames"},
    {"products", "i|ppqq", parse_products, FIELD(products),
     .help = "the polarisations' sum (default), or each"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(framing.output), ".fil, .npy or .csv; - streams .fil",
     'o'},
    {"plot", "FILE", tw_parse_text, FIELD(plot),
     .help = "also draw the spectra: .png, .svg or .pdf"},
    {"tones", "N", parse_tones, FIELD(tones), .help = "also list the N strongest narrow lines"},
    {"output-format", "NAME", tw_parse_text, FIELD(framing.output_format),
     .help = "fil, npy or csv, whatever the name says"},
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print the summary as JSON"},
    {0}};

static double frequency_of(const tw_spectrum_result *result, size_t channel) {
    return result->framing.lowest_frequency + (double)channel * result->framing.channel_width;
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
    const tw_json_field fields[] = {{"products", tw_json_count(result->framing.products)},
                                    {"integrate", tw_json_count(result->frames)},
                                    {"tones", request->tones ? tones_as_json(result) : json_null()},
                                    {NULL, NULL}};
    return tw_framing_as_json(&request->framing, &result->framing, fields);
}

static void print_tones(FILE *stream, const tw_spectrum_result *result) {
    tw_print_line(stream, "tones found: %zu", result->tone_count);
    for (const tw_tone *tone = result->tones; tone < result->tones + result->tone_count; tone++) {
        char frequency[48] = "";
        if (result->framing.recording.origins.rate)
            snprintf(frequency, sizeof frequency, "%14.6f MHz",
                     frequency_of(result, tone->channel) / 1e6);
        tw_print_line(stream, "%s  channel %-8zu %5.1f dB above the floor", frequency,
                      tone->channel, decibels_above_floor(tone));
    }
}

twite_status tw_spectrum_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.framing = tw_framing_defaults(console)}};
    tw_spectrum_request *request = &parsed.request;
    tw_framing_request *framing = &request->framing;
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, framing},
        {"", spectra_options, &parsed},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &framing->given},
        {"Files and results", file_options, &parsed},
        {"", tw_framing_file_options, framing},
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
        &framing->input,
        groups};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    if (!framing->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "spectrum: needs an output; give -o FILE (.fil, .npy or .csv)");
    if (parsed.has_integrate && request->tsamp > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--integrate and --tsamp set the same thing; give one of them");

    console->data_on_stdout = tw_output_is_standard(framing->output);
    tw_spectrum_result result;
    TW_TRY(tw_spectrum_run(request, &result, &console->notes));
    if (parsed.json)
        return tw_console_json(console, summary_as_json(request, &result));
    FILE *stream = tw_console_results(console);
    tw_framing_print(stream, framing, &result.framing);
    if (request->tones)
        print_tones(stream, &result);
    return TWITE_OK;
}
