#include "spectrometer/combiner.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "spectrometer/window.h"

static size_t total_channels(const tw_layout *layout) {
    return layout->options.coarse_channels * layout->options.channels;
}

twite_status tw_combiner_init(tw_combiner *combiner, tw_arena *arena, const tw_layout *layout,
                              const tw_power_plan *power) {
    *combiner = (tw_combiner){.layout = layout, .power = power};
    if (layout->integration_units > 1)
        combiner->totals = tw_arena_array(arena, layout->inputs * power->sums_size, sizeof(double));
    combiner->valid_frames = tw_arena_array(arena, layout->inputs, sizeof(uint64_t));
    combiner->values =
        tw_arena_array(arena, layout->products * total_channels(layout), sizeof(float));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static void take_unit(tw_combiner *combiner, const tw_unit *unit, size_t frames) {
    size_t size = combiner->power->sums_size;
    for (size_t input = 0; input < combiner->layout->inputs; input++) {
        if (combiner->totals && unit->valid_frames[input])
            combiner->power->kernels->drain(unit->sums + input * size,
                                            combiner->totals + input * size, size);
        combiner->valid_frames[input] += unit->valid_frames[input];
        unit->valid_frames[input] = 0;
    }
    combiner->frames += frames;
}

/* Turns the integration's sums into means, in the unit's array and still in the backend's order. */
static void take_means(tw_combiner *combiner, float *means) {
    const tw_layout *layout = combiner->layout;
    const tw_spectrometer_kernels *kernels = combiner->power->kernels;
    size_t size = combiner->power->sums_size;
    double energy = tw_window_energy(layout->options.window, layout->frame_steps);
    for (size_t input = 0; input < layout->inputs; input++) {
        uint64_t frames = combiner->valid_frames[input];
        double scale = frames ? 1 / (energy * (double)frames) : (double)NAN;
        if (combiner->totals)
            kernels->scale_totals(combiner->totals + input * size, scale, means + input * size,
                                  size);
        else
            kernels->scale_sums(means + input * size, scale, size);
    }
}

static void sort_into_products(tw_combiner *combiner, float *means) {
    const tw_layout *layout = combiner->layout;
    const tw_power_plan *power = combiner->power;
    size_t coarse_channels = layout->options.coarse_channels;
    size_t stream_size = coarse_channels * power->sums_size;
    for (size_t stream = layout->products; stream < layout->options.streams; stream++) {
        for (size_t i = 0; i < stream_size; i++)
            means[i] += means[stream * stream_size + i];
    }
    bool reversed = layout->options.lower_sideband;
    ptrdiff_t step = reversed ? -1 : 1;
    for (size_t product = 0; product < layout->products; product++) {
        float *values = combiner->values + product * total_channels(layout);
        ptrdiff_t at = reversed ? (ptrdiff_t)total_channels(layout) - 1 : 0;
        for (size_t coarse = 0; coarse < coarse_channels; coarse++, means += power->sums_size) {
            for (size_t channel = 0; channel < power->channels; channel++, at += step)
                values[at] = means[power->places[channel]];
        }
    }
}

static void start_integration(tw_combiner *combiner, const tw_unit *unit) {
    size_t inputs = combiner->layout->inputs;
    memset(unit->sums, 0, inputs * combiner->power->sums_size * sizeof(float));
    memset(combiner->valid_frames, 0, inputs * sizeof(uint64_t));
    combiner->frames = 0;
}

static twite_status deliver(tw_combiner *combiner) {
    const tw_layout *layout = combiner->layout;
    twite_spectrum spectrum = {.index = combiner->spectra++,
                               .frames = combiner->frames,
                               .products = layout->products,
                               .channels = total_channels(layout),
                               .values = combiner->values,
                               .inputs = layout->inputs,
                               .valid_frames = combiner->valid_frames};
    if (layout->options.sink(layout->options.sink_context, &spectrum) != 0)
        return TW_FAIL(TWITE_ERROR_STOPPED, "the sink stopped the spectrometer");
    return TWITE_OK;
}

static twite_status combine(tw_combiner *combiner, const tw_unit *unit, size_t frames, bool ends,
                            bool wanted) {
    tw_fp_mode mode = tw_fp_mode_enter();
    take_unit(combiner, unit, frames);
    if (ends)
        take_means(combiner, unit->sums);
    if (wanted)
        sort_into_products(combiner, unit->sums);
    tw_fp_mode_restore(mode);
    twite_status status = wanted ? deliver(combiner) : TWITE_OK;
    if (ends)
        start_integration(combiner, unit);
    return status;
}

twite_status tw_combiner_add(tw_combiner *combiner, const tw_unit *unit, size_t frames) {
    bool ends = combiner->frames + frames == combiner->layout->integration_frames;
    return combine(combiner, unit, frames, ends, ends);
}

twite_status tw_combiner_finish(tw_combiner *combiner, const tw_unit *unit, size_t frames) {
    bool running = combiner->frames + frames > 0;
    twite_status status =
        combine(combiner, unit, frames, running, running && !combiner->layout->options.integrate);
    combiner->spectra = 0;
    return status;
}
