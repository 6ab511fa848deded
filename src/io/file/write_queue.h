/* Buffered writes to a descriptor. A file's are made by a thread of their own, so that a slow disk
 * does not hold up the caller. Calls return 0 or an errno value. A failure shows at the latest
 * in the next flush, and nothing is written after it. */
#ifndef TW_IO_FILE_WRITE_QUEUE_H
#define TW_IO_FILE_WRITE_QUEUE_H

#include <stdint.h>

#include "core/pool.h"

/* All zeros is a queue that can be freed. It must stay in place. */
typedef struct tw_write_queue {
    int descriptor;
    bool may_stall; /* A pipe, whose reader may never take what is written. */
    char *filling, *leaving;
    size_t filled;
    tw_pool *pool; /* Made when a buffer first fills. */
    tw_task task;
    /* The task's while it runs. */
    size_t leaving_bytes;
    uint64_t written;
    int error; /* EINTR if the reader took nothing after an interrupt. */
} tw_write_queue;

int tw_write_queue_init(tw_write_queue *queue, int descriptor, bool may_stall);
void tw_write_queue_free(tw_write_queue *queue);

int tw_write_queue_add(tw_write_queue *queue, const void *data, size_t bytes);

/* Flushes, then writes `data` from where it is, on this thread. */
int tw_write_queue_bypass(tw_write_queue *queue, const void *data, size_t bytes);

/* Returns when nothing is waiting or being written. */
int tw_write_queue_flush(tw_write_queue *queue);

#endif
