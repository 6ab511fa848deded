#include "app/cli/commands.h"
#include "app/radio/job.h"
#include "app/spectra/description.h"
#include "core/error.h"
#include "io/public/spectra.h"

static twite_status describe(const tw_reader_request *input, tw_reader *reader,
                             tw_console *console) {
    TW_TRY(tw_reader_open(reader, input, &console->notes));
    if (reader->file.unsupported[0])
        tw_note(&console->notes, "%s: %s", reader->name, reader->file.unsupported);
    json_object *facts =
        tw_reader_facts(reader, console->json ? NULL : tw_console_results(console), tw_spell_flags);
    if (console->json)
        return tw_console_json(console, facts);
    json_object_put(facts);
    return TWITE_OK;
}

twite_status tw_info_command(int argc, char **argv, tw_console *console) {
    tw_reader_request input = {0};
    const tw_option_group groups[] = {
        {"Input", tw_reading_options, &input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &input.reading.given},
        {TW_LIVE_OPTIONS_TITLE, tw_live_option_table, &input.reading.live},
        {0}};
    tw_usage usage = {
        "info",
        "INPUT... [OPTION]...",
        "Shows what a recording holds, and which header field or flag each value came\n"
        "from. INPUT may be - for standard input, or a file of spectra.",
        "  twite info obs.dada\n"
        "  twite info capture.bin --dtype cu8 --rate 2M --json",
        .groups = groups,
        .inputs = tw_reading_operands(&input)};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (input.path_count == 1 && !input.reading.format && tw_holds_spectra(input.paths[0]))
        return tw_describe_spectra(input.paths[0], console);
    tw_reader reader;
    twite_status status = describe(&input, &reader, console);
    tw_reader_close(&reader);
    return status;
}
