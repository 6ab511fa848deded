/* Adds units, in order, into doubles, and hands each finished integration to the sink. */
#ifndef TW_SPECTROMETER_COMBINER_H
#define TW_SPECTROMETER_COMBINER_H

#include "spectrometer/layout.h"
#include "spectrometer/power.h"

typedef struct tw_combiner {
    const tw_layout *layout;
    const tw_power_plan *power; /* Says in which order the sums are. */
    double *totals;             /* NULL where an integration is one unit, and needs none. */
    uint64_t *valid_frames;
    float *values;
    uint64_t frames; /* In the running integration. */
    uint64_t spectra;
} tw_combiner;

twite_status tw_combiner_init(tw_combiner *combiner, tw_arena *arena, const tw_layout *layout,
                              const tw_power_plan *power);

/* Takes the next unit, which spans `frames` frames, and leaves it all zeros. Fails if the sink
 * stops. */
twite_status tw_combiner_add(tw_combiner *combiner, const tw_unit *unit, size_t frames);

/* Takes the last unit, which is incomplete and may be empty. Delivers the running integration if
 * it is of all frames, and starts anew. */
twite_status tw_combiner_finish(tw_combiner *combiner, const tw_unit *unit, size_t frames);

#endif
