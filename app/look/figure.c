#include "app/look/figure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/utc.h"
#include "io/write/axes.h"

twite_status tw_open_plot(tw_output_file *file, const char *path, const tw_naming *naming) {
    char *name = NULL;
    TW_TRY(tw_naming_name(naming, path, &name));
    twite_status status = tw_output_open(file, name, naming->rules);
    free(name);
    return status;
}

void tw_begin_figure(tw_canvas *canvas, tw_output_file *file, tw_figure_format format,
                     tw_box last) {
    tw_canvas_begin(canvas, file, format, (int)(last.left + last.width) + TW_FIGURE_RIGHT,
                    (int)(last.top + last.height) + TW_BELOW_PANEL - 6);
}

static const char *shorten(char *brief, size_t size, const char *text) {
    bool fits = strlen(text) < size - sizeof "...";
    size_t length = strlen(tw_clean_text(brief, size - strlen("..."), text));
    snprintf(brief + length, size - length, "%s", fits ? "" : "...");
    return brief;
}

void tw_draw_titles(cairo_t *cairo, const twite_axes *axes, const char *facts) {
    char name[56];
    char source[32];
    char line[TW_NOTE_BYTES];
    snprintf(line, sizeof line, "%s%s%s", shorten(name, sizeof name, tw_base_name(axes->input)),
             *axes->source ? ": " : "", shorten(source, sizeof source, axes->source));
    tw_set_colour(cairo, tw_ink);
    cairo_save(cairo);
    cairo_set_font_size(cairo, 17);
    tw_draw_text(cairo, TW_FIGURE_LEFT, 22, 0, line);
    cairo_restore(cairo);

    char start[TW_UTC_TEXT_BYTES] = "";
    if (axes->has_start)
        tw_utc_format(axes->start, 3, start);
    snprintf(line, sizeof line, "%s%s%s", facts, *start ? ", from " : "", start);
    tw_draw_text(cairo, TW_FIGURE_LEFT, 47, 0, line);
}

const char *tw_value_label(const twite_axes *axes) {
    return !tw_is_calibrated(axes)        ? "Mean value"
           : strcmp(axes->unit, "K") == 0 ? "Antenna temperature (K)"
                                          : "(ON - OFF) / OFF";
}

tw_axis tw_frequency_axis(const twite_axes *axes) {
    double channels = (double)axes->channels;
    if (isnan(axes->frequency_step))
        return (tw_axis){-0.5, channels - 0.5, "Channel", .whole_ticks = true};
    double edge = axes->frequency_start - axes->frequency_step / 2;
    return tw_axis_with_unit(edge, edge + channels * axes->frequency_step, "Frequency", "Hz");
}

/* The first is above the second if no value is finite. */
static void find_range(const double *values, size_t count, double range[2]) {
    range[0] = INFINITY;
    range[1] = -(double)INFINITY;
    for (size_t i = 0; i < count; i++) {
        range[0] = isfinite(values[i]) ? fmin(range[0], values[i]) : range[0];
        range[1] = isfinite(values[i]) ? fmax(range[1], values[i]) : range[1];
    }
}

void tw_draw_series(cairo_t *cairo, tw_box box, const double *values, size_t count,
                    const tw_axis *across, const char *label) {
    double range[2];
    find_range(values, count, range);
    if (range[0] > range[1])
        range[0] = range[1] = 0;
    double margin = range[1] > range[0] ? 0.06 * (range[1] - range[0]) : 1 + fabs(range[0]);
    tw_axis up = {.from = range[0] - margin, .to = range[1] + margin};
    snprintf(up.label, sizeof up.label, "%s", label);
    tw_draw_axis(cairo, box, across, TW_SIDE_BOTTOM, true);
    tw_draw_axis(cairo, box, &up, TW_SIDE_LEFT, true);
    tw_draw_frame(cairo, box);
    size_t columns = tw_min(count, (size_t)box.width);
    for (size_t column = 0; column < columns; column++) {
        size_t first = column * count / columns;
        find_range(values + first, (column + 1) * count / columns - first, range);
        double x = box.left + ((double)column + 0.5) * box.width / (double)columns;
        if (range[0] > range[1])
            cairo_new_sub_path(cairo);
        for (size_t i = 0; i < 2 && range[0] <= range[1]; i++)
            cairo_line_to(cairo, x, box.top + (1 - tw_axis_share(&up, range[i])) * box.height);
    }
    cairo_save(cairo);
    tw_set_colour(cairo, (tw_colour){0, 0.447, 0.698});
    cairo_set_line_width(cairo, 1.3);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(cairo);
    cairo_restore(cairo);
}
