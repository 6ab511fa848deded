/* What runs on the device for a problem: one of our kernels, a transform, and another of ours, each
 * of which may be absent. */
#ifndef TW_OFFLOAD_OPENCL_KERNEL_H
#define TW_OFFLOAD_OPENCL_KERNEL_H

#include "offload/opencl/transform.h"

/* Ours all take the source, the work array, the target, a table and the number of work items, since
 * the last group may have more. */
typedef struct tw_cl_stage {
    cl_kernel kernel;
    size_t items, group_items;
    cl_mem table;
} tw_cl_stage;

typedef struct tw_cl_kernel {
    tw_cl_context *context;
    size_t bytes[2];              /* Of the source and the target. */
    cl_mem own[TW_MOST_DEPTH][2]; /* Each lane's on the device, once it has needed them. */
    cl_program program;
    tw_cl_stage first, last;
    tw_cl_transform *transform;
    cl_mem work; /* Between our kernels and the transform; NULL if it is alone. */
} tw_cl_kernel;

/* As in tw_device_kind. */
twite_status tw_cl_build(void *state, const tw_problem *problem, void **built);
void tw_cl_drop(void *built);

twite_status tw_cl_enqueue(tw_cl_kernel *self, tw_cl_array source, tw_cl_array target);

#endif
