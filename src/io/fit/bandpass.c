#include "io/fit/bandpass.h"

#include <math.h>

#include "core/integer.h"

/* Fits work on the means of so many parts of the band, in which a weak line stands out. */
enum { BINS = 128 };

/* The curve is a blend of parabolas, each fitted to a window of the band. */
enum { WINDOWS = 17 };
static const double window_share = 0.4;

void tw_smooth_bandpass(double *levels, size_t count) {
    enum { FEWEST_FOR_A_CURVE = 8 };
    double bins[BINS];
    double weights[BINS];
    size_t bin_count = tw_min(count, BINS);
    size_t width =
        tw_min(tw_max((size_t)(window_share * (double)bin_count), FEWEST_FOR_A_CURVE), bin_count);
    tw_bin_values(levels, count, bins, bin_count);
    tw_polynomial curves[WINDOWS];
    size_t firsts[WINDOWS];
    for (size_t i = 0; i < width; i++)
        weights[i] = 1;
    for (size_t i = 0; i < WINDOWS; i++) {
        firsts[i] = i * (bin_count - width) / (WINDOWS - 1);
        curves[i].degree = width < FEWEST_FOR_A_CURVE ? 0 : 2;
        if (!tw_fit_robustly(&curves[i], bins + firsts[i], weights, width))
            curves[i] = (tw_polynomial){0, {NAN}};
    }
    for (size_t i = 0; i < count; i++) {
        double bin = ((double)i + 0.5) * (double)bin_count / (double)count;
        double sum = 0;
        double all = 0;
        for (size_t window = 0; window < WINDOWS; window++) {
            double place = 2 * (bin - (double)firsts[window]) / (double)width - 1;
            double weight = (1 - place * place) * (1 - place * place);
            if (fabs(place) >= 1 || isnan(curves[window].terms[0]))
                continue;
            sum += weight * tw_polynomial_at(&curves[window], place);
            all += weight;
        }
        levels[i] = all > 0 ? sum / all : (double)NAN;
    }
}

/* A line is a run of bins on one side of the fit that is significant as a whole. Its wings go too.
 */
static void leave_lines_out(const double *errors, size_t count, double sigma, double *weights) {
    const double significance = 4.5;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        double peak = 0;
        for (end = first; end < count && errors[end] * errors[first] > 0; end++) {
            sum += fabs(errors[end]);
            peak = fmax(peak, fabs(errors[end]));
        }
        size_t length = end - first;
        end += length == 0;
        if (fmax(peak, sum / sqrt((double)length) - 0.8 * sigma * sqrt((double)length)) <
            significance * sigma)
            continue;
        size_t wing = length / 8 + 1;
        for (size_t i = first - tw_min(first, wing); length > 0 && i < tw_min(end + wing, count);
             i++)
            weights[i] = 0;
    }
}

static bool find_lines(tw_polynomial *baseline, const double *bins, size_t count, double *weights) {
    double errors[BINS];
    double copies[BINS];
    if (!tw_fit_robustly(baseline, bins, weights, count))
        return false;
    for (size_t i = 0; i < count; i++)
        copies[i] = errors[i] = bins[i] - tw_polynomial_at(baseline, tw_fitted_place(i, count));
    leave_lines_out(errors, count, tw_robust_sigma(copies, count), weights);
    return true;
}

bool tw_fit_baseline(tw_polynomial *baseline, const double *values, size_t count,
                     const size_t *line, double *share) {
    double bins[BINS];
    double weights[BINS];
    size_t bin_count = tw_min(count, BINS);
    double width = (double)count / (double)bin_count;
    tw_bin_values(values, count, bins, bin_count);
    for (size_t i = 0; i < bin_count; i++)
        weights[i] = !line || (double)(i + 1) * width <= (double)line[0] ||
                     (double)i * width >= (double)line[1];
    /* Interference is left out beside a line that was given, too. */
    if (!find_lines(baseline, bins, bin_count, weights))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < bin_count; i++)
        kept += weights[i] > 0 && isfinite(bins[i]) ? 1 : 0;
    *share = 1 - (double)kept / (double)bin_count;
    return kept >= 2 * (baseline->degree + 1) &&
           tw_fit_polynomial(baseline, bins, weights, bin_count);
}
