#include "radio/filterbank/frames.h"

#include "core/error.h"
#include "core/sized.h"
#include "fft/q15/transform.h"

static twite_status check_sizes(const twite_spectrometer_options *options) {
    size_t channels = options->channels;
    if (channels > TWITE_SPECTROMETER_MAX_CHANNELS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "channels is %zu; the limit is %d", channels,
                       TWITE_SPECTROMETER_MAX_CHANNELS);
    if (options->taps > TWITE_SPECTROMETER_MAX_TAPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "taps is %zu; the limit is %d", options->taps,
                       TWITE_SPECTROMETER_MAX_TAPS);
    if (channels * options->taps > TWITE_SPECTROMETER_MAX_WEIGHTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`channels` times `taps` is above the limit of %d",
                       TWITE_SPECTROMETER_MAX_WEIGHTS);
    size_t inputs = tw_saturating_product(options->streams, options->coarse_channels);
    if (inputs > TWITE_SPECTROMETER_MAX_INPUTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "streams x coarse_channels is %zu x %zu, above the limit of %d",
                       options->streams, options->coarse_channels, TWITE_SPECTROMETER_MAX_INPUTS);
    if (tw_saturating_product(inputs, channels) > TWITE_SPECTROMETER_MAX_VALUES)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "streams x coarse_channels x channels is above the limit of %d; lower `channels`",
            TWITE_SPECTROMETER_MAX_VALUES);
    if (options->threads > TWITE_MAX_THREADS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "threads is %zu; the limit is %d", options->threads,
                       TWITE_MAX_THREADS);
    if (options->integrate > TW_ALL_FRAMES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "integrate is above the limit of 2^62");
    return TWITE_OK;
}

static twite_status check_fixed_point(const twite_spectrometer_options *options) {
    if (options->precision != TWITE_Q15 || options->channels == 1)
        return TWITE_OK;
    if (options->sample_type == TWITE_SAMPLE_F32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "fixed point takes integer samples of 16 bits or fewer; use `arith=f32`");
    size_t steps = options->complex_samples ? 1 : 2;
    if (tw_q15_takes(steps * options->channels))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "channels is %zu, but for %s samples, fixed point takes a power of two from %zu "
                   "to %zu; use `arith=f32`",
                   options->channels, options->complex_samples ? "complex" : "real",
                   TWITE_FFT_MIN_FIXED_LENGTH / steps, TWITE_FFT_MAX_FIXED_LENGTH / steps);
}

twite_status tw_settle_frames(twite_spectrometer_options *options, tw_geometry *geometry) {
    options->channels = options->channels ? options->channels : TWITE_DEFAULT_CHANNELS;
    options->streams = tw_max(options->streams, 1);
    options->coarse_channels = tw_max(options->coarse_channels, 1);
    if (options->source_channels == 0 || options->source_channels > options->coarse_channels)
        options->source_channels = options->coarse_channels;
    options->sample_scale = options->sample_scale == 0 ? 1 : options->sample_scale;
    TW_TRY(check_sizes(options));
    TW_TRY(tw_check_choice("sample_type", (int)options->sample_type, TWITE_SAMPLE_F32));
    TW_TRY(tw_check_choice("window", (int)options->window, TWITE_WINDOW_BLACKMAN_HARRIS));
    if (options->precision != TWITE_F32 && options->precision != TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "precision is %d; it must be TWITE_F32 or TWITE_Q15",
                       (int)options->precision);
    TW_TRY(check_fixed_point(options));
    if (!(options->sample_scale >= 1e-30 && options->sample_scale <= 1e30))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sample_scale must be from 1e-30 to 1e30");
    tw_frame_shape shape = tw_shape_settled(
        (tw_frame_shape){options->channels, options->sample_type, !options->complex_samples,
                         options->window, options->taps, options->precision});
    size_t step_bytes = options->streams * options->coarse_channels * tw_sample_bytes(&shape);
    *geometry = (tw_geometry){shape,
                              options->streams,
                              options->coarse_channels,
                              options->source_channels,
                              step_bytes,
                              tw_block_steps(&shape),
                              tw_block_steps(&shape) * step_bytes,
                              .integration_frames =
                                  options->integrate ? options->integrate : TW_ALL_FRAMES};
    return TWITE_OK;
}
