/* From a recording to a file of spectra, and perhaps a plot. */
#ifndef TW_JOBS_SPECTRUM_H
#define TW_JOBS_SPECTRUM_H

#include "jobs/framing.h"
#include "jobs/tones.h"

/* Indexed by twite_products, and ends with NULL. */
extern const char *const tw_products_names[];

typedef struct tw_spectrum_request {
    tw_framing_request framing;
    const char *plot;   /* Or NULL. */
    uint64_t integrate; /* 0 for all, or for `tsamp` to decide where that is not 0. */
    double tsamp;
    twite_products products;
    size_t tones; /* The most to list. */
} tw_spectrum_request;

typedef struct tw_spectrum_result {
    tw_framing_result framing;
    uint64_t frames; /* In each spectrum. */
    size_t tone_count;
    tw_tone tones[TW_MOST_TONES];
} tw_spectrum_result;

/* An interrupt ends the input early, and is no failure if there is a spectrum by then. */
twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_spectrum_result *result,
                             tw_notes *notes);

#endif
