#include "io/read/dada/keys.h"

#include <string.h>

#include "core/error.h"
#include "io/text/number.h"

/* Within this, BW and TSAMP say the same, and BW is the one that a header can give exactly. */
static const double rounding_tolerance = 1e-6;

static void look_up(tw_fields *fields) {
    tw_dada_value value;
    if (!tw_dada_find(*(const tw_dada_text *)fields->header, fields->key, &value))
        return;
    memcpy(fields->value, value.text, sizeof fields->value);
    if (value.disputed)
        tw_note(fields->file->notes, "%s: %s is set twice; the first value, %.40s, is used",
                fields->file->input.name, fields->key, value.text);
}

static twite_status read_start(tw_fields *fields, tw_dada_facts *facts) {
    static const char *const sums[2][4] = {{"UTC_START", "UTC_START + PICOSECONDS",
                                            "UTC_START + OBS_OFFSET",
                                            "UTC_START + PICOSECONDS + OBS_OFFSET"},
                                           {"MJD_START", NULL, "MJD_START + OBS_OFFSET", NULL}};
    tw_recording *recording = &fields->file->recording;
    if (recording->origins.start)
        return TWITE_OK;
    bool from_mjd = !tw_field_find(fields, "UTC_START");
    double picoseconds = 0;
    if (from_mjd) {
        if (!tw_field_find(fields, "MJD_START"))
            return TWITE_OK;
        if (!tw_utc_parse_mjd(fields->value, &recording->start))
            return tw_field_refuse(fields, "a modified Julian date", "`start`");
    } else {
        if (!tw_utc_parse(fields->value, &recording->start))
            return tw_field_refuse(fields, "a time as YYYY-MM-DD-hh:mm:ss", "`start`");
        if (tw_field_find(fields, "PICOSECONDS") &&
            !tw_field_is_number(fields, -1e12, 1e12, &picoseconds))
            return tw_field_refuse(fields, "a fraction of a second", "`start`");
    }
    facts->epoch = recording->start;
    facts->has_epoch = tw_utc_add(&facts->epoch, picoseconds * 1e-12);
    uint64_t offset = facts->offset;
    if (tw_field_find(fields, "OBS_OFFSET") && !facts->has_offset)
        return tw_field_refuse(fields, "a number of bytes", "`start`");
    double seconds = picoseconds * 1e-12 + (double)offset * 8 / facts->step_bits / recording->rate;
    if (!tw_utc_add(&recording->start, seconds))
        return tw_field_refuse(fields, "an offset that ends before the year 10000", "`start`");
    recording->origins.start = sums[from_mjd][(picoseconds != 0) + 2 * (offset != 0)];
    return TWITE_OK;
}

/* A position is only passed on, so a bad one costs a note, not the observation. */
static bool read_angle(tw_fields *fields, const char *key, double lowest, double highest,
                       double *angle) {
    if (!tw_field_find(fields, key))
        return false;
    /* A bare number could be hours, degrees or radians. */
    bool has_fields = strpbrk(fields->value, ": ") != NULL;
    if (tw_parse_sexagesimal(fields->value, angle) && (has_fields || *angle == 0) &&
        *angle >= lowest && *angle <= highest)
        return true;
    tw_note(fields->file->notes, "%s: %s is '%.40s', not an angle as 12:34:56.7; it is left out",
            fields->file->input.name, key, fields->value);
    return false;
}

static void read_labels(tw_fields *fields) {
    tw_recording *recording = &fields->file->recording;
    tw_fields_read_names(fields, "SOURCE", "TELESCOPE");
    if (recording->origins.right_ascension && recording->origins.declination)
        recording->origins.position = recording->origins.right_ascension;
    else if (read_angle(fields, "RA", 0, 24, &recording->right_ascension) &&
             read_angle(fields, "DEC", -90, 90, &recording->declination))
        recording->origins.position = "RA, DEC";
}

/* Leaves 0 where it returns false. */
static bool read_bytes(tw_fields *fields, const char *key, uint64_t *bytes) {
    bool found =
        tw_field_find(fields, key) && tw_field_is_count(fields, 0, (uint64_t)1 << 62, bytes);
    *bytes = found ? *bytes : 0;
    return found;
}

/* As 4/3. A lone channel's band is simply as wide as its rate. */
static twite_status read_oversampling(tw_fields *fields) {
    if (!tw_field_find(fields, "OS_FACTOR"))
        return TWITE_OK;
    char text[sizeof fields->value];
    char *slash = strchr(memcpy(text, fields->value, sizeof text), '/');
    double factor = 0;
    double divisor = 1;
    if (slash)
        *slash = '\0';
    if (!tw_parse_decimal(text, &factor) || (slash && !tw_parse_decimal(slash + 1, &divisor)) ||
        !(factor / divisor >= 1 && factor / divisor <= 16))
        return tw_field_refuse(fields, "a ratio from 1 to 16, such as 4/3", NULL);
    fields->file->recording.oversampling = factor == divisor ? 0 : factor / divisor;
    return TWITE_OK;
}

twite_status tw_dada_describe(tw_radio_file *file, tw_dada_text header, tw_dada_facts *facts) {
    tw_fields fields = {file, look_up, .header = &header};
    tw_recording *recording = &file->recording;
    *facts = (tw_dada_facts){0};
    facts->has_offset = read_bytes(&fields, "OBS_OFFSET", &facts->offset);
    read_bytes(&fields, "FILE_SIZE", &facts->size);
    read_bytes(&fields, "OBS_OVERLAP", &facts->overlap);
    TW_TRY(tw_dada_read_layout(&fields, facts));
    TW_TRY(read_oversampling(&fields));
    TW_TRY(tw_fields_read_rate(&fields, "TSAMP", 1e6, "microseconds"));
    TW_TRY(tw_fields_read_centre(&fields, "FREQ"));
    TW_TRY(tw_fields_read_band(&fields, "BW", 1, rounding_tolerance));
    if (recording->coarse_channels == 1 && recording->oversampling > 0) {
        recording->oversampling = 0;
        recording->origins.bandwidth = NULL;
    }
    TW_TRY(read_start(&fields, facts));
    read_labels(&fields);
    if (recording->dtype)
        tw_recording_complete(recording);
    return TWITE_OK;
}
