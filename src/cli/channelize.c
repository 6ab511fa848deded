#include "jobs/channelize.h"

#include "cli/commands.h"
#include "cli/framing.h"
#include "cli/values.h"
#include "core/error.h"
#include "formats/number.h"
#include "spectrometer/channelizer.h"

typedef struct arguments {
    tw_channelize_request request;
    bool json;
} arguments;

static twite_status parse_bits(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"8", "32", NULL}, &choice));
    *(size_t *)field = choice == 0 ? 8 : 32;
    return TWITE_OK;
}

static twite_status parse_gain(const char *text, void *field) {
    double *gain = field;
    if (tw_parse_decimal(text, gain) && *gain >= TW_LEAST_GAIN && *gain <= TW_MOST_GAIN)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from %g to %g", TW_LEAST_GAIN, TW_MOST_GAIN);
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option value_options[] = {
    {"bits", "8|32", parse_bits, FIELD(bits),
     .help = "of each part: 8 (default in .dada), or float"},
    {"gain", "G", parse_gain, FIELD(gain),
     .help =
         "8 bits store G times the value (default: chosen\nfrom the noise of the first frames)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(framing.output), ".dada or .npy; - streams .dada", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(framing.output_format),
     .help = "dada or npy, whatever the name says"},
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print the summary as JSON"},
    {0}};

static twite_status print_summary(const arguments *parsed, const tw_channelize_result *result,
                                  tw_console *console) {
    const tw_framing_request *request = &parsed->request.framing;
    if (parsed->json) {
        const tw_json_field fields[] = {{"format", json_string(result->format)},
                                        {"pols", tw_json_count(result->framing.products)},
                                        {"bits", tw_json_count(result->bits)},
                                        {"gain", tw_json_number(result->gain)},
                                        {"clipped_share", tw_json_number(result->clipped_share)},
                                        {NULL, NULL}};
        return tw_console_json(console, tw_framing_as_json(request, &result->framing, fields));
    }
    FILE *stream = tw_console_results(console);
    tw_framing_print(stream, request, &result->framing);
    if (result->bits == 8)
        tw_print_line(stream, "8 bits at a gain of %.6g: %.3g%% of the values clipped",
                      result->gain, 100 * result->clipped_share);
    return TWITE_OK;
}

twite_status tw_channelize_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.framing = tw_framing_defaults(console)}};
    tw_framing_request *framing = &parsed.request.framing;
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, framing},
        {"", value_options, &parsed},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &framing->given},
        {"Files and results", file_options, &parsed},
        {"", tw_framing_file_options, framing},
        {0}};
    tw_usage usage = {
        "channelize",
        "INPUT -o OUTPUT [OPTION]...",
        "Writes the complex spectrum of every frame of a PSRDADA or raw recording, in rising\n"
        "frequency. INPUT may be - for standard input. Ctrl-C ends the run and keeps the\n"
        "finished spectra.",
        "  twite channelize obs.dada -o channels.dada --channels 262144 --arith q15\n"
        "  twite channelize obs.dada -o channels.npy --channels 1024 --window hann\n"
        "  rtl_sdr -f 1420.4M -s 2.4M - | twite channelize - -o hydrogen.dada \\\n"
        "      --dtype cu8 --rate 2.4M --freq 1420.4M --gain 2",
        &framing->input,
        groups};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    if (!framing->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "channelize: needs an output; give -o FILE (.dada or .npy)");

    console->data_on_stdout = tw_output_is_standard(framing->output);
    tw_channelize_result result;
    TW_TRY(tw_channelize_run(&parsed.request, &result, &console->notes));
    return print_summary(&parsed, &result, console);
}
