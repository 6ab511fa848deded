#include "formats/json.h"

#include <limits.h>
#include <math.h>

#include "formats/text.h"

json_t *tw_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *tw_json_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

json_t *tw_json_text(const char *text) {
    char clean[2 * PATH_MAX];
    return text && *text ? json_string(tw_clean_text(clean, sizeof clean, text)) : json_null();
}

json_t *tw_json_utc(const tw_utc *instant) {
    char text[TW_UTC_TEXT_BYTES];
    return instant ? json_string(tw_utc_format(*instant, 9, text)) : json_null();
}

json_t *tw_json_mjd(const tw_utc *instant) {
    return instant ? json_real(tw_utc_mjd(*instant)) : json_null();
}

json_t *tw_json_object(const tw_json_field *fields) {
    json_t *object = json_object();
    bool whole = true;
    for (; fields->key; fields++)
        whole = json_object_set_new(object, fields->key, fields->value) == 0 && whole;
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

char *tw_json_dump(json_t *value) {
    char *text = value ? json_dumps(value, JSON_INDENT(2)) : NULL;
    json_decref(value);
    return text;
}
