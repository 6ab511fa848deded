#include "app/radio/channelize_job.h"

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/radio/framing.h"
#include "app/radio/reading.h"
#include "core/error.h"

typedef struct arguments {
    tw_channelize_request request;
    bool json;
} arguments;

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option value_options[] = {
    {"bits", "8|32", tw_parse_bits, FIELD(bits),
     .help = "of each part (default in .dada: 8 where that\nkeeps every channel, and otherwise "
             "floats)"},
    {"gain", "G", tw_parse_gain, FIELD(gain),
     .help =
         "8 bits store G times the value (default: chosen\nfrom the noise of the first frames)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(framing.output), ".dada or .npy; - streams .dada", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(framing.output_format),
     .help = "dada or npy, whatever the name says"},
    {"output-order", "tpf|tfp", tw_parse_order, FIELD(order),
     .help = "of a .dada: tpf for baseband (default), or tfp\nfor dspsr"},
    {"force", NULL, tw_parse_switch, FIELD(framing.force), .help = "replace files that exist"},
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print the summary as JSON"},
    {0}};

static json_object *file_as_json(const void *context, const tw_written *file) {
    const tw_channelize_result *result = context;
    return tw_json_object((const tw_json_field[]){{"output_format", tw_json_string(result->format)},
                                                  {"pols", tw_json_count(file->products)},
                                                  {0}});
}

twite_status tw_channelize_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.framing = tw_framing_defaults(console)}};
    tw_framing_request *framing = &parsed.request.framing;
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, framing},
        {"", value_options, &parsed},
        {"Input", tw_reading_options, &framing->input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &framing->input.reading.given},
        {"Files and results", file_options, &parsed},
        {0}};
    tw_usage usage = {
        "channelize",
        "INPUT... -o OUTPUT [OPTION]...",
        "Writes the complex spectrum of every frame of a recording, in rising frequency.\n"
        "Inputs are those of 'twite spectrum'. Ctrl-C ends the run and keeps the finished\n"
        "spectra.",
        "  twite channelize obs.dada -o channels.dada --channels 262144 --arith q15\n"
        "  twite channelize obs.dada -o channels.npy --channels 1024 --window hann\n"
        "  rtl_sdr -f 1420.4M -s 2.4M - | twite channelize - -o hydrogen.dada \\\n"
        "      --dtype cu8 --rate 2.4M --freq 1420.4M --gain 2",
        .groups = groups,
        .inputs = tw_reading_operands(&framing->input)};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    if (!framing->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "channelize: needs an output; give -o FILE (.dada or .npy)");

    console->data_on_stdout = tw_output_is_standard(framing->output);
    tw_channelize_result result = {0};
    twite_status status = tw_channelize_run(&parsed.request, &result, &console->notes);
    if (status == TWITE_OK)
        status = tw_framing_summarise(console, parsed.json, framing, &result.framing,
                                      &(tw_file_summary){file_as_json, .context = &result});
    tw_framing_free(&result.framing);
    return status;
}
