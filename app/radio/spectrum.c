#include <math.h>
#include <stdlib.h>

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/energy/meters.h"
#include "app/look/look.h"
#include "app/radio/also.h"
#include "app/radio/framing.h"
#include "app/ranks/launch.h"
#include "app/ranks/option.h"
#include "app/serve/monitor.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/output_file.h"
#include "io/text/number.h"

typedef struct arguments {
    tw_radio_request request;
    size_t ranks;
    bool has_integrate, blank_dc, energy;
    tw_radio_job job;
    tw_look look;
    const char *serve;
    tw_monitor *monitor; /* NULL without --serve. */
    twite_sink look_sink, monitor_sink;
    const twite_sink *sinks[2];
    tw_metering_request metering_request;
    tw_metering *metering; /* NULL without --energy. */
    tw_arena names;        /* Of --also. */
} arguments;

static twite_status parse_integrate(const char *text, void *field) {
    arguments *parsed = field;
    parsed->has_integrate = true;
    return tw_parse_frames(text, &parsed->request.outputs->integrate);
}

static twite_status parse_also(const char *text, void *field) {
    arguments *parsed = field;
    return tw_add_also(&parsed->request, text, &parsed->names);
}

static twite_status parse_tones(const char *text, void *field) {
    return tw_parse_size(text, 1, TW_MOST_TONES, field);
}

#define FIELD(name) offsetof(arguments, request.outputs[0].name)

static const tw_option spectra_options[] = {
    {"device", "NAME", tw_parse_text, offsetof(arguments, request.device),
     .help = "compute on one of 'twite devices', as opencl"},
    {"ranks", "N", tw_parse_ranks, offsetof(arguments, ranks),
     .help = "split the time among N MPI ranks, of one thread\neach by default; the result is the "
             "same"},
    {"integrate", "K|all", parse_integrate, .help = "frames in a spectrum (default all)"},
    {"tsamp", "SECONDS", tw_parse_duration, FIELD(tsamp),
     .help = "the same as a time, rounded to whole frames"},
    {"products", "NAME", tw_parse_products, offsetof(arguments, request.outputs),
     .help = "i (the streams' sum; default), ppqq (each),\ncoherence or stokes"},
    {"kurtosis", "SIGMA", tw_parse_kurtosis, FIELD(kurtosis),
     .help =
         "leave out interference, by spectral kurtosis beyond\nso many standard deviations, as 3"},
    {"blank-dc", NULL, tw_parse_switch, offsetof(arguments, blank_dc),
     .help = "replace each DC spike by its neighbours' mean"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output),
     ".fil, .h5, .fits, .sf, .npy or .csv; - streams .fil", 'o'},
    {"also", "FILE:CHANNELS:INTEGRATE", parse_also,
     .help =
         "also write FILE with so many channels, and frames\n(or a time) in a spectrum; add its "
         "own products,\nbits or band as in fast.fil:8:1ms,bits=8"},
    {"bits", "N", tw_parse_power_bits, FIELD(bits),
     .help = "of each value: 2, 4, 8, 16 or 32 in a .fil (default\n32), and 2, 4 or 8 in PSRFITS "
             "(default 8)"},
    {"gain", "G", tw_parse_gain, FIELD(gain),
     .help =
         "8 bits store G times the value (default: a\nscale for each channel, in FILE.scales.npy)"},
    {"mask", "FILE", tw_parse_text, FIELD(mask), .help = "save the flags of --kurtosis, as .npy"},
    {"plot", "FILE", tw_parse_text, offsetof(arguments, look.plot),
     .help = "also draw the spectra: .png, .svg or .pdf"},
    {"flatten", NULL, tw_parse_switch, offsetof(arguments, look.flattens),
     .help = "divide the bandpass out of the plot"},
    {"tones", "N", parse_tones, offsetof(arguments, look.most_tones),
     .help = "also list the N strongest narrow lines"},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "fil, h5, fits, npy or csv, whatever the name says"},
    {"rotate", "SECONDS", tw_parse_long_duration, offsetof(arguments, request.rotate),
     .help = "start new numbered files after so much data"},
    {"serve", "[ADDRESS:]PORT", tw_parse_text, offsetof(arguments, serve),
     .help = "show the run in a browser (default 127.0.0.1);\n-o may then be left out"},
    {"force", NULL, tw_parse_switch, offsetof(arguments, request.force),
     .help = "replace files that exist"},
    {0}};

static const tw_option energy_options[] = {
    {"energy", NULL, tw_parse_switch, offsetof(arguments, energy),
     .help = "also measure the run's joules, as twite energy does"},
    {0}};

static json_object *tones_as_json(const tw_found_tones *found) {
    json_object *tones = tw_json_array();
    for (const tw_tone *tone = found->tones; tone < found->tones + found->count; tone++) {
        json_object *keys = TW_JSON_OBJECT({
            {"channel", tw_json_count(tone->channel)},
            {"frequency_hz", tw_json_number(tone->frequency)},
            {"power", tw_json_number(tone->power)},
            {"above_floor_db", tw_json_number(tone->decibels)},
        });
        tw_json_append(tones, keys);
    }
    return tones;
}

static json_object *file_as_json(const void *context, const twite_result *file) {
    const tw_found_tones *found = tw_look_tones(context, file);
    return TW_JSON_OBJECT({
        {"products", tw_json_count(file->axes->products)},
        {"integrate", tw_json_count(file->axes->integrate)},
        {"flagged_share", tw_json_number(file->flagged_share)},
        {"tones", found ? tones_as_json(found) : NULL},
    });
}

static void print_findings(const void *context, const twite_result *file, FILE *stream) {
    const tw_found_tones *found = tw_look_tones(context, file);
    if (!isnan(file->flagged_share))
        tw_print_line(stream, "flagged by kurtosis: %.3g%%", 100 * file->flagged_share);
    if (!found)
        return;
    tw_print_line(stream, "tones found: %zu", found->count);
    for (const tw_tone *tone = found->tones; tone < found->tones + found->count; tone++) {
        char frequency[48] = "";
        if (!isnan(tone->frequency))
            snprintf(frequency, sizeof frequency, "%14.6f MHz", tone->frequency / 1e6);
        tw_print_line(stream, "%s  channel %-8zu %5.1f dB above the floor", frequency,
                      tone->channel, tone->decibels);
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

static twite_status complete_outputs(arguments *parsed) {
    tw_radio_request *request = &parsed->request;
    request->outputs->blank_dc = parsed->blank_dc;
    TW_TRY(tw_share_options(request));
    TW_TRY(tw_check_before_waiting(request, parsed->look.plot));
    return tw_look_check(&parsed->look);
}

static twite_status run_job(arguments *parsed, tw_notes *notes) {
    tw_radio_request *request = &parsed->request;
    twite_output_options *output = request->outputs;
    const twite_sink **sinks = parsed->sinks;
    parsed->look_sink = tw_look_sink(&parsed->look);
    parsed->monitor_sink = tw_monitor_sink(parsed->monitor);
    parsed->look.run = &parsed->job.run;
    output->sinks = sinks;
    if (parsed->monitor)
        sinks[output->sink_count++] = &parsed->monitor_sink;
    if (parsed->look.plot || parsed->look.most_tones)
        sinks[output->sink_count++] = &parsed->look_sink;
    return tw_radio_job_run(&parsed->job, request, parsed->ranks, notes);
}

static twite_status run_and_summarise(arguments *parsed, tw_console *console) {
    TW_TRY(complete_outputs(parsed));
    TW_TRY(tw_settle_ranks(&parsed->ranks));
    if (parsed->ranks && parsed->request.device)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--device does not go with MPI ranks; give one of them");
    if (parsed->energy && tw_process_leads()) {
        TW_TRY(tw_metering_open(&parsed->metering_request, &parsed->metering, &console->notes));
        TW_TRY(tw_metering_begin(parsed->metering));
    }
    if (parsed->serve && tw_process_leads()) {
        TW_TRY(tw_monitor_start(parsed->serve, parsed->request.input.paths[0], &parsed->job.run,
                                tw_spell_flags, &parsed->monitor));
        /* Standard error may have to parse as JSON. */
        if (!console->json || !console->data_on_stdout)
            tw_print_line(stderr, "twite: open %s", tw_monitor_url(parsed->monitor));
    }
    TW_TRY(run_job(parsed, &console->notes));
    tw_energy_use use = {0};
    if (parsed->energy)
        TW_TRY(tw_metering_end(parsed->metering, &use));
    tw_file_summary own = {
        .as_json = file_as_json, .print = print_findings, .context = &parsed->look};
    if (parsed->energy && console->json)
        own.more = energy_as_json(&use, parsed->metering);
    TW_TRY(tw_framing_summarise(console, &parsed->job, &own));
    if (parsed->energy && !console->json)
        tw_print_energy(tw_console_results(console), &use, parsed->metering);
    return TWITE_OK;
}

static twite_status run(arguments *parsed, int argc, char **argv, tw_console *console) {
    tw_radio_request *request = &parsed->request;
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, request},
        {"", spectra_options, parsed},
        {"Input", tw_reading_options, &request->input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &request->input.reading.given},
        {TW_LIVE_OPTIONS_TITLE, tw_live_option_table, &request->input.reading.live},
        {"Files and results", file_options, parsed},
        {"Energy", energy_options, parsed},
        {"", tw_meter_options, &parsed->metering_request},
        {0}};
    tw_usage usage = {
        "spectrum",
        "INPUT... -o OUTPUT [OPTION]...",
        "Turns a recording, UDP packets or an SDR's samples into power spectra. It reads\n"
        "PSRDADA, VDIF, GUPPI RAW, SigMF, WAV, .sdriq and raw samples. Several inputs are\n"
        "one observation, and - is standard input. Ctrl-C ends the run and keeps the\n"
        "finished spectra.",
        "  twite spectrum obs.dada -o obs.npy --channels 262144 --taps 4 --plot obs.png\n"
        "  twite spectrum obs.vdif -o obs.fil --select 4,5 --channels 4096 --tsamp 256us\n"
        "  twite spectrum obs.000?.raw -o fine.fil --channels 1024 --integrate 3072 \\\n"
        "      --also fast.fil:8:128 --blank-dc\n"
        "  twite spectrum psr.dada -o psr.sf --channels 512 --dm 30 --tsamp 64us\n"
        "  twite spectrum udp://0.0.0.0:5000 -o obs.fil --tsamp 0.1 --rotate 600 \\\n"
        "      --serve 8080\n"
        "  rtl_sdr -f 1420.4M -s 2.4M - | twite spectrum - -o hydrogen.csv \\\n"
        "      --dtype cu8 --rate 2.4M --freq 1420.4M --window hann",
        .groups = groups,
        .inputs = tw_reading_operands(&request->input)};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    const twite_output_options *main_output = request->outputs;
    if (!main_output->output &&
        (!parsed->serve || main_output->bits || main_output->gain > 0 || main_output->mask))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "spectrum: needs an output; give -o FILE (.fil, .h5, .fits, .npy or .csv)");
    if (parsed->has_integrate && request->outputs->tsamp > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--integrate and --tsamp set the same thing; give one of them");
    if (!parsed->energy && !tw_is_default_metering(&parsed->metering_request))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--idle, --total, --scale and --sysfs-root need --energy");

    console->data_on_stdout =
        request->outputs->mask && tw_output_is_standard(request->outputs->mask);
    for (size_t i = main_output->output ? 0 : 1; i < request->output_count; i++)
        console->data_on_stdout |= tw_output_is_standard(request->outputs[i].output);
    return run_and_summarise(parsed, console);
}

twite_status tw_spectrum_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = tw_framing_defaults(console, TWITE_POWERS),
                        .metering_request = tw_default_metering()};
    twite_status status = run(&parsed, argc, argv, console);
    /* The notes still hold for the outputs that outlived a failure. */
    if (status != TWITE_OK && parsed.request.output_count > 1 &&
        twite_run_result(parsed.job.run, 0))
        tw_console_results(console);
    tw_radio_job_close(&parsed.job);
    free(parsed.look.found);
    tw_metering_close(parsed.metering);
    tw_arena_free(&parsed.names);
    return status;
}
