/* A power trace, with the idle time shaded and the idle power as a dashed line. */
#ifndef TW_APP_ENERGY_FIGURE_H
#define TW_APP_ENERGY_FIGURE_H

#include "app/energy/power_trace.h"
#include "app/report/canvas.h"

typedef struct tw_power_figure {
    const tw_power_trace *trace;
    const char *title, *subtitle;
    double zero;       /* The trace's time at the axis's 0. */
    double run_from;   /* The trace before this time is idle. */
    double idle_watts; /* Or NaN. */
} tw_power_figure;

/* Commits the file. */
twite_status tw_draw_power_figure(tw_output_file *file, tw_figure_format format,
                                  const tw_power_figure *figure);

#endif
