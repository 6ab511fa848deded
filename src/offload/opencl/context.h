/* An open OpenCL device. */
#ifndef TW_OFFLOAD_OPENCL_CONTEXT_H
#define TW_OFFLOAD_OPENCL_CONTEXT_H

#include <CL/cl.h>

#include "offload/module.h"

/* How a piece's data reach the kernel. Each falls back on the one before it. */
typedef enum tw_cl_mode { TW_CL_COPY, TW_CL_MAP, TW_CL_SVM, TW_CL_MODES } tw_cl_mode;

/* Copies have queues of their own, so that they run beside the kernels. */
enum { TW_CL_COMPUTE, TW_CL_UPLOAD, TW_CL_DOWNLOAD, TW_CL_QUEUES };

/* What a piece in flight holds. */
typedef struct tw_cl_lane {
    cl_event events[TW_CL_QUEUES]; /* The last on each queue that it has used, or NULL. */
    cl_mem wrappers[2];            /* Of the caller's memory. */
} tw_cl_lane;

typedef struct tw_cl_context {
    cl_device_id device;
    cl_context context;
    cl_command_queue queues[TW_CL_QUEUES];
    tw_cl_mode mode;
    cl_ulong most_bytes; /* Of one buffer. */
    cl_program empty_program;
    cl_kernel empty_kernel;
    tw_cl_lane lanes[TW_MOST_DEPTH];
} tw_cl_context;

/* A kernel's argument: a buffer, or else shared virtual memory. */
typedef struct tw_cl_array {
    cl_mem buffer;
    const void *shared;
} tw_cl_array;

static inline cl_int tw_cl_set_array(cl_kernel kernel, cl_uint index, const tw_cl_array *array) {
    return array->shared ? clSetKernelArgSVMPointer(kernel, index, array->shared)
                         : clSetKernelArg(kernel, index, sizeof(cl_mem), &array->buffer);
}

/* From OpenCL's code to ours. `doing` follows "cannot". */
twite_status tw_cl_checked(cl_int code, const char *doing);

/* Refuses a buffer that the device cannot hold. */
twite_status tw_cl_check_size(const tw_cl_context *self, size_t bytes);

/* `initial` may be NULL. */
twite_status tw_cl_make_buffer(const tw_cl_context *self, size_t bytes, const void *initial,
                               cl_mem *buffer);

/* As clBuildProgram(), but a failure sets the message, from the compiler's log. */
cl_int tw_cl_compile(cl_program program, cl_device_id device, const char *options);

static inline void tw_cl_release_buffer(cl_mem *buffer) {
    if (*buffer)
        clReleaseMemObject(*buffer);
    *buffer = NULL;
}

#endif
