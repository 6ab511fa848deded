/* Whoever wakes a parked rank counts it as running first, so when all are parked or stopped, none
 * will ever go on: a deadlock is found without a timer. */
#include "mpi/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"

enum { MOST_NAMED_RANKS = 8 };

/* These seven need the world's lock. */

static void unpark(tw_rank *rank) {
    rank->asleep = false;
    if (rank->awaited) {
        rank->awaited = NULL;
        rank->world->parked--;
        pthread_cond_signal(&rank->woken);
    }
}

static void mark_failed(tw_world *world, twite_status status) {
    world->status = status;
    world->failed = true;
    for (int i = 0; i < world->size; i++)
        unpark(&world->ranks[i]);
}

static void __attribute__((format(printf, 2, 3))) say(tw_world *world, const char *format, ...) {
    size_t used = strlen(world->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->message + used, sizeof world->message - used, format, arguments);
    va_end(arguments);
}

static void describe_wait(tw_world *world, const tw_rank *rank) {
    const tw_transfer *transfer = rank->awaited;
    say(world, "rank %d in %s ", rank->number, rank->call);
    if (transfer->call != rank->call)
        say(world, "for %s ", transfer->call);
    if (transfer->peer == TWITE_MPI_ANY_SOURCE) {
        say(world, "from any rank");
    } else {
        say(world, "%s rank %d", transfer->receives ? "from" : "to", transfer->peer);
        if (!world->ranks[transfer->peer].awaited)
            say(world, " (which has ended)");
    }
    if (transfer->context % 2 == 0 && transfer->tag != TWITE_MPI_ANY_TAG)
        say(world, ", tag %d", transfer->tag);
}

static void report_deadlock(tw_world *world) {
    int named = 0;
    for (int i = 0; i < world->size && named < MOST_NAMED_RANKS; i++) {
        if (world->ranks[i].awaited) {
            say(world, named++ ? "; " : "deadlock: ");
            describe_wait(world, &world->ranks[i]);
        }
    }
    if (named < world->parked)
        say(world, "; and %d more", world->parked - named);
    mark_failed(world, TWITE_ERROR_DEADLOCK);
}

/* At a standstill: whether a copy that this parked rank has put off would end some wait. */
static bool can_give_way(const tw_rank *rank) {
    const tw_arrival *each = rank->unexpected.first;
    while (each && !tw_held_back_send(&each->packet))
        each = each->next;
    return each || rank->blocked_by_own_send;
}

static void check_for_standstill(tw_world *world) {
    if (world->stopped == world->size)
        pthread_cond_broadcast(&world->all_stopped);
    if (world->parked == 0 || world->parked + world->stopped < world->size)
        return;
    for (tw_rank *rank = world->ranks; rank < world->ranks + world->size; rank++) {
        if (rank->awaited && can_give_way(rank)) {
            rank->must_give_way = true;
            unpark(rank);
            return;
        }
    }
    report_deadlock(world);
}

void tw_wake_sleeper(tw_rank *rank) {
    pthread_mutex_lock(&rank->world->lock);
    unpark(rank);
    pthread_mutex_unlock(&rank->world->lock);
}

static void stop(tw_rank *self, bool waits) {
    tw_world *world = self->world;
    pthread_mutex_lock(&world->lock);
    self->stopped = true;
    world->stopped++;
    check_for_standstill(world);
    while (waits && world->stopped < world->size)
        pthread_cond_wait(&world->all_stopped, &world->lock);
    pthread_mutex_unlock(&world->lock);
}

void tw_rank_retire(tw_rank *self) {
    stop(self, false);
}

void tw_rank_leave(tw_rank *self) {
    stop(self, true);
    if (self->world->is_process) {
        fprintf(stderr, "twite-mpi: %s\n", self->world->message);
        exit(self->world->exit_status);
    }
    pthread_exit(NULL);
}

void tw_rank_fail(tw_rank *self, twite_status status, const char *format, ...) {
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    tw_world *world = self->world;
    pthread_mutex_lock(&world->lock);
    if (!world->failed) {
        say(world, "rank %d in %s: %s", self->number, self->call, reason);
        mark_failed(world, status);
    }
    pthread_mutex_unlock(&world->lock);
    tw_rank_leave(self);
}

bool tw_park(tw_rank *self, const tw_transfer *transfer) {
    tw_world *world = self->world;
    pthread_mutex_lock(&world->lock);
    if (self->asleep && !world->failed) {
        self->awaited = transfer;
        world->parked++;
        check_for_standstill(world);
    }
    while (self->awaited)
        pthread_cond_wait(&self->woken, &world->lock);
    bool must_give_way = self->must_give_way;
    self->must_give_way = false;
    pthread_mutex_unlock(&world->lock);
    return must_give_way;
}

char *tw_scratch_of(tw_rank *self, size_t bytes) {
    if (bytes > self->scratch_bytes || !self->scratch) {
        free(self->scratch);
        self->scratch_bytes = tw_max(bytes, 1);
        self->scratch = malloc(self->scratch_bytes);
    }
    if (!self->scratch)
        tw_rank_fail(self, TWITE_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
    return self->scratch;
}

twite_mpi_comm tw_add_comm(tw_rank *self, tw_comm comm) {
    int place = 0;
    while (place < self->comm_count && self->comms[place].size > 0)
        place++;
    if (place == self->comm_count) {
        tw_comm *longer = reallocarray(self->comms, (size_t)place + 1, sizeof *longer);
        if (!longer)
            tw_rank_fail(self, TWITE_ERROR_MEMORY, "out of memory");
        self->comms = longer;
        self->comm_count++;
    }
    self->comms[place] = comm;
    return TWITE_MPI_COMM_WORLD + place;
}
