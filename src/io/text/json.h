/* JSON values as Twite writes them: what is unknown is null.
 *
 * In json-c, null is a NULL pointer, which is also what a constructor returns when memory runs out.
 * These functions remember such a failure, and tw_json_dump() then fails, so build values with them
 * and not with json-c's own. Each takes over the values that it is given to hold. */
#ifndef TW_IO_TEXT_JSON_H
#define TW_IO_TEXT_JSON_H

#include <json-c/json_object.h>
#include <stdint.h>

#include "io/text/utc.h"

/* null for NaN and infinity. */
json_object *tw_json_number(double value);
json_object *tw_json_count(uint64_t count);
json_object *tw_json_boolean(bool value);

/* For the program's own words, which need no cleaning. */
json_object *tw_json_string(const char *text);

/* Cleaned as by tw_clean_text(); null for NULL or empty text. */
json_object *tw_json_text(const char *text);

/* In ISO 8601, and as a modified Julian date; null for NULL. */
json_object *tw_json_utc(const tw_utc *instant);
json_object *tw_json_mjd(const tw_utc *instant);

json_object *tw_json_array(void);
void tw_json_append(json_object *array, json_object *value);

typedef struct tw_json_field {
    const char *key;
    json_object *value;
} tw_json_field;

json_object *tw_json_object(const tw_json_field *fields, size_t count);
#define TW_JSON_OBJECT(...)                                                                        \
    tw_json_object((tw_json_field[])__VA_ARGS__,                                                   \
                   sizeof((tw_json_field[])__VA_ARGS__) / sizeof(tw_json_field))
void tw_json_set(json_object *object, const char *key, json_object *value);
void tw_json_remove(json_object *object, const char *key);

/* Moves the fields of `more` into `object`, and returns that. */
json_object *tw_json_merge(json_object *object, json_object *more);

/* The value as indented text, which the caller frees, or NULL if memory ran out here or while this
 * thread built a value since its last dump. Takes over `value`. */
char *tw_json_dump(json_object *value);

/* The text of the file `name`, with a NUL after it. The caller releases `*root`, even on failure.
 */
twite_status tw_json_parse(const char *name, const char *text, size_t bytes, json_object **root);

#endif
