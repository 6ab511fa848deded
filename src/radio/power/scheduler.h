/* Cuts the input into tasks for the threads, and passes their units to the combiner in order.
 *
 * Tasks live in a circle of slots. A slot is a run of whole units, and one thread at a time adds
 * frames to it. That thread fetches them itself or, if they come in small pieces, finds them in the
 * slot's stage, which also holds the steps that make no whole frame yet.
 */
#ifndef TW_RADIO_POWER_SCHEDULER_H
#define TW_RADIO_POWER_SCHEDULER_H

#include <stdatomic.h>

#include "core/pool.h"
#include "radio/power/combiner.h"
#include "radio/power/packed_unit.h"

/* Time steps, and what else is known of where they are. */
typedef struct tw_supply {
    tw_samples samples;
    const char *memory; /* Their step 0, if the source only separates what is there; or NULL. */
    bool trickles;      /* Small pieces are to be staged. */
} tw_supply;

typedef struct tw_scheduler {
    const tw_layout *layout;
    const tw_backend *backend;
    tw_combiner *combiner;
    tw_pool *pool;
    size_t threads;
    struct tw_worker *workers;
    size_t fetch_frames; /* A worker takes this many from a source at a time. */

    struct tw_slot *slots;
    size_t slot_count, slot_units, stage_frames;
    uint64_t next_frame; /* Frames before it have been handed to tasks. */
    uint64_t open_slot;  /* The slot of that frame, counted since the start, */
    uint64_t open_end;   /* and the frame after that slot. */
    uint64_t next_unit;  /* Units before it have been combined. */
    /* The earliest task that a source refused, by its first frame; or UINT64_MAX. Later ones fetch
     * no more. */
    _Atomic uint64_t stop_frame;
    const char *stopped_by; /* The callback that has, or NULL. */
    char *packed;           /* Where the next unit goes in place of the combiner; or NULL. */
} tw_scheduler;

/* Takes the thread count from the layout's options. On failure the scheduler must still be
 * stopped. */
twite_status tw_scheduler_start(tw_scheduler *scheduler, tw_arena *arena, const tw_backend *backend,
                                tw_combiner *combiner);

/* Ends the threads. Takes a scheduler that is all zeros. */
void tw_scheduler_stop(tw_scheduler *scheduler);

uint64_t tw_scheduler_steps(const tw_scheduler *scheduler);

/* Goes on from the start of a unit. No unit has been begun and not ended. */
void tw_scheduler_jump(tw_scheduler *scheduler, uint64_t unit);

/* These fail if a callback stops them. No task is running then, and only stop may follow. */
twite_status tw_scheduler_add(tw_scheduler *scheduler, tw_supply supply, uint64_t steps);
twite_status tw_scheduler_flush(tw_scheduler *scheduler);
twite_status tw_scheduler_finish(tw_scheduler *scheduler);

/* As tw_spectrometer_preview(). */
twite_status tw_scheduler_preview(const tw_scheduler *scheduler, twite_spectrum_sink *sink,
                                  void *context);

#endif
