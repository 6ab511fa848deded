/* Horizontal bars, in groups. */
#ifndef TW_APP_REPORT_BAR_FIGURE_H
#define TW_APP_REPORT_BAR_FIGURE_H

#include "app/report/canvas.h"

enum { TW_BAR_SERIES = 3 };

typedef struct tw_bar_group {
    const char *name;
    double values[TW_BAR_SERIES]; /* Above 0, or NaN for no bar. */
} tw_bar_group;

typedef struct tw_bar_figure {
    const char *quantity, *unit;
    const char *series[TW_BAR_SERIES];
    const tw_bar_group *groups;
    size_t count;        /* 1 or more. */
    const char *warning; /* Shown below the axis. It may be empty. */
} tw_bar_figure;

twite_status tw_draw_bars(const tw_bar_figure *figure, tw_output_file *file,
                          tw_figure_format format);

#endif
