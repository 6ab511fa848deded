/* Axes with round ticks, around a box. */
#ifndef TW_APP_REPORT_AXES_H
#define TW_APP_REPORT_AXES_H

#include <math.h>
#include <stdbool.h>

#include "app/report/canvas.h"

typedef struct tw_box {
    double left, top, width, height;
} tw_box;

typedef enum tw_side { TW_SIDE_BOTTOM, TW_SIDE_LEFT, TW_SIDE_RIGHT } tw_side;

typedef struct tw_axis {
    double from, to; /* The values at the box's left and right, or at its bottom and top. */
    char label[64];
    bool whole_ticks;
    bool logarithmic; /* Then `from` is above 0, and below `to`. */
} tw_axis;

/* An axis whose values are scaled to the SI prefix that suits them: "Frequency (MHz)". */
tw_axis tw_axis_with_unit(double from, double to, const char *quantity, const char *unit);

/* From 0 at `from` to 1 at `to`. */
static inline double tw_axis_share(const tw_axis *axis, double value) {
    if (axis->logarithmic)
        return log(value / axis->from) / log(axis->to / axis->from);
    return (value - axis->from) / (axis->to - axis->from);
}

/* Draws ticks and labels outside the box, and with `grid` faint lines across it. */
void tw_draw_axis(cairo_t *cairo, tw_box box, const tw_axis *axis, tw_side side, bool grid);

void tw_draw_frame(cairo_t *cairo, tw_box box);

extern const tw_colour tw_ink;

/* Draws text in ink from the left, and ends it with dots where it would be wider than `room`. */
void tw_draw_fitted(cairo_t *cairo, double x, double y, double room, const char *text);

#endif
