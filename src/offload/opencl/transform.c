#include "offload/opencl/transform.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* The arrays of the transform that this thread is launching. */
static _Thread_local const tw_cl_array *launching;

/* VkFFT knows only buffers, and passes the addresses of ours. */
static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
    for (size_t i = 0; i < 2 && launching; i++) {
        if (value == &launching[i].buffer)
            return tw_cl_set_array(kernel, index, &launching[i]);
    }
    return clSetKernelArg(kernel, index, bytes, value);
}

/* VkFFT is a header, so its calls can be taken over. It would print a failed build's whole source.
 */
#define VKFFT_BACKEND 3
#define clSetKernelArg set_argument
#define clBuildProgram(program, count, devices, options, callback, data)                           \
    tw_cl_compile(program, *(devices), options)
#define printf(...) ((void)0)
#include <vkFFT.h>

struct tw_cl_transform {
    tw_cl_context *context;
    tw_cl_array arrays[2];
    uint64_t bytes;
    bool inverse, is_made;
    VkFFTApplication application;
};

static twite_status checked(VkFFTResult result, const char *doing) {
    if (result == VKFFT_SUCCESS)
        return TWITE_OK;
    if (result == VKFFT_ERROR_FAILED_TO_COMPILE_PROGRAM)
        return TWITE_ERROR_DEVICE;
    if (result == VKFFT_ERROR_MALLOC_FAILED || result == VKFFT_ERROR_FAILED_TO_ALLOCATE)
        return TW_FAIL(TWITE_ERROR_MEMORY, "cannot %s the transform: out of memory", doing);
    return TW_FAIL(TWITE_ERROR_DEVICE, "cannot %s the transform: VkFFT error %d", doing,
                   (int)result);
}

twite_status tw_cl_transform_create(tw_cl_context *context, tw_cl_transform_problem problem,
                                    tw_cl_transform **created) {
    tw_cl_transform *self = *created = calloc(1, sizeof *self);
    /* VkFFT prints the numbers of its kernels, and a program's locale may have decimal commas. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!self || !plain)
        return TW_OUT_OF_MEMORY();
    self->context = context;
    self->bytes = (uint64_t)problem.length * problem.batch * 2 *
                  (problem.doubles ? sizeof(double) : sizeof(float));
    self->inverse = problem.inverse;
    VkFFTConfiguration configuration = {.FFTdim = 1,
                                        .size = {problem.length},
                                        .numberBatches = problem.batch,
                                        .device = &context->device,
                                        .context = &context->context,
                                        .bufferSize = &self->bytes,
                                        .inputBufferSize = &self->bytes,
                                        .isInputFormatted = !problem.in_place,
                                        .doublePrecision = problem.doubles,
                                        .normalize = problem.divides,
                                        .makeForwardPlanOnly = !problem.inverse,
                                        .makeInversePlanOnly = problem.inverse,
                                        /* A device's quick sines are not accurate enough. */
                                        .useLUT = 1};
    locale_t callers = uselocale(plain);
    VkFFTResult result = initializeVkFFT(&self->application, configuration);
    uselocale(callers);
    freelocale(plain);
    self->is_made = result == VKFFT_SUCCESS;
    return checked(result, "plan");
}

void tw_cl_transform_destroy(tw_cl_transform *self) {
    if (self && self->is_made)
        deleteVkFFT(&self->application);
    free(self);
}

twite_status tw_cl_transform_enqueue(tw_cl_transform *self, tw_cl_array source,
                                     tw_cl_array target) {
    self->arrays[0] = source;
    self->arrays[1] = target;
    VkFFTLaunchParams launch = {.commandQueue = &self->context->queues[TW_CL_COMPUTE],
                                .inputBuffer = &self->arrays[0].buffer,
                                .buffer = &self->arrays[1].buffer};
    launching = self->arrays;
    VkFFTResult result = VkFFTAppend(&self->application, self->inverse ? 1 : -1, &launch);
    launching = NULL;
    return checked(result, "run");
}
