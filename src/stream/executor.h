/* An executor gets frames added to their units: by threads, by a device, or by other ranks. */
#ifndef TW_STREAM_EXECUTOR_H
#define TW_STREAM_EXECUTOR_H

#include <stdatomic.h>

#include "stream/operator.h"

/* Time steps, and what else is known of where they are. */
typedef struct tw_supply {
    tw_samples samples;
    const char *memory; /* Their step 0, if the source only separates what is there; or NULL. */
    bool trickles;      /* Small pieces are to be staged. */
} tw_supply;

/* Frames for the units of one slot. A slot has one assignment at a time, which stays in place until
 * the next. The slot's partials lie end to end. */
typedef struct tw_assignment {
    size_t slot;
    tw_supply supply;
    const tw_ring *stage; /* It holds the frames if the supply has no source. */
    uint64_t first_frame;
    size_t frames;
    tw_unit_place place; /* Of the first. */
} tw_assignment;

typedef struct tw_executor tw_executor;

/* The first member of an executor's own struct. */
struct tw_executor {
    void (*submit)(tw_executor *self, const tw_assignment *work);
    /* These two also take a slot that has no assignment. After the wait, its frames are in their
     * units, unless they have failed. */
    bool (*is_done)(tw_executor *self, size_t slot);
    void (*wait)(tw_executor *self, size_t slot);
    size_t threads;
    size_t slot_count, slot_units;
    size_t stage_frames; /* Samples that come in small pieces are gathered up to so many frames. */
    /* It sums an assignment's frames before it adds them to their units. So a unit that was split
     * would have other bits, and only the last of the input may be. */
    bool takes_whole_units;
    size_t batch_frames; /* Fewer take no less time. */

    /* The first frame of the earliest assignment that has failed, or UINT64_MAX. Later ones may be
     * left undone. */
    _Atomic uint64_t stop_frame;
    _Atomic twite_status status; /* Of the first failure that was not a source's, */
    char message[1024];          /* and its message, once every slot has been waited for. */
};

/* Any thread may call it. The status is TWITE_OK where a source has refused. Otherwise the message
 * is the calling thread's. */
void tw_executor_fail(tw_executor *self, uint64_t frame, twite_status status);

/* How many units the frames of an assignment touch. */
static inline size_t tw_assignment_units(const tw_assignment *work, const tw_geometry *geometry) {
    return (size_t)(tw_unit_of(geometry, work->first_frame + work->frames - 1) -
                    tw_unit_of(geometry, work->first_frame)) +
           1;
}

#endif
