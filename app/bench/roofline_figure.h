/* The roofs, the trials that found them, and kernels beneath them. */
#ifndef TW_APP_BENCH_ROOFLINE_FIGURE_H
#define TW_APP_BENCH_ROOFLINE_FIGURE_H

#include "app/bench/survey.h"
#include "app/report/canvas.h"

extern const char *const tw_level_names[TWITE_MEMORY_LEVELS];

twite_status tw_draw_roofline(const tw_survey *survey, tw_output_file *file,
                              tw_figure_format format);

#endif
