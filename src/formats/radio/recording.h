/* What is known about a recording of voltages, and how it is known. */
#ifndef TW_FORMATS_RADIO_RECORDING_H
#define TW_FORMATS_RADIO_RECORDING_H

#include <stdbool.h>
#include <stddef.h>

#include "formats/utc.h"
#include "twite/spectrometer.h"

/* Samples are little-endian in files, and go to the library as they are. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the commands need a little-endian machine"
#endif

typedef struct tw_dtype {
    const char *name; /* SigMF's. */
    twite_sample_type type;
    bool complex_samples;
    size_t bits; /* Of one real number. */
} tw_dtype;

/* NULL if there is no such type. */
const tw_dtype *tw_dtype_named(const char *name);
const tw_dtype *tw_dtype_of(twite_sample_type type, bool complex_samples);

#define TW_DTYPE_NAMES "ri8, ru8, ri16_le, rf32_le, ci8, cu8, ci16_le or cf32_le"

enum { TW_MOST_POLS = 2, TW_NAME_BYTES = 256 };

/* Anything past these is a mistake, most often of units. */
#define TW_LOWEST_RATE 1e-3
#define TW_HIGHEST_RATE 1e13
#define TW_HIGHEST_FREQUENCY 1e15

/* The header field or flag that each value came from; NULL where nothing gave it. */
typedef struct tw_origins {
    const char *dtype, *pols, *coarse_channels, *rate, *centre, *bandwidth, *sideband, *start;
    const char *source, *telescope, *position;
} tw_origins;

/* Flags fill this in first. A reader then fills in only what has no origin yet, so a flag also
 * mends a header whose value is missing or wrong. */
typedef struct tw_recording {
    tw_origins origins;
    const tw_dtype *dtype;
    size_t pols, coarse_channels;
    double rate;      /* Time steps a second; NaN if unknown. */
    double centre;    /* Of the band, in Hz. */
    double bandwidth; /* In Hz, positive. */
    bool lower_sideband;
    tw_utc start; /* Of the first sample. */
    char source[TW_NAME_BYTES], telescope[TW_NAME_BYTES];
    double right_ascension; /* Hours. */
    double declination;     /* Degrees. */
} tw_recording;

/* Gives the defaults to what has no origin. With no centre, frequencies are those of the baseband.
 */
void tw_recording_complete(tw_recording *recording);

/* The width of the band that the rate and the type of samples give. */
double tw_recording_sampled_bandwidth(const tw_recording *recording);

/* The frequency that lies at 0 Hz of the baseband. */
double tw_recording_zero_frequency(const tw_recording *recording);

/* NULL if it is unknown. */
static inline const tw_utc *tw_recording_start(const tw_recording *recording) {
    return recording->origins.start ? &recording->start : NULL;
}

static inline size_t tw_recording_step_bytes(const tw_recording *recording) {
    const tw_dtype *dtype = recording->dtype;
    return dtype->bits / 8 * (dtype->complex_samples ? 2 : 1) * recording->pols *
           recording->coarse_channels;
}

#endif
