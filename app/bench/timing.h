/* Times a workload. */
#ifndef TW_APP_BENCH_TIMING_H
#define TW_APP_BENCH_TIMING_H

#include "app/bench/workloads.h"
#include "app/energy/metering.h"

typedef struct tw_throughput {
    /* The caller sets these two. */
    size_t threads;
    bool within; /* The threads share each frame; or else each takes whole ones. */

    double frames_per_second; /* The median of several turns. */
    size_t working_set;       /* Of all threads. */
    double frames;            /* In all turns, which is the time that `energy` is for. */
    tw_energy_use energy;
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

/* Refuses more threads than the memory holds workloads for, and notes more than there are CPUs. */
twite_status tw_check_bench_threads(size_t threads, tw_notes *notes);

#endif
