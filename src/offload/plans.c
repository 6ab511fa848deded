/* The public calls on plans: from options to a problem, and from that to pieces. */
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/threads.h"
#include "fft/layout.h"
#include "offload/check.h"
#include "offload/device.h"
#include "radio/filterbank/window.h"

enum { MOST_LINKS = 1 << 20 };

/* A chain's pieces must outgrow the device's caches, since it also measures memory. */
enum { CHAIN_PIECE_FACTOR = 8 };

void tw_device_plan_free(twite_device_plan *plan) {
    for (size_t i = 0; i < TW_COUNT(plan->kernels); i++)
        plan->device->kind->drop(plan->kernels[i]);
    free(plan);
}

static twite_status build_kernel(twite_device *device, tw_problem problem, size_t rows,
                                 void **kernel) {
    problem.rows = rows;
    if (problem.kind == TW_PROBLEM_FFT && !problem.fft.shape)
        problem.fft.batch = rows;
    sigset_t signals = tw_block_signals();
    twite_status status = device->kind->build(device->driver.state, &problem, kernel);
    tw_restore_signals(signals);
    TW_TRY(tw_device_blame(device, status));
    return device->driver.is_reference ? TWITE_OK : tw_check_kernel(device, &problem, *kernel);
}

/* As even as they can be. */
static size_t rows_per_piece(const twite_device *device, const tw_problem *problem) {
    size_t bytes = tw_saturating_product(
        device->driver.piece_bytes, problem->kind == TW_PROBLEM_CHAIN ? CHAIN_PIECE_FACTOR : 1);
    size_t most = tw_max(bytes / tw_max(problem->source_row_bytes, problem->target_row_bytes), 1);
    return tw_divide_up(problem->rows, tw_divide_up(problem->rows, most));
}

static twite_status build(twite_device_plan *plan, const tw_problem *problem) {
    twite_device *device = plan->device;
    if (problem->doubles && !device->driver.info.has_double)
        return tw_device_blame(
            device, TW_FAIL(TWITE_ERROR_UNSUPPORTED, "has no double precision; use float"));
    plan->source_bytes = tw_saturating_product(problem->rows, problem->source_row_bytes);
    plan->target_bytes = tw_saturating_product(problem->rows, problem->target_row_bytes);
    if (tw_max(plan->source_bytes, plan->target_bytes) > PTRDIFF_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "an item is larger than memory can hold");
    size_t rows = rows_per_piece(device, problem);
    plan->pieces = tw_divide_up(problem->rows, rows);
    plan->source_piece_bytes = rows * problem->source_row_bytes;
    plan->target_piece_bytes = rows * problem->target_row_bytes;
    plan->in_place = problem->in_place;
    TW_TRY(build_kernel(device, *problem, rows, &plan->kernels[0]));
    size_t rest = problem->rows % rows;
    return rest ? build_kernel(device, *problem, rest, &plan->kernels[1]) : TWITE_OK;
}

static twite_status make_plan(twite_device *device, const tw_problem *problem,
                              twite_device_plan **created) {
    twite_device_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return TW_OUT_OF_MEMORY();
    plan->device = device;
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = build(plan, problem);
    tw_fp_mode_restore(mode);
    if (status != TWITE_OK) {
        tw_device_plan_free(plan);
        return status;
    }
    pthread_mutex_lock(&device->lists_lock);
    plan->next = device->plans;
    device->plans = *created = plan;
    pthread_mutex_unlock(&device->lists_lock);
    return TWITE_OK;
}

static twite_status check_call(const twite_device *device, twite_device_plan **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    return tw_device_check(device);
}

twite_status twite_device_plan_fft(twite_device *device, const twite_fft_options *options,
                                   twite_device_plan **created) {
    TW_TRY(check_call(device, created));
    tw_problem problem = {.kind = TW_PROBLEM_FFT};
    twite_fft_options *fft = &problem.fft;
    tw_fft_layout layout;
    TW_TRY(tw_fft_layout_init(&layout, options));
    TW_TRY(tw_sized_read(fft, sizeof *fft, 0, options, "options"));
    fft->size = sizeof *fft;
    if (fft->precision == TWITE_Q15 || fft->input_strides || fft->output_strides ||
        (fft->in_place && fft->real))
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "a device takes packed arrays of float or double: no strides, padding or fixed point");
    if (fft->shape && !device->driver.is_reference)
        return tw_device_blame(
            device, TW_FAIL(TWITE_ERROR_UNSUPPORTED, "takes length and batch, not rank and shape"));
    problem.rows = tw_max(fft->batch, 1);
    problem.source_row_bytes = (size_t)layout.input.span.high / problem.rows;
    problem.target_row_bytes = (size_t)layout.output.span.high / problem.rows;
    problem.doubles = fft->precision == TWITE_F64;
    problem.in_place = !fft->real;
    problem.scale = layout.scale;
    return make_plan(device, &problem, created);
}

static twite_status make_weights(tw_problem *problem, tw_arena *arena) {
    const tw_frame_shape *shape = &problem->layout.geometry.shape;
    if (shape->taps == 1 && shape->window == TWITE_WINDOW_RECT)
        return TWITE_OK;
    size_t count = shape->taps * tw_block_steps(shape);
    float *weights = tw_arena_array(arena, count, sizeof *weights);
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t i = 0; i < count && weights; i++)
        weights[i] = (float)tw_window_at(shape, (double)i);
    tw_fp_mode_restore(mode);
    problem->weights = weights;
    return weights ? TWITE_OK : TWITE_ERROR_MEMORY;
}

twite_status twite_device_plan_units(twite_device *device,
                                     const twite_spectrometer_options *options, size_t units,
                                     twite_device_plan **created) {
    TW_TRY(check_call(device, created));
    tw_problem problem = {TW_PROBLEM_UNITS, .rows = units};
    TW_TRY(tw_layout_init(&problem.layout, options));
    uint64_t frames = problem.layout.options.integrate;
    if (frames == 0 || frames > TWITE_UNIT_MAX_FRAMES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "integrate is the frames in a unit; it must be from 1 to %d",
                       TWITE_UNIT_MAX_FRAMES);
    if (units == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "units is 0; it must be 1 or more");
    problem.format = tw_unit_format_of(&problem.layout, (size_t)frames);
    problem.source_row_bytes = problem.format.source_bytes;
    problem.target_row_bytes = problem.format.target_bytes;
    tw_arena arena = {0};
    twite_status status = device->driver.is_reference ? TWITE_OK : make_weights(&problem, &arena);
    if (status == TWITE_OK)
        status = make_plan(device, &problem, created);
    tw_arena_free(&arena);
    return status;
}

twite_status twite_device_plan_chain(twite_device *device, const twite_chain_options *options,
                                     twite_device_plan **created) {
    TW_TRY(check_call(device, created));
    tw_problem problem = {TW_PROBLEM_CHAIN, .in_place = true};
    twite_chain_options *chain = &problem.chain;
    TW_TRY(tw_sized_read(chain, sizeof *chain, TW_SIZE_THROUGH(twite_chain_options, precision),
                         options, "options"));
    TW_TRY(tw_check_choice("precision", (int)chain->precision, TWITE_F64));
    if (chain->length == 0 || chain->length % TWITE_CHAIN_MULTIPLE != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "length is %zu; it must be a multiple of %d",
                       chain->length, TWITE_CHAIN_MULTIPLE);
    if (chain->links == 0 || chain->links > MOST_LINKS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "links is %zu; it must be from 1 to %d", chain->links,
                       MOST_LINKS);
    if (!isfinite(chain->factor))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "factor must be finite");
    problem.doubles = chain->precision == TWITE_F64;
    problem.rows = chain->length / TWITE_CHAIN_MULTIPLE;
    problem.source_row_bytes = problem.target_row_bytes =
        TWITE_CHAIN_MULTIPLE * (problem.doubles ? sizeof(double) : sizeof(float));
    return make_plan(device, &problem, created);
}

twite_status twite_device_plan_describe(const twite_device_plan *plan,
                                        twite_device_plan_info *info) {
    if (!plan)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "plan is NULL");
    twite_device_plan_info ours = {sizeof ours, plan->source_bytes, plan->target_bytes,
                                   plan->pieces};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_device_plan_info, pieces),
                          "info");
}

void twite_device_plan_destroy(twite_device_plan *plan) {
    if (!plan || tw_device_check(plan->device) != TWITE_OK)
        return;
    twite_device *device = plan->device;
    tw_queue_drain(&device->queue);
    pthread_mutex_lock(&device->lists_lock);
    twite_device_plan **link = &device->plans;
    while (*link != plan)
        link = &(*link)->next;
    *link = plan->next;
    pthread_mutex_unlock(&device->lists_lock);
    tw_device_plan_free(plan);
}
