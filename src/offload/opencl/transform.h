/* A batch of complex transforms, by VkFFT. */
#ifndef TW_OFFLOAD_OPENCL_TRANSFORM_H
#define TW_OFFLOAD_OPENCL_TRANSFORM_H

#include "offload/opencl/context.h"

typedef struct tw_cl_transform_problem {
    size_t length, batch; /* The length is 2 or more. */
    bool doubles, inverse;
    bool divides;  /* An inverse, by the length. */
    bool in_place; /* Always. Otherwise it may still be. */
} tw_cl_transform_problem;

typedef struct tw_cl_transform tw_cl_transform;

/* It must be destroyed on failure too. */
twite_status tw_cl_transform_create(tw_cl_context *context, tw_cl_transform_problem problem,
                                    tw_cl_transform **created);
void tw_cl_transform_destroy(tw_cl_transform *self);

twite_status tw_cl_transform_enqueue(tw_cl_transform *self, tw_cl_array source, tw_cl_array target);

#endif
