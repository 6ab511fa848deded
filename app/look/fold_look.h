/* The sink that draws folded profiles: their sum, and phase against frequency and against time. The
 * command and Python share it. */
#ifndef TW_APP_LOOK_FOLD_LOOK_H
#define TW_APP_LOOK_FOLD_LOOK_H

#include "app/report/canvas.h"
#include "io/run/run.h"

/* Rows of profiles, each with the frames that it has. */
typedef struct tw_profile_stack {
    size_t rows;
    double *sums, *frames;
} tw_profile_stack;

/* The caller sets the first two, and the rest to zeros. */
typedef struct tw_fold_look {
    twite_run *const *run; /* It is made before the first block. */
    const char *plot;
    const twite_axes *axes;
    tw_output_file file;
    tw_arena arena;
    tw_profile_stack by_frequency, by_time;
    uint64_t subints_a_row;
    double last_seconds; /* When the rows run out, pairs of them merge. */
    double *room;        /* For one profile. */
} tw_fold_look;

twite_sink tw_fold_look_sink(tw_fold_look *look);

#endif
