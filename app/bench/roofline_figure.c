/* Names stand in a legend, and marks carry only numbers, so that no text can cross other text. */
#include "app/bench/roofline_figure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/report/axes.h"
#include "core/integer.h"
#include "io/text/text.h"

enum { WIDTH = 1100, LEAST_HEIGHT = 640, LEFT = 86, TOP = 48, BOTTOM = 60, PLOT_WIDTH = 690 };
enum { LEGEND_LEFT = LEFT + PLOT_WIDTH + 24, KEY_WIDTH = 48, LINE = 20, ROOF_LINES = 11 };
enum { MOST_MARKS = 64, MARK_RADIUS = 5, LABEL_RADIUS = 9 };

const char *const tw_level_names[TWITE_MEMORY_LEVELS] = {"L1", "L2", "L3", "DRAM"};

static const tw_colour level_colours[TWITE_MEMORY_LEVELS] = {
    {0.8, 0.47, 0.65}, {0.9, 0.62, 0}, {0, 0.62, 0.45}, {0, 0.45, 0.7}};

typedef struct spot {
    double x, y;
} spot;

typedef struct drawing {
    const tw_survey *survey;
    cairo_t *cairo;
    tw_box box;
    tw_axis across, up;
    double legend_y;
    size_t count;
    const tw_roofline_mark *marks[MOST_MARKS];
    spot labels[MOST_MARKS];
} drawing;

static double highest_ceiling(const twite_roofline_info *roofs) {
    return fmax(roofs->peak_gflops[0], roofs->fma_add_gflops[0]);
}

static void choose_axes(drawing *self) {
    const twite_roofline_info *roofs = &self->survey->roofs;
    double slowest = roofs->bandwidth_gbs[TWITE_LEVEL_DRAM];
    self->across = (tw_axis){0.1, fmax(200, 2 * highest_ceiling(roofs) / slowest),
                             "Arithmetic intensity (flop/byte)", .logarithmic = true};
    self->up = (tw_axis){self->across.from * slowest, 1.6 * highest_ceiling(roofs),
                         "Speed (GFLOPS)", .logarithmic = true};
    for (size_t i = 0; i < self->count; i++) {
        const twite_roofline_place *place = &self->marks[i]->place;
        self->across.from = fmin(self->across.from, place->intensity / 2);
        self->across.to = fmax(self->across.to, place->intensity * 2);
        self->up.from = fmin(self->up.from, place->gflops / 2);
        self->up.to = fmax(self->up.to, place->gflops * 2);
    }
}

static spot spot_of(const drawing *self, double intensity, double gflops) {
    return (spot){self->box.left + tw_axis_share(&self->across, intensity) * self->box.width,
                  self->box.top + (1 - tw_axis_share(&self->up, gflops)) * self->box.height};
}

static spot spot_of_mark(const drawing *self, size_t index) {
    return spot_of(self, self->marks[index]->place.intensity, self->marks[index]->place.gflops);
}

static void draw_line(cairo_t *cairo, spot from, spot to) {
    cairo_move_to(cairo, from.x, from.y);
    cairo_line_to(cairo, to.x, to.y);
    cairo_stroke(cairo);
}

static void add_to_legend(drawing *self, const char *text) {
    tw_draw_fitted(self->cairo, LEGEND_LEFT + KEY_WIDTH, self->legend_y,
                   WIDTH - LEGEND_LEFT - KEY_WIDTH - 8, text);
    self->legend_y += LINE;
}

/* In the current colour and dashes. */
static void draw_roof(drawing *self, spot from, spot to, const char *name, double value,
                      const char *unit) {
    cairo_set_line_width(self->cairo, 2);
    draw_line(self->cairo, from, to);
    draw_line(self->cairo, (spot){LEGEND_LEFT, self->legend_y},
              (spot){LEGEND_LEFT + KEY_WIDTH - 10, self->legend_y});
    char text[64];
    snprintf(text, sizeof text, "%s: %.*f %s", name, value < 100, value, unit);
    add_to_legend(self, text);
}

static double fastest_bandwidth(const twite_roofline_info *roofs) {
    return fmax(roofs->bandwidth_gbs[0], roofs->bandwidth_gbs[TWITE_LEVEL_DRAM]);
}

static void draw_roofs(drawing *self) {
    const twite_roofline_info *roofs = &self->survey->roofs;
    const struct {
        const char *name;
        double gflops, dashes[2];
    } ceilings[] = {{"f32 FMA + add", roofs->fma_add_gflops[0], {12, 3}},
                    {"f32 FMA", roofs->peak_gflops[0], {1, 0}},
                    {"f64 FMA + add", roofs->fma_add_gflops[1], {2, 3}},
                    {"f64 FMA", roofs->peak_gflops[1], {6, 5}}};
    for (size_t i = 0; i < TW_COUNT(ceilings); i++) {
        double gflops = ceilings[i].gflops;
        if (isnan(gflops))
            continue;
        tw_set_colour(self->cairo, tw_ink);
        cairo_set_dash(self->cairo, ceilings[i].dashes, ceilings[i].dashes[1] > 0 ? 2 : 0, 0);
        double ridge = fmax(gflops / fastest_bandwidth(roofs), self->across.from);
        draw_roof(self, spot_of(self, ridge, gflops), spot_of(self, self->across.to, gflops),
                  ceilings[i].name, gflops, "GFLOPS");
    }
    cairo_set_dash(self->cairo, NULL, 0, 0);
    double top = highest_ceiling(roofs);
    for (size_t level = 0; level < TWITE_MEMORY_LEVELS; level++) {
        double gbs = roofs->bandwidth_gbs[level];
        if (isnan(gbs))
            continue;
        tw_set_colour(self->cairo, level_colours[level]);
        double first = fmax(self->across.from, self->up.from / gbs);
        double ridge = fmax(top / gbs, first);
        draw_roof(self, spot_of(self, first, fmin(first * gbs, top)), spot_of(self, ridge, top),
                  tw_level_names[level], gbs, "GB/s");
    }
}

static void draw_dot(cairo_t *cairo, tw_colour colour, spot at) {
    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, 0.5);
    cairo_arc(cairo, at.x, at.y, 2.2, 0, 2 * M_PI);
    cairo_fill(cairo);
}

static void draw_trials(drawing *self) {
    twite_roofline_trial trial = {.size = sizeof trial};
    bool on_cpu = self->survey->roofs.isa;
    for (size_t i = 0; i < self->survey->roofs.trials; i++) {
        if (twite_roofline_describe_trial(self->survey->roofline, i, &trial) == TWITE_OK &&
            strcmp(trial.kernel, on_cpu ? "update" : "copy") == 0 && trial.precision == TWITE_F32 &&
            trial.gflops > self->up.from && trial.gflops / trial.gbs < self->across.to)
            draw_dot(self->cairo, level_colours[trial.level],
                     spot_of(self, trial.gflops / trial.gbs, trial.gflops));
    }
    draw_dot(self->cairo, tw_ink, (spot){LEGEND_LEFT + 19, self->legend_y});
    add_to_legend(self, on_cpu ? "FMA chains in place, f32" : "FMA chains, f32");
    self->legend_y += LINE / 2.0;
}

static void draw_mark(cairo_t *cairo, const tw_roofline_mark *mark, spot at) {
    if (mark->is_ours)
        cairo_arc(cairo, at.x, at.y, MARK_RADIUS, 0, 2 * M_PI);
    else
        cairo_rectangle(cairo, at.x - MARK_RADIUS, at.y - MARK_RADIUS, 2 * MARK_RADIUS,
                        2 * MARK_RADIUS);
    tw_set_colour(cairo, level_colours[mark->place.level]);
    cairo_fill_preserve(cairo);
    tw_set_colour(cairo, tw_ink);
    cairo_set_line_width(cairo, 1);
    cairo_stroke(cairo);
}

static bool is_near(spot a, spot b, double distance) {
    return hypot(a.x - b.x, a.y - b.y) < distance;
}

/* Of the frame, the roofs, the marks, and the labels before this one. */
static bool is_clear(const drawing *self, spot at, size_t label) {
    tw_box box = self->box;
    if (fabs(at.x - box.left - box.width / 2) > box.width / 2 - LABEL_RADIUS ||
        fabs(at.y - box.top - box.height / 2) > box.height / 2 - LABEL_RADIUS)
        return false;
    for (size_t i = 0; i < self->count; i++) {
        if (is_near(at, spot_of_mark(self, i), LABEL_RADIUS + MARK_RADIUS) ||
            (i < label && is_near(at, self->labels[i], 2 * LABEL_RADIUS)))
            return false;
    }
    const twite_roofline_info *roofs = &self->survey->roofs;
    double intensity =
        self->across.from * pow(self->across.to / self->across.from, (at.x - box.left) / box.width);
    for (size_t i = 0; i < TWITE_MEMORY_LEVELS; i++) {
        double roof = fmin(intensity * roofs->bandwidth_gbs[i], highest_ceiling(roofs));
        double ceiling = (i < 2 ? roofs->peak_gflops : roofs->fma_add_gflops)[i % 2];
        if (is_near(at, spot_of(self, intensity, roof), 1.5 * LABEL_RADIUS) ||
            is_near(at, spot_of(self, intensity, ceiling), LABEL_RADIUS))
            return false;
    }
    return true;
}

/* The nearest clear spot, on rings around the mark. */
static spot place_label(const drawing *self, size_t index) {
    enum { DIRECTIONS = 12, RINGS = 24 };
    spot mark = spot_of_mark(self, index);
    for (int i = 0; i < DIRECTIONS * RINGS; i++) {
        int ring = i / DIRECTIONS;
        double radius = MARK_RADIUS + 1 + LABEL_RADIUS * (ring + 1);
        double angle = 2 * M_PI * i / DIRECTIONS;
        spot at = {mark.x + radius * cos(angle), mark.y + radius * sin(angle)};
        if (is_clear(self, at, index))
            return at;
    }
    return mark;
}

static void draw_marks(drawing *self) {
    cairo_t *cairo = self->cairo;
    for (size_t i = 0; i < self->count; i++) {
        spot mark = spot_of_mark(self, i);
        spot label = self->labels[i] = place_label(self, i);
        double distance = hypot(label.x - mark.x, label.y - mark.y);
        double share = 1 - LABEL_RADIUS / fmax(distance, LABEL_RADIUS);
        tw_set_colour(cairo, tw_ink);
        cairo_set_line_width(cairo, 0.7);
        draw_line(cairo, mark,
                  (spot){mark.x + share * (label.x - mark.x), mark.y + share * (label.y - mark.y)});
    }
    for (size_t i = 0; i < self->count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        draw_mark(cairo, self->marks[i], spot_of_mark(self, i));
        tw_draw_text(cairo, self->labels[i].x, self->labels[i].y, 0.5, number);
        draw_mark(cairo, self->marks[i], (spot){LEGEND_LEFT + MARK_RADIUS, self->legend_y});
        tw_draw_text(cairo, LEGEND_LEFT + KEY_WIDTH - 10, self->legend_y, 1, number);
        add_to_legend(self, self->marks[i]->name);
    }
    if (self->count > 0)
        add_to_legend(self, "(coloured by the level of its roof)");
}

twite_status tw_draw_roofline(const tw_survey *survey, tw_output_file *file,
                              tw_figure_format format) {
    drawing self = {survey, .legend_y = TOP + LINE / 2.0};
    for (size_t i = 0; i < survey->point_count && self.count < MOST_MARKS; i++) {
        if (survey->points[i].place.gflops > 0)
            self.marks[self.count++] = &survey->points[i];
    }
    int height = (int)tw_max(LEAST_HEIGHT, TOP + (ROOF_LINES + self.count + 1) * LINE);
    self.box = (tw_box){LEFT, TOP, PLOT_WIDTH, height - TOP - BOTTOM};
    choose_axes(&self);
    tw_canvas canvas;
    tw_canvas_begin(&canvas, file, format, WIDTH, height);
    self.cairo = canvas.cairo;
    tw_draw_axis(self.cairo, self.box, &self.across, TW_SIDE_BOTTOM, true);
    tw_draw_axis(self.cairo, self.box, &self.up, TW_SIDE_LEFT, true);
    draw_roofs(&self);
    draw_trials(&self);
    draw_marks(&self);
    tw_draw_frame(self.cairo, self.box);
    char title[TW_NOTE_BYTES];
    if (survey->roofs.isa)
        snprintf(title, sizeof title, "Roofline: %s%s%s, %zu thread%s", survey->cpu,
                 *survey->cpu ? ", " : "", survey->roofs.isa, survey->roofs.threads,
                 survey->roofs.threads == 1 ? "" : "s");
    else
        snprintf(title, sizeof title, "Roofline: %s", survey->cpu);
    cairo_set_font_size(self.cairo, 15);
    tw_draw_text(self.cairo, LEFT, *survey->load.warning ? TOP / 2.0 - LINE / 2.0 : TOP / 2.0, 0,
                 title);
    tw_draw_warning(self.cairo, LEFT, TOP / 2.0 + LINE / 2.0, survey->load.warning);
    return tw_canvas_end(&canvas);
}
