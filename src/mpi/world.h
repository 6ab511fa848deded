/* One job of threaded MPI: its ranks, how they wait for each other, and how they fail. */
#ifndef TW_MPI_WORLD_H
#define TW_MPI_WORLD_H

#include <pthread.h>

#include "mpi/inbox.h"
#include "twite-mpi/twite_mpi.h"

enum { TW_MOST_DIMENSIONS = 8, TW_BUFFER_SEGMENTS = 4 };

/* Its members are `size` ranks of the world in a row. */
typedef struct tw_comm {
    int size, first; /* 0 for a free place in the table. */
    int context;     /* Of messages between two; collectives have the next. */
    int dimensions;  /* -1 if it is no grid. */
    int dims[TW_MOST_DIMENSIONS];
    bool periodic[TW_MOST_DIMENSIONS];
} tw_comm;

/* A send or a receive. */
typedef struct twite_mpi_transfer {
    atomic_bool done; /* The receiver of a direct send sets it. */
    bool receives, matched;
    bool held_back; /* A send that is direct only because its receiver is crowded. */
    char *data;
    size_t bytes;
    int peer, tag, context; /* The peer is a rank of the world. */
    int first;              /* Of its communicator. */
    const char *call;
    tw_packet packet; /* That it has matched. */
    size_t received;
    struct twite_mpi_transfer *next;          /* Among the posted or the running receives. */
    struct twite_mpi_transfer *older, *newer; /* Among those that the program holds. */
} tw_transfer;

/* A long MPI_Sendrecv_replace. A rank has one at a time, and its receiver reads it here. */
typedef struct tw_exchange {
    tw_transfer send, receive;
    bool sending;
    bool undecided; /* Whether to swap. */
    bool offers;    /* It has matched a message that it could swap with. */
    bool swapping;
    char *rest; /* A copy of what was not yet sent, from `rest_start` on; or NULL. */
    size_t rest_start;
    _Alignas(TW_APART_BYTES) atomic_size_t produced; /* Bytes that have entered the buffer. */
    _Alignas(TW_APART_BYTES) atomic_size_t consumed; /* The receiver sets these. */
    atomic_bool offered, refused, swapped;
} tw_exchange;

typedef struct tw_rank {
    tw_inbox inbox;
    /* Others read these often, and they change seldom. */
    _Alignas(TW_APART_BYTES) atomic_bool asleep;
    atomic_bool crowded; /* It holds so many messages that more must wait for their receives. */
    char *buffer;
    tw_exchange exchange;

    _Alignas(TW_APART_BYTES) struct tw_world *world;
    int number;
    const char *call;
    tw_arrivals unexpected;
    size_t unexpected_count;
    size_t extra_room; /* For unexpected messages, before it is crowded. */
    tw_transfer *posted, *last_posted, *running, *held;
    tw_comm *comms;
    int comm_count, next_context;
    char *scratch;
    size_t scratch_bytes;
    /* Its receive waits only for its own data to leave, so a copy of those would let it go on. */
    bool blocked_by_own_send;

    /* Under the world's lock. */
    const tw_transfer *awaited; /* While it is parked. */
    bool must_give_way, stopped;
    pthread_cond_t woken;
    pthread_t thread;
} tw_rank;

typedef struct tw_world {
    int size;
    tw_rank *ranks;
    twite_mpi_options options;
    twite_mpi_function *function;
    void *argument;
    bool has_own_cpus; /* One for each rank. */
    /* Its one rank is the main thread, so a failure ends the process, with `exit_status`. */
    bool is_process;
    int exit_status;
    atomic_bool failed;

    _Alignas(TW_APART_BYTES) pthread_mutex_t lock;
    pthread_cond_t all_stopped;
    int started, parked, stopped;
    twite_status status;
    char message[1000];
} tw_world;

/* Fails the job, unless it has failed already, with "rank R in CALL: " and this. */
_Noreturn void tw_rank_fail(tw_rank *self, twite_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Refuses NULL. */
static inline void tw_require(tw_rank *self, const void *pointer, const char *name) {
    if (!pointer)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "%s is NULL", name);
}

/* Ends a rank of a failed job, once no other can touch its memory. On the main thread it prints the
 * reason and ends the process. */
_Noreturn void tw_rank_leave(tw_rank *self);

/* For a rank that ends of itself. */
void tw_rank_retire(tw_rank *self);

/* Follows each change that `rank` may be waiting for. */
void tw_wake_sleeper(tw_rank *rank);
static inline void tw_wake(tw_rank *rank) {
    if (rank->asleep)
        tw_wake_sleeper(rank);
}

/* Blocks a rank that has set `asleep` until it is woken. Returns whether it must then give way. */
bool tw_park(tw_rank *self, const tw_transfer *transfer);

static inline tw_transfer *tw_held_back_send(const tw_packet *packet) {
    tw_transfer *send = packet->kind == TW_PACKET_DIRECT ? packet->pointer : NULL;
    return send && send->held_back ? send : NULL;
}

/* Memory that lasts until the next such call, and starts on a multiple of 16. */
char *tw_scratch_of(tw_rank *self, size_t bytes);

/* Puts it in the first free place of the rank's table. */
twite_mpi_comm tw_add_comm(tw_rank *self, tw_comm comm);

/* Fails the job for a handle that is none. The pointer lasts until the next one is made. */
static inline tw_comm *tw_comm_of(tw_rank *self, twite_mpi_comm handle) {
    if (handle < TWITE_MPI_COMM_WORLD || handle - TWITE_MPI_COMM_WORLD >= self->comm_count ||
        self->comms[handle - TWITE_MPI_COMM_WORLD].size == 0)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the communicator is %s",
                     handle == TWITE_MPI_COMM_NULL ? "MPI_COMM_NULL" : "not valid");
    return &self->comms[handle - TWITE_MPI_COMM_WORLD];
}

static inline void tw_check_member(tw_rank *self, const tw_comm *comm, int rank, const char *name) {
    if (rank < 0 || rank >= comm->size)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "%s is %d, and the ranks are 0 to %d", name, rank,
                     comm->size - 1);
}

#endif
