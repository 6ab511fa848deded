#include <math.h>

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/look/fold_look.h"
#include "app/radio/framing.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "io/text/number.h"
#include "twite/folder.h"

typedef struct arguments {
    tw_radio_request request;
    size_t ranks;
    tw_radio_job job;
    tw_fold_look look;
    twite_sink look_sink;
    const twite_sink *sinks[1];
} arguments;

static twite_status parse_dm(const char *text, void *field) {
    twite_output_options *output = field;
    output->has_dm = 1;
    return tw_parse_dm(text, &output->dm);
}

static twite_status parse_bins(const char *text, void *field) {
    return tw_parse_size(text, 1, TWITE_FOLDER_MAX_BINS, field);
}

#define FIELD(name) offsetof(arguments, request.outputs[0].name)

static const tw_option fold_options[] = {
    {"period", "SECONDS", tw_parse_duration, FIELD(period),
     .help = "the apparent period, with phase 0 at the start"},
    {"polyco", "FILE", tw_parse_text, FIELD(polyco),
     .help = "take the phase from TEMPO's polynomials instead"},
    {"dm", "DM", parse_dm, offsetof(arguments, request.outputs),
     .help = "remove this dispersion coherently, in pc/cm^3\n(default: the polyco's, or none)"},
    {"bins", "N", parse_bins, FIELD(bins), .help = "in a turn (default: up to 1024)"},
    {"channels", "N", tw_parse_channels, FIELD(channels),
     .help = "in each coarse channel (default: up to 512 in all)"},
    {"subint", "SECONDS", tw_parse_long_duration, FIELD(subint),
     .help = "in a subintegration (default: about 10, or a\nsixteenth of a short recording)"},
    {"products", "NAME", tw_parse_products, offsetof(arguments, request.outputs),
     .help = "i (the streams' sum; default), ppqq (each),\ncoherence or stokes"},
    {"kurtosis", "SIGMA", tw_parse_kurtosis, FIELD(kurtosis),
     .help =
         "leave out interference, by spectral kurtosis beyond\nso many standard deviations, as 3"},
    {"threads", "T", tw_parse_threads, offsetof(arguments, request.threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {"ranks", "N", tw_parse_ranks, offsetof(arguments, ranks),
     .help = "split the time among N MPI ranks, of one thread\neach by default; the result is the "
             "same"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), "PSRFITS (.fits or .sf), or .npy", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "fits or npy, whatever the name says"},
    {"plot", "FILE", tw_parse_text, offsetof(arguments, look.plot),
     .help = "also draw the profile, and phase against frequency\nand time: .png, .svg or .pdf"},
    {"rotate", "SECONDS", tw_parse_long_duration, offsetof(arguments, request.rotate),
     .help = "start new numbered files after so much data"},
    {"force", NULL, tw_parse_switch, offsetof(arguments, request.force),
     .help = "replace files that exist"},
    {0}};

/* A rotated file that is not the last has no figures of its own. */
static json_object *figure_as_json(const twite_result *file, double figure) {
    return file->width > 0 ? tw_json_number(figure) : NULL;
}

static json_object *file_as_json(const void *context, const twite_result *file) {
    (void)context;
    return TW_JSON_OBJECT({
        {"products", tw_json_count(file->axes->products)},
        {"bins", tw_json_count(file->axes->bins)},
        {"period_s", tw_json_number(file->axes->period)},
        {"snr", figure_as_json(file, file->snr)},
        {"peak_phase", figure_as_json(file, file->peak_phase)},
        {"width_turns", figure_as_json(file, file->width)},
        {"flagged_share", tw_json_number(file->flagged_share)},
    });
}

static void print_pulse(const void *context, const twite_result *file, FILE *stream) {
    (void)context;
    tw_print_line(stream, "%zu bin%s in a period of %s", file->axes->bins,
                  file->axes->bins == 1 ? "" : "s",
                  tw_with_prefix(file->axes->period, 12, "s").text);
    if (!isnan(file->flagged_share))
        tw_print_line(stream, "flagged by kurtosis: %.3g%%", 100 * file->flagged_share);
    if (file->width > 0 && !isnan(file->snr))
        tw_print_line(stream, "signal to noise: %.1f, at phase %.4f, over %.2g turns", file->snr,
                      file->peak_phase, file->width);
}

static twite_status run(arguments *parsed, tw_console *console) {
    tw_radio_request *request = &parsed->request;
    parsed->look_sink = tw_fold_look_sink(&parsed->look);
    parsed->sinks[0] = &parsed->look_sink;
    parsed->look.run = &parsed->job.run;
    request->outputs->sinks = parsed->sinks;
    request->outputs->sink_count = parsed->look.plot != NULL;
    if (parsed->look.plot)
        TW_TRY(tw_figure_format_for(parsed->look.plot, &(tw_figure_format){0}));
    TW_TRY(tw_check_before_waiting(request, parsed->look.plot));
    TW_TRY(tw_settle_ranks(&parsed->ranks));
    TW_TRY(tw_radio_job_run(&parsed->job, request, parsed->ranks, &console->notes));
    return tw_framing_summarise(console, &parsed->job,
                                &(tw_file_summary){file_as_json, .print = print_pulse});
}

twite_status tw_fold_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = tw_framing_defaults(console, TWITE_PROFILES)};
    tw_radio_request *request = &parsed.request;
    const tw_option_group groups[] = {
        {"Folding", fold_options, &parsed},
        {"Input", tw_reading_options, &request->input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &request->input.reading.given},
        {TW_LIVE_OPTIONS_TITLE, tw_live_option_table, &request->input.reading.live},
        {"Files and results", file_options, &parsed},
        {0}};
    tw_usage usage = {
        "fold",
        "INPUT... -o OUTPUT --period SECONDS|--polyco FILE [OPTION]...",
        "Folds a pulsar into its mean profile in each channel, and prints its signal to\n"
        "noise. Inputs are those of 'twite spectrum'. Ctrl-C ends the run and keeps all\n"
        "that has been folded.",
        "  twite fold psr.dada -o psr.fits --period 5.757ms --dm 30 --plot psr.png\n"
        "  twite fold obs.000?.raw -o obs.fits --polyco polyco.dat --products stokes \\\n"
        "      --channels 1 --bins 2048 --subint 10",
        .groups = groups,
        .inputs = tw_reading_operands(&request->input)};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (!request->outputs->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "fold: needs an output; give -o FILE (.fits or .npy)");
    console->data_on_stdout = tw_output_is_standard(request->outputs->output);
    twite_status status = run(&parsed, console);
    tw_radio_job_close(&parsed.job);
    return status;
}
