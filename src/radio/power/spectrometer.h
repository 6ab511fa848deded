/* The operator that integrates powers, with its engine. */
#ifndef TW_RADIO_POWER_SPECTROMETER_H
#define TW_RADIO_POWER_SPECTROMETER_H

#include "radio/power/combiner.h"
#include "stream/scheduler.h"
#include "stream/threads.h"

/* It is allocated by itself, or as the first member of a struct that a device's executor needs. */
struct twite_spectrometer {
    tw_operator op;
    tw_arena arena;
    tw_layout layout;
    tw_backend backend;
    tw_combiner combiner;
    struct tw_dedispersed *dedispersed; /* Or NULL. */
    tw_threads threads;
    twite_engine engine;
    void (*release)(twite_spectrometer *self); /* Optional. It runs once the threads have ended. */
};

/* The layout has been set. It plans the threads, which the caller may then change.
 * `computes` is as for tw_backend_init(). */
twite_status tw_spectrometer_plan(twite_spectrometer *self, bool computes);

/* In its place where there is a dispersion; see dedispersed.c. */
twite_status tw_dedispersed_plan(twite_spectrometer *self);

/* Ends a create call, whose result so far is `status`. */
twite_status tw_spectrometer_start(twite_spectrometer *self, twite_status status,
                                   twite_spectrometer **created);

#endif
