#include "radio/power/layout.h"

#include <math.h>

#include "core/error.h"
#include "core/sized.h"
#include "fft/q15/transform.h"
#include "radio/filterbank/window.h"

enum { DEFAULT_CHANNELS = 1024 };

/* Long frames get smaller units, down to 2, because each
 * thread may have to hold the samples of two units. */
enum { FEWEST_UNIT_FRAMES = 2, UNIT_CHANNELS = 1 << 23 };

/* Fewer sums stay in the caches anyway, and shorter frames prefetch best a stream at a time. */
enum { FEWEST_MERGED_CHANNELS = 4096 };

static const uint64_t all_frames = (uint64_t)1 << 62;

static twite_status check_sizes(const twite_spectrometer_options *options) {
    size_t channels = options->channels;
    if (channels > TWITE_SPECTROMETER_MAX_CHANNELS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "channels is %zu; the limit is %d", channels,
                       TWITE_SPECTROMETER_MAX_CHANNELS);
    if (options->taps > TWITE_SPECTROMETER_MAX_TAPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "taps is %zu; the limit is %d", options->taps,
                       TWITE_SPECTROMETER_MAX_TAPS);
    if (channels * options->taps > TWITE_SPECTROMETER_MAX_WEIGHTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "channels x taps is above the limit of %d",
                       TWITE_SPECTROMETER_MAX_WEIGHTS);
    size_t inputs = tw_saturating_product(options->streams, options->coarse_channels);
    if (inputs > TWITE_SPECTROMETER_MAX_INPUTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "streams x coarse_channels is above the limit of %d",
                       TWITE_SPECTROMETER_MAX_INPUTS);
    if (tw_saturating_product(inputs, channels) > TWITE_SPECTROMETER_MAX_VALUES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "streams x coarse_channels x channels is above the limit of %d",
                       TWITE_SPECTROMETER_MAX_VALUES);
    if (options->threads > TWITE_MAX_THREADS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "threads is %zu; the limit is %d", options->threads,
                       TWITE_MAX_THREADS);
    if (options->integrate > all_frames)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "integrate is above the limit of 2^62");
    return TWITE_OK;
}

static twite_status check_fixed_point(const twite_spectrometer_options *options) {
    if (options->precision != TWITE_Q15 || options->channels == 1)
        return TWITE_OK;
    if (options->sample_type == TWITE_SAMPLE_F32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "fixed point takes integer samples of 8 or 16 bits; use TWITE_F32");
    size_t steps = options->channels * (options->complex_samples ? 1 : 2);
    if (!tw_q15_takes(steps))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "channels is %zu, but fixed point takes frames of a power of two from 16 to "
                       "2^22 time steps; use TWITE_F32",
                       options->channels);
    return TWITE_OK;
}

static bool is_crossed(const twite_spectrometer_options *options) {
    return options->products == TWITE_PRODUCTS_COHERENCE ||
           options->products == TWITE_PRODUCTS_STOKES;
}

static twite_status check_detection(const twite_spectrometer_options *options) {
    if (is_crossed(options) && options->streams != 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "streams is %zu, but these products take 2",
                       options->streams);
    if (is_crossed(options) && options->channels == 1 && !options->complex_samples)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "channels is 1, but these products of real samples take a transform");
    if (!(options->kurtosis_sigma >= 0 && isfinite(options->kurtosis_sigma)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "kurtosis_sigma must be a number of 0 or more");
    if (!(options->sample_scale >= 1e-30 && options->sample_scale <= 1e30))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sample_scale must be from 1e-30 to 1e30");
    return TWITE_OK;
}

static twite_status read_options(twite_spectrometer_options *options,
                                 const twite_spectrometer_options *given) {
    TW_TRY(tw_sized_read(options, sizeof *options,
                         TW_SIZE_THROUGH(twite_spectrometer_options, shared_losses), given,
                         "options"));
    options->channels = options->channels ? options->channels : DEFAULT_CHANNELS;
    options->streams = tw_max(options->streams, 1);
    options->coarse_channels = tw_max(options->coarse_channels, 1);
    if (options->source_channels == 0 || options->source_channels > options->coarse_channels)
        options->source_channels = options->coarse_channels;
    options->sample_scale = options->sample_scale == 0 ? 1 : options->sample_scale;
    TW_TRY(check_sizes(options));
    TW_TRY(tw_check_choice("sample_type", (int)options->sample_type, TWITE_SAMPLE_F32));
    TW_TRY(tw_check_choice("window", (int)options->window, TWITE_WINDOW_BLACKMAN_HARRIS));
    TW_TRY(tw_check_choice("products", (int)options->products, TWITE_PRODUCTS_STOKES));
    if (options->precision != TWITE_F32 && options->precision != TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "precision is %d; it must be TWITE_F32 or TWITE_Q15",
                       (int)options->precision);
    TW_TRY(check_fixed_point(options));
    TW_TRY(check_detection(options));
    return TWITE_OK;
}

void tw_layout_set_unit(tw_layout *layout, size_t frames) {
    layout->unit_frames = tw_at_most(frames, layout->integration_frames);
    layout->integration_units =
        (layout->integration_frames + layout->unit_frames - 1) / layout->unit_frames;
}

void tw_layout_merge_streams(tw_layout *layout) {
    const twite_spectrometer_options *options = &layout->options;
    /* A float that is not valid costs only its own stream a frame. */
    layout->merged = options->shared_losses && options->sample_type != TWITE_SAMPLE_F32 &&
                     options->streams == 2 && options->products == TWITE_PRODUCTS_I &&
                     options->kurtosis_sigma == 0 && tw_is_power_of_two(options->channels) &&
                     options->channels >= FEWEST_MERGED_CHANNELS;
    if (layout->merged)
        layout->planes = options->coarse_channels;
}

twite_status tw_layout_init(tw_layout *layout, const twite_spectrometer_options *options) {
    TW_TRY(read_options(&layout->options, options));
    options = &layout->options;
    layout->shape = tw_shape_settled((tw_frame_shape){options->channels, options->sample_type,
                                                      !options->complex_samples, options->window,
                                                      options->taps, options->precision});
    layout->inputs = options->streams * options->coarse_channels;
    layout->crossed = is_crossed(options);
    layout->merged = false;
    layout->dc_reach = options->blank_dc ? tw_window_dc_reach(&layout->shape) : 0;
    layout->planes = layout->crossed ? 2 * layout->inputs : layout->inputs;
    layout->products =
        options->products == TWITE_PRODUCTS_I ? 1 : layout->planes / options->coarse_channels;
    layout->step_bytes = layout->inputs * tw_sample_bytes(&layout->shape);
    layout->frame_steps = tw_block_steps(&layout->shape);
    layout->frame_bytes = layout->frame_steps * layout->step_bytes;
    layout->integration_frames = options->integrate ? options->integrate : all_frames;
    tw_layout_set_unit(layout, tw_clamp(UNIT_CHANNELS / options->channels, FEWEST_UNIT_FRAMES,
                                        TW_MOST_UNIT_FRAMES));
    return TWITE_OK;
}
