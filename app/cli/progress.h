/* How a long job tells its caller where it is. */
#ifndef TW_APP_CLI_PROGRESS_H
#define TW_APP_CLI_PROGRESS_H

#include <stdint.h>

#include "core/clock.h"

typedef struct tw_progress {
    uint64_t samples;
    uint64_t total_samples; /* 0 if unknown. */
    double seconds;
    double rate;          /* Samples in a second of the recording; NaN if unknown. */
    const char *activity; /* For a job without samples: shown in place of its speed. Or NULL. */
} tw_progress;

/* Called a few times a second, on the job's own thread. */
typedef struct tw_observer {
    void (*report)(void *context, const tw_progress *progress);
    void *context;
} tw_observer;

#define TW_PROGRESS_SECONDS 0.2

/* Tells the observer, unless it was told just now. `*reported` keeps the seconds of that time. */
static inline void tw_report_if_due(tw_observer observer, double *reported, tw_progress progress) {
    if (progress.seconds - *reported < TW_PROGRESS_SECONDS)
        return;
    *reported = progress.seconds;
    observer.report(observer.context, &progress);
}

#endif
