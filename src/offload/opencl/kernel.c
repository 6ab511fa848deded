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

/* Left to itself, a driver takes a group that divides the work, which may be of one item. */
enum { GROUP_ITEMS = 256 };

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
                              size_t items, const void *table, size_t table_bytes) {
    cl_int code = CL_SUCCESS;
    *stage = (tw_cl_stage){clCreateKernel(self->program, name, &code), .items = items};
    size_t most = 0;
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(stage->kernel, self->context->device,
                                        CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    TW_TRY(tw_cl_checked(code, "find a kernel"));
    stage->group_items = tw_clamp(most, 1, GROUP_ITEMS);
    return table ? tw_cl_make_buffer(self->context, table_bytes, table, &stage->table) : TWITE_OK;
}

/* Complex numbers: `factor`, and then exp(-i pi k / points) for each k below `turns`. They join the
 * bins of a real row's even and odd samples. */
typedef struct number_table {
    bool doubles;
    double factor;
    size_t turns, points;
} number_table;

static twite_status add_stage_with(tw_cl_kernel *self, tw_cl_stage *stage, const char *name,
                                   size_t items, number_table table) {
    size_t count = 2 * (1 + table.turns);
    size_t bytes = count * (table.doubles ? sizeof(double) : sizeof(float));
    void *numbers = malloc(bytes);
    if (!numbers)
        return TW_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) {
        double value = table.factor;
        if (i >= 2) {
            size_t bin = i / 2 - 1;
            double angle = M_PI * (double)bin / (double)table.points;
            value = i % 2 ? -sin(angle) : cos(angle);
        }
        if (table.doubles)
            ((double *)numbers)[i] = value;
        else
            ((float *)numbers)[i] = (float)value;
    }
    twite_status status = add_stage(self, stage, name, items, numbers, bytes);
    free(numbers);
    return status;
}

/* Once the stages are there. */
static twite_status add_transform(tw_cl_kernel *self, tw_cl_transform_problem problem) {
    size_t bytes =
        problem.length * problem.batch * 2 * (problem.doubles ? sizeof(double) : sizeof(float));
    problem.in_place = self->first.kernel && self->last.kernel;
    if (self->first.kernel || self->last.kernel)
        TW_TRY(tw_cl_make_buffer(self->context, bytes, NULL, &self->work));
    return problem.length == 1 ? TWITE_OK
                               : tw_cl_transform_create(self->context, problem, &self->transform);
}

/* A real row of an even length is a complex one of half the length, with one of our kernels on the
 * side of the bins. Other rows that need any of them get both. */
static twite_status build_fft(tw_cl_kernel *self, const tw_problem *problem) {
    const twite_fft_options *fft = &problem->fft;
    size_t length = fft->length;
    bool divides = fft->inverse && problem->scale == 1 / (double)length;
    bool alone = !fft->real && length > 1 && (divides || problem->scale == 1);
    bool packed = fft->real && length > 2 && length % 2 == 0;
    size_t points = packed ? length / 2 : length;
    size_t kept = fft->real && !fft->inverse ? length / 2 + 1 : length;
    number_table table = {problem->doubles, problem->scale, packed ? points + 1 : 0, points};
    if (!alone)
        TW_TRY(compile(self, problem->doubles, fft_source,
                       "-DLENGTH=%zuUL -DREAL_SIGNAL=%d -DINVERSE=%d -DPACKED=%d", length,
                       fft->real != 0, fft->inverse != 0, packed));
    if (!alone && (!packed || fft->inverse))
        TW_TRY(add_stage_with(self, &self->first, "spread", points * problem->rows, table));
    if (!alone && (!packed || !fft->inverse))
        TW_TRY(add_stage_with(self, &self->last, "collect", kept * problem->rows, table));
    return add_transform(self,
                         (tw_cl_transform_problem){points, problem->rows, problem->doubles,
                                                   fft->inverse, .divides = alone && divides});
}

static twite_status build_units(tw_cl_kernel *self, const tw_problem *problem) {
    const tw_layout *layout = &problem->layout;
    const tw_frame_shape *shape = &layout->geometry.shape;
    const tw_unit_format *format = &problem->format;
    if (shape->precision == TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "has no fixed point; use f32");
    static const char *const types[] = {[TWITE_SAMPLE_I8] = "char",
                                        [TWITE_SAMPLE_U8] = "uchar",
                                        [TWITE_SAMPLE_I16] = "short",
                                        [TWITE_SAMPLE_F32] = "float"};
    size_t inputs = problem->rows * layout->inputs;
    TW_TRY(compile(self, false, units_source,
                   "-DSAMPLE=%s -DZERO=%s -DREAL_SIGNAL=%d -DCHANNELS=%zuUL -DTAPS=%zu "
                   "-DWEIGHED=%d -DFRAMES=%zu -DINPUTS=%zuUL "
                   "-DCROSSED=%d -DSQUARES=%d -DSAMPLES_OFFSET=%zuUL -DSOURCE_BYTES=%zuUL",
                   types[shape->type], shape->type == TWITE_SAMPLE_U8 ? "127.5f" : "0.0f",
                   shape->real, shape->channels, shape->taps, problem->weights != NULL,
                   format->frames, layout->inputs, layout->crossed, format->squares > 0,
                   format->samples_offset, format->source_bytes));
    TW_TRY(add_stage(self, &self->first, "weigh", shape->channels * inputs * format->frames,
                     problem->weights, shape->taps * tw_block_steps(shape) * sizeof(float)));
    TW_TRY(add_stage_with(self, &self->last, "detect",
                          shape->channels * (layout->crossed ? inputs / 2 : inputs),
                          (number_table){.turns = shape->channels, shape->channels}));
    return add_transform(
        self, (tw_cl_transform_problem){.length = shape->channels, inputs * format->frames});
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
    return add_stage_with(self, &self->first, "chain", problem->rows * (MOST_LANES / lanes),
                          (number_table){problem->doubles, .factor = problem->chain.factor});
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
    if (!stage->kernel)
        return TWITE_OK;
    const tw_cl_array arrays[] = {source, {.buffer = self->work}, target, {.buffer = stage->table}};
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < TW_COUNT(arrays) && code == CL_SUCCESS; i++)
        code = tw_cl_set_array(stage->kernel, i, &arrays[i]);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(stage->kernel, TW_COUNT(arrays), sizeof(cl_ulong),
                              &(cl_ulong){stage->items});
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(self->context->queues[TW_CL_COMPUTE], stage->kernel, 1, NULL,
                                      &(size_t){tw_round_up(stage->items, stage->group_items)},
                                      &stage->group_items, 0, NULL, NULL);
    return tw_cl_checked(code, "run a kernel");
}

twite_status tw_cl_enqueue(tw_cl_kernel *self, tw_cl_array source, tw_cl_array target) {
    tw_cl_array work = {.buffer = self->work};
    TW_TRY(enqueue_stage(self, &self->first, source, target));
    if (self->transform)
        TW_TRY(tw_cl_transform_enqueue(self->transform, self->first.kernel ? work : source,
                                       self->last.kernel ? work : target));
    return enqueue_stage(self, &self->last, source, target);
}
