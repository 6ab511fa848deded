#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/radio/framing.h"
#include "core/error.h"

#define FIELD(name) offsetof(tw_radio_request, outputs[0].name)

static const tw_option value_options[] = {
    {"bits", "8|32", tw_parse_bits, FIELD(bits),
     .help = "of each part (default in .dada: 8 where that\nkeeps every channel, and otherwise "
             "floats)"},
    {"gain", "G", tw_parse_gain, FIELD(gain),
     .help =
         "8 bits store G times the value (default: chosen\nfrom the noise of the first frames)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), ".dada or .npy; - streams .dada", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "dada or npy, whatever the name says"},
    {"output-order", "tpf|tfp", tw_parse_order, FIELD(output_order),
     .help = "of a .dada: tpf for baseband (default), or tfp\nfor dspsr"},
    {"rotate", "SECONDS", tw_parse_long_duration, offsetof(tw_radio_request, rotate),
     .help = "start new numbered files after so much data"},
    {"force", NULL, tw_parse_switch, offsetof(tw_radio_request, force),
     .help = "replace files that exist"},
    {0}};

static json_object *file_as_json(const void *context, const twite_result *file) {
    const tw_radio_job *job = context;
    return TW_JSON_OBJECT(
        {{"output_format", tw_json_string(job->run->outputs[0]->file.storage.format->name)},
         {"pols", tw_json_count(file->axes->products)}});
}

twite_status tw_channelize_command(int argc, char **argv, tw_console *console) {
    tw_radio_request request = tw_framing_defaults(console, TWITE_VOLTAGES);
    const tw_option_group groups[] = {
        {"Spectra", tw_transform_options, &request},
        {"", value_options, &request},
        {"Input", tw_reading_options, &request.input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &request.input.reading.given},
        {TW_LIVE_OPTIONS_TITLE, tw_live_option_table, &request.input.reading.live},
        {"Files and results", file_options, &request},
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
        .inputs = tw_reading_operands(&request.input)};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (!request.outputs->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "channelize: needs an output; give -o FILE (.dada or .npy)");

    console->data_on_stdout = tw_output_is_standard(request.outputs->output);
    tw_radio_job job = {0};
    twite_status status = tw_radio_job_open(&job, &request, &console->notes);
    if (status == TWITE_OK)
        status = tw_radio_job_drive(&job, request.observer);
    if (status == TWITE_OK)
        status =
            tw_framing_summarise(console, &job, &(tw_file_summary){file_as_json, .context = &job});
    tw_radio_job_close(&job);
    return status;
}
