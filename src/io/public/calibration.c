/* (ON - OFF) / OFF of two files of spectra. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/sized.h"
#include "io/file/scope.h"
#include "io/fit/bandpass.h"
#include "io/public/spectra.h"
#include "io/public/velocity.h"
#include "io/text/number.h"
#include "io/write/axes.h"

enum { READ_VALUES = 1 << 20 };

/* In channels, anywhere in the band. */
static const double most_misfit = 0.01;

static twite_status check_options(const twite_calibration_options *options) {
    const double *site = options->site;
    if (!(options->tsys >= 0 && options->rest_freq >= 0 &&
          isfinite(options->tsys + options->rest_freq)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`tsys` and `rest_freq` must be numbers above 0");
    if (options->has_baseline && options->baseline > TWITE_MAX_BASELINE_DEGREE)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`baseline` is %zu; the limit is %d",
                       options->baseline, TWITE_MAX_BASELINE_DEGREE);
    if (tw_has_band(options->line) && !options->has_baseline)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`line` is what `baseline` leaves out; give that too");
    if ((options->rest_freq > 0) != (options->has_site != 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a velocity needs both `rest_freq` and `site`");
    if (!(fabs(site[0]) <= 90 && fabs(site[1]) <= 360 && site[2] >= -1e3 && site[2] <= 1e5))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "`site` must be a latitude and a longitude in degrees, and a height in metres");
    return TWITE_OK;
}

static twite_status check_file(const twite_spectra *file) {
    const twite_axes *axes = &file->axes;
    const char *fault = axes->kind != TWITE_POWERS ? "holds no powers"
                        : tw_is_in_counts(axes)
                            ? "has integers with no scales, which are not true powers; write floats"
                        : axes->unit                  ? "is calibrated already"
                        : axes->expected_spectra == 0 ? "has no spectrum"
                                                      : NULL;
    return fault ? TW_FAIL(TWITE_ERROR_DATA, "%s: %s", file->file.name, fault) : TWITE_OK;
}

/* A filterbank does not name its products. */
static bool names_differ(const twite_axes *on, const twite_axes *off) {
    return strncmp(*on->product_names, "IF", 2) != 0 &&
           strncmp(*off->product_names, "IF", 2) != 0 &&
           strcmp(*on->product_names, *off->product_names) != 0;
}

static twite_status check_match(const twite_spectra *first, const twite_spectra *second) {
    const twite_axes *on = &first->axes;
    const twite_axes *off = &second->axes;
    const double numbers[][2] = {{(double)on->channels, (double)off->channels},
                                 {(double)on->products, (double)off->products},
                                 {on->frequency_step, off->frequency_step},
                                 {on->frequency_start, off->frequency_start},
                                 {(double)on->streams, (double)off->streams},
                                 {(double)on->taps, (double)off->taps}};
    static const char *const names[] = {
        "channels", "products", "channel widths, in Hz", "first frequencies, in Hz",
        "streams",  "taps"};
    double slack = most_misfit * on->frequency_step;
    const double slacks[] = {0, 0, slack / (double)on->channels, slack, 0, 0};
    enum { FIRST_OPTIONAL = 4 };
    for (size_t i = 0; i < TW_COUNT(numbers); i++) {
        const double *pair = numbers[i];
        bool is_unknown =
            (isnan(pair[0]) && isnan(pair[1])) || (i >= FIRST_OPTIONAL && pair[0] * pair[1] == 0);
        if (!is_unknown && !(fabs(pair[0] - pair[1]) <= slacks[i]))
            return TW_FAIL(TWITE_ERROR_DATA,
                           "%s and %s differ in their %s: %.12g and %.12g; make both alike",
                           first->file.name, second->file.name, names[i], pair[0], pair[1]);
    }
    bool windows_differ = *on->window && *off->window && strcmp(on->window, off->window) != 0;
    if (windows_differ || names_differ(on, off))
        return TW_FAIL(TWITE_ERROR_DATA, "%s and %s differ in their %s: %s and %s; make both alike",
                       first->file.name, second->file.name, windows_differ ? "windows" : "products",
                       windows_differ ? on->window : *on->product_names,
                       windows_differ ? off->window : *off->product_names);
    return TWITE_OK;
}

/* Over time, of the values that are finite. A power of exactly 0 is a dropout or a dead channel. */
static twite_status take_means(twite_spectra *file, tw_arena *arena, double **means) {
    size_t width = tw_axes_numbers(&file->axes);
    size_t most = tw_max(READ_VALUES / width, 1);
    double *sums = *means = tw_arena_array(arena, width, sizeof(double));
    double *counts = tw_arena_array(arena, width, sizeof(double));
    float *rows = tw_arena_array(arena, most * width, sizeof(float));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (uint64_t first = 0; first < file->axes.expected_spectra; first += most) {
        size_t count = tw_at_most(most, file->axes.expected_spectra - first);
        TW_TRY(twite_spectra_read(file, first, count, rows));
        for (const float *row = rows; row < rows + count * width; row += width) {
            for (size_t i = 0; i < width; i++) {
                bool is_valid = isfinite(row[i]) && row[i] != 0;
                sums[i] += is_valid ? (double)row[i] : 0;
                counts[i] += is_valid ? 1 : 0;
            }
        }
    }
    for (size_t i = 0; i < width; i++)
        sums[i] = counts[i] > 0 ? sums[i] / counts[i] : (double)NAN;
    return TWITE_OK;
}

static twite_status remove_baseline(const twite_spectra *on,
                                    const twite_calibration_options *options, double *values,
                                    double *share) {
    size_t channels = on->axes.channels;
    tw_channel_range range;
    if (tw_find_band(&on->axes, options->line, on->file.name, &range) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has no channel in `line`", on->file.name);
    const size_t line[] = {range.first, range.first + range.count};
    tw_polynomial baseline = {.degree = options->baseline};
    if (!tw_fit_baseline(&baseline, values, channels, tw_has_band(options->line) ? line : NULL,
                         share))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: too little of its band is free of the line for `baseline=%zu`; give a "
                       "lower degree, or a narrower `line`",
                       on->file.name, options->baseline);
    for (size_t i = 0; i < channels; i++)
        values[i] -= tw_polynomial_at(&baseline, tw_fitted_place(i, channels));
    return TWITE_OK;
}

/* From differences, which a line or a baseline hardly moves. A window makes neighbours alike. */
static double noise_of(const double *values, size_t count, double *room) {
    enum { DISTANCE = 4 };
    if (count <= DISTANCE)
        return NAN;
    for (size_t i = 0; i + DISTANCE < count; i++)
        room[i] = values[i + DISTANCE] - values[i];
    return M_SQRT1_2 * tw_robust_sigma(room, count - DISTANCE);
}

static twite_axes axes_of_mean(const twite_axes *on, const twite_axes *off, bool in_kelvin) {
    twite_axes axes = *on;
    axes.products -= tw_max(on->signed_products, off->signed_products);
    axes.signed_products = 0;
    axes.time_step *= (double)on->expected_spectra;
    axes.integrate *= on->expected_spectra;
    axes.expected_spectra = 1;
    axes.unit = in_kelvin ? "K" : "ratio";
    return axes;
}

static twite_status calibrate(twite_spectra *on, twite_spectra *off,
                              const twite_calibration_options *options, tw_arena *arena,
                              float *values, twite_calibration *result) {
    TW_TRY(check_options(options));
    TW_TRY(check_file(on));
    TW_TRY(check_file(off));
    TW_TRY(check_match(on, off));
    twite_axes *axes = &result->axes;
    *axes = axes_of_mean(&on->axes, &off->axes, options->tsys > 0);
    TW_TRY(tw_set_velocities(axes, options, on->file.name, &result->velocity_correction));
    double *means[2] = {NULL, NULL};
    TW_TRY(take_means(on, arena, &means[0]));
    TW_TRY(take_means(off, arena, &means[1]));
    size_t valid = 0;
    for (size_t i = 0; i < tw_axes_numbers(axes); i++) {
        means[0][i] = means[1][i] > 0 ? (means[0][i] / means[1][i] - 1) *
                                            (options->tsys > 0 ? options->tsys : 1)
                                      : (double)NAN;
        valid += isnan(means[0][i]) ? 0 : 1;
    }
    if (valid == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s and %s have no channel with power in both",
                       on->file.name, off->file.name);
    for (size_t product = axes->products; options->has_baseline && product-- > 0;)
        TW_TRY(
            remove_baseline(on, options, means[0] + product * axes->channels, &result->line_share));
    for (size_t i = 0; i < tw_axes_numbers(axes); i++)
        values[i] = (float)means[0][i];
    result->noise = noise_of(means[0], axes->channels, means[1]);
    return TWITE_OK;
}

twite_status twite_calibrate(twite_spectra *on, twite_spectra *off,
                             const twite_calibration_options *options, float *values,
                             twite_calibration *result) {
    if (!on || !off || !values)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "on, off or values is NULL");
    twite_calibration_options own;
    TW_TRY(tw_sized_read(&own, sizeof own, TW_SIZE_THROUGH(twite_calibration_options, start),
                         options, "options"));
    twite_calibration ours = {sizeof ours, .line_share = NAN};
    tw_arena arena = {0};
    tw_scope before = tw_scope_enter(NULL);
    twite_status status = calibrate(on, off, &own, &arena, values, &ours);
    tw_scope_leave(before);
    tw_arena_free(&arena);
    TW_TRY(status);
    return tw_sized_write(result, &ours, sizeof ours,
                          TW_SIZE_THROUGH(twite_calibration, velocity_correction), "result");
}
