/* A lock-free ring of jobs, from any threads to one, which ends them in order.
 *
 * A slot's `turn` is all the signalling there is: ticket t finds t there when it may be written, t
 * + 1 once it has been, and t + TWITE_DEVICE_MAX_JOBS, which is the slot's next ticket, once it has
 * ended. So a job makes one cache line go there and back. Only who sleeps takes the lock.
 */
#ifndef TW_OFFLOAD_QUEUE_H
#define TW_OFFLOAD_QUEUE_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "twite/offload.h"

/* Lines are fetched in pairs. */
enum { TW_QUEUE_APART = 128 };

typedef struct tw_queue_slot {
    _Alignas(TW_QUEUE_APART) _Atomic uint64_t turn;
    twite_job job;
} tw_queue_slot;

typedef struct tw_job_failure {
    twite_ticket ticket;
    twite_status status;
    char message[500];
} tw_job_failure;

typedef struct tw_queue {
    tw_queue_slot slots[TWITE_DEVICE_MAX_JOBS];
    _Alignas(TW_QUEUE_APART) _Atomic uint64_t next_ticket;

    /* These are read for each job, and seldom written. */
    _Alignas(TW_QUEUE_APART) atomic_bool server_asleep;
    atomic_bool closing;
    atomic_size_t sleeping_clients;
    atomic_size_t failure_count;
    double spin_seconds;
    pthread_t server;
    bool keeps_apart; /* The server is kept off the CPU of the client that wakes it. */

    _Alignas(TW_QUEUE_APART) pthread_mutex_t lock;
    pthread_cond_t job_came, job_ended;
    cpu_set_t cpus;
    int avoided_cpu;
    twite_ticket forgotten; /* The last failure that has been overwritten. */
    tw_job_failure failures[TWITE_DEVICE_MAX_JOBS];
} tw_queue;

enum { TW_FIRST_TICKET = TWITE_DEVICE_MAX_JOBS };

/* `self` is all zeros. It starts the server. */
twite_status tw_queue_start(tw_queue *self, double spin_seconds, bool keeps_apart,
                            void *(*serve)(void *), void *argument);

/* Sets `closing`, and waits for the server to return. */
void tw_queue_stop(tw_queue *self);

/* For clients. */

/* False if the ring is full. */
bool tw_queue_put(tw_queue *self, const twite_job *job, twite_ticket *ticket);

static inline bool tw_queue_has_ended(const tw_queue *self, twite_ticket ticket) {
    return self->slots[ticket % TWITE_DEVICE_MAX_JOBS].turn >= ticket + TWITE_DEVICE_MAX_JOBS;
}

/* Returns whether the job has ended. */
bool tw_queue_await(tw_queue *self, twite_ticket ticket, double seconds);

/* Waits for all that has been put so far. */
void tw_queue_drain(tw_queue *self);

/* Of a job that has ended. */
twite_status tw_queue_outcome(tw_queue *self, twite_ticket ticket);

/* For the server, which goes through the tickets in order. */

/* NULL if it has not come. It stays until it is ended. */
static inline const twite_job *tw_queue_peek(const tw_queue *self, twite_ticket ticket) {
    const tw_queue_slot *slot = &self->slots[ticket % TWITE_DEVICE_MAX_JOBS];
    return slot->turn == ticket + 1 ? &slot->job : NULL;
}

/* Returns when the job has come, or the queue is closing. */
void tw_queue_expect(tw_queue *self, twite_ticket ticket);

/* Records the thread's message for a job that has not ended. */
void tw_queue_fail(tw_queue *self, twite_ticket ticket, twite_status status);

void tw_queue_end(tw_queue *self, twite_ticket ticket);

#endif
