/* Tells lost time from the wander of the clock that stamped a recording's captures. */
#ifndef TW_IO_READ_SIGMF_CLOCK_H
#define TW_IO_READ_SIGMF_CLOCK_H

#include <stddef.h>

#include "twite/core.h"

/* From one dated capture to the next, in seconds. */
typedef struct tw_clock_step {
    double sampled; /* What the samples between them span. */
    double slip;    /* How much more the stamps say. */
    double jump;    /* The part of the slip that is believed. */
} tw_clock_step;

/* Sets each `jump`. The stamps may have been rounded by `resolution`. */
twite_status tw_find_clock_jumps(tw_clock_step *steps, size_t count, double resolution);

#endif
