/* What is known about a recording of voltages, and how it is known. */
#ifndef TW_IO_READ_RECORDING_H
#define TW_IO_READ_RECORDING_H

#include <stdbool.h>
#include <stddef.h>

#include "io/text/utc.h"
#include "twite/spectrometer.h"
#include "unpack/convert.h"

/* Little-endian samples and header fields are used as they lie in files. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the commands need a little-endian machine"
#endif

typedef struct tw_dtype {
    const char *name;       /* SigMF's, where it has one. */
    twite_sample_type type; /* As the library gets the samples. */
    bool complex_samples;
    size_t bits;      /* Of one real number in the file. */
    double scale;     /* What 1 of `type` stands for. */
    tw_coding coding; /* How interleaved samples become `type`. */
    bool is_packed;   /* Two's complement with no padding, top bit first. Only packets have it. */
} tw_dtype;

/* NULL if there is no such type. Only the second knows the packed ones, as ri10. */
const tw_dtype *tw_dtype_named(const char *name);
const tw_dtype *tw_any_dtype_named(const char *name);
const tw_dtype *tw_dtype_of(twite_sample_type type, bool complex_samples);

#define TW_DTYPE_NAMES                                                                             \
    "r or c, then i8, u8, i16, u16, i32, u32, f16, f32 or f64, then _le or _be, as cu8 or ci16_le"

enum { TW_MOST_POLS = 2, TW_MOST_STREAMS = 1024, TW_NAME_BYTES = 256 };

/* Polarisations, VDIF threads or SigMF channels. */
typedef struct tw_streams {
    size_t count;
    uint16_t ids[TW_MOST_STREAMS];
} tw_streams;

/* The place of an id, or the count if it is not there. */
size_t tw_streams_find(const tw_streams *streams, size_t id);

/* As "0-3, 8", cut to fit. Returns `text`. */
const char *tw_streams_text(const tw_streams *streams, char text[TW_NAME_BYTES]);

/* Anything past these is a mistake, most often of units. */
#define TW_LOWEST_RATE 1e-3
#define TW_HIGHEST_RATE 1e13
#define TW_HIGHEST_FREQUENCY 1e15

/* A computer may stamp samples so many seconds late, and its clock may run this share faster or
 * slower than theirs. */
#define TW_MOST_HOST_DELAY 1.0
#define TW_MOST_HOST_DRIFT 1e-3

/* The header field or flag that each value came from; NULL where nothing gave it. */
typedef struct tw_origins {
    const char *dtype, *streams, *coarse_channels, *rate, *centre, *bandwidth, *sideband, *start;
    const char *source, *telescope, *position;
    const char *right_ascension, *declination; /* Only flags give one of the two alone. */
} tw_origins;

/* Flags fill this in first. A reader then fills in only what has no origin yet, so a flag also
 * mends a header whose value is missing or wrong. */
typedef struct tw_recording {
    tw_origins origins;
    const tw_dtype *dtype;
    size_t streams;
    size_t coarse_channels;
    double rate;      /* Time steps a second; NaN if unknown. */
    double centre;    /* Of the band, in Hz. */
    double bandwidth; /* In Hz, positive. */
    double
        oversampling;  /* Coarse channels are sampled so much faster than they are spaced; or 0. */
    double removed_dm; /* The dispersion that is gone from its coarse channels already. */
    bool lower_sideband;
    bool starts_now; /* The start is to be taken from the computer's clock. */
    tw_utc start;    /* Of the first sample. */
    char source[TW_NAME_BYTES], telescope[TW_NAME_BYTES];
    double right_ascension; /* Hours. */
    double declination;     /* Degrees. */
} tw_recording;

/* Sets `dtype`, `streams`, `rate`, `centre` or `start` and its origin, unless it has an origin. */
#define TW_OFFER(recording, field, value, origin)                                                  \
    ((recording)->origins.field                                                                    \
         ? NULL                                                                                    \
         : ((recording)->field = (value), (recording)->origins.field = (origin)))

/* Gives the defaults to what has no origin. With no centre, frequencies are those of the baseband.
 */
void tw_recording_complete(tw_recording *recording);

/* Lets the source, the telescope and the angles that flags have `given` replace the recording's. It
 * fails if that leaves half a position. */
twite_status tw_recording_take_labels(tw_recording *recording, const tw_recording *given);

/* The width of the band that the rate and the type of samples give. */
double tw_recording_sampled_bandwidth(const tw_recording *recording);

/* For a complete recording whose centre is really the frequency at 0 Hz of the baseband, as a
 * receiver's dial is for its audio. */
void tw_recording_set_dial(tw_recording *recording);

/* The frequency that lies at 0 Hz of the baseband. */
double tw_recording_zero_frequency(const tw_recording *recording);

/* NULL if it is unknown. */
static inline const tw_utc *tw_recording_start(const tw_recording *recording) {
    return recording->origins.start ? &recording->start : NULL;
}

static inline size_t tw_recording_step_bytes(const tw_recording *recording) {
    const tw_dtype *dtype = recording->dtype;
    return dtype->bits / 8 * (dtype->complex_samples ? 2 : 1) * recording->streams *
           recording->coarse_channels;
}

#endif
