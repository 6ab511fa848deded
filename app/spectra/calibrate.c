#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/look/calibration_figure.h"
#include "app/report/canvas.h"
#include "app/spectra/selection.h"
#include "core/error.h"
#include "core/integer.h"

typedef struct arguments {
    const char *const *inputs;
    size_t input_count;
    twite_calibration_options options;
    twite_output_options output;
    const char *plot;
    bool force;

    twite_spectra *files[2];
    float *values;
} arguments;

static twite_status parse_kelvin(const char *text, void *field) {
    return tw_parse_amount(text, "K", field) && *(double *)field > 0
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "a temperature above 0 in kelvin, such as 120");
}

static twite_status parse_rest_frequency(const char *text, void *field) {
    return tw_parse_hertz(text, field) && *(double *)field > 0
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "a frequency above 0, such as 1420.405752M");
}

static twite_status parse_baseline(const char *text, void *field) {
    twite_calibration_options *options = field;
    options->has_baseline = 1;
    return tw_parse_size(text, 0, TWITE_MAX_BASELINE_DEGREE, &options->baseline);
}

static twite_status parse_site(const char *text, void *field) {
    twite_calibration_options *options = field;
    char copy[128];
    char *rest = copy;
    options->has_site = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    for (size_t i = 0; i < TW_COUNT(options->site); i++) {
        const char *part = strsep(&rest, ",");
        part = part ? part + strspn(part, " ") : "";
        options->has_site &= tw_parse_decimal(part, &options->site[i]) ||
                             (i < 2 && tw_parse_sexagesimal(part, &options->site[i]));
    }
    return options->has_site && !rest
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "LAT,LON,HEIGHT in degrees north and east, and "
                                               "metres, such as 38.433,-79.84,807");
}

#define FIELD(name) offsetof(arguments, name)

static const tw_option value_options[] = {
    {"tsys", "KELVIN", parse_kelvin, FIELD(options.tsys),
     .help = "multiply by this system temperature"},
    {"baseline", "DEGREE", parse_baseline, FIELD(options),
     .help = "remove a polynomial, fitted away from the line"},
    {"line", "LOW:HIGH", tw_parse_band, FIELD(options.line),
     .help = "the line's frequencies (default: it is found)"},
    {0}};

static const tw_option velocity_options[] = {
    {"rest-freq", "HZ", parse_rest_frequency, FIELD(options.rest_freq),
     .help = "add the LSRK radio velocity; hydrogen's is\n1420.405752M"},
    {"site", "LAT,LON,HEIGHT", parse_site, FIELD(options),
     .help = "in degrees north and east, and metres"},
    {"ra", "ANGLE", tw_parse_text, FIELD(options.ra),
     .help = "J2000 right ascension, as 05:34:31.97 or 83.633deg\n(default: ON's)"},
    {"dec", "ANGLE", tw_parse_text, FIELD(options.dec),
     .help = "J2000 declination, as 22:00:52.1 or 22.014\n(default: ON's)"},
    {"start", "TIME", tw_parse_text, FIELD(options.start),
     .help = "of the first sample, in ISO 8601 (UTC), or now\n(default: ON's)"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output.output), ".csv or .npy, or a picture", 'o'},
    {"plot", "FILE", tw_parse_text, FIELD(plot), .help = "also draw it: .png, .svg or .pdf"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace files that exist"},
    {0}};

static bool is_an_input(const arguments *self, const char *path) {
    struct stat output;
    struct stat input;
    for (size_t i = 0; i < self->input_count; i++) {
        if (stat(path, &output) == 0 && stat(self->inputs[i], &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return true;
    }
    return false;
}

static twite_status check_outputs(arguments *self) {
    const char *path = self->output.output;
    if (!self->plot && tw_figure_format_for(path, &(tw_figure_format){0}) == TWITE_OK) {
        self->plot = path;
        self->output.output = NULL;
    } else if (!tw_has_extension(path, "csv") && !tw_has_extension(path, "npy")) {
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a calibrated spectrum goes in a .csv or a .npy",
                       path);
    }
    if (is_an_input(self, path))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is an input too; name another output", path);
    if (!self->plot)
        return TWITE_OK;
    TW_TRY(tw_figure_format_for(self->plot, &(tw_figure_format){0}));
    return tw_output_check_replaceable(self->plot, (tw_output_rules){.force = self->force});
}

static void keep_note(void *notes, const char *note) {
    tw_note(notes, "%s", note);
}

static twite_status summarise(const arguments *self, const twite_calibration *result,
                              tw_console *console) {
    const twite_axes *axes = &result->axes;
    const char *path = self->output.output ? self->output.output : self->plot;
    if (console->json)
        return tw_console_json(
            console, TW_JSON_OBJECT({
                         {"output", tw_json_text(path)},
                         {"channels", tw_json_count(axes->channels)},
                         {"products", tw_json_count(axes->products)},
                         {"unit", tw_json_text(axes->unit)},
                         {"noise", tw_json_number(result->noise)},
                         {"line_share", tw_json_number(result->line_share)},
                         {"velocity_correction_m_s", tw_json_number(result->velocity_correction)},
                     }));
    FILE *stream = tw_console_results(console);
    tw_print_line(stream, "%s: %zu channels, with noise of %.3g%s in each", path, axes->channels,
                  result->noise, self->options.tsys > 0 ? " K" : "");
    if (!isnan(result->line_share))
        tw_print_line(stream, "the baseline left out %.0f%% of the band", 100 * result->line_share);
    if (!isnan(result->velocity_correction))
        tw_print_line(stream, "velocities are corrected to the LSRK by %+.3f km/s",
                      result->velocity_correction / 1e3);
    return TWITE_OK;
}

static twite_status run(arguments *self, tw_console *console) {
    TW_TRY(check_outputs(self));
    for (size_t i = 0; i < 2; i++)
        TW_TRY(tw_open_spectra(self->inputs[i], console, &self->files[i]));
    self->values = calloc(tw_axes_numbers(twite_spectra_axes(self->files[0])), sizeof(float));
    if (!self->values)
        return TW_OUT_OF_MEMORY();
    twite_calibration result = {.size = sizeof result};
    TW_TRY(twite_calibrate(self->files[0], self->files[1], &self->options, self->values, &result));
    if (self->output.output)
        TW_TRY(twite_spectra_save(&result.axes,
                                  &(twite_block){.spectra = 1, .values = self->values},
                                  &self->output, self->force, keep_note, &console->notes));
    result.axes.input = self->inputs[0];
    if (self->plot)
        TW_TRY(tw_draw_calibration(self->plot, self->force, &result.axes, self->values));
    return summarise(self, &result, console);
}

twite_status tw_calibrate_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.options.size = sizeof parsed.options, .output.size = sizeof parsed.output};
    const tw_option_group groups[] = {{"Values", value_options, &parsed},
                                      {"Velocity", velocity_options, &parsed},
                                      {"Files and results", file_options, &parsed},
                                      {0}};
    tw_usage usage = {
        "calibrate",
        "ON OFF -o OUTPUT [OPTION]...",
        "Gives (ON - OFF) / OFF of the means of two files of spectra, which removes the\n"
        "bandpass. The two must have the same channels.",
        "  twite calibrate on.npy off.npy -o line.csv --tsys 120 --baseline 1 \\\n"
        "      --rest-freq 1420.405752M --site 52.81,6.40,25 --plot line.png",
        .groups = groups,
        .inputs = {&parsed.inputs, &parsed.input_count}};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (parsed.input_count != 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "calibrate: takes two files of spectra, ON and then OFF");
    if (!parsed.output.output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "calibrate: needs an output; give -o FILE (.csv or .npy)");
    twite_status status = run(&parsed, console);
    free(parsed.values);
    for (size_t i = 0; i < 2; i++)
        twite_spectra_close(parsed.files[i]);
    return status;
}
