#include "app/report/bar_figure.h"

#include <math.h>
#include <stdio.h>

#include "app/report/axes.h"

enum { WIDTH = 1000, LEFT = 210, RIGHT = 30, TOP = 40, BOTTOM = 56, BAR = 15, GAP = 12 };

static const tw_colour colours[TW_BAR_SERIES] = {{0, 0.45, 0.7}, {0.9, 0.62, 0}, {0, 0.62, 0.45}};

static size_t bars_of(const tw_bar_group *group) {
    size_t bars = 0;
    for (size_t series = 0; series < TW_BAR_SERIES; series++)
        bars += isnan(group->values[series]) ? 0U : 1U;
    return bars;
}

/* Returns the width of its text. */
static double draw_bar(cairo_t *cairo, size_t series, tw_box bar, const char *text) {
    tw_set_colour(cairo, colours[series]);
    cairo_rectangle(cairo, bar.left, bar.top + 1, bar.width, bar.height - 2);
    cairo_fill(cairo);
    tw_set_colour(cairo, tw_ink);
    return tw_draw_text(cairo, bar.left + bar.width + 6, bar.top + bar.height / 2, 0, text);
}

static void draw_legend(cairo_t *cairo, const tw_bar_figure *figure) {
    double x = LEFT;
    for (size_t series = 0; series < TW_BAR_SERIES; series++) {
        bool used = false;
        for (size_t i = 0; i < figure->count; i++)
            used = used || !isnan(figure->groups[i].values[series]);
        if (used)
            x += draw_bar(cairo, series, (tw_box){x, 12, BAR, BAR}, figure->series[series]) +
                 3 * BAR;
    }
}

twite_status tw_draw_bars(const tw_bar_figure *figure, tw_output_file *file,
                          tw_figure_format format) {
    tw_box box = {LEFT, TOP, WIDTH - LEFT - RIGHT, GAP};
    tw_axis axis = {0};
    for (const tw_bar_group *group = figure->groups; group < figure->groups + figure->count;
         group++) {
        box.height += (double)(bars_of(group) * BAR + GAP);
        for (size_t series = 0; series < TW_BAR_SERIES; series++)
            axis.to = fmax(axis.to, 1.1 * group->values[series]);
    }
    snprintf(axis.label, sizeof axis.label, "%s (%s)", figure->quantity, figure->unit);
    int height = TOP + (int)box.height + BOTTOM;
    tw_canvas canvas;
    tw_canvas_begin(&canvas, file, format, WIDTH, height + (*figure->warning ? 2 * GAP : 0));
    cairo_t *cairo = canvas.cairo;
    tw_draw_axis(cairo, box, &axis, TW_SIDE_BOTTOM, true);
    double y = TOP + GAP;
    for (const tw_bar_group *group = figure->groups; group < figure->groups + figure->count;
         group++) {
        tw_draw_text(cairo, LEFT - 10, y + (double)bars_of(group) * BAR / 2, 1, group->name);
        for (size_t series = 0; series < TW_BAR_SERIES; series++) {
            double value = group->values[series];
            if (isnan(value))
                continue;
            char number[32];
            snprintf(number, sizeof number, value < 100 ? "%.3g" : "%.0f", value);
            draw_bar(cairo, series, (tw_box){LEFT, y, tw_axis_share(&axis, value) * box.width, BAR},
                     number);
            y += BAR;
        }
        y += GAP;
    }
    tw_draw_frame(cairo, box);
    draw_legend(cairo, figure);
    tw_draw_warning(cairo, LEFT, height + GAP / 2.0, figure->warning);
    return tw_canvas_end(&canvas);
}
