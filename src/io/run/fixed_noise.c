#include "io/run/fixed_noise.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "core/median.h"

enum { FLOOR_SAMPLES = 127, LINE_REACH = 2 };

/* The first spectrum of every so many is looked at, and each that is much the loudest yet. */
enum { SPECTRA_A_CHECK = 16 };

/* The transform's noise in dB below the power that causes it, for frames of 2^4, 2^7 ... 2^22 real
 * samples: the table in docs/performance.md. A line costs more than noise in long frames. */
static const double below_noise[] = {69, 65, 62, 60, 59, 58, 57};
static const double below_a_line[] = {83, 85, 79, 68, 60, 56, 50};

static double share_at(const double *decibels, const tw_frame_shape *shape) {
    double place = fmin((log2(2 * (double)shape->channels) - 4) / 3, 5.999);
    size_t row = (size_t)place;
    double between = decibels[row] + (place - (double)row) * (decibels[row + 1] - decibels[row]);
    return pow(10, -between / 10);
}

static double sum_of(const float *powers, size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += powers[i] > 0 ? (double)powers[i] : 0;
    return sum;
}

/* Positive floats are in the order of their bits, and a maximum of integers is vectorised. */
static float highest_power(const float *powers, size_t count) {
    const int32_t infinity = 0x7F800000;
    int32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits = 0;
        memcpy(&bits, &powers[i], sizeof bits);
        bits = bits < infinity ? bits : 0;
        highest = bits > highest ? bits : highest;
    }
    float power = 0;
    memcpy(&power, &highest, sizeof power);
    return power;
}

static double plane_share(const tw_frame_shape *shape, const float *powers) {
    size_t channels = shape->channels;
    double some[FLOOR_SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < channels; i += tw_divide_up(channels, FLOOR_SAMPLES)) {
        if (powers[i] > 0)
            some[count++] = (double)powers[i];
    }
    if (count == 0)
        return 0;
    size_t peak = 0;
    float highest = 0;
    for (size_t i = 0; i < channels; i++) {
        if (powers[i] > highest)
            highest = powers[peak = i];
    }
    double line =
        sum_of(powers, peak - tw_min(peak, LINE_REACH), tw_min(peak + LINE_REACH + 1, channels));
    double added = line * share_at(below_a_line, shape) +
                   (sum_of(powers, 0, channels) - line) * share_at(below_noise, shape);
    return added / (double)channels / tw_median(some, count);
}

void tw_fixed_noise_add(tw_fixed_noise *self, const tw_frame_shape *shape,
                        const twite_spectrum *spectrum, size_t planes) {
    float peak = highest_power(spectrum->values, planes * shape->channels);
    if (spectrum->index % SPECTRA_A_CHECK != 0 && peak <= 2 * self->checked_peak)
        return;
    self->checked_peak = fmaxf(self->checked_peak, peak);
    for (size_t i = 0; i < planes && shape->channels > 1; i++)
        self->share = fmax(self->share, plane_share(shape, spectrum->values + i * shape->channels));
}
