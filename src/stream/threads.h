/* The executor of threads. Each fetches its own frames just before it adds them, so that they are
 * still in its cache. */
#ifndef TW_STREAM_THREADS_H
#define TW_STREAM_THREADS_H

#include "core/pool.h"
#include "stream/executor.h"

typedef struct tw_worker {
    char *scratch;
    tw_ring fetched;
    size_t part; /* Of the assignment that it is working on. */
} tw_worker;

typedef struct tw_threads tw_threads;

/* False if the source refuses, or an earlier assignment has failed. */
typedef bool tw_work_fn(tw_threads *self, const tw_assignment *work, const tw_worker *worker);

struct tw_threads {
    tw_executor executor;
    const tw_operator *op;
    size_t fetch_frames; /* A worker takes this many from a source at a time. */
    size_t parts;        /* Fetched coarse channels are dealt out among so many tasks. */
    tw_work_fn *work;
    tw_pool *pool;
    tw_worker *workers;
    struct tw_thread_task *tasks; /* For each slot and part. */
};

/* Chooses the sizes that suit the CPU, and has the operator add the frames. `threads` is 0 for the
 * default. An executor that builds on this one may change both before the start. */
void tw_threads_plan(tw_threads *self, const tw_operator *op, size_t threads);
twite_status tw_threads_start(tw_threads *self, tw_arena *arena);

/* Waits for the running assignments, and drops the rest. Takes all zeros. */
void tw_threads_stop(tw_threads *self);

/* For a tw_work_fn: gives the assignment's frames to `add`, wherever they are. */
bool tw_threads_feed(const tw_threads *self, const tw_assignment *work, const tw_worker *worker,
                     tw_frame_adder *add, const void *context);

#endif
