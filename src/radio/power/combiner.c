#include "radio/power/combiner.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "radio/power/kurtosis.h"
#include "radio/power/products.h"

static size_t total_channels(const tw_layout *layout) {
    return layout->options.coarse_channels * layout->options.channels;
}

twite_status tw_combiner_init(tw_combiner *combiner, tw_arena *arena, const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    *combiner = (tw_combiner){.layout = layout, .backend = backend};
    if (layout->geometry.integration_units > 1)
        combiner->totals =
            tw_arena_array(arena, layout->planes * backend->sums_size, sizeof(double));
    if (layout->options.kurtosis_sigma > 0) {
        combiner->squares =
            tw_arena_array(arena, layout->inputs * backend->sums_size, sizeof(double));
        combiner->flags = tw_arena_array(arena, layout->options.streams, total_channels(layout));
    }
    if (tw_partwise_size(backend) > 0)
        combiner->partwise = tw_arena_array(arena, tw_partwise_size(backend), sizeof(double));
    combiner->valid_frames = tw_arena_array(arena, layout->inputs, sizeof(uint64_t));
    combiner->room = tw_arena_array(arena, tw_products_room(backend), sizeof(float));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static void drain_squares(tw_combiner *combiner, void *squares, size_t count) {
    if (combiner->backend->fused) {
        combiner->backend->kernels->drain(squares, combiner->squares, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        combiner->squares[i] += ((const double *)squares)[i];
    memset(squares, 0, count * sizeof(double));
}

static void take_unit(tw_combiner *combiner, const tw_sums *unit, size_t frames, bool alone) {
    const tw_layout *layout = combiner->layout;
    size_t size = combiner->backend->sums_size;
    if (combiner->partwise)
        tw_partwise_add(combiner->backend, combiner->partwise, unit, frames);
    uint32_t any_valid = 0;
    for (size_t input = 0; input < layout->inputs; input++) {
        any_valid |= unit->valid_frames[input];
        combiner->valid_frames[input] += unit->valid_frames[input];
        unit->valid_frames[input] = 0;
    }
    if (!alone && any_valid)
        combiner->backend->kernels->drain(unit->sums, combiner->totals, layout->planes * size);
    if (combiner->squares && any_valid)
        drain_squares(combiner, unit->squares, layout->inputs * size);
    combiner->frames += frames;
    combiner->lost_frames += (uint64_t)__builtin_popcount(*unit->lost);
    *unit->lost = 0;
}

/* What turns the sums of a plane into means. Cross products have the frames of their inputs. */
static double mean_scale(const tw_combiner *combiner, size_t plane) {
    const tw_layout *layout = combiner->layout;
    uint64_t frames =
        combiner->valid_frames[plane < layout->inputs ? plane : plane - layout->inputs];
    double unit = layout->options.sample_scale;
    return frames ? unit * unit / (combiner->backend->energy * (double)frames) : (double)NAN;
}

/* Makes the flagged means NaN, and counts them. */
static size_t flag_input(const tw_combiner *combiner, size_t input, float *means) {
    const tw_layout *layout = combiner->layout;
    const double *squares = combiner->squares + input * combiner->backend->sums_size;
    tw_kurtosis_test test = tw_kurtosis_test_of((double)combiner->valid_frames[input]);
    double to_sum = 1 / mean_scale(combiner, input);
    size_t channels = layout->geometry.shape.channels;
    size_t count = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        /* Neighbouring channels lie far apart, where the hardware cannot foresee them. */
        size_t later = combiner->backend->places[tw_min(channel + 32, channels - 1)];
        __builtin_prefetch(means + later);
        __builtin_prefetch(squares + later);
        size_t place = combiner->backend->places[channel];
        bool flagged = tw_kurtosis_flags(layout, test, channel, (double)means[place] * to_sum,
                                         squares[place] * combiner->backend->square_unit);
        means[place] = flagged ? NAN : means[place];
        count += flagged;
    }
    return count;
}

/* The only other NaN is that of an input with no valid frame. */
static void record_flags(tw_combiner *combiner, size_t input, const float *means) {
    const twite_spectrometer_options *options = &combiner->layout->options;
    size_t width = total_channels(combiner->layout);
    uint8_t *flags = combiner->flags + input / options->coarse_channels * width;
    size_t first = input % options->coarse_channels * options->channels;
    for (size_t channel = 0; channel < options->channels; channel++)
        flags[options->lower_sideband ? width - 1 - first - channel : first + channel] =
            combiner->valid_frames[input] > 0 && isnan(means[combiner->backend->places[channel]]);
}

static void flag_means(tw_combiner *combiner, float *means) {
    size_t size = combiner->backend->sums_size;
    size_t flagged = 0;
    for (size_t input = 0; input < combiner->layout->inputs; input++)
        flagged += flag_input(combiner, input, means + input * size);
    if (combiner->partwise)
        tw_partwise_finish(combiner->backend, combiner->partwise, combiner->valid_frames, flagged,
                           means);
    for (size_t input = 0; input < combiner->layout->inputs; input++)
        record_flags(combiner, input, means + input * size);
}

/* Turns the integration's sums into means, in the unit's array and still in the backend's order. */
static void take_means(tw_combiner *combiner, float *means, bool alone) {
    const tw_power_kernels *kernels = combiner->backend->kernels;
    size_t size = combiner->backend->sums_size;
    for (size_t plane = 0; plane < combiner->layout->planes; plane++, means += size) {
        double scale = mean_scale(combiner, plane);
        if (alone)
            kernels->scale_sums(means, scale, size);
        else
            kernels->scale_totals(combiner->totals + plane * size, scale, means, size);
    }
}

static void start_integration(tw_combiner *combiner, const tw_sums *unit) {
    const tw_layout *layout = combiner->layout;
    size_t size = combiner->backend->sums_size;
    memset(unit->sums, 0, layout->planes * size * sizeof(float));
    if (combiner->squares)
        memset(combiner->squares, 0, layout->inputs * size * sizeof(double));
    memset(combiner->valid_frames, 0, layout->inputs * sizeof(uint64_t));
    combiner->frames = combiner->lost_frames = 0;
}

static twite_status deliver(tw_combiner *combiner, const float *values) {
    const tw_layout *layout = combiner->layout;
    twite_spectrum spectrum = {.index = combiner->spectra++,
                               .frames = combiner->frames,
                               .products = layout->products,
                               .channels = total_channels(layout),
                               .values = values,
                               .inputs = layout->inputs,
                               .valid_frames = combiner->valid_frames,
                               .lost_frames = combiner->lost_frames,
                               .flags = combiner->flags};
    if (layout->options.sink(layout->options.sink_context, &spectrum) != 0)
        return TW_FAIL(TWITE_ERROR_STOPPED, "the sink stopped the spectrometer");
    return TWITE_OK;
}

static twite_status combine(tw_combiner *combiner, const tw_sums *unit, size_t frames, bool ends,
                            bool wanted) {
    tw_fp_mode mode = tw_fp_mode_enter();
    /* An integration of one unit leaves the totals untouched, so they take no memory. */
    bool alone = ends && combiner->frames == 0;
    take_unit(combiner, unit, frames, alone);
    if (ends)
        take_means(combiner, unit->sums, alone);
    if (ends && combiner->squares)
        flag_means(combiner, unit->sums);
    const float *values =
        wanted ? tw_make_products(combiner->backend, unit->sums, combiner->room) : NULL;
    tw_fp_mode_restore(mode);
    twite_status status = wanted ? deliver(combiner, values) : TWITE_OK;
    if (ends)
        start_integration(combiner, unit);
    return status;
}

twite_status tw_combiner_add(tw_combiner *combiner, const tw_sums *unit, size_t frames) {
    bool ends = combiner->frames + frames == combiner->layout->geometry.integration_frames;
    return combine(combiner, unit, frames, ends, ends);
}

twite_status tw_combiner_finish(tw_combiner *combiner, const tw_sums *unit, size_t frames) {
    bool running = combiner->frames + frames > 0;
    twite_status status =
        combine(combiner, unit, frames, running, running && !combiner->layout->options.integrate);
    combiner->spectra = 0;
    return status;
}

/* Zeros where there is no `original`. */
static void *copy_of(tw_arena *arena, const void *original, size_t count, size_t size) {
    void *copy = count > 0 ? tw_arena_array(arena, count, size) : NULL;
    return copy && original ? memcpy(copy, original, count * size) : copy;
}

twite_status tw_combiner_preview(const tw_combiner *combiner, tw_unit_place end,
                                 twite_spectrum_sink *sink, void *context) {
    tw_layout layout = *combiner->layout;
    layout.options.sink = sink;
    layout.options.sink_context = context;
    size_t sums = layout.planes * combiner->backend->sums_size;
    size_t squares = combiner->squares ? layout.inputs * combiner->backend->sums_size : 0;
    tw_arena arena = {0};
    tw_combiner copy = *combiner;
    copy.layout = &layout;
    copy.totals = copy_of(&arena, combiner->totals, sums, sizeof(double));
    copy.squares = copy_of(&arena, combiner->squares, squares, sizeof(double));
    copy.partwise =
        copy_of(&arena, combiner->partwise, tw_partwise_size(combiner->backend), sizeof(double));
    copy.valid_frames = copy_of(&arena, combiner->valid_frames, layout.inputs, sizeof(uint64_t));
    char *partial = copy_of(&arena, end.frame > 0 ? end.unit->partial : NULL,
                            combiner->backend->partial_bytes, 1);
    twite_status status = TWITE_ERROR_MEMORY;
    if (partial && !arena.failed) {
        tw_sums last = tw_sums_of(combiner->backend, partial);
        status = tw_combiner_finish(&copy, &last, end.frame);
    }
    tw_arena_free(&arena);
    return status;
}
