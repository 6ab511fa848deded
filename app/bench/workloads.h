/* The library's kernels as benchmarks: what each does to a frame, and what that counts for. */
#ifndef TW_APP_BENCH_WORKLOADS_H
#define TW_APP_BENCH_WORKLOADS_H

#include <stdbool.h>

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

/* Of one real number of an FFT. */
static inline size_t tw_workload_number_bytes(const tw_workload *workload) {
    return workload->precision == TWITE_Q15 ? 2 : workload->precision == TWITE_F64 ? 8 : 4;
}

/* Analytic counts for one frame. The bytes are those that must be read and written. */
typedef struct tw_frame_cost {
    double samples, flops, bytes;
} tw_frame_cost;

tw_frame_cost tw_workload_cost(const tw_workload *workload);

/* Whether the library's threads take whole frames, and not parts of one. */
bool tw_workload_is_batched(const tw_workload *workload);

#endif
