/* Takes a reader's samples through spectrometers, until they end, are retuned, or the user
 * interrupts. */
#ifndef TW_APP_RADIO_FEED_H
#define TW_APP_RADIO_FEED_H

#include "io/read/reader.h"

typedef struct tw_feed {
    tw_reader *reader;
    twite_spectrometer *const *spectrometers;
    size_t count;
    /* Called a few times a second, after the spectra so far have reached the sinks. */
    twite_status (*checkpoint)(void *context);
    void *context;
    uint64_t *steps; /* Counts what is fed. */
    bool retuned;
} tw_feed;

/* Finishes the spectrometers. TWITE_ERROR_STOPPED means that a sink stopped it. */
twite_status tw_feed_run(tw_feed *feed);

/* The same for no more than `steps`, after which it only flushes them. */
twite_status tw_feed_part(tw_feed *feed, uint64_t steps);

/* Does what tw_feed_run() does, in another way. */
typedef struct tw_feeder {
    twite_status (*run)(void *context, tw_feed *feed);
    void *context;
} tw_feeder;

#endif
