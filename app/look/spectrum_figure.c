#include "app/look/spectrum_figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/look/figure.h"
#include "app/look/flattened.h"
#include "app/report/heat_map.h"
#include "core/error.h"
#include "io/write/axes.h"

/* Below this, float transforms hold rounding errors or exact zeros. */
static const double deepest_decibels = 160;

/* Told apart with any colour vision. */
static const tw_colour trace_colours[] = {
    {0, 0.447, 0.698}, {0.835, 0.369, 0},     {0, 0.620, 0.451}, {0.8, 0.475, 0.655},
    {0.902, 0.624, 0}, {0.337, 0.706, 0.914}, {0.2, 0.2, 0.2},   {0.6, 0.6, 0.6}};

static double decibels(double power) {
    return 10 * log10(power);
}

static bool is_all_left_out(const tw_digest *digest) {
    for (size_t i = 0; i < digest->columns; i++) {
        if (!isnan(digest->levels[i]))
            return false;
    }
    return true;
}

/* False if no channel has any power. */
static bool power_axis(const tw_digest *digest, tw_axis *axis) {
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < digest->traces * digest->columns; i++) {
        tw_extremes ends = digest->extremes[i];
        double weakest = ends.weakest > 0 ? ends.weakest : ends.strongest;
        least = weakest > 0 ? fmin(least, weakest) : least;
        most = fmax(most, ends.strongest);
    }
    double high = most > 0 ? decibels(most) : 0;
    double low = most > 0 ? fmax(decibels(least), high - deepest_decibels) : 0;
    double margin = fmax(0.06 * (high - low), 0.5);
    *axis = (tw_axis){low - margin, high + margin, "Power (dB)", .whole_ticks = false};
    return most > 0;
}

static double height_of(tw_box box, const tw_axis *axis, double power) {
    double share = fmin(fmax(tw_axis_share(axis, decibels(power)), 0), 1);
    return box.top + (1 - share) * box.height;
}

/* Each column runs from its weakest channel to its strongest, so no line is too narrow to show. */
static void draw_trace(cairo_t *cairo, tw_box box, const tw_axis *power, const tw_digest *digest,
                       size_t product) {
    for (size_t column = 0; column < digest->columns; column++) {
        tw_extremes ends = digest->extremes[product * digest->columns + column];
        if (isnan(ends.weakest)) {
            cairo_new_sub_path(cairo);
            continue;
        }
        double x = box.left + ((double)column + 0.5) * box.width / (double)digest->columns;
        cairo_line_to(cairo, x, height_of(box, power, ends.weakest));
        cairo_line_to(cairo, x, height_of(box, power, ends.strongest));
        if (digest->columns < digest->channels)
            cairo_line_to(cairo, x, height_of(box, power, ends.weakest));
    }
    tw_colour colour = trace_colours[product % TW_COUNT(trace_colours)];
    /* Where traces overlap, both must show. */
    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, product == 0 ? 1 : 0.7);
    cairo_set_line_width(cairo, 1.3);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(cairo);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_BUTT);
}

static void draw_legend(cairo_t *cairo, tw_box box, const twite_axes *axes, size_t products) {
    for (size_t product = 0; product < products; product++) {
        double x = box.left + box.width + 16;
        double y = box.top + 10 + 22 * (double)product;
        tw_set_colour(cairo, trace_colours[product % TW_COUNT(trace_colours)]);
        cairo_rectangle(cairo, x, y - 1.5, 22, 3);
        cairo_fill(cairo);
        tw_set_colour(cairo, tw_ink);
        tw_draw_text(cairo, x + 30, y, 0, axes->product_names[product]);
    }
}

/* A file may not say how its spectra were made. */
static void draw_titles(cairo_t *cairo, const tw_digest *digest, const twite_axes *axes) {
    char facts[256];
    char way[64] = "";
    uint64_t count = (axes->integrate ? axes->integrate : 1) * digest->spectra;
    static const char *const nouns[2][2] = {{"spectra", "spectrum"}, {"frames", "frame"}};
    if (axes->dm > 0)
        snprintf(way, sizeof way, "DM %.9g, ", axes->dm);
    else if (axes->taps > 1)
        snprintf(way, sizeof way, "%zu taps, %s window, ", axes->taps, axes->window);
    else if (*axes->window)
        snprintf(way, sizeof way, "%s window, ", axes->window);
    snprintf(facts, sizeof facts, "%zu channels, %s%" PRIu64 " %s", axes->channels, way, count,
             nouns[axes->integrate > 0][count == 1]);
    tw_draw_titles(cairo, axes, facts);
}

typedef struct figure {
    const tw_digest *digest;
    const twite_axes *axes;
    const tw_flattened *flat; /* Or NULL. */
    uint64_t first_spectrum;
} figure;

static double cell_of(const void *context, size_t row, size_t column) {
    const figure *self = context;
    size_t place = row * self->digest->columns + column;
    return self->flat ? self->flat->sigmas[place]
                      : decibels((double)self->digest->cells[place].strongest);
}

static void draw_waterfall(cairo_t *cairo, tw_box box, const figure *self) {
    const tw_digest *digest = self->digest;
    const char *label = self->flat                           ? "Signal to noise"
                        : digest->columns < digest->channels ? "Peak power (dB)"
                                                             : "Power (dB)";
    tw_draw_heat_map(cairo, box,
                     &(tw_heat_map){digest->rows, digest->columns, cell_of, self, deepest_decibels,
                                    label, .is_noise = self->flat != NULL});
    double first = (double)self->first_spectrum;
    double end = first + (double)(digest->rows * digest->spectra_per_row);
    double step = self->axes->time_step;
    tw_axis time = isnan(step) ? (tw_axis){end, first, "Spectrum", .whole_ticks = true}
                               : tw_axis_with_unit(end * step, first * step, "Time", "s");
    tw_axis frequency = tw_frequency_axis(self->axes);
    tw_draw_axis(cairo, box, &frequency, TW_SIDE_BOTTOM, false);
    tw_draw_axis(cairo, box, &time, TW_SIDE_LEFT, false);
}

static void draw_powers(cairo_t *cairo, tw_box box, const tw_digest *digest,
                        const twite_axes *axes) {
    tw_axis power;
    bool has_power = power_axis(digest, &power);
    tw_axis frequency = tw_frequency_axis(axes);
    tw_draw_axis(cairo, box, &frequency, TW_SIDE_BOTTOM, has_power);
    if (has_power)
        tw_draw_axis(cairo, box, &power, TW_SIDE_LEFT, true);
    else
        tw_draw_text(cairo, box.left + box.width / 2, box.top + box.height / 2, 0.5,
                     is_all_left_out(digest) ? "Every value is lost or flagged"
                                             : "No channel has any power");
    tw_draw_frame(cairo, box);
    for (size_t product = 0; has_power && product < digest->traces; product++)
        draw_trace(cairo, box, &power, digest, product);
    if (axes->products > 1 && digest->traces <= TW_COUNT(trace_colours))
        draw_legend(cairo, box, axes, digest->traces);
}

static void draw_excess(cairo_t *cairo, tw_box box, const figure *self) {
    char label[64];
    snprintf(label, sizeof label, "%s%s",
             self->flat->has_no_bandpass ? tw_value_label(self->axes) : "Above the bandpass (%)",
             self->flat->is_clipped ? ", clipped" : "");
    tw_axis frequency = tw_frequency_axis(self->axes);
    tw_draw_series(cairo, box, self->flat->excess, self->digest->columns, &frequency, label);
}

twite_status tw_draw_spectrum_figure(tw_output_file *file, tw_figure_format format,
                                     tw_digest *digest, const twite_axes *axes,
                                     tw_spectrum_view view) {
    tw_flattened flat;
    TW_TRY(tw_flatten(digest, tw_is_calibrated(axes), &flat));
    /* Decibels cannot show what is below 0. */
    bool has_values = flat.has_no_bandpass || power_axis(digest, &(tw_axis){0});
    bool flattens = flat.has_no_bandpass || (view.flattens && has_values);
    bool several = has_values && digest->spectra > 1;
    figure self = {digest, axes, flattens ? &flat : NULL, view.first_spectrum};
    double height = several ? 300 : 440;
    bool has_both = flattens && !flat.has_no_bandpass;
    tw_box top = {TW_FIGURE_LEFT, TW_FIGURE_TOP, TW_WATERFALL_COLUMNS, has_both ? 130 : height};
    tw_box middle = has_both ? tw_box_below(top, height - 60) : top;
    tw_box bottom = several ? tw_box_below(middle, TW_WATERFALL_ROWS) : middle;
    tw_canvas canvas;
    tw_begin_figure(&canvas, file, format, bottom);
    draw_titles(canvas.cairo, digest, axes);
    if (!flat.has_no_bandpass)
        draw_powers(canvas.cairo, top, digest, axes);
    if (flattens)
        draw_excess(canvas.cairo, middle, &self);
    if (several)
        draw_waterfall(canvas.cairo, bottom, &self);
    return tw_canvas_end(&canvas);
}
