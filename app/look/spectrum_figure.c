#include "app/look/spectrum_figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/look/figure.h"
#include "app/report/heat_map.h"
#include "core/integer.h"

/* Below this, float transforms hold rounding errors or exact zeros. */
static const double deepest_decibels = 160;

/* Told apart with any colour vision. */
static const tw_colour trace_colours[] = {
    {0, 0.447, 0.698}, {0.835, 0.369, 0},     {0, 0.620, 0.451}, {0.8, 0.475, 0.655},
    {0.902, 0.624, 0}, {0.337, 0.706, 0.914}, {0.2, 0.2, 0.2},   {0.6, 0.6, 0.6}};

static double decibels(double power) {
    return 10 * log10(power);
}

static bool is_all_left_out(const tw_overview *overview) {
    for (size_t i = 0; i < overview->products * overview->channels; i++) {
        if (overview->means[i].count > 0)
            return false;
    }
    return true;
}

/* False if no channel has any power. */
static bool power_axis(const tw_overview *overview, tw_axis *axis) {
    double least = INFINITY;
    double most = 0;
    for (size_t product = 0; product < overview->products; product++) {
        for (size_t channel = 0; channel < overview->channels; channel++) {
            double power = tw_overview_mean(overview, product, channel);
            if (power > 0 && isfinite(power)) {
                least = fmin(least, power);
                most = fmax(most, power);
            }
        }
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
static void draw_trace(cairo_t *cairo, tw_box box, const tw_axis *power,
                       const tw_overview *overview, size_t product) {
    for (size_t column = 0; column < overview->columns; column++) {
        double weakest = INFINITY;
        double strongest = 0;
        size_t end = tw_overview_channel(overview, column + 1);
        for (size_t channel = tw_overview_channel(overview, column); channel < end; channel++) {
            weakest = fmin(weakest, tw_overview_mean(overview, product, channel));
            strongest = fmax(strongest, tw_overview_mean(overview, product, channel));
        }
        if (isinf(weakest)) {
            cairo_new_sub_path(cairo);
            continue;
        }
        double x = box.left + ((double)column + 0.5) * box.width / (double)overview->columns;
        cairo_line_to(cairo, x, height_of(box, power, weakest));
        cairo_line_to(cairo, x, height_of(box, power, strongest));
        if (overview->columns < overview->channels)
            cairo_line_to(cairo, x, height_of(box, power, weakest));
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

static void draw_titles(cairo_t *cairo, const tw_overview *overview, const twite_axes *axes) {
    char facts[256];
    char way[64];
    uint64_t all_frames = axes->integrate * overview->spectra;
    if (axes->dm > 0)
        snprintf(way, sizeof way, "DM %.9g", axes->dm);
    else if (axes->taps > 1)
        snprintf(way, sizeof way, "%zu taps, %s window", axes->taps, axes->window);
    else
        snprintf(way, sizeof way, "%s window", axes->window);
    snprintf(facts, sizeof facts, "%zu channels, %s, %" PRIu64 " frame%s", axes->channels, way,
             all_frames, all_frames == 1 ? "" : "s");
    tw_draw_titles(cairo, axes, facts);
}

static double cell_decibels(const void *overview, size_t row, size_t column) {
    return decibels(tw_overview_cell(overview, row, column));
}

static void draw_waterfall(cairo_t *cairo, tw_box box, const tw_overview *overview,
                           const twite_axes *axes) {
    size_t rows = tw_overview_rows(overview);
    tw_heat_map map = {rows,
                       overview->columns,
                       cell_decibels,
                       overview,
                       deepest_decibels,
                       overview->columns < overview->channels ? "Peak power (dB)" : "Power (dB)",
                       .is_noise = false};
    tw_draw_heat_map(cairo, box, &map);
    double spectra = (double)(rows * overview->spectra_per_row);
    tw_axis time = {spectra, 0, "Spectrum", .whole_ticks = true};
    if (!isnan(axes->time_step))
        time = tw_axis_with_unit(spectra * axes->time_step, 0, "Time", "s");
    tw_axis frequency = tw_frequency_axis(axes);
    tw_draw_axis(cairo, box, &frequency, TW_SIDE_BOTTOM, false);
    tw_draw_axis(cairo, box, &time, TW_SIDE_LEFT, false);
}

twite_status tw_draw_spectrum_figure(tw_output_file *file, tw_figure_format format,
                                     const tw_overview *overview, const twite_axes *axes) {
    tw_axis power;
    bool has_power = power_axis(overview, &power);
    bool several = has_power && overview->spectra > 1;
    tw_box box = {TW_FIGURE_LEFT, TW_FIGURE_TOP, TW_WATERFALL_COLUMNS, several ? 300 : 440};
    tw_box below = tw_box_below(box, TW_WATERFALL_ROWS);
    tw_canvas canvas;
    tw_begin_figure(&canvas, file, format, several ? below : box);
    cairo_t *cairo = canvas.cairo;
    draw_titles(cairo, overview, axes);
    tw_axis frequency = tw_frequency_axis(axes);
    tw_draw_axis(cairo, box, &frequency, TW_SIDE_BOTTOM, has_power);
    if (has_power)
        tw_draw_axis(cairo, box, &power, TW_SIDE_LEFT, true);
    else
        tw_draw_text(cairo, box.left + box.width / 2, box.top + box.height / 2, 0.5,
                     is_all_left_out(overview) ? "Every value is lost or flagged"
                                               : "No channel has any power");
    tw_draw_frame(cairo, box);
    for (size_t product = 0; has_power && product < overview->products; product++)
        draw_trace(cairo, box, &power, overview, product);
    if (axes->products > 1 && overview->products <= TW_COUNT(trace_colours))
        draw_legend(cairo, box, axes, overview->products);
    if (several)
        draw_waterfall(cairo, below, overview, axes);
    return tw_canvas_end(&canvas);
}
