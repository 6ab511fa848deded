/* A synthetic signal, as a format that a reader can take. Its state is a tw_synthetic_source. */
#ifndef TW_APP_RADIO_SEND_SYNTHETIC_H
#define TW_APP_RADIO_SEND_SYNTHETIC_H

#include "app/radio/synthesis.h"
#include "io/read/packed.h"
#include "io/read/radio_file.h"

/* The caller sets the first two. */
typedef struct tw_synthetic_source {
    tw_synthesis signal;
    bool loops; /* The waves start again after the signal's length, and the noise goes on. */
    tw_packed packed;
    const void *samples; /* Of the latest block, */
    uint64_t block;      /* which has this number. */
} tw_synthetic_source;

extern const tw_radio_format tw_synthetic_format;

#endif
