/* What the fmt chunk of a WAV file says, as libsndfile reads it. */
#ifndef TW_FORMATS_RADIO_WAV_FORMAT_H
#define TW_FORMATS_RADIO_WAV_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

/* A chunk's bytes after these say nothing about uncompressed samples. */
enum { TW_WAV_FORMAT_BYTES = 40 };

typedef struct tw_wav_samples {
    size_t channels;
    double rate;
    const char *number; /* The name of a dtype, less its first letter. */
} tw_wav_samples;

/* Refuses compressed samples. `name` is for messages. */
twite_status tw_wav_read_format(const char *name, const char chunk[TW_WAV_FORMAT_BYTES],
                                tw_wav_samples *samples);

#endif
