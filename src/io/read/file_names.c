#include "io/read/file_names.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "core/integer.h"
#include "io/text/number.h"

enum { MOST_GROUPS = 8, GROUP_BYTES = 32 };

static const char origin[] = "file name";

/* Each field is the number of the pattern's group that holds it, or 0. */
typedef struct name_pattern {
    const char *pattern;
    size_t date, time; /* In UTC, as 20240301 and 120000. */
    size_t frequency, rate;
    const char *dtype;
    bool is_audio, is_lower; /* Demodulated, and from a lower sideband. */
} name_pattern;

#define KIWI_NAME "^([0-9]{8})T([0-9]{6})Z_([0-9]+)_"
#define SDR_SHARP_NAME "_([0-9]{8})_([0-9]{6})Z_([0-9]+k?Hz)"
#define CLOCK_TIME "[0-9]{2}-[0-9]{2}-[0-9]{2}"

/* The first that fits counts. */
static const name_pattern patterns[] = {
    {"^gqrx_([0-9]{8})_([0-9]{6})_([0-9]+)_([0-9]+)_fc.*\\.raw$", 1, 2, 3, 4, .dtype = "cf32_le"},
    {"^gqrx_([0-9]{8})_([0-9]{6})_([0-9]+)\\.wav$", 1, 2, 3, .is_audio = true},
    /* Also HDSDR's and SDRuno's. */
    {SDR_SHARP_NAME "_AF.*\\.wav$", 1, 2, 3, .is_audio = true},
    {SDR_SHARP_NAME "(_.*)?\\.(wav|rf64)$", 1, 2, .frequency = 3},
    {KIWI_NAME "(.*_)?ls[bn]\\.wav$", 1, 2, 3, .is_audio = true, .is_lower = true},
    {KIWI_NAME ".*\\.wav$", 1, 2, .frequency = 3},
    /* SDR++'s, and newer SDR#'s. Their times are local. */
    {"^audio_([0-9]+Hz)_" CLOCK_TIME ".*\\.wav$", .frequency = 1, .is_audio = true},
    {"^baseband_([0-9]+Hz)_" CLOCK_TIME ".*\\.(wav|rf64)$", .frequency = 1},
    {"^" CLOCK_TIME "_([0-9]+k?Hz)(_.*)?\\.(wav|rf64)$", .frequency = 1},
    /* rtl_433's. */
    {"_([0-9.]+[MG](Hz)?)_([0-9.]+(k|ksps|Msps))\\.c(u8|s8|s16|f32)$", .frequency = 1, 3}};

static const struct {
    const char *extension, *dtype;
} typed_extensions[] = {{"cu8", "cu8"}, {"cs8", "ci8"}, {"cs16", "ci16_le"}, {"cf32", "cf32_le"}};

/* NULL if none fits. Group 0 is left empty. */
static const name_pattern *match(const char *path, char groups[MOST_GROUPS][GROUP_BYTES]) {
    const char *name = tw_base_name(path);
    /* Most names need no pattern compiled. */
    for (size_t i = 0; i < TW_COUNT(patterns) && strchr(name, '_'); i++) {
        regex_t compiled;
        regmatch_t found[MOST_GROUPS];
        if (regcomp(&compiled, patterns[i].pattern, REG_EXTENDED | REG_ICASE) != 0)
            continue;
        bool fits = regexec(&compiled, name, MOST_GROUPS, found, 0) == 0;
        regfree(&compiled);
        for (size_t j = 1; fits && j < MOST_GROUPS; j++)
            snprintf(groups[j], GROUP_BYTES, "%.*s", (int)(found[j].rm_eo - found[j].rm_so),
                     found[j].rm_so >= 0 ? name + found[j].rm_so : "");
        if (fits)
            return &patterns[i];
    }
    return NULL;
}

bool tw_name_says_audio(const char *path) {
    char groups[MOST_GROUPS][GROUP_BYTES];
    const name_pattern *fitting = match(path, groups);
    return fitting && fitting->is_audio;
}

bool tw_name_has_other_tuning(const char *path, const char *earlier) {
    char groups[2][MOST_GROUPS][GROUP_BYTES] = {{""}};
    const name_pattern *fitting = match(path, groups[0]);
    if (!fitting || fitting != match(earlier, groups[1]))
        return fitting;
    bool differs = false;
    for (size_t i = 1; i < MOST_GROUPS; i++) {
        bool is_value = i == fitting->date || i == fitting->time || i == fitting->frequency ||
                        i == fitting->rate;
        differs = differs || (is_value && strcmp(groups[0][i], groups[1][i]) != 0);
    }
    return differs;
}

const char *tw_dtype_of_extension(const char *path) {
    for (size_t i = 0; i < TW_COUNT(typed_extensions); i++) {
        if (tw_has_extension(path, typed_extensions[i].extension))
            return typed_extensions[i].dtype;
    }
    return NULL;
}

static void read_hertz(const char *text, double lowest, double highest, double *value,
                       const char **value_origin) {
    double hertz = 0;
    if (!*value_origin && tw_parse_hertz(text, &hertz) && hertz >= lowest && hertz <= highest) {
        *value = hertz;
        *value_origin = origin;
    }
}

void tw_read_file_name(tw_radio_file *file) {
    tw_recording *recording = &file->recording;
    tw_origins *origins = &recording->origins;
    char groups[MOST_GROUPS][GROUP_BYTES] = {""};
    const name_pattern *fitting = match(file->input.name, groups);
    const char *dtype =
        fitting && fitting->dtype ? fitting->dtype : tw_dtype_of_extension(file->input.name);
    if (dtype)
        TW_OFFER(recording, dtype, tw_dtype_named(dtype), origin);
    if (!fitting)
        return;
    read_hertz(groups[fitting->frequency], 1, TW_HIGHEST_FREQUENCY, &recording->centre,
               &origins->centre);
    read_hertz(groups[fitting->rate], TW_LOWEST_RATE, TW_HIGHEST_RATE, &recording->rate,
               &origins->rate);
    if (fitting->is_lower && !origins->sideband) {
        recording->lower_sideband = true;
        origins->sideband = origin;
    }
    char time[TW_UTC_TEXT_BYTES];
    snprintf(time, sizeof time, "%sT%s", groups[fitting->date], groups[fitting->time]);
    if (!origins->start && fitting->date && tw_utc_parse(time, &recording->start)) {
        origins->start = origin;
        file->start_resolution = 1;
        file->has_host_clock = true;
        file->is_dated_by_name = true;
    }
}
