/* The experiment of the paper on a coherent FPGA: FFTs of two sizes on each device, in a large
 * batch, on data that are on the device already, and one at a time. */
#ifndef TW_APP_BENCH_OFFLOAD_H
#define TW_APP_BENCH_OFFLOAD_H

#include "app/bench/survey.h"

typedef struct tw_offload_bench {
    const tw_survey_request *survey; /* For its seconds, meter and observer. */
    const char *device;              /* Or NULL, for all. */
    size_t batch_bytes;              /* 0 for the default. */
} tw_offload_bench;

enum { TW_OFFLOAD_SIZES = 2, TW_MOST_OFFLOAD_ROWS = 64 };

extern const size_t tw_offload_lengths[TW_OFFLOAD_SIZES];

/* NaN where a figure does not apply. */
typedef struct tw_offload_figures {
    double batch_gflops, kernel_gflops;
    tw_latency single;
    tw_energy_use energy; /* Of the batches. */
    tw_efficiency gflops_per_watt;
    size_t batch; /* Transforms. */
    double batch_seconds;
} tw_offload_figures;

/* The first is the library's direct call, on one thread. */
typedef struct tw_offload_row {
    twite_device_info device;
    tw_latency empty;
    tw_offload_figures sizes[TW_OFFLOAD_SIZES];
} tw_offload_row;

typedef struct tw_offload_result {
    size_t batch_bytes;
    bool metered;
    tw_load load;
    size_t count;
    tw_offload_row rows[TW_MOST_OFFLOAD_ROWS];
} tw_offload_result;

/* Of all devices, one that fails costs a note. An interrupt keeps the rows that are done. */
twite_status tw_offload_bench_run(const tw_offload_bench *request, tw_offload_result *result,
                                  tw_notes *notes);

#endif
