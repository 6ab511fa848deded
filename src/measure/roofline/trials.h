/* Times one of the roofline's kernels on all threads at once, each in memory of its own. */
#ifndef TW_MEASURE_ROOFLINE_TRIALS_H
#define TW_MEASURE_ROOFLINE_TRIALS_H

#include "core/memory.h"
#include "core/pool.h"
#include "measure/roofline/chain.h"

typedef enum tw_trial_kernel {
    TW_TRIAL_READ,
    TW_TRIAL_COMBINE,
    TW_TRIAL_COPY,
    TW_TRIAL_STREAM,
    TW_TRIAL_UPDATE,
    TW_TRIAL_MIXED
} tw_trial_kernel;

/* The most that a trial in double may take of each thread's memory. */
enum { TW_DOUBLE_TRIAL_BYTES = 16 << 10 };

typedef struct tw_trial {
    tw_trial_kernel kernel;
    bool doubles;
    size_t links;
    size_t bytes; /* Of each thread. It is rounded down to blocks, but to one at least. */
    /* Each thread first goes through so much of it, untimed, to bring the caches to their steady
     * state. With 0 it goes on where the last trial stopped. */
    size_t warm_bytes;
} tw_trial;

typedef struct tw_trial_runner {
    tw_isa isa;
    size_t threads;
    struct tw_trial_worker *workers;
    tw_pool *pool;
    tw_arena arena;
} tw_trial_runner;

/* No trial has more than `bytes`. Stop the runner on failure too. */
twite_status tw_trials_start(tw_trial_runner *runner, tw_isa isa, size_t threads, size_t bytes);
void tw_trials_stop(tw_trial_runner *runner);

/* Runs for `lead` seconds, and then for `seconds` that count. Returns the elements of all threads
 * over the time from the first one's start to the last one's end, so it cannot overstate. */
double tw_trial_rate(tw_trial_runner *runner, const tw_trial *trial, double lead, double seconds);

const char *tw_trial_name(const tw_trial *trial);

/* For each element. */
double tw_trial_flops(const tw_trial *trial, tw_isa isa);
double tw_trial_traffic(const tw_trial *trial);

#endif
