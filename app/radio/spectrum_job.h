/* From a recording to files of spectra, and perhaps a plot. */
#ifndef TW_APP_RADIO_SPECTRUM_JOB_H
#define TW_APP_RADIO_SPECTRUM_JOB_H

#include "app/radio/feed.h"
#include "app/radio/framing_job.h"

/* Indexed by twite_products, and ends with NULL. */
extern const char *const tw_products_names[];

enum { TW_MOST_ALSO = 15 };

typedef struct tw_resolution_request {
    const char *output;
    size_t channels;
    uint64_t integrate; /* 0 for all. */
} tw_resolution_request;

typedef struct tw_spectrum_request {
    tw_framing_request framing;
    const char *plot, *mask, *device; /* Or NULL. */
    uint64_t integrate;               /* 0 for all, or for `tsamp` to decide where that is not 0. */
    double tsamp;
    twite_products products;
    bool has_products; /* The user has chosen them. */
    double kurtosis;   /* Standard deviations, or 0. */
    bool blank_dc;
    size_t bits;  /* Of a .fil: 8, or else 32. */
    double gain;  /* Of 8 bits; 0 for a scale for each channel. */
    size_t tones; /* The most to list. */
    tw_resolution_request also[TW_MOST_ALSO];
    size_t also_count;
    tw_feeder feeder; /* All zeros for tw_feed_run(). */
} tw_spectrum_request;

/* An interrupt ends the input early, and is no failure if there is a spectrum by then. `result`
 * starts as zeros, and must be freed even on failure. */
twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_framing_result *result,
                             tw_notes *notes);

#endif
