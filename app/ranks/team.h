/* The ranks of a job, and the messages that all of its programs need. Ranks run one build on one
 * instruction set, so structs travel as bytes. */
#ifndef TW_APP_RANKS_TEAM_H
#define TW_APP_RANKS_TEAM_H

#include <mpi.h>
#include <stdint.h>

#include "core/clock.h"
#include "core/memory.h"
#include "io/text/text.h"
#include "twite/core.h"

/* What one rank has sent to others. */
typedef struct tw_traffic {
    uint64_t messages, bytes;
    uint64_t collectives; /* Reductions and broadcasts, which are short. */
    double seconds;       /* In all communication: packing, copying and waiting. */
} tw_traffic;

/* Rank 0 leads: it has the outputs and the console. */
typedef struct tw_team {
    int rank, size;
    bool shares_process;
    tw_traffic traffic;
} tw_team;

/* Runs on every rank. Only the leader's status counts. */
typedef twite_status tw_rank_program(tw_team *team, void *context);

/* Runs a program on `ranks` ranks. threads.c and cluster.c each define it. Threads share `context`,
 * so only the leader may write to it. */
twite_status tw_team_run(size_t ranks, tw_rank_program *program, void *context);

tw_team tw_team_join(bool shares_process);

/* The time between these counts as communication: once, if they are nested. */
static inline double tw_team_start_talk(const tw_team *self) {
    return tw_clock() - self->traffic.seconds;
}

static inline void tw_team_end_talk(tw_team *self, double start) {
    self->traffic.seconds = tw_clock() - start;
}

/* Of any length. A part with no bytes is no message. */
void tw_team_swap(tw_team *self, const void *sent, size_t sent_bytes, int to, void *received,
                  size_t received_bytes, int from);

static inline void tw_team_send(tw_team *self, const void *data, size_t bytes, int to) {
    tw_team_swap(self, data, bytes, to, NULL, 0, MPI_PROC_NULL);
}

static inline void tw_team_receive(tw_team *self, void *data, size_t bytes, int from) {
    tw_team_swap(self, NULL, 0, MPI_PROC_NULL, data, bytes, from);
}

/* Up to three messages that travel while their rank works. */
typedef struct tw_parcel {
    MPI_Request *requests;
    int pending;
} tw_parcel;

/* For one message of up to `bytes`, and two short ones. It sets `arena->failed` if memory runs out.
 */
tw_parcel tw_parcel_make(tw_arena *arena, size_t bytes);

/* These start a send and a receive. The data must stay until tw_team_settle(). */
void tw_team_post(tw_team *self, tw_parcel *parcel, const void *data, size_t bytes, int to);
void tw_team_expect(tw_team *self, tw_parcel *parcel, void *data, size_t bytes, int from);
void tw_team_settle(tw_team *self, tw_parcel *parcel);

/* A status with its message. */
typedef struct tw_verdict {
    twite_status status;
    char message[2 * TW_NOTE_BYTES];
} tw_verdict;

/* The message of a rank other than the leader names it. */
tw_verdict tw_verdict_of(const tw_team *self, twite_status status);
twite_status tw_verdict_status(const tw_verdict *verdict);

/* All ranks make the calls below. */

void tw_team_broadcast(tw_team *self, void *data, size_t bytes, int root);

/* Of one element, in place. */
void tw_team_reduce(tw_team *self, void *value, MPI_Datatype type, MPI_Op operation);
void tw_team_reduce_array(tw_team *self, void *values, int count, MPI_Datatype type,
                          MPI_Op operation);

bool tw_team_any(tw_team *self, bool own);

/* Gives every rank the failure of the first that has one. */
twite_status tw_team_agree(tw_team *self, twite_status status);

/* The same, where an interrupt is a failure too. */
twite_status tw_team_agree_to_go_on(tw_team *self, twite_status status);

/* Adds the notes of the others to the leader's. */
void tw_team_gather_notes(tw_team *self, tw_notes *notes);

#endif
