#include "offload/opencl/kernel.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The build turns each .cl file into a list of its bytes. */
static const char fft_source[] = {
#include "fft.cl.inc"
    0};
static const char units_source[] = {
#include "units.cl.inc"
    0};
static const char chain_source[] = {
#include "chain.cl.inc"
    0};

/* As in chain.cl. */
enum { CHAINS = 8, MOST_LANES = TWITE_CHAIN_MULTIPLE / CHAINS };

/* `definitions` are the compiler's options. */
static __attribute__((format(printf, 4, 5))) twite_status
compile(tw_cl_kernel *self, bool doubles, const char *source, const char *definitions, ...) {
    char options[512];
    va_list arguments;
    va_start(arguments, definitions);
    vsnprintf(options, sizeof options, definitions, arguments);
    va_end(arguments);
    const char *parts[] = {
        doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define REAL double\n"
                : "#define REAL float\n",
        source};
    cl_int code = CL_SUCCESS;
    self->program =
        clCreateProgramWithSource(self->context->context, TW_COUNT(parts), parts, NULL, &code);
    TW_TRY(tw_cl_checked(code, "load a kernel"));
    return tw_cl_compile(self->program, self->context->device, options) == CL_SUCCESS
               ? TWITE_OK
               : TWITE_ERROR_DEVICE;
}

static twite_status add_stage(tw_cl_kernel *self, tw_cl_stage *stage, const char *name,
                              size_t across, size_t down, const void *table, size_t table_bytes) {
    cl_int code = CL_SUCCESS;
    *stage = (tw_cl_stage){clCreateKernel(self->program, name, &code), .items = {across, down}};
    TW_TRY(tw_cl_checked(code, "find a kernel"));
    return table ? tw_cl_make_buffer(self->context, table_bytes, table, &stage->table) : TWITE_OK;
}

/* For a table of one number. */
static twite_status add_stage_with(tw_cl_kernel *self, tw_cl_stage *stage, const char *name,
                                   size_t across, size_t down, double value, bool doubles) {
    float narrow = (float)value;
    return add_stage(self, stage, name, across, down, doubles ? (const void *)&value : &narrow,
                     doubles ? sizeof value : sizeof narrow);
}

static twite_status add_transform(tw_cl_kernel *self, tw_cl_transform_problem problem) {
    size_t bytes =
        problem.length * problem.batch * 2 * (problem.doubles ? sizeof(double) : sizeof(float));
    if (problem.in_place)
        TW_TRY(tw_cl_make_buffer(self->context, bytes, NULL, &self->work));
    return problem.length == 1 ? TWITE_OK
                               : tw_cl_transform_create(self->context, problem, &self->transform);
}

/* A real transform is a complex one between two of our kernels. */
static twite_status build_fft(tw_cl_kernel *self, const tw_problem *problem) {
    const twite_fft_options *fft = &problem->fft;
    size_t length = fft->length;
    bool divides = fft->inverse && problem->scale == 1 / (double)length;
    bool alone = !fft->real && length > 1 && (divides || problem->scale == 1);
    TW_TRY(add_transform(self, (tw_cl_transform_problem){length, problem->rows, problem->doubles,
                                                         fft->inverse, alone && divides, !alone}));
    if (alone)
        return TWITE_OK;
    TW_TRY(compile(self, problem->doubles, fft_source,
                   "-DLENGTH=%zuUL -DREAL_SIGNAL=%d -DINVERSE=%d", length, fft->real != 0,
                   fft->inverse != 0));
    TW_TRY(add_stage(self, &self->first, "spread", length, problem->rows, NULL, 0));
    size_t kept = fft->real && !fft->inverse ? length / 2 + 1 : length;
    return add_stage_with(self, &self->last, "collect", kept, problem->rows, problem->scale,
                          problem->doubles);
}

/* exp(-i pi k / channels), which joins the bins of a real frame's even and odd samples. */
static twite_status add_detection(tw_cl_kernel *self, size_t channels, size_t groups) {
    float *turns = malloc(2 * channels * sizeof *turns);
    if (!turns)
        return TW_OUT_OF_MEMORY();
    for (size_t k = 0; k < channels; k++) {
        turns[2 * k] = (float)cos(M_PI * (double)k / (double)channels);
        turns[2 * k + 1] = (float)-sin(M_PI * (double)k / (double)channels);
    }
    twite_status status = add_stage(self, &self->last, "detect", channels, groups, turns,
                                    2 * channels * sizeof *turns);
    free(turns);
    return status;
}

static twite_status build_units(tw_cl_kernel *self, const tw_problem *problem) {
    const tw_layout *layout = &problem->layout;
    const tw_frame_shape *shape = &layout->shape;
    const tw_unit_format *format = &problem->format;
    if (shape->precision == TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "has no fixed point; use f32");
    static const char *const types[] = {[TWITE_SAMPLE_I8] = "char",
                                        [TWITE_SAMPLE_U8] = "uchar",
                                        [TWITE_SAMPLE_I16] = "short",
                                        [TWITE_SAMPLE_F32] = "float"};
    size_t inputs = problem->rows * layout->inputs;
    TW_TRY(add_transform(self, (tw_cl_transform_problem){shape->channels, inputs * format->frames,
                                                         .in_place = true}));
    TW_TRY(compile(self, false, units_source,
                   "-DSAMPLE=%s -DZERO=%s -DREAL_SIGNAL=%d -DCHANNELS=%zuUL -DTAPS=%zu "
                   "-DWEIGHED=%d -DFRAMES=%zu -DINPUTS=%zuUL "
                   "-DCROSSED=%d -DSQUARES=%d -DSAMPLES_OFFSET=%zuUL -DSOURCE_BYTES=%zuUL",
                   types[shape->type], shape->type == TWITE_SAMPLE_U8 ? "127.5f" : "0.0f",
                   shape->real, shape->channels, shape->taps, problem->weights != NULL,
                   format->frames, layout->inputs, layout->crossed, format->squares > 0,
                   format->samples_offset, format->source_bytes));
    TW_TRY(add_stage(self, &self->first, "weigh", shape->channels, inputs * format->frames,
                     problem->weights, shape->taps * tw_block_steps(shape) * sizeof(float)));
    return add_detection(self, shape->channels, layout->crossed ? inputs / 2 : inputs);
}

/* A GPU's vectors are its work items, and a CPU's must be written out. */
static twite_status build_chain(tw_cl_kernel *self, const tw_problem *problem) {
    cl_uint preferred = 1;
    clGetDeviceInfo(self->context->device,
                    problem->doubles ? CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
                                     : CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                    sizeof preferred, &preferred, NULL);
    size_t lanes = (size_t)1 << tw_log2(tw_clamp(preferred, 1, MOST_LANES));
    TW_TRY(compile(self, problem->doubles, chain_source, "-DLANES=%zu -DLINKS=%zu", lanes,
                   problem->chain.links));
    return add_stage_with(self, &self->first, "chain", problem->rows * (MOST_LANES / lanes), 1,
                          problem->chain.factor, problem->doubles);
}

twite_status tw_cl_build(void *state, const tw_problem *problem, void **built) {
    tw_cl_kernel *self = *built = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->context = state;
    self->bytes[0] = problem->rows * problem->source_row_bytes;
    self->bytes[1] = problem->rows * problem->target_row_bytes;
    TW_TRY(tw_cl_check_size(self->context, tw_max(self->bytes[0], self->bytes[1])));
    return (problem->kind == TW_PROBLEM_FFT     ? build_fft
            : problem->kind == TW_PROBLEM_UNITS ? build_units
                                                : build_chain)(self, problem);
}

static void drop_stage(tw_cl_stage *stage) {
    if (stage->kernel)
        clReleaseKernel(stage->kernel);
    tw_cl_release_buffer(&stage->table);
}

void tw_cl_drop(void *built) {
    tw_cl_kernel *self = built;
    if (!self)
        return;
    tw_cl_transform_destroy(self->transform);
    drop_stage(&self->first);
    drop_stage(&self->last);
    if (self->program)
        clReleaseProgram(self->program);
    tw_cl_release_buffer(&self->work);
    for (size_t lane = 0; lane < TW_MOST_DEPTH; lane++) {
        tw_cl_release_buffer(&self->own[lane][0]);
        tw_cl_release_buffer(&self->own[lane][1]);
    }
    free(self);
}

static twite_status enqueue_stage(const tw_cl_kernel *self, const tw_cl_stage *stage,
                                  tw_cl_array source, tw_cl_array target) {
    const tw_cl_array arrays[] = {source, {.buffer = self->work}, target, {.buffer = stage->table}};
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < TW_COUNT(arrays) && stage->kernel && code == CL_SUCCESS; i++)
        code = tw_cl_set_array(stage->kernel, i, &arrays[i]);
    if (stage->kernel && code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(self->context->queues[TW_CL_COMPUTE], stage->kernel, 2, NULL,
                                      stage->items, NULL, 0, NULL, NULL);
    return tw_cl_checked(code, "run a kernel");
}

twite_status tw_cl_enqueue(tw_cl_kernel *self, tw_cl_array source, tw_cl_array target) {
    tw_cl_array work = {.buffer = self->work};
    TW_TRY(enqueue_stage(self, &self->first, source, target));
    if (self->transform)
        TW_TRY(tw_cl_transform_enqueue(self->transform, self->work ? work : source,
                                       self->work ? work : target));
    return enqueue_stage(self, &self->last, source, target);
}
