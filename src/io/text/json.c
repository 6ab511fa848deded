#include "io/text/json.h"

#include <json-c/json_tokener.h>
#include <json-c/linkhash.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/text.h"

static _Thread_local bool ran_out_of_memory;

static json_object *checked(json_object *value) {
    if (!value)
        ran_out_of_memory = true;
    return value;
}

json_object *tw_json_number(double value) {
    return isfinite(value) ? checked(json_object_new_double(value)) : NULL;
}

json_object *tw_json_count(uint64_t count) {
    return checked(json_object_new_uint64(count));
}

json_object *tw_json_boolean(bool value) {
    return checked(json_object_new_boolean(value));
}

json_object *tw_json_string(const char *text) {
    return checked(json_object_new_string(text));
}

json_object *tw_json_text(const char *text) {
    char clean[2 * PATH_MAX];
    return text && *text ? tw_json_string(tw_clean_text(clean, sizeof clean, text)) : NULL;
}

json_object *tw_json_utc(const tw_utc *instant) {
    char text[TW_UTC_TEXT_BYTES];
    return instant ? tw_json_string(tw_utc_format(*instant, 9, text)) : NULL;
}

json_object *tw_json_mjd(const tw_utc *instant) {
    return instant ? tw_json_number(tw_utc_mjd(*instant)) : NULL;
}

json_object *tw_json_array(void) {
    return checked(json_object_new_array());
}

void tw_json_append(json_object *array, json_object *value) {
    if (array && json_object_array_add(array, value) == 0)
        return;
    ran_out_of_memory = true;
    json_object_put(value);
}

json_object *tw_json_object(const tw_json_field *fields, size_t count) {
    json_object *object = checked(json_object_new_object());
    for (size_t i = 0; i < count; i++)
        tw_json_set(object, fields[i].key, fields[i].value);
    return object;
}

void tw_json_set(json_object *object, const char *key, json_object *value) {
    if (object && json_object_object_add(object, key, value) == 0)
        return;
    ran_out_of_memory = true;
    json_object_put(value);
}

void tw_json_remove(json_object *object, const char *key) {
    if (object)
        json_object_object_del(object, key);
}

json_object *tw_json_merge(json_object *object, json_object *more) {
    if (!more)
        return object;
    json_object_iter field;
    json_object_object_foreachC(more, field) {
        tw_json_set(object, field.key, json_object_get(field.val));
    }
    json_object_put(more);
    return object;
}

char *tw_json_dump(json_object *value) {
    const char *text = json_object_to_json_string_ext(
        value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
    char *copy = text && !ran_out_of_memory ? strdup(text) : NULL;
    json_object_put(value);
    ran_out_of_memory = false;
    return copy;
}

/* json-c's own limit is 32, which the annotations of an extension could pass. */
enum { DEEPEST_NESTING = 2048 };

static size_t line_at(const char *text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

twite_status tw_json_parse(const char *name, const char *text, size_t bytes, json_object **root) {
    json_tokener *parser = json_tokener_new_ex(DEEPEST_NESTING);
    if (!parser)
        return TW_OUT_OF_MEMORY();
    size_t start = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* A byte-order mark. */
    /* The closing NUL tells the parser that no more text will come. */
    *root = json_tokener_parse_ex(parser, text + start, (int)(bytes - start + 1));
    enum json_tokener_error error = json_tokener_get_error(parser);
    size_t end = start + json_tokener_get_parse_end(parser);
    json_tokener_free(parser);
    if (error != json_tokener_success || end < bytes)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: the metadata is not JSON in UTF-8; correct line %zu: %s", name,
                       line_at(text, tw_min(end, bytes)),
                       error == json_tokener_success ? "text follows the end"
                                                     : json_tokener_error_desc(error));
    return TWITE_OK;
}
