/* Times the library's kernels on this machine. */
#ifndef TW_APP_BENCH_JOB_H
#define TW_APP_BENCH_JOB_H

#include "app/bench/survey.h"

/* Two for each power of two up to TWITE_MAX_THREADS. */
enum { TW_MOST_THROUGHPUTS = 22 };

typedef struct tw_bench_request {
    tw_survey_request survey; /* Its output is opened, for the caller to write the report. */
    bool areas[TW_AREAS];
} tw_bench_request;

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

/* `result` starts as zeros, and its survey must be closed on failure too. */
twite_status tw_bench_run(const tw_bench_request *request, tw_bench_result *result,
                          tw_notes *notes);

/* What a throughput comes to. NaN where a figure does not apply, or was not measured. */
typedef struct tw_kernel_rates {
    double megasamples, gflops; /* A second. The samples of an image are its pixels. */
    tw_efficiency ffts_per_joule, megapixels_per_joule, gflops_per_watt;
} tw_kernel_rates;

tw_kernel_rates tw_kernel_rates_of(const tw_workload *workload, const tw_throughput *throughput);

#endif
