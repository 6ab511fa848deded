/* A workload with its data, ready to run. */
#ifndef TW_APP_BENCH_INSTANCE_H
#define TW_APP_BENCH_INSTANCE_H

#include "app/bench/workloads.h"
#include "core/memory.h"

/* All zeros can be stopped. */
typedef struct tw_instance {
    const tw_workload *workload;
    size_t frames;      /* In one run. */
    size_t working_set; /* Of input and output. */
    char *input, *output;
    twite_spectrometer *spectrometer;
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
    int16_t *exponents;
    twite_pipeline *pipeline;
    tw_arena arena;
} tw_instance;

/* With `one_frame`, a run takes one frame to its finished result. The instance must stay in place,
 * and be stopped on failure too. */
twite_status tw_instance_start(tw_instance *instance, const tw_workload *workload, size_t threads,
                               bool one_frame);
twite_status tw_instance_run(tw_instance *instance);
void tw_instance_stop(tw_instance *instance);

#endif
