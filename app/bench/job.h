/* Times the library's kernels on this machine. */
#ifndef TW_APP_BENCH_JOB_H
#define TW_APP_BENCH_JOB_H

#include "app/bench/survey.h"

/* Two for each power of two up to TWITE_MAX_THREADS. */
enum { TW_MOST_THROUGHPUTS = 22 };

typedef struct tw_kernel_result {
    const tw_workload *workload;
    /* By rising threads, within a frame before across frames. Only the first and the last are
     * metered. */
    size_t count;
    tw_throughput throughputs[TW_MOST_THROUGHPUTS];
    tw_latency latency;
    twite_roofline_place place; /* On one thread. */
} tw_kernel_result;

typedef struct tw_bench_result {
    tw_survey survey; /* Its roofs are those of one thread. */
    size_t count;     /* Fewer than were asked for, after an interrupt. */
    tw_kernel_result kernels[TW_WORKLOADS];
} tw_bench_result;

/* `result` starts as zeros, and its survey must be closed on failure too. The request's output is
 * opened, for the caller to write the report. */
twite_status tw_bench_run(const tw_survey_request *request, const bool areas[TW_AREAS],
                          tw_bench_result *result, tw_notes *notes);

#endif
