#include "io/run/pulse.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/median.h"

enum { FEWEST_BINS_FOR_NOISE = 8, RUN = 32 };

twite_status tw_rotator_init(tw_rotator *self, size_t bins) {
    *self = (tw_rotator){bins, .harmonics = calloc(bins + (size_t)2 * RUN, sizeof(float))};
    for (int inverse = 0; inverse < 2; inverse++) {
        TW_TRY(twite_fft_plan_create(
            &(twite_fft_options){sizeof(twite_fft_options), bins, .real = 1, .inverse = inverse},
            &self->plans[inverse]));
        TW_TRY(twite_fft_workspace_create(self->plans[inverse], 1, &self->workspaces[inverse]));
    }
    return self->harmonics ? TWITE_OK : TW_OUT_OF_MEMORY();
}

void tw_rotator_free(tw_rotator *self) {
    for (size_t i = 0; i < 2; i++) {
        twite_fft_plan_destroy(self->plans[i]);
        twite_fft_workspace_destroy(self->workspaces[i]);
    }
    free(self->harmonics);
    *self = (tw_rotator){0};
}

double tw_mean_of_profile(const float *profile, size_t bins) {
    enum { LANES = 8 }; /* Sums side by side, which the compiler vectorises. */
    float sums[LANES] = {0};
    for (size_t first = 0; first + LANES <= bins; first += LANES) {
        for (size_t i = 0; i < LANES; i++)
            sums[i] += profile[first + i];
    }
    double sum = 0;
    for (size_t i = 0; i < LANES; i++)
        sum += (double)sums[i];
    bool is_whole = bins % LANES == 0 && isfinite(sum);
    size_t count = is_whole ? bins : 0;
    sum = is_whole ? sum : 0;
    for (size_t bin = 0; !is_whole && bin < bins; bin++) {
        sum += isnan(profile[bin]) ? 0 : (double)profile[bin];
        count += isnan(profile[bin]) ? 0 : 1;
    }
    return count ? sum / (double)count : 0;
}

static double complex turned(double turns) {
    return cexp(2 * M_PI * turns * (double complex)I);
}

/* A run of harmonics at a time, so that no product waits for the one before. */
static void turn_harmonics(float *pairs, size_t count, double turns) {
    float within[2 * RUN];
    double complex step = turned(turns);
    double complex stride = 1;
    for (size_t i = 0; i < RUN; i++, stride *= step) {
        within[2 * i] = (float)creal(stride);
        within[2 * i + 1] = (float)cimag(stride);
    }
    double complex start = 1;
    for (size_t first = 0; first < count; first += RUN, pairs += (size_t)2 * RUN, start *= stride) {
        const float own[] = {(float)creal(start), (float)cimag(start)};
        for (size_t i = 0; i < (size_t)2 * RUN; i += 2) {
            float re = own[0] * within[i] - own[1] * within[i + 1];
            float im = own[0] * within[i + 1] + own[1] * within[i];
            float real_part = pairs[i];
            pairs[i] = real_part * re - pairs[i + 1] * im;
            pairs[i + 1] = real_part * im + pairs[i + 1] * re;
        }
    }
}

void tw_advance_profile(const tw_rotator *self, const float *profile, double turns, float *filled,
                        float *advanced) {
    size_t bins = self->bins;
    float mean = (float)tw_mean_of_profile(profile, bins);
    unsigned has_gaps = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        filled[bin] = isnan(profile[bin]) ? mean : profile[bin];
        has_gaps |= isnan(profile[bin]) ? 1U : 0U;
    }
    turns -= floor(turns);
    if (turns == 0) {
        memcpy(advanced, profile, bins * sizeof(float));
        return;
    }
    twite_fft_execute(self->plans[0], self->workspaces[0], filled, self->harmonics);
    turn_harmonics(self->harmonics, bins / 2 + 1, turns);
    twite_fft_execute(self->plans[1], self->workspaces[1], self->harmonics, advanced);
    size_t shift = (size_t)lround(turns * (double)bins);
    for (size_t bin = 0; has_gaps && bin < bins; bin++) {
        if (isnan(profile[bin]))
            advanced[(bin + bins - shift) % bins] = NAN;
    }
}

double tw_add_relative_profile(const twite_axes *axes, const twite_block *block, size_t channel,
                               double *sums) {
    size_t pitch = axes->channels * axes->bins;
    const float *first = (const float *)block->values + channel * axes->bins;
    const float *end = first + (axes->products - axes->signed_products) * pitch;
    double mean = 0;
    for (const float *profile = first; profile < end; profile += pitch)
        mean += tw_mean_of_profile(profile, axes->bins);
    double frames = (double)block->subint->weights[channel] * block->subint->seconds /
                    axes->time_step * (double)axes->integrate;
    /* The mean of a part of a turn may be the pulse's own. */
    size_t empty = 0;
    for (size_t bin = 0; bin < axes->bins; bin++)
        empty += isnan(first[bin]) ? 1 : 0;
    if (!(mean > 0) || empty > axes->bins / 4)
        return 0;
    double scale = frames / mean;
    double share = frames / (double)(axes->products - axes->signed_products);
    for (const float *profile = first; profile < end; profile += pitch) {
        for (size_t bin = 0; bin < axes->bins; bin++)
            sums[bin] += isnan(profile[bin]) ? 0 : scale * (double)profile[bin] - share;
    }
    return frames;
}

typedef struct boxcar {
    size_t first, width;
    double sum;
} boxcar;

/* Of deviations from the mean, whose sum over a boxcar has less noise as that nears a whole turn.
 */
static boxcar best_boxcar(const double *profile, size_t bins, double mean) {
    boxcar best = {0, 1, profile[0]};
    double best_score = 0;
    for (size_t width = 1; width <= bins / 2; width += 1 + width / 8) {
        double scale = 1 / sqrt((double)width * (double)(bins - width));
        double sum = 0;
        for (size_t bin = 0; bin < width; bin++)
            sum += profile[bin];
        for (size_t first = 0; first < bins; first++) {
            double score = (sum - (double)width * mean) * scale;
            best = score > best_score ? (boxcar){first, width, sum} : best;
            best_score = fmax(score, best_score);
            sum += profile[(first + width) % bins] - profile[first];
        }
    }
    return best;
}

void tw_find_pulse(const double *profile, size_t bins, double weight, double *room,
                   twite_result *result) {
    result->snr = result->peak_phase = result->width = NAN;
    if (bins < FEWEST_BINS_FOR_NOISE || weight == 0)
        return;
    double mean = 0;
    for (size_t bin = 0; bin < bins; bin++)
        mean += profile[bin] / (double)bins;
    boxcar best = best_boxcar(profile, bins, mean);
    /* Medians, of the bins away from the pulse's wings, so that an interpulse is no noise. */
    size_t wing = tw_min(best.width, (bins - best.width) / 4);
    size_t count = bins - best.width - 2 * wing;
    for (size_t i = 0; i < count; i++)
        room[i] = profile[(best.first + best.width + wing + i) % bins];
    double baseline = tw_median(room, count);
    for (size_t i = 0; i < count; i++)
        room[i] = fabs(room[i] - baseline);
    /* A few bins may happen to agree, so the radiometer equation is the floor. The baseline, as a
     * median, has noise too. */
    double sigma = fmax(1.4826 * tw_median(room, count), sqrt(weight * (double)bins));
    double width = (double)best.width;
    double variance = width + M_PI / 2 * width * width / (double)count;
    result->snr = (best.sum - width * baseline) / (sigma * sqrt(variance));
    result->peak_phase = fmod(((double)best.first + width / 2) / (double)bins, 1);
    result->width = width / (double)bins;
}
