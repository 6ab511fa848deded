#include "app/cli/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/read/recording.h"
#include "io/text/number.h"
#include "io/text/text.h"

#define TW_LEAST_GAIN 1e-24
#define TW_MOST_GAIN 1e24

twite_status tw_parse_in_range(const char *text, uint64_t lowest, uint64_t highest,
                               uint64_t *value) {
    if (tw_parse_count(text, value) && *value >= lowest && *value <= highest)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from %" PRIu64 " to %" PRIu64, lowest,
                   highest);
}

twite_status tw_parse_choice(const char *text, const char *const *words, int *choice) {
    *choice = tw_find_word(words, text);
    if (*choice >= 0)
        return TWITE_OK;
    tw_set_message("%s", words[0]);
    for (size_t i = 1; words[i]; i++)
        tw_set_message("%s%s%s", twite_error_message(), words[i + 1] ? ", " : " or ", words[i]);
    return TWITE_ERROR_ARGUMENT;
}

twite_status tw_parse_duration(const char *text, void *field) {
    double *seconds = field;
    if (tw_parse_seconds(text, seconds) && *seconds > 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time above 0, such as 0.5 or 10ms");
}

twite_status tw_parse_bits(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"8", "32", NULL}, &choice));
    *(size_t *)field = choice == 0 ? 8 : 32;
    return TWITE_OK;
}

twite_status tw_parse_gain(const char *text, void *field) {
    double *gain = field;
    if (tw_parse_decimal(text, gain) && *gain >= TW_LEAST_GAIN && *gain <= TW_MOST_GAIN)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from %g to %g", TW_LEAST_GAIN, TW_MOST_GAIN);
}

twite_status tw_parse_threads(const char *text, void *field) {
    uint64_t threads = 0;
    TW_TRY(tw_parse_in_range(text, 1, TWITE_MAX_THREADS, &threads));
    *(size_t *)field = (size_t)threads;
    return TWITE_OK;
}

static twite_status parse_dtype(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.dtype = "--dtype";
    recording->dtype = tw_dtype_named(text);
    return recording->dtype ? TWITE_OK
                            : TW_FAIL(TWITE_ERROR_ARGUMENT, "a sample type: " TW_DTYPE_NAMES);
}

static twite_status parse_rate(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.rate = "--rate";
    if (tw_parse_hertz(text, &recording->rate) && recording->rate >= TW_LOWEST_RATE &&
        recording->rate <= TW_HIGHEST_RATE)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a rate from %g to %g samples a second, such as 2.4M",
                   TW_LOWEST_RATE, TW_HIGHEST_RATE);
}

static twite_status parse_centre(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.centre = "--freq";
    if (tw_parse_hertz(text, &recording->centre) && recording->centre >= 0 &&
        recording->centre <= TW_HIGHEST_FREQUENCY)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a frequency from 0 to %g Hz, such as 1420.4M",
                   TW_HIGHEST_FREQUENCY);
}

static twite_status parse_pols(const char *text, void *field) {
    tw_recording *recording = field;
    uint64_t pols = 0;
    TW_TRY(tw_parse_in_range(text, 1, TW_MOST_POLS, &pols));
    recording->origins.streams = "--pols";
    recording->streams = (size_t)pols;
    return TWITE_OK;
}

static twite_status parse_start(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.start = "--start";
    if (tw_utc_parse(text, &recording->start))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "an ISO 8601 time, such as 2024-03-01T12:00:00.5Z");
}

static twite_status parse_sideband(const char *text, void *field) {
    tw_recording *recording = field;
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"upper", "lower", NULL}, &choice));
    recording->origins.sideband = "--sideband";
    recording->lower_sideband = choice == 1;
    return TWITE_OK;
}

static twite_status parse_name(const char *text, char name[TW_NAME_BYTES]) {
    /* A PSRDADA header has no way to keep a # from starting a comment. */
    if (!*text || strlen(text) >= TW_NAME_BYTES / 2 || strchr(text, '#'))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a name of 1 to %d bytes, with no #",
                       TW_NAME_BYTES / 2 - 1);
    tw_clean_text(name, TW_NAME_BYTES, text);
    return TWITE_OK;
}

static twite_status parse_source(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.source = "--source";
    return parse_name(text, recording->source);
}

static twite_status parse_telescope(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.telescope = "--telescope";
    return parse_name(text, recording->telescope);
}

/* Sexagesimal, or a number of degrees that ends in "deg". `unit` is the first field's, in degrees.
 */
static bool parse_angle(const char *text, double unit, double *angle) {
    char number[64];
    size_t length = strlen(text);
    if (length <= 3 || length >= sizeof number || strcmp(text + length - 3, "deg") != 0)
        return tw_parse_sexagesimal(text, angle) &&
               (unit == 1 || strpbrk(text, ": ") || *angle == 0);
    snprintf(number, sizeof number, "%.*s", (int)length - 3, text);
    if (!tw_parse_decimal(number, angle))
        return false;
    *angle /= unit;
    return true;
}

static twite_status parse_right_ascension(const char *text, void *field) {
    tw_recording *recording = field;
    double *hours = &recording->right_ascension;
    recording->origins.right_ascension = "--ra";
    if (parse_angle(text, 15, hours) && *hours >= 0 && *hours < 24)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "hours as 05:34:31.97, or degrees as 83.633deg");
}

static twite_status parse_declination(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.declination = "--dec";
    if (parse_angle(text, 1, &recording->declination) && fabs(recording->declination) <= 90)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "degrees from -90 to 90, as -47:15:09.1 or -47.25");
}

const tw_option tw_recording_options[] = {
    {"dtype", "TYPE", parse_dtype,
     .help = "a SigMF type: ri8, ru8, ri16_le, rf32_le (real),\nci8, cu8, ci16_le, cf32_le "
             "(complex);\nthe others can only be read"},
    {"rate", "HZ", parse_rate, .help = "samples a second, as 1G or 2.4e6"},
    {"freq", "HZ", parse_centre, .help = "centre of the band, as 1420.4M"},
    {"pols", "1|2", parse_pols, .help = "polarisations, interleaved sample by sample"},
    {"start", "TIME", parse_start, .help = "time of the first sample, in ISO 8601 (UTC)"},
    {"sideband", "SIDE", parse_sideband, .help = "upper (default) or lower"},
    {"source", "NAME", parse_source, .help = "what was observed"},
    {"ra", "ANGLE", parse_right_ascension,
     .help = "its J2000 position, as 05:34:31.97 or 83.633deg"},
    {"dec", "ANGLE", parse_declination, .help = "and as 22:00:52.1 or 22.014"},
    {"telescope", "NAME", parse_telescope, .help = "as GBT, Parkes or JBO"},
    {0}};
