/* The roofs, the trials that found them, and kernels beneath them. */
#ifndef TW_APP_BENCH_ROOFLINE_FIGURE_H
#define TW_APP_BENCH_ROOFLINE_FIGURE_H

#include "app/report/canvas.h"
#include "twite/roofline.h"

extern const char *const tw_level_names[TWITE_MEMORY_LEVELS];

typedef struct tw_roofline_mark {
    const char *name;
    bool is_ours;
    twite_roofline_place place; /* One without flops is not drawn. */
} tw_roofline_mark;

typedef struct tw_roofline_figure {
    const char *cpu; /* Or the device. */
    const twite_roofline *roofline;
    const twite_roofline_info *roofs;
    const tw_roofline_mark *marks;
    size_t mark_count;
    const char *warning; /* Shown under the title. It may be empty. */
} tw_roofline_figure;

twite_status tw_draw_roofline(const tw_roofline_figure *figure, tw_output_file *file,
                              tw_figure_format format);

#endif
