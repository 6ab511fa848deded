#include "radio/voltage/gain.h"

#include <math.h>
#include <string.h>

#include "twite/channelizer.h"

/* In steps of the output. Noise then clips at 7 sigma, and rounding adds 0.03% to its power. */
static const double noise_sigma = 18;
static const double noise_free_peak = 120;

static void add_row(tw_magnitudes *seen, const float *row, size_t channels) {
    for (const float *pair = row; pair < row + 2 * channels; pair += 2) {
        double power = (double)pair[0] * (double)pair[0] + (double)pair[1] * (double)pair[1];
        float magnitude = (float)sqrt(power);
        uint32_t bits = 0;
        memcpy(&bits, &magnitude, sizeof bits);
        seen->bins[(bits >> TW_DROPPED_BITS) % TW_MAGNITUDE_BINS]++;
        seen->total_power += power;
        seen->peak_power = power > seen->peak_power ? power : seen->peak_power;
    }
    seen->count += channels;
}

/* The middle of its bin, so never 0. */
static double median_of(const tw_magnitudes *seen) {
    uint32_t bin = 0;
    for (size_t below = seen->bins[0]; below <= seen->count / 2; below += seen->bins[bin])
        bin++;
    uint32_t bits = bin << TW_DROPPED_BITS | 1U << (TW_DROPPED_BITS - 1);
    float median = 0;
    memcpy(&median, &bits, sizeof median);
    return median;
}

/* A sigma below this is the rounding of the samples or of the transform, not noise of the signal.
 * Rounding to integers has a variance of 1/12, and this allows for twice that. */
static double rounding_sigma(const tw_frame_shape *shape, double sample_scale,
                             const tw_magnitudes *seen) {
    double precision = shape->precision == TWITE_Q15 ? 0x1p-12 : 0x1p-18;
    double of_transform = precision * sqrt(seen->total_power / (double)seen->count);
    if (shape->type == TWITE_SAMPLE_F32)
        return of_transform;
    return fmax(of_transform, sample_scale * sqrt(shape->real ? 1 / 12.0 : 1 / 6.0));
}

double tw_choose_gain(tw_magnitudes *seen, const tw_frame_shape *shape, double sample_scale,
                      const float *rows, size_t count) {
    memset(seen, 0, sizeof *seen);
    for (size_t i = 0; i < count; i++, rows += 2 * shape->channels) {
        if (!tw_row_is_blank(rows, shape->channels))
            add_row(seen, rows, shape->channels);
    }
    if (seen->count == 0)
        return 1;
    /* The magnitudes of noise follow Rayleigh's distribution, whose median tones hardly move. */
    double sigma = median_of(seen) / sqrt(2 * log(2));
    double gain = noise_sigma / sigma;
    if (sigma < rounding_sigma(shape, sample_scale, seen))
        gain = fmin(gain, noise_free_peak / sqrt(seen->peak_power));
    return fmin(fmax(gain, TWITE_MIN_GAIN), TWITE_MAX_GAIN);
}
