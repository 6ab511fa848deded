/* How a long job tells its caller where it is. */
#ifndef TW_JOBS_PROGRESS_H
#define TW_JOBS_PROGRESS_H

#include <stdint.h>
#include <time.h>

typedef struct tw_progress {
    uint64_t samples;
    uint64_t total_samples; /* 0 if unknown. */
    double seconds;
    double rate; /* Samples in a second of the recording; NaN if unknown. */
} tw_progress;

/* Called a few times a second, on the job's own thread. */
typedef struct tw_observer {
    void (*report)(void *context, const tw_progress *progress);
    void *context;
} tw_observer;

#define TW_PROGRESS_SECONDS 0.2

static inline double tw_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
