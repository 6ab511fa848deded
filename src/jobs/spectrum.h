/* From a recording to a file of spectra, and perhaps a plot. */
#ifndef TW_JOBS_SPECTRUM_H
#define TW_JOBS_SPECTRUM_H

#include "formats/radio/recording.h"
#include "formats/text.h"
#include "jobs/progress.h"
#include "jobs/tones.h"

/* Indexed by twite_window, twite_products and twite_arithmetic; each ends with NULL. */
extern const char *const tw_window_names[], *const tw_products_names[],
                                                *const tw_arithmetic_names[];

typedef struct tw_spectrum_request {
    const char *input, *input_format; /* The formats may be NULL. */
    const char *output, *output_format;
    const char *plot; /* Or NULL. */
    bool force;
    tw_recording given;
    size_t channels;
    uint64_t integrate; /* 0 for all, or for `tsamp` to decide where that is not 0. */
    double tsamp;
    twite_window window;
    twite_products products;
    twite_arithmetic arithmetic;
    size_t threads; /* 0 for the library's default. */
    size_t tones;   /* The most to list. */
    tw_observer observer;
} tw_spectrum_request;

/* Times and frequencies are NaN where the rate is unknown. */
typedef struct tw_spectrum_result {
    tw_recording recording;
    twite_spectrometer_info spectrometer;
    uint64_t samples;      /* Time steps read. */
    uint64_t lost_samples; /* Of those, in frames that were left out of a spectrum's mean. */
    uint64_t spectra;
    uint64_t frames; /* In each spectrum. */
    double lowest_frequency, channel_width;
    double seconds; /* That the job took. */
    size_t tone_count;
    tw_tone tones[TW_MOST_TONES];
} tw_spectrum_result;

/* An interrupt ends the input early, and is no failure if there is a spectrum by then. */
twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_spectrum_result *result,
                             tw_notes *notes);

#endif
