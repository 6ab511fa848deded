#include "app/energy/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/energy/meters.h"
#include "core/error.h"
#include "io/text/number.h"

typedef struct arguments {
    tw_energy_request request;
    tw_meaning units[TW_QUANTITIES]; /* Each knows its quantity, so one parser serves all. */
    bool list;
} arguments;

static twite_status parse_time(const char *text, void *field) {
    if (tw_parse_seconds(text, field))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time, such as 2.5 or 10min");
}

static twite_status parse_volts(const char *text, void *field) {
    char number[64];
    double *volts = field;
    size_t length = strspn(text, "0123456789.eE+-");
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    tw_meaning unit = tw_meaning_of_unit(text[length] ? text + length : "V");
    if (!tw_parse_decimal(number, volts) || unit.quantity != TW_VOLTAGE || *volts <= 0 ||
        *volts > 1e9)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a voltage above 0, such as 3.3 or 850mV");
    *volts *= unit.unit;
    return TWITE_OK;
}

static twite_status parse_rate(const char *text, void *field) {
    double *rate = field;
    if (tw_parse_hertz(text, rate) && *rate >= 1e-9)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of rows a second, such as 20k");
}

static twite_status parse_baud(const char *text, void *field) {
    return tw_parse_in_range(text, 50, 4000000, field);
}

static twite_status parse_unit(const char *text, void *field) {
    static const char *const examples[] = {"s, ms, us, ns, min or h", "W, mW, uW or kW",
                                           "A, mA, uA or nA", "V, mV or uV",
                                           "J, mJ, uJ, kJ, Wh, mWh or kWh"};
    tw_meaning meaning = tw_meaning_of_unit(text);
    tw_meaning *wanted = field;
    wanted->unit = meaning.unit;
    if (meaning.quantity == wanted->quantity && meaning.unit != 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s", examples[wanted->quantity]);
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option list_options[] = {
    {"list", NULL, tw_parse_switch, offsetof(arguments, list),
     .help = "show the meters, and which count toward the total"},
    {0}};

static const tw_option log_options[] = {
    {"log", "FILE", tw_parse_text, FIELD(log),
     .help = "a file or -; with a command, a FIFO or serial device"},
    {"volts", "V", parse_volts, FIELD(hints.volts), .help = "the voltage of a log of current"},
    {"from", "SECONDS", parse_time, FIELD(from),
     .help = "start at this time; what is before it is idle"},
    {"to", "SECONDS", parse_time, FIELD(to), .help = "end at this time"},
    {"time-column", "C", tw_parse_text, FIELD(hints.columns[TW_TIME]),
     .help = "a column's name, or its number from 1"},
    {"power-column", "C", tw_parse_text, FIELD(hints.columns[TW_POWER]), .help = "likewise"},
    {"current-column", "C", tw_parse_text, FIELD(hints.columns[TW_CURRENT]), .help = "likewise"},
    {"voltage-column", "C", tw_parse_text, FIELD(hints.columns[TW_VOLTAGE]), .help = "likewise"},
    {"energy-column", "C", tw_parse_text, FIELD(hints.columns[TW_ENERGY]),
     .help = "likewise, for a counter of cumulative energy"},
    {"time-unit", "UNIT", parse_unit, offsetof(arguments, units[TW_TIME]),
     .help = "as s or ms, in place of the column's own"},
    {"power-unit", "UNIT", parse_unit, offsetof(arguments, units[TW_POWER]), .help = "as W or mW"},
    {"current-unit", "UNIT", parse_unit, offsetof(arguments, units[TW_CURRENT]),
     .help = "as A or mA"},
    {"voltage-unit", "UNIT", parse_unit, offsetof(arguments, units[TW_VOLTAGE]),
     .help = "as V or mV"},
    {"energy-unit", "UNIT", parse_unit, offsetof(arguments, units[TW_ENERGY]),
     .help = "as J, uJ or Wh"},
    {"rate", "HZ", parse_rate, FIELD(hints.rate), .help = "rows a second, for a log without times"},
    {"decimal-comma", NULL, tw_parse_switch, FIELD(hints.decimal_comma),
     .help = "1,234 is a little over 1"},
    {"baud", "N", parse_baud, FIELD(hints.baud), .help = "set a serial device's speed"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), "write the report here; - is standard output",
     'o'},
    {"plot", "FILE", tw_parse_text, FIELD(plot),
     .help = "draw power against time: .png, .svg or .pdf"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace files that exist"},
    {0}};

static bool describes_log(const tw_energy_request *request) {
    const tw_log_hints *hints = &request->hints;
    bool described = hints->volts != 0 || hints->rate != 0 || hints->decimal_comma || hints->baud;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        described = described || hints->columns[quantity] || hints->units[quantity] != 0;
    return described || isfinite(request->from) || isfinite(request->to);
}

/* NULL if the options go together. */
static const char *conflict(const arguments *parsed) {
    const tw_energy_request *request = &parsed->request;
    const char *const *columns = request->hints.columns;
    if (parsed->list && (request->command || request->log || request->plot))
        return "--list: takes no command, --log or --plot";
    if (!parsed->list && !request->command && !request->log)
        return "energy: needs -- COMMAND, --log FILE or --list; see 'twite energy --help'";
    if (!request->log && describes_log(request))
        return "energy: --volts, --from, --to and the other flags of a log need --log FILE";
    if (request->log && request->metering.total)
        return "--total: chooses among the machine's meters, which --log replaces";
    if (request->command && (isfinite(request->from) || isfinite(request->to)))
        return "--from and --to: with a command, the log is read for as long as that runs";
    if (request->from >= request->to)
        return "--to: must be later than --from";
    if (columns[TW_POWER] &&
        (columns[TW_CURRENT] || columns[TW_VOLTAGE] || request->hints.volts != 0))
        return "--power-column: goes with no --current-column, --voltage-column or --volts";
    if (columns[TW_ENERGY] && (columns[TW_POWER] || columns[TW_CURRENT] || columns[TW_VOLTAGE] ||
                               request->hints.volts != 0))
        return "--energy-column: goes with no --power-column, --current-column, --voltage-column "
               "or --volts";
    if (columns[TW_VOLTAGE] && request->hints.volts != 0)
        return "--volts and --voltage-column set the same thing; give one of them";
    if (columns[TW_TIME] && request->hints.rate != 0)
        return "--rate and --time-column set the same thing; give one of them";
    return NULL;
}

/* The report as text, which the caller frees; NULL if memory ran out. */
static char *report_text(const tw_energy_job *job, bool as_json) {
    if (as_json) {
        json_object *notes = tw_json_array();
        for (size_t i = 0; i < job->notes->count; i++)
            tw_json_append(notes, tw_json_text(job->notes->lines[i]));
        json_object *report = tw_energy_report_as_json(job);
        tw_json_set(report, "notes", notes);
        return tw_json_dump(report);
    }
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream)
        tw_print_energy_report(stream, job);
    if (stream && fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

static twite_status report(tw_energy_job *job, tw_console *console) {
    console->data_on_stdout = job->request->command != NULL;
    if (!job->request->output && console->json)
        return tw_console_json(console, tw_energy_report_as_json(job));
    FILE *stream = tw_console_results(console);
    if (!job->request->output) {
        tw_print_energy_report(stream, job);
        return TWITE_OK;
    }
    char *text = report_text(job, console->json);
    if (!text)
        return TW_OUT_OF_MEMORY();
    twite_status status = tw_output_write(&job->output, text, strlen(text));
    free(text);
    if (status == TWITE_OK && console->json)
        status = tw_output_write(&job->output, "\n", 1);
    return status == TWITE_OK ? tw_output_commit(&job->output) : status;
}

/* Returns the count of our own words. */
static int find_command(int argc, char **argv, tw_energy_request *request) {
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    request->command = own + 1 < argc ? argv + own + 1 : NULL;
    return own;
}

twite_status tw_energy_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {
        .request = {.metering = tw_default_metering(), .from = -INFINITY, .to = INFINITY}};
    tw_energy_request *request = &parsed.request;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        parsed.units[quantity].quantity = quantity;
    const tw_option_group groups[] = {{"Meters", list_options, &parsed},
                                      {"", tw_meter_options, &request->metering},
                                      {"An external meter", log_options, &parsed},
                                      {"Files and results", file_options, &parsed},
                                      {0}};
    tw_usage usage = {
        "energy",
        "[OPTION]... -- COMMAND...\n       twite energy --log FILE [OPTION]... [-- COMMAND...]\n"
        "       twite energy --list",
        "Measures the joules that the machine uses while a command runs, by RAPL, hwmon,\n"
        "a battery or NVML, or integrates an external meter's log. The command keeps its\n"
        "output and exit status, and the report goes to standard error.",
        "  twite energy -- twite spectrum obs.dada -o obs.npy --channels 262144\n"
        "  twite energy --idle 5 --plot power.png --json -o energy.json -- make -j\n"
        "  twite energy --log current.csv --volts 3.3 --from 2 --to 12\n"
        "  twite energy --log /dev/ttyACM0 --baud 2000000 -- ./benchmark",
        .groups = groups};
    twite_status status =
        tw_parse_options(&usage, find_command(argc, argv, request), argv, &console->json);
    if (status != TWITE_OK && strstr(twite_error_message(), "is not an option"))
        return TW_FAIL(status, "%s (a command follows --, and a log --log)", twite_error_message());
    TW_TRY(status);
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        request->hints.units[quantity] = parsed.units[quantity].unit;
    if (conflict(&parsed))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s", conflict(&parsed));

    tw_energy_job job = {request, .notes = &console->notes};
    status = tw_energy_run(&job);
    if (status == TWITE_OK)
        status = report(&job, console);
    tw_energy_free(&job);
    if (job.subject.exit_status != 0) {
        tw_console_end(console, status);
        tw_subject_imitate_end(&job.subject);
    }
    return status;
}
