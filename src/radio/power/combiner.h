/* Adds units, in order, into doubles, and hands each finished integration to the sink. */
#ifndef TW_RADIO_POWER_COMBINER_H
#define TW_RADIO_POWER_COMBINER_H

#include "radio/power/backend.h"

typedef struct tw_combiner {
    const tw_layout *layout;
    const tw_backend *backend; /* Says in which order the sums are. */
    double *totals;            /* NULL where an integration is one unit, and needs none. */
    double *squares;           /* NULL without kurtosis. */
    double *partwise;          /* The state of its tests in parts, or NULL. */
    uint64_t *valid_frames;
    float *room; /* For making the products. */
    uint8_t *flags;
    uint64_t frames, lost_frames; /* In the running integration. */
    uint64_t spectra;
} tw_combiner;

twite_status tw_combiner_init(tw_combiner *combiner, tw_arena *arena, const tw_backend *backend);

/* Takes the next unit, and leaves it as it was before its first frame. Fails if the sink stops. */
twite_status tw_combiner_add(tw_combiner *combiner, const tw_sums *unit, size_t frames);

/* Takes the last unit, which has only `frames` frames, perhaps none. Delivers the running
 * integration if it is of all frames, and starts anew. */
twite_status tw_combiner_finish(tw_combiner *combiner, const tw_sums *unit, size_t frames);

/* Gives `sink` what tw_combiner_finish() would deliver now, and changes nothing. At its first
 * frame, the open unit is not read. */
twite_status tw_combiner_preview(const tw_combiner *combiner, tw_unit_place end,
                                 twite_spectrum_sink *sink, void *context);

#endif
