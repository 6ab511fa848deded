/* A pool of threads that run tasks in the order of submission.
 *
 * One thread at a time, the owner, calls a pool. It counts as worker 0, and runs tasks while it
 * waits. The other workers sleep when idle and take no signals but their own faults. After a fork
 * between the owner's calls, the pool works in both processes.
 */
#ifndef TW_CORE_POOL_H
#define TW_CORE_POOL_H

#include <stdbool.h>
#include <stddef.h>

#include "twite/core.h"

/* The owner keeps a task in place until it is done. All zeros is a task that is done. */
typedef struct tw_task {
    void (*run)(void *argument, size_t worker);
    void *argument;
    /* It runs a user's callback, so a fork must not wait for it. The owner then does, before it
     * returns to that user. */
    bool calls_back;
    bool pending;         /* The pool's. */
    struct tw_task *next; /* The pool's. */
} tw_task;

typedef struct tw_pool tw_pool;

/* `workers` includes the owner. Where the system refuses a thread, the others do its share. */
twite_status tw_pool_create(size_t workers, tw_pool **created);

/* Waits for the running tasks, and drops the rest. Takes NULL. */
void tw_pool_destroy(tw_pool *pool);

/* A pool of one worker runs the task at once. */
void tw_pool_submit(tw_pool *pool, tw_task *task);

/* For an owner that works beside its helpers: keeps them off its CPU, if there are enough others.
 * The system may wake a thread where its waker runs, and take longer to move it than a job lasts.
 */
void tw_pool_spread(tw_pool *pool);

bool tw_pool_is_done(tw_pool *pool, const tw_task *task);
void tw_pool_wait(tw_pool *pool, const tw_task *task);

/* As tw_pool_wait(), but it sleeps for a tenth of a second at most. Returns whether the task is
 * done. */
bool tw_pool_wait_briefly(tw_pool *pool, const tw_task *task);

#endif
