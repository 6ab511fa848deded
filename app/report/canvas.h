/* A figure in PNG, SVG or PDF, drawn with cairo. One unit is a pixel of the PNG. */
#ifndef TW_APP_REPORT_CANVAS_H
#define TW_APP_REPORT_CANVAS_H

#include <cairo.h>

#include "io/file/output_file.h"

typedef enum tw_figure_format {
    TW_FIGURE_PNG,
    TW_FIGURE_SVG,
    TW_FIGURE_PDF,
    TW_FIGURE_URL /* SVG as a data URL, within a file that goes on and is not committed. */
} tw_figure_format;

typedef struct tw_canvas {
    cairo_t *cairo;
    tw_figure_format format;
    tw_output_file *file;
    twite_status written;
} tw_canvas;

typedef struct tw_colour {
    double red, green, blue;
} tw_colour;

/* By the extension. */
twite_status tw_figure_format_for(const char *path, tw_figure_format *format);

/* Starts a white figure. The canvas must stay in place, and any failure shows at the end. */
void tw_canvas_begin(tw_canvas *canvas, tw_output_file *file, tw_figure_format format, int width,
                     int height);

/* Writes the figure, commits its file, and frees the canvas. */
twite_status tw_canvas_end(tw_canvas *canvas);

void tw_set_colour(cairo_t *cairo, tw_colour colour);

/* Draws one line of text, centred on `y`, and returns its width. `align` is 0 where `x` is its
 * left end, 0.5 for its middle, 1 for its right end. */
double tw_draw_text(cairo_t *cairo, double x, double y, double align, const char *text);

/* Draws text in red, from the left, for a figure that cannot be trusted. */
void tw_draw_warning(cairo_t *cairo, double x, double y, const char *text);

#endif
