/* Shows a run in a browser: a sink for its spectra, its status, and the server of both. */
#ifndef TW_APP_SERVE_MONITOR_H
#define TW_APP_SERVE_MONITOR_H

#include "io/read/facts.h"
#include "io/run/run.h"

typedef struct tw_monitor tw_monitor;

/* A process has one, which serves from now until the process ends. `*run` is made before the first
 * spectrum. */
twite_status tw_monitor_start(const char *place, const char *input, twite_run *const *run,
                              tw_speller *spell, tw_monitor **started);

const char *tw_monitor_url(const tw_monitor *self);

/* For an output of powers. */
twite_sink tw_monitor_sink(tw_monitor *self);

#endif
