#include "io/read/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"

twite_status tw_parse_order(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"tpf", "tfp", NULL}, &choice));
    *(twite_order *)field = (twite_order)(TWITE_ORDER_TPF + choice);
    return TWITE_OK;
}

static twite_status parse_wav(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"iq", "qi", "real", NULL}, &choice));
    *(tw_wav_channels *)field = (tw_wav_channels)(TW_WAV_IQ + choice);
    return TWITE_OK;
}

static twite_status parse_bit_order(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"low", "high", NULL}, &choice));
    *(tw_bit_order *)field = (tw_bit_order)(TW_BITS_LOW + choice);
    return TWITE_OK;
}

static bool take_id(const char **text, size_t *id) {
    char *end = NULL;
    *id = strtoul(*text, &end, 10);
    bool found = end > *text && isdigit((unsigned char)end[-1]) && *id < TW_MOST_STREAMS;
    for (*text = end; **text == ' ';)
        ++*text;
    return found;
}

static bool take_streams(const char *text, tw_streams *streams) {
    for (streams->count = 0;; text++) {
        size_t first = 0;
        if (!take_id(&text, &first))
            return false;
        size_t last = first;
        if (*text == '-' && (text++, !take_id(&text, &last) || last < first))
            return false;
        for (size_t id = first; id <= last; id++) {
            if (tw_streams_find(streams, id) < streams->count)
                return false;
            streams->ids[streams->count++] = (uint16_t)id;
        }
        if (*text != ',')
            return *text == '\0';
    }
}

static twite_status parse_select(const char *text, void *field) {
    if (take_streams(text, field))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "a list of different stream numbers below %d, such as 4,5 or 0-3",
                   TW_MOST_STREAMS);
}

twite_status tw_parse_skip(const char *text, void *field) {
    double *seconds = field;
    if (tw_parse_seconds(text, seconds) && *seconds >= 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time of 0 or more, such as 0.5 or 10ms");
}

#define FIELD(name) offsetof(tw_reader_request, name)

static const char format_help[] = "one of"
#define TW_FORMAT(name) " " #name
#include "io/read/formats.def"
#undef TW_FORMAT
                                  ";\nvdif, spead or counted for udp://";

const tw_option tw_reading_options[] = {
    {"select", "IDS", parse_select, FIELD(reading.select),
     .help = "only these streams or threads, as 4,5 or 0-3"},
    {"skip", "SECONDS", tw_parse_skip, FIELD(skip), .help = "start this far into the recording"},
    {"duration", "SECONDS", tw_parse_duration, FIELD(duration), .help = "read no more than this"},
    {"order", "tpf|tfp", tw_parse_order, FIELD(reading.order),
     .help =
         "PSRDADA channels: polarisation slower than\nfrequency (baseband), or quicker (dspsr)"},
    {"signed", NULL, tw_parse_switch, FIELD(reading.is_signed),
     .help = "VDIF samples are two's complement"},
    {"bit-order", "low|high", parse_bit_order, FIELD(reading.bit_order),
     .help = "GUPPI RAW: where in a byte its first number is\n(default low for 2 bits, and high "
             "for 4)"},
    {"trust-dtype", NULL, tw_parse_switch, FIELD(reading.trusts_dtype),
     .help = "read samples that do not look like their type"},
    {"wav", "iq|qi|real", parse_wav, FIELD(reading.wav),
     .help = "what WAV channels hold (default iq for two)"},
    {"input-format", "NAME", tw_parse_text, FIELD(reading.format), .help = format_help},
    {0}};

static twite_status parse_dtype(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.dtype = "`dtype`";
    recording->dtype = tw_any_dtype_named(text);
    return recording->dtype ? TWITE_OK
                            : TW_FAIL(TWITE_ERROR_ARGUMENT, "a sample type: " TW_DTYPE_NAMES);
}

static twite_status parse_rate(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.rate = "`rate`";
    if (tw_parse_hertz(text, &recording->rate) && recording->rate >= TW_LOWEST_RATE &&
        recording->rate <= TW_HIGHEST_RATE)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a rate from %g to %g samples a second, such as 2.4M",
                   TW_LOWEST_RATE, TW_HIGHEST_RATE);
}

static twite_status parse_centre(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.centre = "`freq`";
    if (tw_parse_hertz(text, &recording->centre) && recording->centre >= 0 &&
        recording->centre <= TW_HIGHEST_FREQUENCY)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a frequency from 0 to %g Hz, such as 1420.4M",
                   TW_HIGHEST_FREQUENCY);
}

static twite_status parse_pols(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.streams = "`pols`";
    return tw_parse_size(text, 1, TW_MOST_POLS, &recording->streams);
}

static twite_status parse_start(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.start = "`start`";
    recording->starts_now = strcasecmp(text, "now") == 0;
    recording->start = tw_utc_now();
    if (recording->starts_now || tw_utc_parse(text, &recording->start))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "an ISO 8601 time, such as 2024-03-01T12:00:00.5Z, or now");
}

static twite_status parse_sideband(const char *text, void *field) {
    tw_recording *recording = field;
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"upper", "lower", NULL}, &choice));
    recording->origins.sideband = "`sideband`";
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
    recording->origins.source = "`source`";
    return parse_name(text, recording->source);
}

static twite_status parse_telescope(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.telescope = "`telescope`";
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
    recording->origins.right_ascension = "`ra`";
    if (parse_angle(text, 15, hours) && *hours >= 0 && *hours < 24)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "hours as 05:34:31.97, or degrees as 83.633deg");
}

static twite_status parse_declination(const char *text, void *field) {
    tw_recording *recording = field;
    recording->origins.declination = "`dec`";
    if (parse_angle(text, 1, &recording->declination) && fabs(recording->declination) <= 90)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "degrees from -90 to 90, as -47:15:09.1 or -47.25");
}

const tw_option tw_recording_options[] = {
    {"dtype", "TYPE", parse_dtype,
     .help = "a SigMF type: ri8, ru8, ri16_le, rf32_le (real),\nci8, cu8, ci16_le, cf32_le "
             "(complex);\nother types can be read, but not synthesised"},
    {"rate", "HZ", parse_rate, .help = "samples a second, as 1G or 2.4e6"},
    {"freq", "HZ", parse_centre, .help = "centre of the band, as 1420.4M"},
    {"pols", "1|2", parse_pols, .help = "polarisations, interleaved sample by sample"},
    {"start", "TIME", parse_start, .help = "of the first sample, in ISO 8601 (UTC), or now"},
    {"sideband", "SIDE", parse_sideband, .help = "upper (default) or lower"},
    {"source", "NAME", parse_source, .help = "what was observed"},
    {"ra", "ANGLE", parse_right_ascension,
     .help = "J2000 right ascension, as 05:34:31.97 or 83.633deg"},
    {"dec", "ANGLE", parse_declination, .help = "J2000 declination, as 22:00:52.1 or 22.014"},
    {"telescope", "NAME", parse_telescope, .help = "as GBT, Parkes or JBO"},
    {0}};

const tw_option *tw_find_setting(const char *name, tw_reader_request *request, void **field) {
    char hyphenated[32];
    snprintf(hyphenated, sizeof hyphenated, "%s", name);
    for (char *mark = hyphenated; (mark = strchr(mark, '_'));)
        *mark = '-';
    const struct {
        const tw_option *options;
        void *target;
    } tables[] = {{tw_reading_options, request},
                  {tw_recording_options, &request->reading.given},
                  {tw_live_option_table, &request->reading.live}};
    for (size_t i = 0; i < TW_COUNT(tables); i++) {
        for (const tw_option *option = tables[i].options; option->name; option++) {
            *field = (char *)tables[i].target + option->offset;
            if (strcmp(option->name, hyphenated) == 0)
                return option;
        }
    }
    return NULL;
}
