/* Cuts the input into tasks for the threads, and passes their units to the combiner in order.
 *
 * Tasks live in a ring of slots. A slot is a run of whole units, and one thread at a time adds
 * frames to it. Frames are read where the caller has them or, if they come in small pieces, from
 * the slot's stage, which also holds the frame that is still incomplete.
 */
#ifndef TW_SPECTROMETER_SCHEDULER_H
#define TW_SPECTROMETER_SCHEDULER_H

#include <stdatomic.h>

#include "core/pool.h"
#include "spectrometer/backend.h"
#include "spectrometer/combiner.h"

/* Where time steps come from: memory, a source, or nowhere if they were lost. */
typedef struct tw_samples {
    const char *memory;
    twite_sample_source *source;
    void *context;
    uint64_t position; /* The next step of the source. */
} tw_samples;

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
    size_t staged_steps;
    bool stage_starts_lost; /* Its first frame has a gap. */
    /* The earliest frame that a source refused, or UINT64_MAX. Tasks fetch nothing from it on. */
    _Atomic uint64_t stop_frame;
    bool sink_stopped;
} tw_scheduler;

/* Takes the thread count from the layout's options. On failure the scheduler must still be
 * stopped. */
twite_status tw_scheduler_start(tw_scheduler *scheduler, tw_arena *arena, const tw_backend *backend,
                                tw_combiner *combiner);

/* Ends the threads. Takes a scheduler that is all zeros. */
void tw_scheduler_stop(tw_scheduler *scheduler);

static inline uint64_t tw_scheduler_steps(const tw_scheduler *scheduler) {
    return scheduler->next_frame * scheduler->layout->frame_steps + scheduler->staged_steps;
}

/* These fail if a callback stops them, and no task is running then. After the source, the input
 * stands just before what it refused. After the sink, only stop may follow. */
twite_status tw_scheduler_add(tw_scheduler *scheduler, tw_samples samples, uint64_t steps);
twite_status tw_scheduler_flush(tw_scheduler *scheduler);
twite_status tw_scheduler_finish(tw_scheduler *scheduler);

#endif
