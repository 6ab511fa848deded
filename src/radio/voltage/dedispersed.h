/* The operator that gives the frames of a convolving filter bank, with its engine.
 *
 * It hands them, in order and aligned, to a second engine that takes each as a row of floats. That
 * one is a channelizer with no transform, so gains, rounding and their checks are the usual ones.
 */
#ifndef TW_RADIO_VOLTAGE_DEDISPERSED_H
#define TW_RADIO_VOLTAGE_DEDISPERSED_H

#include "radio/dedisperse/convolver.h"
#include "stream/scheduler.h"
#include "stream/threads.h"

/* The caller sets the convolver's overlap, and the next two fields. */
typedef struct tw_dedispersed_voltages {
    tw_operator op;
    tw_convolver convolver;
    twite_engine *rows; /* It owns this operator. Its time steps are floats. */
    float missing;      /* Stands for a lost value. */
    float *turns;       /* A pair for each frame of a transform. */
    /* A transform's part of a partial has the frames of each input, and then whether each was
     * valid.
     */
    size_t inputs, input_floats, transform_bytes;
    tw_transform_count count;
    /* To align: a circle of such parts, and the advance of each channel of the band. */
    char *waiting;
    size_t depth;
    uint64_t *advances;
    const char *latest; /* The part of the newest transform. */
    tw_threads threads;
    twite_engine engine;
} tw_dedispersed_voltages;

twite_status tw_dedispersed_voltages_start(tw_dedispersed_voltages *self, tw_arena *arena,
                                           size_t threads);

#endif
