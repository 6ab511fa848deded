/* Chooses the roofline's trials, and repeats them. */
#ifndef TW_MEASURE_ROOFLINE_SWEEP_H
#define TW_MEASURE_ROOFLINE_SWEEP_H

#include "measure/roofline/caches.h"
#include "measure/roofline/trials.h"
#include "twite/roofline.h"

enum { TW_MOST_CELLS = 256 };

typedef struct tw_sweep_cell {
    tw_trial trial;
    twite_memory_level level;
    double rate; /* The best so far, in elements a second. */
} tw_sweep_cell;

typedef struct tw_roofline_sweep {
    tw_isa isa;
    size_t threads;
    tw_caches caches;
    /* The least working set, of all threads, that was timed for each level; 0 if none was. */
    size_t first_bytes[TWITE_MEMORY_LEVELS];
    size_t count;
    tw_sweep_cell cells[TW_MOST_CELLS];
} tw_roofline_sweep;

/* Sets the cells, from the fields before them. */
void tw_roofline_sweep_plan(tw_roofline_sweep *sweep);

/* The caller has set `isa` and `threads`, and `options->seconds` is not 0. */
twite_status tw_roofline_sweep_run(tw_roofline_sweep *sweep, const twite_roofline_options *options);

/* The paper's kernel, with chains so long that their loads and stores vanish. */
tw_trial tw_peak_trial(bool doubles);

#endif
