#include "radio/power/layout.h"

#include <math.h>

#include "core/error.h"
#include "core/sized.h"
#include "radio/filterbank/frames.h"
#include "radio/filterbank/window.h"

/* Long frames get smaller units, down to 2, because each
 * thread may have to hold the samples of two units. */
enum { FEWEST_UNIT_FRAMES = 2, UNIT_CHANNELS = 1 << 23 };

/* Fewer sums stay in the caches anyway, and shorter frames prefetch best a stream at a time. */
enum { FEWEST_MERGED_CHANNELS = 4096 };

static bool is_crossed(const twite_spectrometer_options *options) {
    return options->products == TWITE_PRODUCTS_COHERENCE ||
           options->products == TWITE_PRODUCTS_STOKES;
}

static twite_status check_detection(const twite_spectrometer_options *options) {
    if (is_crossed(options) && options->streams != 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "these `products` take two polarisations, not %zu stream%s; %s",
                       options->streams, options->streams == 1 ? "" : "s",
                       options->streams == 1 ? "use `products=i`" : "pick them with `select`");
    if (is_crossed(options) && options->channels == 1 && !options->complex_samples &&
        !options->dispersion)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "these `products` need the phases of real samples; give `channels=2` or more");
    if (!(options->kurtosis_sigma >= 0 && isfinite(options->kurtosis_sigma)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "kurtosis_sigma must be a number of 0 or more");
    return tw_check_choice("products", (int)options->products, TWITE_PRODUCTS_STOKES);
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
    TW_TRY(tw_sized_read(&layout->options, sizeof *options,
                         TW_SIZE_THROUGH(twite_spectrometer_options, shared_losses), options,
                         "options"));
    TW_TRY(tw_settle_frames(&layout->options, &layout->geometry));
    options = &layout->options;
    TW_TRY(check_detection(options));
    layout->inputs = options->streams * options->coarse_channels;
    layout->crossed = is_crossed(options);
    layout->merged = false;
    layout->has_real_dc = !options->complex_samples && options->channels > 1;
    layout->dc_reach = options->blank_dc ? tw_window_dc_reach(&layout->geometry.shape) : 0;
    layout->planes = layout->crossed ? 2 * layout->inputs : layout->inputs;
    layout->products =
        options->products == TWITE_PRODUCTS_I ? 1 : layout->planes / options->coarse_channels;
    tw_geometry_set_unit(&layout->geometry, tw_clamp(UNIT_CHANNELS / tw_max(options->channels, 1),
                                                     FEWEST_UNIT_FRAMES, TW_MOST_UNIT_FRAMES));
    return TWITE_OK;
}
