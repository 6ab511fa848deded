#include "offload/opencl/transfers.h"

#include <stdlib.h>

#include "offload/opencl/kernel.h"

/* Drivers use the caller's memory in place only if it starts on a page. */
enum { PAGE_BYTES = 4096 };

/* Of a complex double: a kernel may read no memory that is less aligned. */
enum { ELEMENT_BYTES = 16 };

/* Shorter copies are over before a second queue has heard of them. */
enum { LEAST_OVERLAPPED_BYTES = 256 << 10 };

/* A driver's own host memory is pinned, so that it can be copied while the host goes on. */
static void *alloc_pinned(const tw_cl_context *self, size_t bytes, cl_mem *buffer) {
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(self->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL,
                             &code);
    void *memory = code != CL_SUCCESS ? NULL
                                      : clEnqueueMapBuffer(self->queues[TW_CL_UPLOAD], *buffer,
                                                           CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                           bytes, 0, NULL, NULL, &code);
    if (!memory)
        tw_cl_release_buffer(buffer);
    return memory;
}

/* What the driver will not give, as when it is larger than the device, is ordinary memory. */
twite_status tw_cl_alloc(void *state, size_t bytes, void **memory, void **handle) {
    tw_cl_context *self = state;
    cl_mem pinned = NULL;
    *memory = *handle = NULL;
    if (self->mode == TW_CL_SVM && bytes <= self->most_bytes) {
        *memory = *handle =
            clSVMAlloc(self->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
    } else if (self->mode == TW_CL_COPY && bytes <= self->most_bytes) {
        *memory = alloc_pinned(self, bytes, &pinned);
        *handle = pinned;
    }
    if (*memory || posix_memalign(memory, PAGE_BYTES, bytes) == 0)
        return TWITE_OK;
    return TW_OUT_OF_MEMORY();
}

void tw_cl_free(void *state, void *memory, void *handle) {
    tw_cl_context *self = state;
    if (!handle) {
        free(memory);
    } else if (self->mode == TW_CL_SVM) {
        clSVMFree(self->context, memory);
    } else {
        clEnqueueUnmapMemObject(self->queues[TW_CL_UPLOAD], handle, memory, 0, NULL, NULL);
        clFinish(self->queues[TW_CL_UPLOAD]);
        clReleaseMemObject(handle);
    }
}

static twite_status end_queue(const tw_cl_context *self, tw_cl_lane *lane, size_t queue) {
    if (!lane->events[queue])
        TW_TRY(tw_cl_checked(
            clEnqueueMarkerWithWaitList(self->queues[queue], 0, NULL, &lane->events[queue]),
            "mark a job's end"));
    return tw_cl_checked(clFlush(self->queues[queue]), "start a job");
}

static twite_status make_own_buffers(tw_cl_kernel *kernel, size_t lane) {
    for (size_t side = 0; side < 2; side++) {
        cl_mem *buffer = &kernel->own[lane][side];
        if (!*buffer)
            TW_TRY(tw_cl_make_buffer(kernel->context, kernel->bytes[side], NULL, buffer));
    }
    return TWITE_OK;
}

static twite_status run_on_own(tw_cl_kernel *kernel, size_t lane) {
    return tw_cl_enqueue(kernel, (tw_cl_array){.buffer = kernel->own[lane][0]},
                         (tw_cl_array){.buffer = kernel->own[lane][1]});
}

static twite_status start_resident(tw_cl_context *self, tw_cl_kernel *kernel,
                                   const tw_piece *piece) {
    bool is_new = !kernel->own[piece->lane][0];
    TW_TRY(make_own_buffers(kernel, piece->lane));
    /* What new memory holds could be subnormal, and slow. */
    if (is_new)
        TW_TRY(
            tw_cl_checked(clEnqueueFillBuffer(self->queues[TW_CL_COMPUTE],
                                              kernel->own[piece->lane][0], &(cl_uint){0x3F803F80},
                                              sizeof(cl_uint), 0, kernel->bytes[0], 0, NULL, NULL),
                          "fill a buffer"));
    return run_on_own(kernel, piece->lane);
}

static twite_status start_copied(tw_cl_context *self, tw_cl_kernel *kernel, const tw_piece *piece) {
    TW_TRY(make_own_buffers(kernel, piece->lane));
    tw_cl_lane *lane = &self->lanes[piece->lane];
    cl_event *events = lane->events;
    const cl_mem *own = kernel->own[piece->lane];
    bool overlaps = kernel->bytes[0] + kernel->bytes[1] >= LEAST_OVERLAPPED_BYTES;
    TW_TRY(tw_cl_checked(clEnqueueWriteBuffer(self->queues[overlaps ? TW_CL_UPLOAD : TW_CL_COMPUTE],
                                              own[0], CL_FALSE, 0, kernel->bytes[0], piece->source,
                                              0, NULL, overlaps ? &events[TW_CL_UPLOAD] : NULL),
                         "copy to it"));
    if (overlaps) {
        TW_TRY(end_queue(self, lane, TW_CL_UPLOAD));
        TW_TRY(tw_cl_checked(clEnqueueBarrierWithWaitList(self->queues[TW_CL_COMPUTE], 1,
                                                          &events[TW_CL_UPLOAD], NULL),
                             "order a job"));
    }
    TW_TRY(run_on_own(kernel, piece->lane));
    size_t queue = overlaps ? TW_CL_DOWNLOAD : TW_CL_COMPUTE;
    if (overlaps)
        TW_TRY(end_queue(self, lane, TW_CL_COMPUTE));
    TW_TRY(
        tw_cl_checked(clEnqueueReadBuffer(self->queues[queue], own[1], CL_FALSE, 0,
                                          kernel->bytes[1], piece->target, overlaps,
                                          overlaps ? &events[TW_CL_COMPUTE] : NULL, &events[queue]),
                      "copy from it"));
    return end_queue(self, lane, queue);
}

/* The map makes the kernel's writes the host's. */
static twite_status start_mapped(tw_cl_context *self, tw_cl_kernel *kernel, const tw_piece *piece) {
    tw_cl_lane *lane = &self->lanes[piece->lane];
    cl_command_queue queue = self->queues[TW_CL_COMPUTE];
    cl_int code = CL_SUCCESS;
    cl_mem target = lane->wrappers[1] =
        clCreateBuffer(self->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, kernel->bytes[1],
                       piece->target, &code);
    cl_mem source = target;
    if (code == CL_SUCCESS && piece->source != piece->target)
        source = lane->wrappers[0] =
            clCreateBuffer(self->context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, kernel->bytes[0],
                           (void *)piece->source, &code);
    TW_TRY(tw_cl_checked(code, "map a job's memory"));
    TW_TRY(tw_cl_enqueue(kernel, (tw_cl_array){.buffer = source}, (tw_cl_array){.buffer = target}));
    void *mapped = clEnqueueMapBuffer(queue, target, CL_FALSE, CL_MAP_READ, 0, kernel->bytes[1], 0,
                                      NULL, NULL, &code);
    if (code == CL_SUCCESS)
        code =
            clEnqueueUnmapMemObject(queue, target, mapped, 0, NULL, &lane->events[TW_CL_COMPUTE]);
    return tw_cl_checked(code, "map a job's result");
}

static twite_status start_empty(tw_cl_context *self, tw_cl_lane *lane) {
    cl_int code = CL_SUCCESS;
    if (!self->empty_program)
        self->empty_program = clCreateProgramWithSource(
            self->context, 1, &(const char *){"kernel void nothing(void) {}"}, NULL, &code);
    if (code == CL_SUCCESS && !self->empty_kernel) {
        if (tw_cl_compile(self->empty_program, self->device, "") != CL_SUCCESS)
            return TWITE_ERROR_DEVICE;
        self->empty_kernel = clCreateKernel(self->empty_program, "nothing", &code);
    }
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(self->queues[TW_CL_COMPUTE], self->empty_kernel, 1, NULL,
                                      &(size_t){1}, NULL, 0, NULL, &lane->events[TW_CL_COMPUTE]);
    return tw_cl_checked(code, "run an empty kernel");
}

static twite_status enqueue_piece(tw_cl_context *self, const tw_piece *piece) {
    tw_cl_kernel *kernel = piece->kernel;
    bool aligned = ((uintptr_t)piece->source | (uintptr_t)piece->target) % ELEMENT_BYTES == 0;
    if (!kernel)
        return start_empty(self, &self->lanes[piece->lane]);
    if (!piece->source)
        return start_resident(self, kernel, piece);
    if (self->mode == TW_CL_COPY || !aligned)
        return start_copied(self, kernel, piece);
    if (self->mode == TW_CL_MAP || !piece->shared)
        return start_mapped(self, kernel, piece);
    return tw_cl_enqueue(kernel, (tw_cl_array){.shared = piece->source},
                         (tw_cl_array){.shared = piece->target});
}

/* After a failure, some of a piece's commands may still be running. */
static twite_status clear_lane(tw_cl_context *self, tw_cl_lane *lane, twite_status status) {
    for (size_t i = 0; i < TW_CL_QUEUES && status != TWITE_OK; i++)
        clFinish(self->queues[i]);
    for (size_t i = 0; i < TW_CL_QUEUES; i++) {
        if (lane->events[i])
            clReleaseEvent(lane->events[i]);
        lane->events[i] = NULL;
    }
    tw_cl_release_buffer(&lane->wrappers[0]);
    tw_cl_release_buffer(&lane->wrappers[1]);
    return status;
}

twite_status tw_cl_start(void *state, const tw_piece *piece) {
    tw_cl_context *self = state;
    tw_cl_lane *lane = &self->lanes[piece->lane];
    twite_status status = enqueue_piece(self, piece);
    if (status == TWITE_OK)
        status = end_queue(self, lane, TW_CL_COMPUTE);
    return status == TWITE_OK ? status : clear_lane(self, lane, status);
}

twite_status tw_cl_finish(void *state, size_t lane) {
    tw_cl_context *self = state;
    cl_event events[TW_CL_QUEUES];
    cl_uint count = 0;
    for (size_t i = 0; i < TW_CL_QUEUES; i++) {
        if (self->lanes[lane].events[i])
            events[count++] = self->lanes[lane].events[i];
    }
    return clear_lane(self, &self->lanes[lane],
                      tw_cl_checked(clWaitForEvents(count, events), "finish a job"));
}
