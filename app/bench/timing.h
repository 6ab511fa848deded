/* Times a workload. */
#ifndef TW_APP_BENCH_TIMING_H
#define TW_APP_BENCH_TIMING_H

#include "app/bench/workloads.h"
#include "app/energy/metering.h"

/* Work for each joule, by all the power and by what is above idle. NaN where it is not known. */
typedef struct tw_efficiency {
    double total, dynamic;
} tw_efficiency;

tw_efficiency tw_efficiency_of(double work, const tw_energy_use *energy);

typedef struct tw_throughput {
    /* The caller sets these two. */
    size_t threads;
    bool within; /* The threads share each frame; or else each takes whole ones. */

    double frames_per_second; /* The median of several turns. */
    size_t working_set;       /* Of all threads. */
    double frames;            /* In all turns, which is the time that `energy` is for. */
    tw_energy_use energy;

    /* These are NaN where they do not apply, or were not measured. */
    double megasamples, gflops; /* A second. The samples of an image are its pixels. */
    tw_efficiency ffts_per_joule, megapixels_per_joule, gflops_per_watt;
} tw_throughput;

/* Runs for about `seconds`. `metering` may be NULL. */
twite_status tw_time_throughput(const tw_workload *workload, double seconds, tw_metering *metering,
                                tw_throughput *throughput);

/* Of one frame on one thread, in seconds. */
typedef struct tw_latency {
    double median, percentile_99;
    size_t calls;
} tw_latency;

/* Sorts the times, of which there is one or more. */
tw_latency tw_latency_of(double *times, size_t calls);

/* Runs for about `seconds`, but for 100 calls at least. */
twite_status tw_time_latency(const tw_workload *workload, double seconds, tw_latency *latency);

#endif
