#include "app/bench/instance.h"

#include <string.h>

#include "app/bench/scene.h"
#include "core/error.h"
#include "core/integer.h"

/* The spectrometer goes round this many samples, and each of its threads takes as many in a run. */
enum { RECORDING_BYTES = 32 << 20 };

static int drop_spectrum(void *context, const twite_spectrum *spectrum) {
    (void)context, (void)spectrum;
    return 0;
}

/* The copy stands for the read of a file. */
static int copy_samples(void *context, const twite_planes *planes) {
    const tw_instance *self = context;
    for (size_t done = 0; done < planes->count;) {
        size_t place = (size_t)((planes->first + done) % self->working_set);
        size_t count = tw_min(planes->count - done, self->working_set - place);
        memcpy(planes->samples + done, self->input + place, count);
        done += count;
    }
    return 0;
}

static twite_status start_spectrometer(tw_instance *self, size_t threads, bool one_frame) {
    const tw_workload *workload = self->workload;
    self->working_set = one_frame ? workload->width : RECORDING_BYTES;
    self->frames = one_frame ? 1 : threads * RECORDING_BYTES / workload->width;
    self->input = tw_arena_array(&self->arena, self->working_set, 1);
    if (!self->input)
        return TWITE_ERROR_MEMORY;
    tw_fill_with_noise(self->input, self->working_set, sizeof(int8_t));
    twite_spectrometer_options options = {sizeof options,
                                          workload->width / 2,
                                          one_frame,
                                          .threads = threads,
                                          .sink = drop_spectrum,
                                          .taps = workload->taps,
                                          .precision = workload->precision};
    TW_TRY(twite_spectrometer_create(&options, &self->spectrometer));
    /* After these, each frame that is added completes one. */
    return twite_spectrometer_read_from(self->spectrometer, copy_samples, self, 0,
                                        (tw_max(workload->taps, 1) - 1) * workload->width);
}

/* Input and output are of one size, but for the last bin of a real transform. */
static twite_status make_arrays(tw_instance *self) {
    self->working_set = self->frames * (size_t)tw_workload_cost(self->workload).bytes;
    self->input = tw_arena_array(&self->arena, self->working_set / 2, 1);
    self->output = tw_arena_array(&self->arena, self->working_set / 2 + TW_CACHE_LINE, 1);
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static twite_status start_fft(tw_instance *self, size_t threads, bool one_frame) {
    const tw_workload *workload = self->workload;
    self->frames = one_frame ? 1 : tw_max(workload->frames, 1);
    TW_TRY(make_arrays(self));
    tw_fill_with_noise(self->input, self->working_set / 2, tw_workload_number_bytes(workload));
    const size_t shape[] = {workload->height, workload->width};
    twite_fft_options options = {sizeof options, .precision = workload->precision,
                                 .real = workload->real};
    if (workload->height > 1) {
        options.rank = TW_COUNT(shape);
        options.shape = shape;
    } else {
        options.length = workload->width;
        options.batch = self->frames;
    }
    TW_TRY(twite_fft_plan_create(&options, &self->plan));
    twite_fft_info info = {.size = sizeof info};
    TW_TRY(twite_fft_plan_describe(self->plan, &info));
    self->exponents =
        tw_arena_array(&self->arena, self->frames * info.output_blocks, sizeof(int16_t));
    return self->exponents ? twite_fft_workspace_create(self->plan, threads, &self->workspace)
                           : TWITE_ERROR_MEMORY;
}

static twite_image view_of(const tw_workload *workload, void *pixels) {
    return (twite_image){pixels, workload->width, workload->height,
                         .type =
                             workload->precision == TWITE_F32 ? TWITE_PIXEL_F32 : TWITE_PIXEL_U8};
}

static twite_status start_pipeline(tw_instance *self, size_t threads) {
    TW_TRY(make_arrays(self));
    twite_image source = view_of(self->workload, self->input);
    source.row_stride = (ptrdiff_t)(source.width * tw_pixel_bytes(source.type));
    tw_draw_scene(&source, 0, 0);
    twite_pipeline_options options = {sizeof options, source.width,          source.height,
                                      source.type,    &self->workload->step, 1,
                                      threads};
    return twite_pipeline_create(&options, &self->pipeline);
}

twite_status tw_instance_start(tw_instance *instance, const tw_workload *workload, size_t threads,
                               bool one_frame) {
    *instance = (tw_instance){workload, .frames = 1};
    if (workload->area == TW_AREA_SPECTRUM)
        return start_spectrometer(instance, threads, one_frame);
    return workload->area == TW_AREA_FFT ? start_fft(instance, threads, one_frame)
                                         : start_pipeline(instance, threads);
}

twite_status tw_instance_run(tw_instance *instance) {
    const tw_workload *workload = instance->workload;
    if (instance->spectrometer) {
        TW_TRY(twite_spectrometer_read_from(instance->spectrometer, copy_samples, instance, 0,
                                            instance->frames * workload->width));
        return twite_spectrometer_flush(instance->spectrometer);
    }
    if (instance->pipeline) {
        twite_image source = view_of(workload, instance->input);
        twite_image target = view_of(workload, instance->output);
        return twite_pipeline_run(instance->pipeline, &source, &target);
    }
    if (workload->precision == TWITE_Q15)
        return twite_fft_execute_fixed(instance->plan, instance->workspace, instance->input, NULL,
                                       (void *)instance->output, instance->exponents);
    return twite_fft_execute(instance->plan, instance->workspace, instance->input,
                             instance->output);
}

void tw_instance_stop(tw_instance *instance) {
    twite_spectrometer_destroy(instance->spectrometer);
    twite_fft_workspace_destroy(instance->workspace);
    twite_fft_plan_destroy(instance->plan);
    twite_pipeline_destroy(instance->pipeline);
    tw_arena_free(&instance->arena);
}
