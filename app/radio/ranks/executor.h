/* The executor of ranks. The slots of an output go to the ranks in turn. Each rank reads the
 * samples of its own assignments, has its own threads make their units, and sends those to the
 * leader's slot. */
#ifndef TW_APP_RADIO_RANKS_EXECUTOR_H
#define TW_APP_RADIO_RANKS_EXECUTOR_H

#include "app/ranks/team.h"
#include "io/run/run.h"
#include "stream/scheduler.h"

/* A rank has so many assignments of an output at a time, so that neither it nor the leader waits
 * for the other's every delay. */
enum { TW_SLOTS_A_RANK = 2 };

/* What the leader asks of a rank. No frames mean that there is no more to do. */
typedef struct tw_rank_order {
    size_t output;
    uint64_t first_frame;
    size_t frames, bytes; /* The bytes are those of the partials. */
} tw_rank_order;

/* One output on one rank. The caller sets `team`, `output`, and the feed's reader and engine, which
 * is the output's own. */
typedef struct tw_rank_executor {
    tw_executor executor;
    tw_team *team;
    size_t output;
    tw_feed feed;
    tw_verdict verdict; /* A rank that has failed does no more. */
    /* The leader's. */
    struct tw_rank_slot *slots;
    twite_engine engine; /* It combines the units of all ranks. */
} tw_rank_executor;

/* For the leader. */
twite_status tw_rank_executor_start(tw_rank_executor *self, tw_arena *arena, size_t slot_units);

/* Makes the partials that an order asks for. A later order starts after the samples of this one. */
tw_verdict tw_rank_executor_make(tw_rank_executor *self, const tw_rank_order *order,
                                 char *partials);

#endif
