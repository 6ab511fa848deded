#include "io/capture/capture.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/text/text.h"

/* Linux has it from 5.14 on, and the C library from 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { CHUNK_BYTES = 2 << 20, WAIT_NANOSECONDS = 100000000, NANOSECONDS = 1000000000 };

typedef struct tw_chunk {
    char *bytes;
    size_t number; /* Counts the chunks as they are filled. */
    atomic_size_t filled;
    _Atomic(struct tw_chunk *) next; /* In the queue, once this one is full. */
    struct tw_chunk *next_free;
} tw_chunk;

struct tw_capture {
    tw_transport transport;
    tw_chunk *chunks;
    size_t chunk_count, mapped_chunks;
    char *scrap;        /* Receives what is dropped. The chunks are mapped with it. */
    size_t warm_chunks; /* The reader has had the first so many given memory. */
    tw_chunk *oldest;   /* The reader's. */
    tw_chunk *newest;   /* The thread's. */
    atomic_size_t newest_number;
    _Atomic uint64_t kernel_drops, ring_drops; /* That no message carries yet. */
    _Atomic double heard_until;                /* All that came before is in the queue. */
    atomic_bool must_stop;
    twite_status status; /* These two are set before `heard_until` becomes infinite. */
    char message[TW_NOTE_BYTES];

    pthread_mutex_t lock; /* For `free`, and for waits. */
    pthread_cond_t has_more;
    tw_chunk *free;
    pthread_t thread;
    pid_t process; /* That has the thread, which a fork leaves behind; or 0. */
};

tw_message *tw_message_put(char *place, size_t bytes, size_t datagram_bytes, double arrival) {
    tw_message *message = (tw_message *)place;
    *message = (tw_message){bytes, tw_max(datagram_bytes, 1),
                            sizeof *message + tw_round_up(bytes, sizeof *message), arrival,
                            .drops = {0, 0}};
    return message;
}

/* NULL if the ring is full. */
static tw_chunk *chunk_with_room(tw_capture *self) {
    if (CHUNK_BYTES - self->newest->filled >= TW_LEAST_ROOM)
        return self->newest;
    pthread_mutex_lock(&self->lock);
    tw_chunk *chunk = self->free;
    self->free = chunk ? chunk->next_free : NULL;
    pthread_mutex_unlock(&self->lock);
    if (!chunk)
        return NULL;
    chunk->filled = 0;
    chunk->next = NULL;
    chunk->number = ++self->newest_number;
    self->newest->next = chunk;
    return self->newest = chunk;
}

static twite_status drop_some(tw_capture *self) {
    size_t used = 0;
    TW_TRY(self->transport.receive(self->transport.context, self->scrap, CHUNK_BYTES, &used));
    for (size_t at = 0; at < used; at += ((tw_message *)(self->scrap + at))->span) {
        const tw_message *message = (tw_message *)(self->scrap + at);
        self->kernel_drops += message->drops.by_kernel;
        self->ring_drops += tw_divide_up(message->bytes, message->datagram_bytes);
    }
    return TWITE_OK;
}

static twite_status keep_some(tw_capture *self, tw_chunk *chunk) {
    size_t used = 0;
    char *room = chunk->bytes + chunk->filled;
    double began = tw_clock();
    TW_TRY(
        self->transport.receive(self->transport.context, room, CHUNK_BYTES - chunk->filled, &used));
    if (used > 0) {
        tw_drops dropped = tw_capture_last_drops(self);
        ((tw_message *)room)->drops.by_kernel += dropped.by_kernel;
        ((tw_message *)room)->drops.by_ring += dropped.by_ring;
        chunk->filled += used;
    }
    self->heard_until = began;
    return TWITE_OK;
}

static void wake_reader(tw_capture *self) {
    pthread_mutex_lock(&self->lock);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->has_more);
}

static void *work(void *context) {
    tw_capture *self = context;
    twite_status status = TWITE_OK;
    while (status == TWITE_OK && !self->must_stop) {
        tw_chunk *chunk = chunk_with_room(self);
        status = chunk ? keep_some(self, chunk) : drop_some(self);
        wake_reader(self);
    }
    self->status = status == TWITE_ERROR_STOPPED ? TWITE_OK : status;
    snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    self->heard_until = INFINITY;
    wake_reader(self);
    return NULL;
}

static twite_status start(tw_capture *self) {
    tw_chunk *chunks = self->chunks = calloc(self->mapped_chunks, sizeof *chunks);
    size_t bytes = (self->mapped_chunks + 1) * CHUNK_BYTES;
    self->scrap = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!chunks || self->scrap == MAP_FAILED)
        return TW_FAIL(TWITE_ERROR_MEMORY, "there is no memory for a `ring` of %zu MiB",
                       bytes >> 20);
    madvise(self->scrap, bytes, MADV_HUGEPAGE);
    for (size_t i = 0; i < self->mapped_chunks; i++) {
        chunks[i].bytes = self->scrap + (i + 1) * CHUNK_BYTES;
        chunks[i].next_free = i + 1 < self->chunk_count ? &chunks[i + 1] : NULL;
    }
    self->oldest = self->newest = chunks;
    self->free = chunks->next_free;
    self->heard_until = tw_clock();
    /* Signals are for the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&self->thread, NULL, work, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0)
        return TW_FAIL(TWITE_ERROR_MEMORY, "cannot start a thread to receive samples");
    self->process = getpid();
    return TWITE_OK;
}

twite_status tw_capture_start(tw_transport transport, size_t ring_bytes, size_t most_bytes,
                              tw_capture **started) {
    tw_capture *self = calloc(1, sizeof *self);
    if (!self) {
        transport.close(transport.context);
        return TW_OUT_OF_MEMORY();
    }
    self->transport = transport;
    self->chunk_count = ring_bytes / CHUNK_BYTES;
    self->mapped_chunks = tw_max(ring_bytes, most_bytes) / CHUNK_BYTES;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_more, NULL);
    twite_status status = start(self);
    if (status == TWITE_OK)
        *started = self;
    else
        tw_capture_stop(self);
    return status;
}

/* The new chunks are the last to be filled, since they have no memory yet. */
void tw_capture_grow(tw_capture *self, size_t ring_bytes) {
    pthread_mutex_lock(&self->lock);
    tw_chunk **end = &self->free;
    while (*end)
        end = &(*end)->next_free;
    while (self->chunk_count < tw_min(ring_bytes / CHUNK_BYTES, self->mapped_chunks)) {
        *end = &self->chunks[self->chunk_count++];
        end = &(*end)->next_free;
    }
    pthread_mutex_unlock(&self->lock);
}

void tw_capture_stop(tw_capture *self) {
    if (!self)
        return;
    self->must_stop = true;
    if (self->process == getpid())
        pthread_join(self->thread, NULL);
    if (self->process == getpid() || self->process == 0)
        self->transport.close(self->transport.context);
    if (self->scrap != MAP_FAILED)
        munmap(self->scrap, (self->mapped_chunks + 1) * CHUNK_BYTES);
    free(self->chunks);
    free(self);
}

tw_cursor tw_capture_first(const tw_capture *self) {
    return (tw_cursor){self->oldest, 0, 0};
}

/* Moves to the next chunk if this one is full and has been read. A chunk's `filled` is final once
 * it has a next, so they are read in the other order. */
static bool has_message(tw_cursor *cursor) {
    for (;;) {
        tw_chunk *next = cursor->chunk->next;
        if (cursor->message < cursor->chunk->filled)
            return true;
        if (!next)
            return false;
        *cursor = (tw_cursor){next, 0, 0};
    }
}

bool tw_capture_read(tw_capture *self, tw_cursor *cursor, tw_datagram *datagram) {
    if (!has_message(cursor)) {
        *datagram = (tw_datagram){.arrival = self->heard_until};
        if (!has_message(cursor))
            return false;
    }
    const tw_message *message = (tw_message *)(cursor->chunk->bytes + cursor->message);
    *datagram =
        (tw_datagram){(const char *)(message + 1) + cursor->offset,
                      tw_min(message->datagram_bytes, message->bytes - cursor->offset),
                      message->arrival, cursor->offset == 0 ? message->drops : (tw_drops){0, 0}};
    cursor->offset += datagram->size;
    if (cursor->offset == message->bytes)
        *cursor = (tw_cursor){cursor->chunk, cursor->message + message->span, 0};
    return true;
}

/* Fresh memory can take longer to get than to fill, which would turn a short backlog into a loss.
 * So a reader with time to spare gets it beforehand. The call leaves the contents alone. */
static bool warm_a_chunk(tw_capture *self) {
    return self->transport.may_be_fast && self->warm_chunks < self->chunk_count &&
           madvise(self->chunks[self->warm_chunks++].bytes, CHUNK_BYTES, MADV_POPULATE_WRITE) == 0;
}

void tw_capture_wait(tw_capture *self, tw_cursor cursor) {
    if (warm_a_chunk(self))
        return;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until =
        (struct timespec){until.tv_sec + until.tv_nsec / NANOSECONDS, until.tv_nsec % NANOSECONDS};
    pthread_mutex_lock(&self->lock);
    if (!has_message(&cursor) && isfinite(self->heard_until))
        pthread_cond_clockwait(&self->has_more, &self->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&self->lock);
}

void tw_capture_release(tw_capture *self, tw_cursor cursor, const char *oldest) {
    while (self->oldest != cursor.chunk &&
           (uintptr_t)oldest - (uintptr_t)self->oldest->bytes >= CHUNK_BYTES) {
        tw_chunk *chunk = self->oldest;
        self->oldest = chunk->next;
        pthread_mutex_lock(&self->lock);
        chunk->next_free = self->free;
        self->free = chunk;
        pthread_mutex_unlock(&self->lock);
    }
}

double tw_capture_held(const tw_capture *self, tw_cursor cursor) {
    return (double)(cursor.chunk->number - self->oldest->number) / (double)self->chunk_count;
}

double tw_capture_backlog(const tw_capture *self, tw_cursor cursor) {
    return (double)(self->newest_number - cursor.chunk->number) / (double)self->chunk_count;
}

tw_drops tw_capture_last_drops(tw_capture *self) {
    return (tw_drops){atomic_exchange(&self->kernel_drops, 0),
                      atomic_exchange(&self->ring_drops, 0)};
}

twite_status tw_capture_failure(const tw_capture *self) {
    return isfinite(self->heard_until) || self->status == TWITE_OK
               ? TWITE_OK
               : TW_FAIL(self->status, "%s", self->message);
}
