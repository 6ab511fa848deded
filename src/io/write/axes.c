#include "io/write/axes.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "io/text/number.h"

const char *const tw_window_names[] = {"rect", "hann", "hamming", "blackman-harris", NULL};
const char *const tw_products_names[] = {"i", "ppqq", "coherence", "stokes", NULL};

void tw_name_stream(const uint16_t *ids, size_t count, size_t index, char name[8]) {
    snprintf(name, 8, count > 2 ? "S%u" : index == 0 ? "PP" : "QQ", ids[index]);
}

void tw_name_products(twite_axes *axes, twite_products products) {
    static const struct {
        size_t count, powers;
        const char *names[4];
    } kinds[] = {[TWITE_PRODUCTS_I] = {1, 1, {"I"}},
                 [TWITE_PRODUCTS_COHERENCE] = {4, 2, {"PP", "QQ", "RE_PQ", "IM_PQ"}},
                 [TWITE_PRODUCTS_STOKES] = {4, 1, {"I", "Q", "U", "V"}}};
    if (products == TWITE_PRODUCTS_PPQQ)
        return;
    axes->summed_streams = products == TWITE_PRODUCTS_COHERENCE ? 0 : axes->streams;
    axes->products = kinds[products].count;
    axes->signed_products = kinds[products].count - kinds[products].powers;
    axes->product_names = kinds[products].names;
}

twite_status tw_find_band(const twite_axes *axes, const double band[2], const char *name,
                          tw_channel_range *range) {
    const double rounding = 1e-6; /* Of a channel. */
    *range = (tw_channel_range){0, axes->channels};
    if (!tw_has_band(band))
        return TWITE_OK;
    if (!(axes->frequency_step > 0))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: its frequencies are unknown without a sample `rate`, so it takes no `band`", name);
    double highest = (double)(axes->channels - 1);
    double first =
        fmax(ceil((band[0] - axes->frequency_start) / axes->frequency_step - rounding), 0);
    double last =
        fmin(floor((band[1] - axes->frequency_start) / axes->frequency_step + rounding), highest);
    if (!(first <= last))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: no channel lies in `band`, %s to %s; its centres go from %s to %s, %s "
            "apart",
            name, tw_with_prefix(band[0], 12, "Hz").text, tw_with_prefix(band[1], 12, "Hz").text,
            tw_with_prefix(axes->frequency_start, 12, "Hz").text,
            tw_with_prefix(axes->frequency_start + highest * axes->frequency_step, 12, "Hz").text,
            tw_with_prefix(axes->frequency_step, 6, "Hz").text);
    *range = (tw_channel_range){(size_t)first, (size_t)(last - first) + 1};
    return TWITE_OK;
}

void tw_narrow_axes(twite_axes *axes, tw_channel_range range) {
    if (range.count == axes->channels)
        return;
    size_t fine = axes->fine_channels;
    axes->fine_channels = fine && range.first % fine == 0 && range.count % fine == 0 ? fine : 0;
    axes->frequency_start += (double)range.first * axes->frequency_step;
    axes->velocity_start += (double)range.first * axes->velocity_step;
    axes->bandwidth = (double)range.count * axes->frequency_step;
    axes->channels = range.count;
}
