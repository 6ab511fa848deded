#include "io/read/sigmf/meta.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "io/text/json.h"
#include "io/text/number.h"

twite_status tw_sigmf_parse(tw_sigmf_meta *meta, const char *name, const char *text, size_t bytes) {
    *meta = (tw_sigmf_meta){.name = name};
    TW_TRY(tw_json_parse(name, text, bytes, &meta->root));
    meta->global = json_object_object_get(meta->root, "global");
    if (!json_object_is_type(meta->global, json_type_object))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no \"global\" object; give the .sigmf-meta of one recording", name);
    return TWITE_OK;
}

json_object *tw_sigmf_find(json_object *object, const char *key) {
    json_object *value = json_object_object_get(object, key);
    const char *text = tw_sigmf_text(value);
    return text && !*text ? NULL : value;
}

const char *tw_sigmf_text(json_object *value) {
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

twite_status tw_sigmf_refuse(const tw_sigmf_meta *meta, json_object *object, const char *key,
                             const char *expected, const char *flag) {
    json_object *value = NULL;
    const char *text = json_object_object_get_ex(object, key, &value)
                           ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE)
                           : NULL;
    tw_set_message("%s: %s is %.40s, not %s; correct the metadata%s%s", meta->name, key,
                   text ? text : "missing", expected, flag ? " or give " : "", flag ? flag : "");
    return TWITE_ERROR_DATA;
}

bool tw_sigmf_number(json_object *value, double lowest, double highest, double *number) {
    const char *text = tw_sigmf_text(value);
    bool is_number =
        json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double);
    *number = is_number ? json_object_get_double(value) : 0;
    return (text ? tw_parse_decimal(text, number) : is_number) && *number >= lowest &&
           *number <= highest;
}

twite_status tw_sigmf_count(const tw_sigmf_meta *meta, json_object *object, const char *key,
                            uint64_t *count) {
    json_object *value = tw_sigmf_find(object, key);
    double number = 0;
    if (!value)
        return TWITE_OK;
    if (!tw_sigmf_number(value, 0, nextafter(0x1p62, 0), &number) || number != floor(number))
        return tw_sigmf_refuse(meta, object, key, "a whole number from 0 to 2^62", NULL);
    /* A double lacks the last digits of a count of samples since 1970. */
    *count = json_object_is_type(value, json_type_int) ? json_object_get_uint64(value)
                                                       : (uint64_t)number;
    return TWITE_OK;
}

const char *tw_sigmf_needed_extension(const tw_sigmf_meta *meta) {
    /* These only describe the signals or the station. SDRangel's rates are read. */
    static const char *const known[] = {
        "adsb",   "antenna", "capture_details", "modulation", "rfml", "sdrangel",
        "signal", "spatial", "traceability",    "wifi",       NULL};
    json_object *list = tw_sigmf_find(meta->global, "core:extensions");
    size_t count = json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
    for (size_t i = 0; i < count; i++) {
        json_object *extension = json_object_array_get_idx(list, i);
        json_object *optional = tw_sigmf_find(extension, "optional");
        const char *name = tw_sigmf_text(tw_sigmf_find(extension, "name"));
        if (name && json_object_is_type(optional, json_type_boolean) &&
            !json_object_get_boolean(optional) && tw_find_word(known, name) < 0)
            return name;
    }
    return NULL;
}

twite_status tw_sigmf_describe(const tw_sigmf_meta *meta, tw_recording *recording) {
    tw_origins *origins = &recording->origins;
    const char *key = "core:datatype";
    if (!origins->dtype) {
        const char *name = tw_sigmf_text(tw_sigmf_find(meta->global, key));
        recording->dtype = name ? tw_dtype_named(name) : NULL;
        if (!recording->dtype)
            return tw_sigmf_refuse(meta, meta->global, key, "a type such as ci16_le", "`dtype`");
        origins->dtype = key;
    }
    key = "core:num_channels";
    json_object *value = tw_sigmf_find(meta->global, key);
    if (!origins->streams && value) {
        double streams = 0;
        if (!tw_sigmf_number(value, 1, TW_MOST_STREAMS, &streams) || streams != floor(streams))
            return tw_sigmf_refuse(meta, meta->global, key, "a count from 1 to 1024", "`pols`");
        recording->streams = (size_t)streams;
        origins->streams = key;
    }
    key = "core:sample_rate";
    value = tw_sigmf_find(meta->global, key);
    if (!origins->rate && value) {
        if (!tw_sigmf_number(value, TW_LOWEST_RATE, TW_HIGHEST_RATE, &recording->rate))
            return tw_sigmf_refuse(meta, meta->global, key, "a sample rate", "`rate`");
        origins->rate = key;
    }
    tw_recording_complete(recording);
    return TWITE_OK;
}
