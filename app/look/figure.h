/* What the figures of spectra and of profiles share: a title, and panels one below another. */
#ifndef TW_APP_LOOK_FIGURE_H
#define TW_APP_LOOK_FIGURE_H

#include "app/report/axes.h"
#include "io/write/naming.h"
#include "twite/io.h"

enum { TW_FIGURE_LEFT = 90, TW_FIGURE_RIGHT = 110, TW_FIGURE_TOP = 66, TW_BELOW_PANEL = 66 };

/* With the number of the run's tuning. The file must be closed even on failure. */
twite_status tw_open_plot(tw_output_file *file, const char *path, const tw_naming *naming);

static inline tw_box tw_box_below(tw_box box, double height) {
    return (tw_box){box.left, box.top + box.height + TW_BELOW_PANEL, box.width, height};
}

/* Starts a canvas that ends below this panel. */
void tw_begin_figure(tw_canvas *canvas, tw_output_file *file, tw_figure_format format, tw_box last);

/* The input and the source, and then a line with the facts and the start. */
void tw_draw_titles(cairo_t *cairo, const twite_axes *axes, const char *facts);

/* For the axis of values that are no plain powers. */
const char *tw_value_label(const twite_axes *axes);

/* From edge to edge of the band. */
tw_axis tw_frequency_axis(const twite_axes *axes);

/* Draws a whole panel, with a line through values that are evenly spread along `across`. It has a
 * break at each NaN. Where they are more than the pixels, it spans all those of each. */
void tw_draw_series(cairo_t *cairo, tw_box box, const double *values, size_t count,
                    const tw_axis *across, const char *label);

#endif
