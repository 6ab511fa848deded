#include "app/look/tones.h"

#include <math.h>

#include "core/integer.h"
#include "core/median.h"

/* The floor is the median of a block of channels; a peak is the highest within REACH of it. */
enum { BLOCK = 128, REACH = 2 };

/* A peak must also stand above this many channels around it, or noise on the skirt of a strong line
 * would count as a line. */
enum { NEIGHBOURS = 17 };

/* Noise passes this many standard deviations in about one channel of 10^9, allowing for the error
 * of the floor. */
static const double significance = 6.5;

/* A line must also stand this far above the floor, or a long mean would report every ripple. */
static const double least_ratio = 1.1;

/* A mean that is NaN counts as 0. */
static double power_at(const tw_overview *overview, size_t channel) {
    double power = 0;
    for (size_t product = 0; product < overview->products; product++)
        power += fmax(tw_overview_mean(overview, product, channel), 0);
    return power;
}

static double median_of(const tw_overview *overview, size_t first, size_t count) {
    double powers[BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        powers[kept] = power_at(overview, first + i);
        kept += powers[kept] > 0 || !isnan(tw_overview_mean(overview, 0, first + i));
    }
    return kept ? tw_median(powers, kept) : 0;
}

/* Over the median. The cube root of a mean of noise powers is close to normal (Wilson and
 * Hilferty). */
static double threshold_ratio(uint64_t frames) {
    double variance = 1 / (9 * (double)frames);
    return fmax(pow(1 + significance * sqrt(variance) / (1 - variance), 3), least_ratio);
}

static bool is_peak(const tw_overview *overview, size_t channel, double power) {
    size_t end = tw_min(channel + REACH + 1, overview->channels);
    for (size_t other = channel - tw_min(channel, REACH); other < end; other++) {
        double rival = power_at(overview, other);
        if (rival > power || (rival == power && other < channel))
            return false;
    }
    return true;
}

static double median_around(const tw_overview *overview, size_t channel) {
    size_t count = tw_min(NEIGHBOURS, overview->channels);
    return median_of(
        overview, tw_min(channel - tw_min(channel, count / 2), overview->channels - count), count);
}

static size_t insert(tw_tone *tones, size_t count, size_t most, tw_tone tone) {
    size_t place = count;
    for (; place > 0 && tones[place - 1].power < tone.power; place--) {
        if (place < most)
            tones[place] = tones[place - 1];
    }
    if (place < most)
        tones[place] = tone;
    return tw_min(count + 1, most);
}

size_t tw_find_tones(const tw_overview *overview, const twite_result *result, tw_tone *tones,
                     size_t most) {
    const twite_axes *axes = result->axes;
    double ratio = threshold_ratio(result->fewest_frames);
    size_t count = 0;
    for (size_t first = 0; first < overview->channels; first += BLOCK) {
        size_t length = tw_min(BLOCK, overview->channels - first);
        double median = median_of(overview, first, length);
        for (size_t channel = first; channel < first + length; channel++) {
            double power = power_at(overview, channel);
            if (power > ratio * median && is_peak(overview, channel, power) &&
                power > ratio * median_around(overview, channel))
                count =
                    insert(tones, count, most,
                           (tw_tone){channel,
                                     axes->frequency_start + (double)channel * axes->frequency_step,
                                     power, 10 * log10(power / median)});
        }
    }
    return count;
}
