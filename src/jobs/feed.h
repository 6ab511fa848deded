/* Takes a reader's samples through a spectrometer, until they end or the user interrupts. */
#ifndef TW_JOBS_FEED_H
#define TW_JOBS_FEED_H

#include "formats/radio/reader.h"

typedef struct tw_feed {
    tw_reader *reader;
    twite_spectrometer *spectrometer;
    /* Called a few times a second, after the spectra so far have reached the sink. */
    twite_status (*checkpoint)(void *context);
    void *context;
    uint64_t steps; /* Fed so far. */
} tw_feed;

/* TWITE_ERROR_STOPPED means that the sink stopped it. */
twite_status tw_feed_run(tw_feed *feed);

#endif
