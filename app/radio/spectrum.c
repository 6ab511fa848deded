#include "app/radio/spectrum_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/energy/meters.h"
#include "app/radio/framing.h"
#include "app/radio/ranks/spectrum.h"
#include "app/radio/reading.h"
#include "app/ranks/launch.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/output_file.h"
#include "io/text/number.h"

typedef struct arguments {
    tw_spectrum_request request;
    size_t ranks;
    bool has_integrate;
    bool json, energy;
    tw_metering_request metering_request;
    tw_metering *metering; /* NULL without --energy. */
    tw_arena names;        /* Of --also. */
} arguments;

static twite_status parse_frames(const char *text, uint64_t *frames) {
    *frames = 0;
    if (strcasecmp(text, "all") == 0 ||
        tw_parse_in_range(text, 1, (uint64_t)1 << 62, frames) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of frames from 1 to 2^62, or all");
}

static twite_status parse_integrate(const char *text, void *field) {
    arguments *parsed = field;
    parsed->has_integrate = true;
    return parse_frames(text, &parsed->request.integrate);
}

/* Returns what follows the last colon, and ends the text there. NULL if there is none. */
static const char *cut_last_field(char *text) {
    char *colon = strrchr(text, ':');
    if (colon)
        *colon = '\0';
    return colon ? colon + 1 : NULL;
}

/* From the right, since a file's name may have colons too. */
static twite_status parse_also(const char *text, void *field) {
    arguments *parsed = field;
    tw_spectrum_request *request = &parsed->request;
    if (request->also_count == TW_MOST_ALSO)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "among the %d that may be given", TW_MOST_ALSO);
    char *copy = tw_arena_array(&parsed->names, strlen(text) + 1, 1);
    if (!copy)
        return TWITE_ERROR_MEMORY;
    tw_resolution_request *also = &request->also[request->also_count++];
    also->output = memcpy(copy, text, strlen(text) + 1);
    const char *frames = cut_last_field(copy);
    const char *channels = cut_last_field(copy);
    if (channels && *copy && tw_parse_channels(channels, &also->channels) == TWITE_OK &&
        parse_frames(frames, &also->integrate) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "FILE:CHANNELS:INTEGRATE with 1 to %d channels, such as fast.fil:8:128",
                   TWITE_SPECTROMETER_MAX_CHANNELS);
}

static twite_status parse_kurtosis(const char *text, void *field) {
    double *sigma = field;
    if (tw_parse_decimal(text, sigma) && *sigma > 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of standard deviations above 0, such as 3");
}

static twite_status parse_products(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_products_names, &choice));
    tw_spectrum_request *request = &((arguments *)field)->request;
    request->products = (twite_products)choice;
    request->has_products = true;
    return TWITE_OK;
}

static twite_status parse_tones(const char *text, void *field) {
    uint64_t tones = 0;
    TW_TRY(tw_parse_in_range(text, 1, TW_MOST_TONES, &tones));
    *(size_t *)field = (size_t)tones;
    return TWITE_OK;
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option spectra_options[] = {
    {"device", "NAME", tw_parse_text, FIELD(device),
     .help = "compute on one of 'twite devices', as opencl"},
    {"ranks", "N", tw_parse_ranks, offsetof(arguments, ranks),
     .help = "split the time among N MPI ranks, of one thread\neach by default; the result is the "
             "same"},
    {"integrate", "K|all", parse_integrate, .help = "frames in a spectrum (default all)"},
    {"tsamp", "SECONDS", tw_parse_duration, FIELD(tsamp),
     .help = "the same as a time, rounded to whole frames"},
    {"products", "NAME", parse_products,
     .help = "i (the streams' sum; default), ppqq (each),\ncoherence or stokes"},
    {"kurtosis", "SIGMA", parse_kurtosis, FIELD(kurtosis),
     .help = "leave out what is not like noise, as 3"},
    {"blank-dc", NULL, tw_parse_switch, FIELD(blank_dc),
     .help = "replace each DC spike by its neighbours' mean"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(framing.output), ".fil, .npy or .csv; - streams .fil",
     'o'},
    {"also", "FILE:N:K", parse_also, .help = "also write N channels, K frames a spectrum"},
    {"bits", "8|32", tw_parse_bits, FIELD(bits), .help = "of each value in a .fil (default 32)"},
    {"gain", "G", tw_parse_gain, FIELD(gain),
     .help =
         "8 bits store G times the value (default: a\nscale for each channel, in FILE.scales.npy)"},
    {"mask", "FILE", tw_parse_text, FIELD(mask), .help = "save the flags of --kurtosis, as .npy"},
    {"plot", "FILE", tw_parse_text, FIELD(plot),
     .help = "also draw the spectra: .png, .svg or .pdf"},
    {"tones", "N", parse_tones, FIELD(tones), .help = "also list the N strongest narrow lines"},
    {"output-format", "NAME", tw_parse_text, FIELD(framing.output_format),
     .help = "fil, npy or csv, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(framing.force), .help = "replace files that exist"},
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print the summary as JSON"},
    {0}};

static const tw_option energy_options[] = {
    {"energy", NULL, tw_parse_switch, offsetof(arguments, energy),
     .help = "also measure the run's joules, as twite energy does"},
    {0}};

static double frequency_of(const tw_written *file, size_t channel) {
    return file->lowest_frequency + (double)channel * file->channel_width;
}

static double decibels_above_floor(const tw_tone *tone) {
    return 10 * log10(tone->power / tone->floor);
}

static json_object *tones_as_json(const tw_written *file) {
    json_object *tones = tw_json_array();
    for (const tw_tone *tone = file->tones; tone < file->tones + file->tone_count; tone++) {
        const tw_json_field fields[] = {
            {"channel", tw_json_count(tone->channel)},
            {"frequency_hz", tw_json_number(frequency_of(file, tone->channel))},
            {"power", tw_json_number(tone->power)},
            {"above_floor_db", tw_json_number(decibels_above_floor(tone))},
            {NULL, NULL}};
        tw_json_append(tones, tw_json_object(fields));
    }
    return tones;
}

static json_object *file_as_json(const void *context, const tw_written *file) {
    (void)context;
    const tw_json_field fields[] = {{"products", tw_json_count(file->products)},
                                    {"integrate", tw_json_count(file->frames)},
                                    {"flagged_share", tw_json_number(file->flagged_share)},
                                    {"tones", file->has_tones ? tones_as_json(file) : NULL},
                                    {NULL, NULL}};
    return tw_json_object(fields);
}

static void print_findings(const void *context, const tw_written *file, FILE *stream) {
    (void)context;
    if (!isnan(file->flagged_share))
        tw_print_line(stream, "flagged by kurtosis: %.3g%%", 100 * file->flagged_share);
    if (file->has_tones)
        tw_print_line(stream, "tones found: %zu", file->tone_count);
    for (const tw_tone *tone = file->tones; tone < file->tones + file->tone_count; tone++) {
        char frequency[48] = "";
        if (!isnan(file->channel_width))
            snprintf(frequency, sizeof frequency, "%14.6f MHz",
                     frequency_of(file, tone->channel) / 1e6);
        tw_print_line(stream, "%s  channel %-8zu %5.1f dB above the floor", frequency,
                      tone->channel, decibels_above_floor(tone));
    }
}

/* The summary has its own seconds, which leave out the plot. */
static json_object *energy_as_json(const tw_energy_use *use, const tw_metering *metering) {
    json_object *keys = tw_energy_as_json(use);
    tw_json_remove(keys, "seconds");
    tw_json_set(keys, "energy_domains", tw_json_text(tw_metering_sources(metering)));
    tw_json_set(keys, "governor", tw_json_text(tw_metering_governor(metering)));
    return keys;
}

static twite_status run_and_summarise(arguments *parsed, tw_console *console,
                                      tw_framing_result *result) {
    TW_TRY(tw_settle_ranks(&parsed->ranks));
    if (parsed->ranks && parsed->request.device)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--device does not go with MPI ranks; give one of them");
    if (parsed->energy && tw_process_leads()) {
        TW_TRY(tw_metering_open(&parsed->metering_request, &parsed->metering, &console->notes));
        TW_TRY(tw_metering_begin(parsed->metering));
    }
    TW_TRY(parsed->ranks
               ? tw_spectrum_on_ranks(&parsed->request, parsed->ranks, result, &console->notes)
               : tw_spectrum_run(&parsed->request, result, &console->notes));
    tw_energy_use use = {0};
    if (parsed->energy)
        TW_TRY(tw_metering_end(parsed->metering, &use));
    tw_file_summary own = {.as_json = file_as_json, .print = print_findings};
    if (parsed->energy && parsed->json)
        own.more = energy_as_json(&use, parsed->metering);
    TW_TRY(tw_framing_summarise(console, parsed->json, &parsed->request.framing, result, &own));
    if (parsed->energy && !parsed->json)
        tw_print_energy(tw_console_results(console), &use, parsed->metering);
    return TWITE_OK;
}

static twite_status run(arguments *parsed, int argc, char **argv, tw_console *console,
                        tw_framing_result *result) {
    tw_spectrum_request *request = &parsed->request;
    tw_framing_request *framing = &request->framing;
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, framing},
        {"", spectra_options, parsed},
        {"Input", tw_reading_options, &framing->input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &framing->input.reading.given},
        {"Files and results", file_options, parsed},
        {"Energy", energy_options, parsed},
        {"", tw_meter_options, &parsed->metering_request},
        {0}};
    tw_usage usage = {
        "spectrum",
        "INPUT... -o OUTPUT [OPTION]...",
        "Turns a PSRDADA, VDIF, GUPPI RAW, SigMF, WAV or raw recording into power spectra.\n"
        "Several inputs are one observation, and - is standard input. Ctrl-C ends the run\n"
        "and keeps the finished spectra.",
        "  twite spectrum obs.dada -o obs.npy --channels 262144 --taps 4 --plot obs.png\n"
        "  twite spectrum obs.vdif -o obs.fil --select 4,5 --channels 4096 --tsamp 256us\n"
        "  twite spectrum obs.000?.raw -o fine.fil --channels 1024 --integrate 3072 \\\n"
        "      --also fast.fil:8:128 --blank-dc\n"
        "  rtl_sdr -f 1420.4M -s 2.4M - | twite spectrum - -o hydrogen.csv \\\n"
        "      --dtype cu8 --rate 2.4M --freq 1420.4M --window hann",
        .groups = groups,
        .inputs = tw_reading_operands(&framing->input)};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    if (!framing->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "spectrum: needs an output; give -o FILE (.fil, .npy or .csv)");
    if (parsed->has_integrate && request->tsamp > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--integrate and --tsamp set the same thing; give one of them");
    if (!parsed->energy && !tw_is_default_metering(&parsed->metering_request))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--idle, --total, --scale and --sysfs-root need --energy");

    console->data_on_stdout = tw_output_is_standard(framing->output);
    for (size_t i = 0; i < request->also_count; i++)
        console->data_on_stdout |= tw_output_is_standard(request->also[i].output);
    console->data_on_stdout |= request->mask && tw_output_is_standard(request->mask);
    return run_and_summarise(parsed, console, result);
}

twite_status tw_spectrum_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.framing = tw_framing_defaults(console)},
                        .metering_request = tw_default_metering()};
    tw_framing_result result = {0};
    twite_status status = run(&parsed, argc, argv, console, &result);
    /* The notes still hold for the outputs that outlived a failure. */
    if (status != TWITE_OK && parsed.request.also_count > 0 && result.file_count > 0)
        tw_console_results(console);
    tw_framing_free(&result);
    tw_metering_close(parsed.metering);
    tw_arena_free(&parsed.names);
    return status;
}
