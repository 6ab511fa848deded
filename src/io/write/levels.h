/* The running mean of each channel of a series of spectra. A glitch does not move it, and it
 * follows a step within a few blocks of spectra.
 *
 * A gap is filled with these means, and a pulse search adds the filling up over all channels and
 * hundreds of spectra. A bias of a thousandth of the noise would show there. So a block goes into a
 * plain mean either whole or not at all: there are no medians, and no value is clipped.
 */
#ifndef TW_IO_WRITE_LEVELS_H
#define TW_IO_WRITE_LEVELS_H

#include <stdint.h>

#include "core/memory.h"
#include "twite/core.h"

/* A step has been noticed this many spectra after it, unless it is very small. */
enum { TW_LEVELS_DELAY = 64 };

typedef struct tw_levels {
    size_t count;
    size_t powers;          /* The first this many channels rise and fall with the band's gain. */
    uint64_t spectra;       /* Added so far. */
    uint64_t band_step;     /* The spectrum at which a step of the whole band was last noticed. */
    double rise, fall;      /* The evidence for the next such step. */
    uint64_t band_onset;    /* Where that evidence began. */
    bool band_was_odd;      /* In the last block. */
    double *sums, *squares; /* Of the open block, */
    uint8_t *missing;       /* and how many values it lacks. */
    float *deviations;
    struct tw_level *channels;
} tw_levels;

twite_status tw_levels_init(tw_levels *levels, tw_arena *arena, size_t count, size_t powers);

/* A NaN is a missing value. A `whole` spectrum has none. */
void tw_levels_add(tw_levels *levels, const float *values, bool whole);

/* The mean of a channel around one of the latest spectra, or NaN if it has had no value. Near a
 * step, the channel's value before that spectrum tells which side of the step it is on. */
float tw_levels_at(const tw_levels *levels, size_t channel, uint64_t spectrum, float value_before);

#endif
