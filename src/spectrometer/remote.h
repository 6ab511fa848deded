/* A spectrometer's units, made elsewhere a batch at a time. Each thread has a batch of its own. */
#ifndef TW_SPECTROMETER_REMOTE_H
#define TW_SPECTROMETER_REMOTE_H

#include <stdatomic.h>

#include "spectrometer/ring.h"
#include "spectrometer/unit_format.h"

typedef struct tw_remote_batch {
    char *source;
    float *target;
} tw_remote_batch;

typedef struct tw_remote tw_remote;

/* Whoever makes it sets all but the last three. */
struct tw_remote {
    tw_unit_format format;
    size_t units; /* In a batch. */
    tw_remote_batch *batches;
    twite_status (*run)(const tw_remote *self, const tw_remote_batch *batch);
    void (*release)(tw_remote *self);

    atomic_size_t claimed;
    _Atomic twite_status status; /* The first failure, */
    char message[512];           /* and its message, once the threads have stopped. */
};

/* Takes over `remote`, on failure too. `options` name its threads. */
twite_status tw_spectrometer_create_remote(const twite_spectrometer_options *options,
                                           tw_remote *remote, twite_spectrometer **created);

/* For a thread, which passes the same `*own` each time, and NULL the first. */
const tw_remote_batch *tw_remote_claim(tw_remote *self, const tw_remote_batch **own);

/* Copies the frames of one input that start at block `first` into a unit of the batch. */
void tw_remote_put(const tw_remote *self, const tw_remote_batch *batch, size_t unit, size_t input,
                   const tw_ring *ring, size_t first, uint32_t valid);

/* Runs the batch, and adds its first `count` units to these. A failure is left in `status`. */
void tw_remote_add(tw_remote *self, const tw_remote_batch *batch, tw_unit *units, size_t count);

#endif
