#include "app/spectra/description.h"

#include <inttypes.h>
#include <math.h>

#include "app/spectra/selection.h"
#include "core/error.h"
#include "io/public/spectra.h"
#include "io/text/utc.h"
#include "io/write/axes.h"

static const char *const kinds[] = {
    [TWITE_POWERS] = "powers", [TWITE_VOLTAGES] = "voltages", [TWITE_FLAGS] = "flags"};

static json_object *as_json(const twite_spectra *file) {
    const twite_axes *axes = &file->axes;
    json_object *products = tw_json_array();
    for (size_t i = 0; i < axes->products; i++)
        tw_json_append(products, tw_json_text(axes->product_names[i]));
    return TW_JSON_OBJECT({
        {"format", tw_json_text(file->format)},
        {"kind", tw_json_text(kinds[axes->kind])},
        {"spectra", tw_json_count(axes->expected_spectra)},
        {"channels", tw_json_count(axes->channels)},
        {"products", products},
        {"frequency_start_hz", tw_json_number(axes->frequency_start)},
        {"frequency_step_hz", tw_json_number(axes->frequency_step)},
        {"time_step_s", tw_json_number(axes->time_step)},
        {"duration_s", tw_json_number(axes->time_step * (double)axes->expected_spectra)},
        {"start_utc", tw_json_utc(axes->has_start ? &axes->start : NULL)},
        {"source", tw_json_text(*axes->source ? axes->source : NULL)},
        {"telescope", tw_json_text(*axes->telescope ? axes->telescope : NULL)},
        {"ra_deg", tw_json_number(15 * axes->ra_hours)},
        {"dec_deg", tw_json_number(axes->dec_degrees)},
        {"dm", axes->dm > 0 ? tw_json_number(axes->dm) : NULL},
        {"unit", tw_json_text(axes->unit)},
    });
}

static void print_text(FILE *stream, const char *label, const char *text) {
    tw_print_line(stream, "%-16s %s", label, *text ? text : "unknown");
}

static void print_amount(FILE *stream, const char *label, double value, const char *unit) {
    print_text(stream, label, isnan(value) ? "" : tw_with_prefix(value, 12, unit).text);
}

static void print(FILE *stream, const twite_spectra *file) {
    const twite_axes *axes = &file->axes;
    char text[TW_NOTE_BYTES] = "";
    tw_print_line(stream, "%-16s %s, of %s", "format", file->format,
                  tw_is_calibrated(axes) ? "calibrated values" : kinds[axes->kind]);
    tw_print_line(stream, "%-16s %" PRIu64, "spectra", axes->expected_spectra);
    tw_print_line(stream, "%-16s %zu", "channels", axes->channels);
    for (size_t i = 0, used = 0; i < axes->products && used < sizeof text; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                                 axes->product_names[i]);
    print_text(stream, "products", text);
    print_amount(stream, "lowest channel", axes->frequency_start, "Hz");
    print_amount(stream, "highest channel",
                 axes->frequency_start + (double)(axes->channels - 1) * axes->frequency_step, "Hz");
    print_amount(stream, "channel width", axes->frequency_step, "Hz");
    print_amount(stream, "time step", axes->time_step, "s");
    print_amount(stream, "duration", axes->time_step * (double)axes->expected_spectra, "s");
    print_text(stream, "start", axes->has_start ? tw_utc_format(axes->start, 6, text) : "");
    print_text(stream, "source", axes->source);
    print_text(stream, "telescope", axes->telescope);
    snprintf(text, sizeof text, "%.7f h, %+.6f degrees", axes->ra_hours, axes->dec_degrees);
    print_text(stream, "position", isnan(axes->ra_hours) ? "" : text);
    if (axes->dm > 0)
        tw_print_line(stream, "%-16s %.9g", "removed DM", axes->dm);
}

twite_status tw_describe_spectra(const char *path, tw_console *console) {
    twite_spectra *file = NULL;
    TW_TRY(tw_open_spectra(path, console, &file));
    twite_status status = console->json ? tw_console_json(console, as_json(file)) : TWITE_OK;
    if (!console->json)
        print(tw_console_results(console), file);
    twite_spectra_close(file);
    return status;
}
