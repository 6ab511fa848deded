#include "offload/queue.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/threads.h"

enum { SPINS_BETWEEN_LOOKS = 64 };

/* Longer than any kernel that is worth spinning for without a system call. After it, a thread that
 * shares its CPU with the one it waits for lets that one run. */
static const double selfish_seconds = 20e-6;

static const double longest_sleep = 3600;

/* Watches a word for up to `seconds`, and returns whether it has reached `least`. */
static bool watch(const tw_queue *self, const _Atomic uint64_t *word, uint64_t least,
                  double seconds) {
    double start = NAN;
    while (seconds > 0 && !self->closing) {
        for (int spin = 0; spin < SPINS_BETWEEN_LOOKS; spin++) {
            if (atomic_load_explicit(word, memory_order_acquire) >= least)
                return true;
            tw_relax();
        }
        double now = tw_clock();
        start = isnan(start) ? now : start;
        if (now - start >= seconds)
            break;
        if (now - start > selfish_seconds || !self->keeps_apart)
            sched_yield();
    }
    return *word >= least;
}

/* The system tends to wake a thread where its waker runs, and there the two would take turns. */
static void move_server_away(tw_queue *self) {
    int cpu = sched_getcpu();
    if (!self->keeps_apart || cpu < 0 || cpu >= CPU_SETSIZE || cpu == self->avoided_cpu)
        return;
    self->avoided_cpu = cpu;
    cpu_set_t others = self->cpus;
    CPU_CLR((size_t)cpu, &others);
    pthread_setaffinity_np(self->server, sizeof others, &others);
}

static void wake_server(tw_queue *self) {
    pthread_mutex_lock(&self->lock);
    move_server_away(self);
    self->server_asleep = false;
    pthread_cond_signal(&self->job_came);
    pthread_mutex_unlock(&self->lock);
}

twite_status tw_queue_start(tw_queue *self, double spin_seconds, bool keeps_apart,
                            void *(*serve)(void *), void *argument) {
    for (size_t i = 0; i < TWITE_DEVICE_MAX_JOBS; i++)
        self->slots[i].turn = TW_FIRST_TICKET + i;
    self->next_ticket = TW_FIRST_TICKET;
    self->spin_seconds = spin_seconds;
    self->avoided_cpu = -1;
    self->keeps_apart = keeps_apart && sched_getaffinity(0, sizeof self->cpus, &self->cpus) == 0 &&
                        CPU_COUNT(&self->cpus) > 1;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->job_ended, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&self->job_came, NULL);
    pthread_mutex_init(&self->lock, NULL);
    sigset_t signals = tw_block_signals();
    int error = pthread_create(&self->server, NULL, serve, argument);
    tw_restore_signals(signals);
    if (error)
        return TW_FAIL(TWITE_ERROR_MEMORY, "cannot start its thread: %s", strerror(error));
    wake_server(self);
    return TWITE_OK;
}

void tw_queue_stop(tw_queue *self) {
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_signal(&self->job_came);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->server, NULL);
    pthread_cond_destroy(&self->job_came);
    pthread_cond_destroy(&self->job_ended);
    pthread_mutex_destroy(&self->lock);
}

bool tw_queue_put(tw_queue *self, const twite_job *job, twite_ticket *ticket) {
    uint64_t next = atomic_load_explicit(&self->next_ticket, memory_order_relaxed);
    for (;;) {
        tw_queue_slot *slot = &self->slots[next % TWITE_DEVICE_MAX_JOBS];
        if (atomic_load_explicit(&slot->turn, memory_order_acquire) < next)
            return false;
        if (!atomic_compare_exchange_weak(&self->next_ticket, &next, next + 1))
            continue;
        slot->job = *job;
        /* Each side writes its word and then reads the other's, so one of them sees the other. */
        slot->turn = next + 1;
        if (self->server_asleep)
            wake_server(self);
        *ticket = next;
        return true;
    }
}

void tw_queue_expect(tw_queue *self, twite_ticket ticket) {
    const tw_queue_slot *slot = &self->slots[ticket % TWITE_DEVICE_MAX_JOBS];
    if (watch(self, &slot->turn, ticket + 1, self->spin_seconds))
        return;
    pthread_mutex_lock(&self->lock);
    for (self->server_asleep = true; slot->turn <= ticket && !self->closing;
         self->server_asleep = true)
        pthread_cond_wait(&self->job_came, &self->lock);
    self->server_asleep = false;
    pthread_mutex_unlock(&self->lock);
}

void tw_queue_end(tw_queue *self, twite_ticket ticket) {
    self->slots[ticket % TWITE_DEVICE_MAX_JOBS].turn = ticket + TWITE_DEVICE_MAX_JOBS;
    if (self->sleeping_clients == 0)
        return;
    pthread_mutex_lock(&self->lock);
    pthread_cond_broadcast(&self->job_ended);
    pthread_mutex_unlock(&self->lock);
}

bool tw_queue_await(tw_queue *self, twite_ticket ticket, double seconds) {
    double spin = fmin(self->spin_seconds, seconds);
    if (watch(self, &self->slots[ticket % TWITE_DEVICE_MAX_JOBS].turn,
              ticket + TWITE_DEVICE_MAX_JOBS, spin))
        return true;
    double deadline = tw_clock() + seconds - fmax(spin, 0);
    pthread_mutex_lock(&self->lock);
    /* A wait that outlasts the spin may mean that the client has moved to the server's CPU. */
    move_server_away(self);
    self->sleeping_clients++;
    while (!tw_queue_has_ended(self, ticket) && tw_clock() < deadline) {
        double until = fmin(deadline, tw_clock() + longest_sleep);
        struct timespec time = {(time_t)until, (long)((until - floor(until)) * 1e9)};
        pthread_cond_timedwait(&self->job_ended, &self->lock, &time);
    }
    self->sleeping_clients--;
    pthread_mutex_unlock(&self->lock);
    return tw_queue_has_ended(self, ticket);
}

void tw_queue_drain(tw_queue *self) {
    tw_queue_await(self, self->next_ticket - 1, INFINITY);
}

static const tw_job_failure *find_failure(const tw_queue *self, twite_ticket ticket) {
    for (size_t i = 0; i < tw_min(self->failure_count, TWITE_DEVICE_MAX_JOBS); i++) {
        if (self->failures[i].ticket == ticket)
            return &self->failures[i];
    }
    return NULL;
}

void tw_queue_fail(tw_queue *self, twite_ticket ticket, twite_status status) {
    pthread_mutex_lock(&self->lock);
    if (!find_failure(self, ticket)) {
        tw_job_failure *failure = &self->failures[self->failure_count++ % TWITE_DEVICE_MAX_JOBS];
        self->forgotten = failure->ticket > self->forgotten ? failure->ticket : self->forgotten;
        *failure = (tw_job_failure){ticket, .status = status};
        snprintf(failure->message, sizeof failure->message, "%s", twite_error_message());
    }
    pthread_mutex_unlock(&self->lock);
}

twite_status tw_queue_outcome(tw_queue *self, twite_ticket ticket) {
    if (self->failure_count == 0)
        return TWITE_OK;
    twite_status status = TWITE_OK;
    pthread_mutex_lock(&self->lock);
    const tw_job_failure *failure = find_failure(self, ticket);
    if (failure)
        status = TW_FAIL(failure->status, "%s", failure->message);
    else if (ticket <= self->forgotten)
        status = TW_FAIL(TWITE_ERROR_DEVICE, "the job may have failed, as %d later ones have",
                         TWITE_DEVICE_MAX_JOBS);
    pthread_mutex_unlock(&self->lock);
    return status;
}
