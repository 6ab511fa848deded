/* From a recording to a file of the complex spectrum of every frame. */
#ifndef TW_APP_RADIO_CHANNELIZE_JOB_H
#define TW_APP_RADIO_CHANNELIZE_JOB_H

#include "app/radio/framing_job.h"

typedef struct tw_channelize_request {
    tw_framing_request framing;
    size_t bits; /* 8 or 32; 0 for 8 where that is sure to keep every channel. */
    tw_order order;
    double gain; /* 0 to have one chosen. */
} tw_channelize_request;

typedef struct tw_channelize_result {
    /* A clipped share is of the real and imaginary parts that were not lost, and an underflow
     * share of the channels whose rounding error is not 20 dB under their power. */
    tw_framing_result framing;
    const char *format;
} tw_channelize_result;

/* An interrupt ends the input early, and is no failure if there is a whole frame by then. `result`
 * starts as zeros, and its framing must be freed even on failure. */
twite_status tw_channelize_run(const tw_channelize_request *request, tw_channelize_result *result,
                               tw_notes *notes);

#endif
