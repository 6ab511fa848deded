#include "io/public/velocity.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>

#include "core/error.h"
#include "io/read/settings.h"

/* The Sun's against the LSRK, in m/s on ICRS axes: 20 km/s towards 18h, +30 degrees of B1900. */
static const double solar_motion[] = {289.99707, -17317.26479, 10001.41200};

static twite_status take_setting(const char *name, const char *text, tw_reader_request *request) {
    void *field = NULL;
    const tw_option *option = tw_find_setting(name, request, &field);
    if (!text || option->parse(text, field) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "`%s`: '%s' is not %s", name, text, twite_error_message());
}

static twite_status take_settings(twite_axes *axes, const twite_calibration_options *options) {
    tw_reader_request request = {0};
    const tw_recording *given = &request.reading.given;
    TW_TRY(take_setting("ra", options->ra, &request));
    TW_TRY(take_setting("dec", options->dec, &request));
    TW_TRY(take_setting("start", options->start, &request));
    axes->ra_hours = options->ra ? given->right_ascension : axes->ra_hours;
    axes->dec_degrees = options->dec ? given->declination : axes->dec_degrees;
    axes->start = options->start ? given->start : axes->start;
    axes->has_start = axes->has_start || options->start;
    return TWITE_OK;
}

static twite_status check_axes(const twite_axes *axes, const char *name) {
    const char *lack = !axes->has_start ? "its time is unknown; give `start`"
                       : isnan(axes->ra_hours + axes->dec_degrees)
                           ? "its position is unknown; give `ra` and `dec`"
                       : axes->is_baseband || !(axes->frequency_start > 0)
                           ? "its frequency on the sky is unknown; make the spectra with `freq`"
                       : axes->is_shifted ? "it is barycentred already"
                                          : NULL;
    return lack ? TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has no velocity, since %s", name, lack)
                : TWITE_OK;
}

twite_status tw_set_velocities(twite_axes *axes, const twite_calibration_options *options,
                               const char *name, double *correction) {
    TW_TRY(take_settings(axes, options));
    *correction = NAN;
    if (options->rest_freq == 0)
        return TWITE_OK;
    TW_TRY(check_axes(axes, name));
    double ratio = options->rest_freq / axes->frequency_start;
    if (ratio < 0.25 || ratio > 100)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: `rest_freq` is %.9g Hz, and the band is at %.9g Hz; give its unit, as "
                       "1420.405752M",
                       name, options->rest_freq, axes->frequency_start);
    tw_utc middle = axes->start;
    eraASTROM place;
    const double *site = options->site;
    if (!tw_utc_add(&middle, fmax(axes->time_step, 0) / 2) ||
        eraApco13(ERFA_DJM0 + middle.day, middle.fraction, 0, site[1] * ERFA_DD2R,
                  site[0] * ERFA_DD2R, site[2], 0, 0, 0, 0, 0, 0, &place, &(double){0}) < 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its time is outside the calendar; give `start`",
                       name);
    double direction[3];
    eraS2c(15 * axes->ra_hours * ERFA_DD2R, axes->dec_degrees * ERFA_DD2R, direction);
    *correction = 0;
    for (size_t i = 0; i < 3; i++)
        *correction += (ERFA_CMPS * place.v[i] + solar_motion[i]) * direction[i];
    double scale = (ERFA_CMPS - *correction) / options->rest_freq;
    axes->velocity_start = ERFA_CMPS - scale * axes->frequency_start;
    axes->velocity_step = -scale * axes->frequency_step;
    return TWITE_OK;
}
