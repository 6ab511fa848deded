#include "io/file/read_ahead.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/cpus.h"
#include "core/integer.h"
#include "core/pool.h"

enum { BUFFER_BYTES = 512 << 10 };

struct tw_read_ahead {
    int descriptor;
    tw_pool *pool;
    tw_task task;
    /* The task's while it runs. */
    size_t filled, taken;
    char buffer[BUFFER_BYTES];
};

/* It never waits for the writer, so that a wait for the task is short. */
static void fill(void *argument, size_t worker) {
    (void)worker;
    tw_read_ahead *self = argument;
    struct pollfd readable = {.fd = self->descriptor, .events = POLLIN};
    ssize_t count =
        poll(&readable, 1, 0) > 0 ? read(self->descriptor, self->buffer, BUFFER_BYTES) : 0;
    self->filled = count > 0 ? (size_t)count : 0;
    self->taken = 0;
}

tw_read_ahead *tw_read_ahead_create(int descriptor) {
    tw_read_ahead *self = tw_cpus_allowed() > 1 ? calloc(1, sizeof *self) : NULL;
    if (!self || tw_pool_create(2, &self->pool) != TWITE_OK) {
        free(self);
        return NULL;
    }
    self->descriptor = descriptor;
    self->task = (tw_task){.run = fill, .argument = self};
    return self;
}

void tw_read_ahead_destroy(tw_read_ahead *self) {
    if (self)
        tw_pool_destroy(self->pool);
    free(self);
}

size_t tw_read_ahead_take(tw_read_ahead *self, char *to, size_t most) {
    tw_pool_wait(self->pool, &self->task);
    size_t count = tw_min(self->filled - self->taken, most);
    memcpy(to, self->buffer + self->taken, count);
    self->taken += count;
    return count;
}

void tw_read_ahead_resume(tw_read_ahead *self) {
    if (self->taken < self->filled)
        return;
    tw_pool_spread(self->pool);
    tw_pool_submit(self->pool, &self->task);
}
