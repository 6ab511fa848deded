/* Times a plan on a device. A simulated one runs once, by its own clock, and without a meter. */
#ifndef TW_APP_BENCH_DEVICE_TIMING_H
#define TW_APP_BENCH_DEVICE_TIMING_H

#include "app/bench/timing.h"
#include "twite/offload.h"

/* A plan with arrays of noise for one item. All zeros can be freed. */
typedef struct tw_device_task {
    twite_device *device; /* NULL to call the library directly. */
    twite_device_plan *plan;
    tw_workload workload; /* Of the direct call, which `instance` makes. */
    tw_instance instance;
    size_t bytes; /* Of each array. */
    bool doubles;
    void *source, *target; /* They are made when they are first needed. */
    bool resident;         /* It runs on the device's own memory, and leaves the arrays alone. */
} tw_device_task;

/* Complex floats. The tasks must stay in place, and be freed on failure too. */
twite_status tw_fft_task(tw_device_task *task, twite_device *device, size_t length, size_t batch);
twite_status tw_chain_task(tw_device_task *task, twite_device *device, size_t length, size_t links,
                           bool doubles);
void tw_device_task_free(tw_device_task *task);

typedef struct tw_item_times {
    double median, best; /* Seconds for an item. */
    double items;        /* In all turns, which is what `energy` is for. */
    tw_energy_use energy;
} tw_item_times;

/* Runs it once, then for about `seconds`, but three times at least. `metering` may be NULL. */
twite_status tw_time_items(tw_device_task *task, double seconds, tw_metering *metering,
                           tw_item_times *times);

/* From a submission to its end. A task without a plan makes empty jobs. */
twite_status tw_time_round_trips(tw_device_task *task, double seconds, tw_latency *latency);

#endif
