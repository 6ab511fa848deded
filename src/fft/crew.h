/* The scratch memory that a transform works in, and the threads that share its work. */
#ifndef TW_FFT_CREW_H
#define TW_FFT_CREW_H

#include <stddef.h>

#include "core/prefetch.h"
#include "core/watch.h"
#include "twite/core.h"

typedef struct tw_crew tw_crew;

/* Both arrays start on a cache line, and hold nothing between calls. */
typedef struct tw_scratch {
    char *buffer;  /* This thread's own, for a group of columns. */
    char *stack;   /* For whole signals. A strategy takes the start, and passes on the rest. */
    tw_crew *crew; /* NULL on one thread, and inside a job. */
    const tw_flow *flow; /* For a line or strip of many that leave the caches; or NULL. */
} tw_scratch;

typedef struct tw_scratch_sizes {
    size_t buffer, stack;
    size_t helper_stack; /* For each thread but the caller. */
} tw_scratch_sizes;

/* Starts `threads` - 1 helpers, perhaps none, with `bytes` of memory each. On failure too, call
 * tw_crew_stop() before `arena` is freed. */
twite_status tw_crew_start(tw_arena *arena, size_t threads, size_t bytes, tw_crew **started);

/* Takes NULL. */
void tw_crew_stop(tw_crew *crew);

/* Once the watch gives up, the crew's jobs skip the items that are left. */
void tw_crew_watch(tw_crew *crew, tw_watch watch);

/* Divides each helper's memory for a plan. Returns the crew, or NULL if it has too little. */
tw_crew *tw_crew_equip(tw_crew *crew, tw_scratch_sizes sizes);

/* Does items `first` to `end` - 1, in whichever thread `own` belongs to. */
typedef void tw_job_fn(const void *context, size_t first, size_t end, const tw_scratch *own);

size_t tw_crew_threads(const tw_crew *crew);
void tw_crew_share(const tw_scratch *scratch, size_t count, tw_job_fn *job, const void *context);

/* Does `count` items that do not depend on each other, and returns when all are done. */
static inline void tw_share(const tw_scratch *scratch, size_t count, tw_job_fn *job,
                            const void *context) {
    if (scratch->crew && count > 1)
        tw_crew_share(scratch, count, job, context);
    else
        job(context, 0, count, scratch);
}

/* Less work than this, in bytes of signal, does not pay for waking a thread. */
enum { TW_SHARE_BYTES = 256 << 10 };

/* The scratch less `bytes` of its stack, without its flow, and without its crew unless `shared`. */
static inline tw_scratch tw_scratch_after(const tw_scratch *scratch, size_t bytes, bool shared) {
    return (tw_scratch){scratch->buffer, scratch->stack + bytes, shared ? scratch->crew : NULL,
                        NULL};
}

#endif
