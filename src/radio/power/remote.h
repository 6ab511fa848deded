/* A spectrometer's units, made elsewhere a batch at a time. Each of the scheduler's slots has a
 * batch, so a thread fills the next while the device works. */
#ifndef TW_RADIO_POWER_REMOTE_H
#define TW_RADIO_POWER_REMOTE_H

#include <stdatomic.h>

#include "radio/power/unit_format.h"
#include "stream/ring.h"

typedef struct tw_remote_batch {
    char *source;
    float *target;
    tw_unit *units;  /* The first of those that it is being filled for. */
    size_t running;  /* How many of them lack the sums of its job; 0 if it has none. */
    uint64_t ticket; /* Of that job. */
} tw_remote_batch;

typedef struct tw_remote tw_remote;

/* Whoever makes it sets all but the last two. */
struct tw_remote {
    tw_unit_format format;
    size_t units; /* In a batch. */
    tw_remote_batch *batches;
    size_t batch_count;
    twite_status (*start)(const tw_remote *self, tw_remote_batch *batch);
    bool (*has_ended)(const tw_remote *self, const tw_remote_batch *batch);
    twite_status (*wait)(const tw_remote *self, const tw_remote_batch *batch);
    void (*release)(tw_remote *self);

    _Atomic twite_status status; /* The first failure, */
    char message[512];           /* and its message, once the threads have stopped. */
};

/* Takes over `remote`, on failure too. `options` name its threads. */
twite_status tw_spectrometer_create_remote(const twite_spectrometer_options *options,
                                           tw_remote *remote, twite_spectrometer **created);

/* An empty ring like `model` whose planes are those of a unit of the batch, so that what is fetched
 * into it need not be copied. It has the model's marks of gaps. */
tw_ring tw_remote_ring(const tw_remote *self, const tw_remote_batch *batch, size_t unit,
                       const tw_ring *model);

/* Puts the frames of one input that start at block `first` into a unit of the batch. */
void tw_remote_put(const tw_remote *self, const tw_remote_batch *batch, size_t unit, size_t input,
                   const tw_ring *ring, size_t first, uint32_t valid);

/* Starts the batch, whose first `count` units are filled. */
bool tw_remote_start(tw_remote *self, tw_remote_batch *batch, size_t count);

/* Waits for the batch, if it has been started, and adds its sums to their units. Like the start, it
 * returns false after a failure, which it leaves in `status`. */
bool tw_remote_collect(tw_remote *self, tw_remote_batch *batch);

#endif
