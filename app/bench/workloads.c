#include "app/bench/workloads.h"

#include <math.h>
#include <string.h>

#include "app/bench/scene.h"
#include "core/error.h"
#include "core/integer.h"

/* The spectrometer goes round this many samples, and each of its threads takes as many in a run. */
enum { RECORDING_BYTES = 32 << 20 };

const char *const tw_area_names[] = {"spectrum", "fft", "image", NULL};

#define SPECTRUM(channels) TW_AREA_SPECTRUM, (size_t)2 * (channels), 1, .real = true
#define FFT(across, down) .area = TW_AREA_FFT, across, down
#define IMAGE(operation, ...)                                                                      \
    TW_AREA_IMAGE, 1920, 1080,                                                                     \
        .real = true, .step = {sizeof(twite_image_step), TWITE_IMAGE_##operation, __VA_ARGS__}

/* A pixel's flops are those of the separable forms: 6 for the Gaussian; 8 for the gradients and 4
 * for their magnitude; for Harris the gradients, 3 products, 12 for their sums and 7 for the score.
 */
const tw_workload tw_workloads[] = {
    {"spectrum-262144", "spectrum, 262144 ch", SPECTRUM(262144), .on_roofline = true},
    {"spectrum-262144-q15", "spectrum, 262144 ch, q15", SPECTRUM(262144), .precision = TWITE_Q15},
    {"spectrum-262144-4taps", "spectrum, 262144 ch, 4 taps", SPECTRUM(262144), .taps = 4},
    {"spectrum-1024", "spectrum, 1024 ch", SPECTRUM(1024), .on_roofline = true},
    {"fft-1024", "FFT 1024", FFT(1024, 1), .on_roofline = true},
    {"fft-4096", "FFT 4096", FFT(4096, 1)},
    {"fft-4096-f64", "FFT 4096, f64", FFT(4096, 1), TWITE_F64},
    {"fft-4096-batch", "FFT 4096, batch of 4096", FFT(4096, 1), .frames = 4096,
     .on_roofline = true},
    {"rfft-524288", "real FFT 2^19", FFT(524288, 1), .real = true},
    {"rfft-524288-q15", "real FFT 2^19, q15", FFT(524288, 1), TWITE_Q15, true},
    {"fft-1048576", "FFT 2^20", FFT(1048576, 1), .on_roofline = true},
    {"fft-1024x1024", "FFT 1024 x 1024", FFT(1024, 1024)},
    {"gaussian-u8", "Gaussian 3 x 3, u8", IMAGE(GAUSSIAN, .sigma = 0), .precision = TWITE_Q15},
    {"gaussian-f32", "Gaussian 3 x 3, f32", IMAGE(GAUSSIAN, .sigma = 0), .pixel_flops = 6,
     .on_roofline = true},
    {"sobel-u8", "Sobel L1, u8", IMAGE(SOBEL, .l2 = 0), .precision = TWITE_Q15},
    {"sobel-f32", "Sobel L2, f32", IMAGE(SOBEL, .l2 = 1), .pixel_flops = 12, .on_roofline = true},
    {"canny-u8", "Canny with blur, u8", IMAGE(CANNY, .low = 50, .high = 150, .blur = 1),
     .precision = TWITE_Q15},
    {"harris-f32", "Harris, f32", IMAGE(HARRIS, .block = 3), .pixel_flops = 30,
     .on_roofline = true},
    {"highpass-f32", "FFT high-pass, f32", IMAGE(HIGHPASS, .sigma = 3), .pixel_flops = 1,
     .on_roofline = true}};

_Static_assert(TW_COUNT(tw_workloads) == TW_WORKLOADS, "the header has the count");

/* Of one real number of an FFT. */
static size_t number_bytes_of(const tw_workload *workload) {
    return workload->precision == TWITE_Q15 ? 2 : workload->precision == TWITE_F64 ? 8 : 4;
}

tw_frame_cost tw_workload_cost(const tw_workload *workload) {
    double samples = (double)(workload->width * workload->height);
    double transform = (workload->real ? 2.5 : 5) * log2(samples);
    bool integers = workload->precision == TWITE_Q15;
    double flops = transform;
    double bytes = 1;
    if (workload->area == TW_AREA_SPECTRUM) {
        /* Each bin, of two samples, takes two products and two sums. */
        flops += 2 + (workload->taps ? 2 * (double)workload->taps - 1 : 0);
    } else if (workload->area == TW_AREA_FFT) {
        bytes = 2 * (double)number_bytes_of(workload) * (workload->real ? 1 : 2);
    } else {
        bool transforms = workload->step.operation == TWITE_IMAGE_HIGHPASS;
        flops = workload->pixel_flops + (transforms ? 2 * transform : 0);
        bytes = integers ? 2 : 8;
    }
    return (tw_frame_cost){samples, integers ? 0 : flops * samples, bytes * samples};
}

bool tw_workload_is_batched(const tw_workload *workload) {
    return workload->area == TW_AREA_SPECTRUM || workload->frames > 0;
}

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
    tw_fill_with_noise(self->input, self->working_set / 2, number_bytes_of(workload));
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
    twite_pipeline_options options = {sizeof options,    source.width,          source.height,
                                      source.type,       &self->workload->step, 1,
                                      .threads = threads};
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
