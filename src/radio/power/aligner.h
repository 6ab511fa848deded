/* Holds back the sums of each channel until the latest channel has come to the same spectrum.
 *
 * A channel is advanced by some whole spectra and an edge. Its integrations start so many frames
 * after those of the common grid. So a transform has a cell more than it otherwise would: the first
 * is of the integration before that in which the transform starts.
 */
#ifndef TW_RADIO_POWER_ALIGNER_H
#define TW_RADIO_POWER_ALIGNER_H

#include "radio/dedisperse/convolver.h"
#include "radio/power/combiner.h"

typedef struct tw_aligner {
    const tw_overlap *overlap;
    tw_combiner *combiner;
    int32_t *edges;    /* For each channel of the band, */
    uint32_t *spectra; /* as is this. */
    double *waiting;   /* A circle of spectra, each with its sums and then its squares. */
    size_t depth, sum_count, value_count;
    /* A circle of transforms, with how many each input had lost before it. */
    uint64_t *losses;
    size_t history;
    char *cell;       /* For the combiner. */
    uint64_t *counts; /* Of the valid frames in each channel of an input. */
    uint64_t next;    /* The spectrum. */
} tw_aligner;

twite_status tw_aligner_create(tw_arena *arena, const tw_overlap *overlap, tw_combiner *combiner,
                               tw_aligner **created);

/* Takes the cells of the next transform, and leaves them zeros. `valid` has a byte for each input.
 * Fails if the sink stops. */
twite_status tw_aligner_add(tw_aligner *self, uint64_t transform, char *cells, const char *valid);

void tw_aligner_restart(tw_aligner *self);

#endif
