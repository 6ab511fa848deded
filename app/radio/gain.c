#include "app/radio/gain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* In steps of the output. Noise then clips at 7 sigma, and rounding adds 0.03% to its power. */
static const double noise_sigma = 18;
static const double noise_free_peak = 120;

/* Magnitudes are binned by the upper bits of their floats, less the sign: to 0.8% or better. */
enum { DROPPED_BITS = 16, BINS = 1 << (31 - DROPPED_BITS) };

typedef struct magnitudes {
    size_t count;
    double total_power, peak_power;
    uint32_t bins[BINS];
} magnitudes;

bool tw_row_is_blank(const float *row, size_t channels) {
    for (size_t i = 0; i < 2 * channels; i++) {
        if (row[i] != 0)
            return isnan(row[i]);
    }
    return true;
}

static void add_row(magnitudes *seen, const float *row, size_t channels) {
    for (const float *pair = row; pair < row + 2 * channels; pair += 2) {
        double power = (double)pair[0] * (double)pair[0] + (double)pair[1] * (double)pair[1];
        float magnitude = (float)sqrt(power);
        uint32_t bits = 0;
        memcpy(&bits, &magnitude, sizeof bits);
        seen->bins[(bits >> DROPPED_BITS) % BINS]++;
        seen->total_power += power;
        seen->peak_power = power > seen->peak_power ? power : seen->peak_power;
    }
    seen->count += channels;
}

/* The middle of its bin, so never 0. */
static double median_of(const magnitudes *seen) {
    uint32_t bin = 0;
    for (size_t below = seen->bins[0]; below <= seen->count / 2; below += seen->bins[bin])
        bin++;
    uint32_t bits = bin << DROPPED_BITS | 1U << (DROPPED_BITS - 1);
    float median = 0;
    memcpy(&median, &bits, sizeof median);
    return median;
}

/* A sigma below this is the rounding of the samples or of the transform, not noise of the signal.
 * Rounding to integers has a variance of 1/12, and this allows for twice that. */
static double rounding_sigma(const tw_channelizer_options *options, const magnitudes *seen) {
    double precision = options->shape.precision == TWITE_Q15 ? 0x1p-12 : 0x1p-18;
    double of_transform = precision * sqrt(seen->total_power / (double)seen->count);
    if (options->shape.type == TWITE_SAMPLE_F32)
        return of_transform;
    return fmax(of_transform,
                options->sample_scale * sqrt(options->shape.real ? 1 / 12.0 : 1 / 6.0));
}

static double gain_for(const tw_channelizer_options *options, const magnitudes *seen) {
    /* The magnitudes of noise follow Rayleigh's distribution, whose median tones hardly move. */
    double sigma = median_of(seen) / sqrt(2 * log(2));
    double gain = noise_sigma / sigma;
    if (sigma < rounding_sigma(options, seen))
        gain = fmin(gain, noise_free_peak / sqrt(seen->peak_power));
    return fmin(fmax(gain, TW_LEAST_GAIN), TW_MOST_GAIN);
}

twite_status tw_choose_gain(const tw_channelizer_options *options, const float *rows, size_t count,
                            double *gain) {
    magnitudes *seen = calloc(1, sizeof *seen);
    if (!seen)
        return TW_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++, rows += 2 * options->shape.channels) {
        if (!tw_row_is_blank(rows, options->shape.channels))
            add_row(seen, rows, options->shape.channels);
    }
    *gain = seen->count ? gain_for(options, seen) : 1;
    free(seen);
    return TWITE_OK;
}
