#include "io/read/fields.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "io/text/number.h"

bool tw_field_find(tw_fields *fields, const char *key) {
    fields->key = key;
    fields->value[0] = '\0';
    fields->look_up(fields);
    return fields->value[0];
}

tw_field_state tw_field_number(tw_fields *fields, const char *key, double lowest, double highest,
                               double *number) {
    if (!tw_field_find(fields, key))
        return TW_FIELD_ABSENT;
    bool is_number = tw_parse_header_number(fields->value, number);
    return is_number && *number >= lowest && *number <= highest ? TW_FIELD_GOOD : TW_FIELD_WRONG;
}

tw_field_state tw_field_count(tw_fields *fields, const char *key, uint64_t lowest, uint64_t highest,
                              uint64_t *count) {
    if (!tw_field_find(fields, key))
        return TW_FIELD_ABSENT;
    bool is_count = tw_parse_header_count(fields->value, count);
    return is_count && *count >= lowest && *count <= highest ? TW_FIELD_GOOD : TW_FIELD_WRONG;
}

twite_status tw_field_refuse(const tw_fields *fields, const char *expected, const char *flag) {
    const char *name = fields->file->input.name;
    if (!fields->value[0])
        return TW_FAIL(TWITE_ERROR_DATA, "%s: the header has no %s; %s%s", name, fields->key,
                       flag ? "give " : "add it", flag ? flag : "");
    return TW_FAIL(TWITE_ERROR_DATA, "%s: %s is '%.40s', not %s; correct the header%s%s", name,
                   fields->key, fields->value, expected, flag ? " or give " : "", flag ? flag : "");
}

twite_status tw_fields_read_rate(tw_fields *fields, const char *key, double per_second,
                                 const char *unit) {
    tw_recording *recording = &fields->file->recording;
    if (recording->origins.rate)
        return TWITE_OK;
    double interval = 0;
    if (tw_field_number(fields, key, per_second / TW_HIGHEST_RATE, per_second / TW_LOWEST_RATE,
                        &interval) != TW_FIELD_GOOD) {
        char expected[64];
        snprintf(expected, sizeof expected, "a sampling interval in %s", unit);
        return tw_field_refuse(fields, expected, "`rate`");
    }
    recording->rate = per_second / interval;
    recording->origins.rate = key;
    return TWITE_OK;
}

twite_status tw_fields_read_centre(tw_fields *fields, const char *key) {
    tw_recording *recording = &fields->file->recording;
    if (recording->origins.centre)
        return TWITE_OK;
    if (!tw_field_find(fields, key)) {
        tw_radio_note(fields->file,
                      "the header has no %s, so frequencies are those of the baseband; give `freq`",
                      key);
        return TWITE_OK;
    }
    double megahertz = 0;
    /* The channels of a complex baseband are centred half a channel below 0 Hz. */
    double lowest = recording->coarse_channels > 1 ? -TW_HIGHEST_RATE : 0;
    double highest = TW_HIGHEST_FREQUENCY;
    if (tw_field_number(fields, key, lowest / 1e6, highest / 1e6, &megahertz) != TW_FIELD_GOOD)
        return tw_field_refuse(fields, "a frequency in MHz", "`freq`");
    recording->centre = megahertz * 1e6;
    recording->origins.centre = key;
    return TWITE_OK;
}

twite_status tw_fields_read_band(tw_fields *fields, const char *key, size_t parts,
                                 double rounding) {
    tw_radio_file *file = fields->file;
    tw_recording *recording = &file->recording;
    double megahertz = 0;
    tw_field_state state =
        tw_field_number(fields, key, -TW_HIGHEST_RATE / 1e6, TW_HIGHEST_RATE / 1e6, &megahertz);
    if (state == TW_FIELD_ABSENT)
        return TWITE_OK;
    if (state == TW_FIELD_WRONG || megahertz == 0)
        return recording->origins.sideband
                   ? TWITE_OK
                   : tw_field_refuse(fields, "a bandwidth in MHz", "`sideband`");
    if (!recording->origins.sideband) {
        recording->lower_sideband = megahertz < 0;
        recording->origins.sideband = key;
    }
    if (file->reading->given.origins.rate)
        return TWITE_OK;
    double stated = fabs(megahertz) * 1e6 * (double)parts;
    double sampled = recording->dtype ? tw_recording_sampled_bandwidth(recording) : stated;
    if (fabs(stated / sampled - 1) <= rounding) {
        recording->bandwidth = stated;
        recording->origins.bandwidth = key;
    } else {
        tw_radio_note(file,
                      "%s makes a band of %.9g MHz, but samples at this %s span %.9g MHz, which is "
                      "used; if %s is right, give `rate=%.12gM`",
                      key, stated / 1e6, recording->origins.rate, sampled / 1e6, key,
                      recording->rate * stated / sampled / 1e6);
    }
    return TWITE_OK;
}

static const char *read_name(tw_fields *fields, const char *key, char name[TW_NAME_BYTES]) {
    if (!tw_field_find(fields, key))
        return NULL;
    tw_clean_text(name, TW_NAME_BYTES, fields->value);
    return key;
}

void tw_fields_read_names(tw_fields *fields, const char *source_key, const char *telescope_key) {
    tw_recording *recording = &fields->file->recording;
    recording->origins.source = read_name(fields, source_key, recording->source);
    recording->origins.telescope = read_name(fields, telescope_key, recording->telescope);
}
