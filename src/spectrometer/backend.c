#include "spectrometer/backend.h"

#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"

/* Of one input's frames in a batch, once separated. A line more keeps inputs in different sets. */
static size_t input_pitch(const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    return backend->batch_frames * layout->frame_steps * layout->sample_bytes + TW_CACHE_LINE;
}

twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa) {
    const twite_spectrometer_options *options = &layout->options;
    backend->layout = layout;
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status =
        (options->arithmetic == TWITE_ARITHMETIC_Q15 ? tw_power_init_fixed : tw_power_init)(
            &backend->power, arena, isa, options->channels, options->sample_type,
            !options->complex_samples, options->window);
    tw_fp_mode_restore(mode);
    TW_TRY(status);
    backend->batch_frames = tw_clamp(TW_BACKEND_BATCH_BYTES / layout->frame_bytes, 1,
                                     backend->power.fft_kernels->lanes);
    backend->scratch_bytes = backend->power.scratch_size * sizeof(float);
    if (layout->inputs > 1)
        backend->scratch_bytes += layout->inputs * input_pitch(backend);
    return TWITE_OK;
}

static void separate_inputs(const tw_backend *backend, const char *samples, size_t steps,
                            char *separated) {
    const tw_layout *layout = backend->layout;
    size_t pitch = input_pitch(backend);
    size_t size = layout->sample_bytes;
    if (layout->inputs == 2) {
        backend->power.kernels->split[tw_log2(size)](samples, steps, separated, separated + pitch);
        return;
    }
    for (size_t step = 0; step < steps; step++) {
        for (size_t input = 0; input < layout->inputs; input++, samples += size)
            memcpy(separated + input * pitch + step * size, samples, size);
    }
}

void tw_backend_add(const tw_backend *backend, const char *samples, const tw_unit *const *units,
                    size_t frames, bool prefetch, void *scratch) {
    const tw_layout *layout = backend->layout;
    const tw_power_plan *power = &backend->power;
    size_t input_bytes = layout->frame_steps * layout->sample_bytes;
    bool floats = layout->options.sample_type == TWITE_SAMPLE_F32;
    /* Below it, the powers of 32 frames add up to less than 2^127. */
    float limit = 0x1p60F / (float)layout->frame_steps;
    /* Each frame prefetches its share of the next batch. */
    uintptr_t upcoming = (uintptr_t)samples + frames * layout->frame_bytes;
    if (layout->inputs > 1) {
        char *separated = (char *)scratch + power->scratch_size * sizeof(float);
        separate_inputs(backend, samples, frames * layout->frame_steps, separated);
        samples = separated;
    }

    tw_power_frame batch[TW_FFT_MAX_LANES];
    size_t count = 0;
    for (size_t input = 0; input < layout->inputs; input++) {
        for (size_t frame = 0; frame < frames; frame++, upcoming += input_bytes) {
            const char *own = samples + input * input_pitch(backend) + frame * input_bytes;
            if (floats && !power->kernels->all_below(own, input_bytes / sizeof(float), limit))
                continue;
            units[frame]->valid_frames[input]++;
            batch[count++] = (tw_power_frame){own, units[frame]->sums + input * power->sums_size,
                                              prefetch ? upcoming : 0};
            if (count == power->fft_kernels->lanes) {
                tw_power_add(power, batch, count, scratch);
                count = 0;
            }
        }
    }
    tw_power_add(power, batch, count, scratch);
}
