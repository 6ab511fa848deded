/* The library's kernels as benchmarks: what each does to a frame, and what that counts for. */
#ifndef TW_APP_BENCH_WORKLOADS_H
#define TW_APP_BENCH_WORKLOADS_H

#include <stdbool.h>

#include "core/memory.h"
#include "twite/twite.h"

typedef enum tw_area { TW_AREA_SPECTRUM, TW_AREA_FFT, TW_AREA_IMAGE, TW_AREAS } tw_area;

extern const char *const tw_area_names[]; /* Ends with NULL. */

typedef struct tw_workload {
    const char *name, *title;
    tw_area area;
    size_t width, height;      /* Of a frame, in samples or pixels. */
    twite_precision precision; /* TWITE_Q15 stands for any integers, which do no flops. */
    bool real;
    bool on_roofline; /* One of the few that `twite roofline` shows. */
    size_t frames;    /* Of an FFT's batch; otherwise 0. */
    size_t taps;
    twite_image_step step;
    double pixel_flops; /* Besides those of a transform. */
} tw_workload;

enum { TW_WORKLOADS = 19 };

extern const tw_workload tw_workloads[];

/* Analytic counts for one frame. The bytes are those that must be read and written. */
typedef struct tw_frame_cost {
    double samples, flops, bytes;
} tw_frame_cost;

tw_frame_cost tw_workload_cost(const tw_workload *workload);

/* Whether the library's threads take whole frames, and not parts of one. */
bool tw_workload_is_batched(const tw_workload *workload);

/* A workload with its data, ready to run. All zeros can be stopped. */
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
