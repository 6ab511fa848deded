#include "core/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "core/error.h"
#include "core/threads.h"

/* Waking a thread takes about as long as this, and the passes of a transform follow each other
 * sooner. */
enum { WATCH_NANOSECONDS = 50000 };

enum { BRIEF_NANOSECONDS = 100000000, SECOND_NANOSECONDS = 1000000000 };

typedef struct worker {
    tw_pool *pool;
    pthread_t thread;
} worker;

struct tw_pool {
    pthread_mutex_t lock;
    pthread_cond_t task_queued, task_done;
    tw_task *first, *last;
    atomic_uint events;  /* Counts tasks as they are queued and as they end. */
    size_t holding_fork; /* Running tasks that a fork waits for. */
    bool forking, closing;
    bool must_start; /* This process has none of the threads yet. */
    size_t threads_started;
    int avoided_cpu; /* By the helpers; or -1. */
    tw_pool *next_pool;
    size_t worker_count;
    worker workers[];
};

/* Every pool with threads, for the fork handlers. */
static tw_pool *pools;
static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;

static void init_signals(tw_pool *pool) {
    pool->task_queued = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->task_done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

/* The child must not inherit a task half done. */
static void before_fork(void) {
    pthread_mutex_lock(&pools_lock);
    for (tw_pool *pool = pools; pool; pool = pool->next_pool) {
        pthread_mutex_lock(&pool->lock);
        pool->forking = true;
        while (pool->holding_fork)
            pthread_cond_wait(&pool->task_done, &pool->lock);
        pool->forking = false;
    }
}

static void after_fork_in_parent(void) {
    for (tw_pool *pool = pools; pool; pool = pool->next_pool) {
        pthread_cond_broadcast(&pool->task_queued);
        pthread_cond_broadcast(&pool->task_done);
        pthread_mutex_unlock(&pool->lock);
    }
    pthread_mutex_unlock(&pools_lock);
}

static void after_fork_in_child(void) {
    for (tw_pool *pool = pools; pool; pool = pool->next_pool) {
        init_signals(pool); /* They still count the parent's threads as waiting. */
        pool->threads_started = 0;
        pool->must_start = true;
        pthread_mutex_unlock(&pool->lock);
    }
    pthread_mutex_unlock(&pools_lock);
}

static void install_fork_handlers(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* Called with the lock held, which it lets go of while the task runs. False if none can start. */
static bool run_next(tw_pool *pool, size_t index) {
    tw_task *task = pool->first;
    if (!task || pool->forking)
        return false;
    pool->first = task->next;
    pool->holding_fork += !task->calls_back;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->argument, index);
    pthread_mutex_lock(&pool->lock);
    pool->holding_fork -= !task->calls_back;
    task->pending = false;
    pool->events++;
    pthread_cond_broadcast(&pool->task_done);
    return true;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Runs a task, or else waits: first by watching, and asleep once that has seen nothing happen.
 * Called with the lock held, in a loop. */
static void take_turn(tw_pool *pool, size_t index, pthread_cond_t *signal, bool *watched) {
    if (run_next(pool, index)) {
        *watched = false;
    } else if (*watched) {
        pthread_cond_wait(signal, &pool->lock);
    } else {
        unsigned seen = pool->events;
        pthread_mutex_unlock(&pool->lock);
        for (int64_t end = nanoseconds() + WATCH_NANOSECONDS;
             pool->events == seen && nanoseconds() < end;)
            sched_yield();
        pthread_mutex_lock(&pool->lock);
        *watched = pool->events == seen;
    }
}

static void *work(void *argument) {
    worker *self = argument;
    tw_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    for (bool watched = true; !pool->closing;)
        take_turn(pool, (size_t)(self - pool->workers), &pool->task_queued, &watched);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_threads(tw_pool *pool) {
    sigset_t previous = tw_block_signals();
    while (pool->threads_started + 1 < pool->worker_count) {
        worker *next = &pool->workers[pool->threads_started + 1];
        next->pool = pool;
        if (pthread_create(&next->thread, NULL, work, next) != 0)
            break;
        pool->threads_started++;
    }
    tw_restore_signals(previous);
    pool->must_start = false;
    pool->avoided_cpu = -1;
}

twite_status tw_pool_create(size_t workers, tw_pool **created) {
    tw_pool *pool = calloc(1, sizeof *pool + workers * sizeof(worker));
    *created = pool;
    if (!pool)
        return TW_OUT_OF_MEMORY();
    pool->worker_count = workers;
    if (workers == 1)
        return TWITE_OK;
    pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    init_signals(pool);
    start_threads(pool);
    pthread_once(&handlers_once, install_fork_handlers);
    pthread_mutex_lock(&pools_lock);
    pool->next_pool = pools;
    pools = pool;
    pthread_mutex_unlock(&pools_lock);
    return TWITE_OK;
}

static void stop_threads(tw_pool *pool) {
    pthread_mutex_lock(&pools_lock);
    tw_pool **link = &pools;
    while (*link != pool)
        link = &(*link)->next_pool;
    *link = pool->next_pool;
    pthread_mutex_unlock(&pools_lock);

    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->task_queued);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 1; i <= pool->threads_started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->task_queued);
    pthread_cond_destroy(&pool->task_done);
    pthread_mutex_destroy(&pool->lock);
}

void tw_pool_destroy(tw_pool *pool) {
    if (pool && pool->worker_count > 1)
        stop_threads(pool);
    free(pool);
}

void tw_pool_submit(tw_pool *pool, tw_task *task) {
    if (pool->worker_count == 1) {
        task->run(task->argument, 0);
        return;
    }
    if (pool->must_start)
        start_threads(pool);
    pthread_mutex_lock(&pool->lock);
    task->pending = true;
    task->next = NULL;
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pool->events++;
    pthread_cond_signal(&pool->task_queued);
    pthread_mutex_unlock(&pool->lock);
}

void tw_pool_spread(tw_pool *pool) {
    int cpu = sched_getcpu();
    if (pool->must_start || cpu < 0 || cpu == pool->avoided_cpu)
        return;
    pool->avoided_cpu = cpu;
    cpu_set_t others;
    if (sched_getaffinity(0, sizeof others, &others) != 0 ||
        (size_t)CPU_COUNT(&others) < pool->worker_count)
        return;
    CPU_CLR((size_t)cpu, &others);
    for (size_t i = 1; i <= pool->threads_started; i++)
        pthread_setaffinity_np(pool->workers[i].thread, sizeof others, &others);
}

bool tw_pool_is_done(tw_pool *pool, const tw_task *task) {
    if (pool->worker_count == 1)
        return true;
    pthread_mutex_lock(&pool->lock);
    bool done = !task->pending;
    pthread_mutex_unlock(&pool->lock);
    return done;
}

void tw_pool_wait(tw_pool *pool, const tw_task *task) {
    if (pool->worker_count == 1)
        return;
    pthread_mutex_lock(&pool->lock);
    for (bool watched = false; task->pending;)
        take_turn(pool, 0, &pool->task_done, &watched);
    pthread_mutex_unlock(&pool->lock);
}

bool tw_pool_wait_briefly(tw_pool *pool, const tw_task *task) {
    if (pool->worker_count == 1)
        return true;
    pthread_mutex_lock(&pool->lock);
    for (bool watched = false; task->pending && !watched;)
        take_turn(pool, 0, &pool->task_done, &watched);
    if (task->pending) {
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_nsec += BRIEF_NANOSECONDS;
        end.tv_sec += end.tv_nsec / SECOND_NANOSECONDS;
        end.tv_nsec %= SECOND_NANOSECONDS;
        pthread_cond_timedwait(&pool->task_done, &pool->lock, &end);
    }
    bool done = !task->pending;
    pthread_mutex_unlock(&pool->lock);
    return done;
}
