#include "app/cli/commands.h"
#include "app/radio/job.h"
#include "core/error.h"

typedef struct arguments {
    tw_reader_request input;
    bool json;
} arguments;

static const tw_option file_options[] = {
    {"json", NULL, tw_parse_switch, offsetof(arguments, json), .help = "print JSON"}, {0}};

static twite_status describe(const arguments *parsed, tw_reader *reader, tw_console *console) {
    TW_TRY(tw_reader_open(reader, &parsed->input, &console->notes));
    if (reader->file.unsupported[0])
        tw_note(&console->notes, "%s: %s", reader->name, reader->file.unsupported);
    json_object *facts =
        tw_reader_facts(reader, parsed->json ? NULL : tw_console_results(console), tw_spell_flags);
    if (parsed->json)
        return tw_console_json(console, facts);
    json_object_put(facts);
    return TWITE_OK;
}

twite_status tw_info_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {0};
    const tw_option_group groups[] = {
        {"Input", tw_reading_options, &parsed.input},
        {TW_INPUT_OPTIONS_TITLE, tw_recording_options, &parsed.input.reading.given},
        {"Results", file_options, &parsed},
        {0}};
    tw_usage usage = {
        "info",
        "INPUT... [OPTION]...",
        "Shows what a recording holds, and which header field or flag each value came\n"
        "from. INPUT may be - for standard input.",
        "  twite info obs.dada\n"
        "  twite info capture.bin --dtype cu8 --rate 2M --json",
        .groups = groups,
        .inputs = tw_reading_operands(&parsed.input)};
    bool answered = false;
    TW_TRY(tw_parse_options(&usage, argc, argv, &answered));
    if (answered)
        return TWITE_OK;
    tw_reader reader;
    twite_status status = describe(&parsed, &reader, console);
    tw_reader_close(&reader);
    return status;
}
