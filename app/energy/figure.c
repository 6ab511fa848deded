/* A power trace, with the idle time shaded and the idle power as a dashed line. */
#include <math.h>
#include <string.h>

#include "app/energy/job.h"
#include "app/report/axes.h"

enum { LEFT = 90, TOP = 66, WIDTH = 900, HEIGHT = 400, RIGHT = 250, BELOW = 60 };
enum { SWATCH = 24, LEGEND_STEP = 22 };

/* The first is the total's. */
static const tw_colour series_colours[TW_TRACE_SERIES] = {
    {0.1, 0.1, 0.35},  {0.835, 0.369, 0},     {0, 0.620, 0.451}, {0.8, 0.475, 0.655},
    {0.902, 0.624, 0}, {0.337, 0.706, 0.914}, {0, 0.447, 0.698}, {0.55, 0.45, 0.3}};
static const tw_colour idle_colour = {0.45, 0.45, 0.45};
static const double band_opacity = 0.22;
static const double shade_opacity = 0.14;

/* The two axes in the trace's own units. */
typedef struct panel {
    cairo_t *cairo;
    tw_box box;
    tw_axis time, power;
    int legend_rows;
} panel;

static double x_of(const panel *self, double time) {
    return self->box.left + self->box.width * fmin(tw_axis_share(&self->time, time), 1);
}

static double y_of(const panel *self, double watts) {
    return self->box.top + self->box.height * (1 - tw_axis_share(&self->power, watts));
}

static double x_of_bin(const panel *self, const tw_power_trace *trace, size_t bin) {
    return x_of(self, trace->start + (double)bin * trace->bin_seconds);
}

static tw_axis power_range(const tw_power_trace *trace) {
    double least = 0;
    double most = 0;
    for (size_t series = 0; series < trace->series; series++) {
        for (size_t i = 0; i < TW_TRACE_BINS; i++) {
            least = fmin(least, trace->bins[series][i].least_watts);
            most = fmax(most, trace->bins[series][i].most_watts);
        }
    }
    return (tw_axis){.from = 1.08 * least, .to = most > least ? 1.08 * most : 1};
}

static void set_tint(cairo_t *cairo, tw_colour colour, double opacity) {
    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, opacity);
}

/* Strokes or fills the path, and a swatch in the legend in the same way. */
static void paint_with_legend(panel *self, bool filled, const char *name) {
    cairo_t *cairo = self->cairo;
    double x = self->box.left + self->box.width + 16;
    double y = self->box.top + 10 + LEGEND_STEP * self->legend_rows++;
    if (filled) {
        cairo_rectangle(cairo, x, y - 6, SWATCH, 12);
        cairo_fill(cairo);
    } else {
        cairo_move_to(cairo, x, y);
        cairo_line_to(cairo, x + SWATCH, y);
        cairo_stroke(cairo);
    }
    tw_draw_fitted(cairo, x + SWATCH + 8, y, RIGHT - SWATCH - 32, name);
}

static void draw_mean(panel *self, const tw_power_trace *trace, size_t series) {
    cairo_t *cairo = self->cairo;
    cairo_new_path(cairo);
    for (size_t i = 0; i < TW_TRACE_BINS; i++) {
        tw_trace_bin bin = trace->bins[series][i];
        if (bin.seconds > 0)
            cairo_line_to(cairo, (x_of_bin(self, trace, i) + x_of_bin(self, trace, i + 1)) / 2,
                          y_of(self, bin.joules / bin.seconds));
        else
            cairo_new_sub_path(cairo);
    }
    tw_set_colour(cairo, series_colours[series]);
    cairo_set_line_width(cairo, series == 0 ? 1.8 : 1.3);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    paint_with_legend(self, false, trace->names[series]);
}

/* So that a spike of one sample still shows in hours of them. */
static void draw_band(panel *self, const tw_power_trace *trace) {
    cairo_new_path(self->cairo);
    for (size_t i = 0; i < TW_TRACE_BINS; i++) {
        tw_trace_bin bin = trace->bins[0][i];
        double left = x_of_bin(self, trace, i);
        double top = y_of(self, bin.most_watts);
        if (bin.seconds > 0)
            cairo_rectangle(self->cairo, left, top, x_of_bin(self, trace, i + 1) - left,
                            y_of(self, bin.least_watts) - top);
    }
    set_tint(self->cairo, series_colours[0], band_opacity);
    paint_with_legend(self, true, "least to most");
}

static void draw_idle(panel *self, const tw_energy_job *job) {
    cairo_t *cairo = self->cairo;
    tw_box box = self->box;
    cairo_new_path(cairo);
    if (job->trace_run_from > self->time.from) {
        cairo_rectangle(cairo, box.left, box.top, x_of(self, job->trace_run_from) - box.left,
                        box.height);
        set_tint(cairo, series_colours[4], shade_opacity);
        paint_with_legend(self, true, "idle time");
    }
    if (isnan(job->total.idle_watts))
        return;
    cairo_new_path(cairo);
    cairo_move_to(cairo, box.left, y_of(self, job->total.idle_watts));
    cairo_rel_line_to(cairo, box.width, 0);
    tw_set_colour(cairo, idle_colour);
    cairo_set_line_width(cairo, 1.3);
    cairo_set_dash(cairo, (const double[]){6, 3}, 2, 0);
    paint_with_legend(self, false, "idle power");
    cairo_set_dash(cairo, NULL, 0, 0);
}

static void draw_titles(cairo_t *cairo, const tw_energy_job *job) {
    char title[TW_NOTE_BYTES] = "";
    if (!job->request->command)
        snprintf(title, sizeof title, "%s", tw_base_name(job->log.file.name));
    for (char *const *word = job->request->command; word && *word; word++)
        snprintf(title + strlen(title), sizeof title - strlen(title), "%s ", *word);
    const tw_energy_use *total = &job->total;
    const char *governor = job->governor;
    char mean[96] = "No total";
    char idle[96] = "";
    char subtitle[TW_NOTE_BYTES];
    if (!isnan(total->joules))
        snprintf(mean, sizeof mean, "%.6g J in %.6g s, a mean of %.4g W", total->joules,
                 total->joules / total->watts, total->watts);
    if (!isnan(total->dynamic_joules))
        snprintf(idle, sizeof idle, "; %.6g J above the idle power of %.4g W",
                 total->dynamic_joules, total->idle_watts);
    snprintf(subtitle, sizeof subtitle, "%s%s%s%s", mean, idle, governor ? "; governor " : "",
             governor ? governor : "");
    cairo_save(cairo);
    cairo_set_font_size(cairo, 17);
    tw_draw_fitted(cairo, LEFT, 22, WIDTH, title);
    cairo_restore(cairo);
    tw_draw_fitted(cairo, LEFT, 47, WIDTH + RIGHT - 16, subtitle);
}

twite_status tw_draw_power_figure(tw_energy_job *job) {
    const tw_power_trace *trace = job->trace;
    tw_box box = {LEFT, TOP, WIDTH, HEIGHT};
    tw_canvas canvas;
    tw_canvas_begin(&canvas, &job->plot, job->plot_format, LEFT + WIDTH + RIGHT,
                    TOP + HEIGHT + BELOW);
    cairo_t *cairo = canvas.cairo;
    draw_titles(cairo, job);
    panel self = {cairo, box, {.from = trace->start, .to = trace->end}, power_range(trace), 0};
    tw_axis time = tw_axis_with_unit(trace->start - job->trace_zero, trace->end - job->trace_zero,
                                     "Time", "s");
    tw_axis power = tw_axis_with_unit(self.power.from, self.power.to, "Power", "W");
    tw_draw_axis(cairo, box, &time, TW_SIDE_BOTTOM, true);
    tw_draw_axis(cairo, box, &power, TW_SIDE_LEFT, true);
    for (size_t series = 0; series < trace->series; series++)
        draw_mean(&self, trace, series);
    if (trace->series == 1)
        draw_band(&self, trace);
    draw_idle(&self, job);
    cairo_new_path(cairo);
    tw_draw_frame(cairo, box);
    return tw_canvas_end(&canvas);
}
