/* The sink that draws an output's spectra, and finds the tones in their mean. The command and
 * Python share it. */
#ifndef TW_APP_LOOK_LOOK_H
#define TW_APP_LOOK_LOOK_H

#include "app/look/tones.h"
#include "io/run/run.h"

typedef struct tw_found_tones {
    const twite_result *result;
    size_t count;
    tw_tone tones[TW_MOST_TONES];
} tw_found_tones;

/* The caller sets the first four, and frees `found`. */
typedef struct tw_look {
    twite_run *const *run; /* It is made before the first spectrum. */
    const char *plot;      /* Or NULL. */
    size_t most_tones;     /* Or 0. */
    bool flattens;
    tw_overview overview;
    tw_output_file file;
    tw_found_tones *found; /* For each tuning. */
    size_t tunings;
} tw_look;

/* Of the name of the plot. */
twite_status tw_look_check(const tw_look *look);

twite_sink tw_look_sink(tw_look *look);

/* NULL if none were looked for. */
const tw_found_tones *tw_look_tones(const tw_look *look, const twite_result *result);

#endif
