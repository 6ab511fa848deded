#include "io/file/write_queue.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/integer.h"
#include "io/file/scope.h"

enum { BUFFER_BYTES = 2 << 20 };

/* After an interrupt, a reader that takes nothing for this long is given up on. */
enum { PATIENCE_MILLISECONDS = 1000 };

static int write_all(tw_write_queue *queue, const char *data, size_t bytes) {
    struct pollfd writable = {.fd = queue->descriptor, .events = POLLOUT};
    for (size_t done = 0; done < bytes;) {
        size_t piece = bytes - done;
        if (queue->may_stall && tw_cancelled()) {
            /* No further signal may come to end a write that blocks, so make none that can. */
            if (poll(&writable, 1, PATIENCE_MILLISECONDS) == 0)
                return EINTR;
            piece = tw_min(piece, PIPE_BUF);
        }
        ssize_t count = write(queue->descriptor, data + done, piece);
        if (count >= 0) {
            done += (size_t)count;
            queue->written += (uint64_t)count;
        } else if (errno == EAGAIN) {
            poll(&writable, 1, PATIENCE_MILLISECONDS);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void run_task(void *argument, size_t worker) {
    (void)worker;
    tw_write_queue *queue = argument;
    queue->error = write_all(queue, queue->leaving, queue->leaving_bytes);
}

int tw_write_queue_init(tw_write_queue *queue, int descriptor, bool may_stall) {
    *queue = (tw_write_queue){descriptor, may_stall, malloc(BUFFER_BYTES), malloc(BUFFER_BYTES),
                              .task = {.run = run_task, .argument = queue}};
    return queue->filling && queue->leaving ? 0 : ENOMEM;
}

void tw_write_queue_free(tw_write_queue *queue) {
    tw_pool_destroy(queue->pool);
    free(queue->filling);
    free(queue->leaving);
    *queue = (tw_write_queue){0};
}

/* Waits for the write in flight, and makes the filled buffer the next to leave. */
static int swap_buffers(tw_write_queue *queue) {
    if (queue->pool)
        tw_pool_wait(queue->pool, &queue->task);
    char *emptied = queue->leaving;
    queue->leaving = queue->filling;
    queue->leaving_bytes = queue->filled;
    queue->filling = emptied;
    queue->filled = 0;
    return queue->error;
}

int tw_write_queue_flush(tw_write_queue *queue) {
    if (swap_buffers(queue) == 0)
        run_task(queue, 0);
    return queue->error;
}

int tw_write_queue_bypass(tw_write_queue *queue, const void *data, size_t bytes) {
    if (tw_write_queue_flush(queue) == 0)
        queue->error = write_all(queue, data, bytes);
    return queue->error;
}

static int send_full_buffer(tw_write_queue *queue) {
    /* A write that may stall stays on this thread, which is the one that signals wake. */
    if (queue->may_stall || (!queue->pool && tw_pool_create(2, &queue->pool) != TWITE_OK))
        return tw_write_queue_flush(queue);
    int error = swap_buffers(queue);
    if (error == 0)
        tw_pool_submit(queue->pool, &queue->task);
    return error;
}

int tw_write_queue_add(tw_write_queue *queue, const void *data, size_t bytes) {
    int error = 0;
    for (size_t done = 0; done < bytes && error == 0;) {
        size_t piece = tw_min(bytes - done, BUFFER_BYTES - queue->filled);
        memcpy(queue->filling + queue->filled, (const char *)data + done, piece);
        queue->filled += piece;
        done += piece;
        if (queue->filled == BUFFER_BYTES)
            error = send_full_buffer(queue);
    }
    return error;
}
