/* Cuts the input into assignments for an executor, and has the operator combine their units in
 * order.
 *
 * Assignments live in a circle of slots. A slot is a run of whole units. Its frames are fetched by
 * whoever works on them or, if they come in small pieces, wait in the slot's stage, which also
 * holds the steps that make no whole frame yet.
 */
#ifndef TW_STREAM_SCHEDULER_H
#define TW_STREAM_SCHEDULER_H

#include "stream/executor.h"

struct twite_engine {
    tw_operator *op;
    tw_executor *executor;
    struct tw_slot *slots;
    uint64_t next_frame;    /* Frames before it have been assigned. */
    uint64_t passed_frames; /* Those before frame 0, which the operator dealt with by itself. */
    uint64_t open_slot;     /* The slot of the next frame, counted since the start, */
    uint64_t open_end;      /* and the frame after that slot. */
    uint64_t next_unit;     /* Units before it have been combined. */
    bool is_flushed;        /* Nothing has been assigned since the last flush. */
    const char *stopped_by; /* What has stopped it, or NULL. */
    char *diverted;         /* Where the next partial goes in place of being combined; or NULL. */
    const char *pushed;     /* During a push. */
};

/* The executor has been started. twite_engine_destroy() destroys the operator, which stops it. */
twite_status tw_engine_start(twite_engine *self, tw_arena *arena, tw_operator *op,
                             tw_executor *executor);

uint64_t tw_engine_steps(const twite_engine *self);

/* The next frame's place. Its unit is half done if something has stopped the engine. */
tw_unit_place tw_engine_end(const twite_engine *self);

/* These fail if something stops the engine. No assignment is running then. A supply without a
 * source is lost steps. */
twite_status tw_engine_add(twite_engine *self, tw_supply supply, uint64_t steps);
twite_status tw_engine_flush(twite_engine *self, bool ends);

/* For an executor that finds the samples by itself: assigns the next frames, up to the end of the
 * open slot. */
twite_status tw_engine_assign(twite_engine *self, uint64_t most_frames);

/* For an engine that works for such an executor, after a flush. The next step that is added is the
 * first of `unit`. Partials then go to `partials`, one after another, and are not combined. The
 * last one, if it is not whole, goes there at the next call. NULL ends that. */
void tw_engine_divert(twite_engine *self, uint64_t unit, char *partials);

#endif
