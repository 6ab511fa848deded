#include "io/write/byte_scales.h"

#include <float.h>
#include <math.h>

#include "core/integer.h"
#include "core/median.h"

enum { MOST_SAMPLES = 512, MEDIAN_SAMPLES = 15 };

/* Fewer values may lie close together by chance, so the radiometer equation bounds their spread. */
enum { FEWEST_FOR_A_SPREAD = 64 };

/* In standard deviations: what a byte holds on either side. */
static const double reach = 6;

static tw_byte_scale bounded(double mean, double sigma) {
    /* Floats resolve no finer, and the steps must have an inverse. */
    double least = fmax(1e-5 * fabs(mean), 1e-33);
    return (tw_byte_scale){(float)mean, (float)fmin(fmax(sigma, least), FLT_MAX / 16)};
}

tw_byte_scale tw_guess_scale(const tw_spectra_window *window, float value) {
    return bounded((double)value, window->noise_share * fabs((double)value));
}

/* Leaves out the values beyond the reach of the last estimate. One value at least is within. */
static void refine(const double *values, size_t count, double *mean, double *sigma) {
    double kept = 0;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = values[i] - *mean;
        if (fabs(offset) <= reach * *sigma) {
            kept++;
            sum += offset;
            squares += offset * offset;
        }
    }
    if (kept == 0)
        return;
    *mean += sum / kept;
    *sigma = sqrt(fmax(squares - sum * sum / kept, 0) / fmax(kept - 1, 1));
}

/* The noise is expected to be `expected_sigma`, or else that of a power. */
static bool measure(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                    double expected_sigma, tw_byte_scale *scale) {
    double values[MOST_SAMPLES];
    size_t count = 0;
    for (size_t row = first; row < end; row += tw_divide_up(end - first, MOST_SAMPLES)) {
        size_t place = tw_window_row(window, row) + channel;
        if (!window->missing[place])
            values[count++] = (double)window->values[place];
    }
    if (count == 0)
        return false;
    double some[MEDIAN_SAMPLES];
    size_t few = tw_min(count, MEDIAN_SAMPLES);
    for (size_t i = 0; i < few; i++)
        some[i] = values[(2 * i + 1) * count / (2 * few)];
    double mean = tw_median(some, few);
    for (size_t i = 0; i < few; i++)
        some[i] = fabs(some[i] - mean);
    double sigma =
        fmax(1.4826 * tw_median(some, few), fmax(expected_sigma, window->noise_share * fabs(mean)));
    refine(values, count, &mean, &sigma);
    refine(values, count, &mean, &sigma);
    if (count < FEWEST_FOR_A_SPREAD)
        sigma = fmax(sigma, fmax(expected_sigma, window->noise_share * fabs(mean)));
    *scale = bounded(mean, sigma);
    return true;
}

bool tw_measure_scale(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                      tw_byte_scale *scale) {
    /* A signed product's mean says nothing of its noise, which is about that of the first power. */
    tw_byte_scale power = {0};
    if (channel >= window->powers)
        measure(window, channel % window->channels, first, end, 0, &power);
    return measure(window, channel, first, end, (double)power.sigma, scale);
}

bool tw_scale_fits(const tw_spectra_window *window, tw_byte_scale in_use, tw_byte_scale measured,
                   size_t rows) {
    /* Of a million steady channels, hardly one may seem to move: their errors would add up. */
    float doubt = 12 / (float)rows;
    float leeway = window->is_narrow ? fminf(0.3F + 7 / sqrtf((float)rows), 2) : 2;
    return fabsf(measured.mean - in_use.mean) <= (leeway + doubt) * in_use.sigma &&
           measured.sigma <= 1.5F * (1 + doubt) * in_use.sigma &&
           measured.sigma >= in_use.sigma / (2 + doubt);
}

/* Of Student's distribution, whose tails let no single glitch decide. */
static double spread_factor(tw_byte_scale scale, float value) {
    double deviation = ((double)value - (double)scale.mean) / (double)scale.sigma;
    return 1 + deviation * deviation / 4;
}

size_t tw_find_change(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                      tw_byte_scale before, tw_byte_scale after) {
    double widening = log((double)after.sigma / (double)before.sigma);
    double advantage = 0; /* The log likelihood of `before` over `after`, for the rows so far. */
    double best = 0;
    size_t change = first;
    for (size_t row = first; row < end; row++) {
        float value = window->values[tw_window_row(window, row) + channel];
        advantage += widening + 3 * log(spread_factor(after, value) / spread_factor(before, value));
        if (advantage > best) {
            best = advantage;
            change = row + 1;
        }
    }
    return change;
}

/* A sigma that comes from a channel's own values errs with them, which shifts those spectra against
 * the later ones by about noise_share / rows of it. Over very many channels that adds up to a
 * pulse. So there a channel takes the sigma of others nearby, if its own agrees. The next ones are
 * left out, since a window makes their noise alike. */
float tw_unbiased_sigma(const tw_spectra_window *window, const tw_byte_scale *scales,
                        size_t channel, size_t rows) {
    enum { NEAREST = 2, FARTHEST = 9 };
    float own = scales[channel].sigma;
    if (2 * sqrt((double)window->channels) * window->noise_share < (double)rows ||
        window->channels <= 2 * (size_t)FARTHEST)
        return own;
    size_t place = channel % window->channels;
    float sum = 0;
    float count = 0;
    for (size_t distance = NEAREST; distance <= FARTHEST; distance++) {
        bool has_below = place >= distance;
        bool has_above = place + distance < window->channels;
        sum += (has_below ? scales[channel - distance].sigma : 0) +
               (has_above ? scales[channel + distance].sigma : 0);
        count += (float)(has_below + has_above);
    }
    float tolerance = 1.5F + 24 * (float)window->noise_share / sqrtf((float)rows);
    float nearby = sum / count;
    return own < tolerance * nearby && nearby < tolerance * own ? nearby : own;
}
