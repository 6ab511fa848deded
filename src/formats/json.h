/* JSON values as Twite writes them: what is unknown is null. */
#ifndef TW_FORMATS_JSON_H
#define TW_FORMATS_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "formats/utc.h"

/* null for NaN and infinity. */
json_t *tw_json_number(double value);
json_t *tw_json_count(uint64_t count);

/* Cleaned as by tw_clean_text(); null for NULL or empty text. */
json_t *tw_json_text(const char *text);

/* In ISO 8601, and as a modified Julian date; null for NULL. */
json_t *tw_json_utc(const tw_utc *instant);
json_t *tw_json_mjd(const tw_utc *instant);

typedef struct tw_json_field {
    const char *key;
    json_t *value;
} tw_json_field;

/* Takes over the values of a list that ends with a NULL key. NULL if memory ran out. */
json_t *tw_json_object(const tw_json_field *fields);

/* The value as indented text, which the caller frees, or NULL if memory ran out. Takes over
 * `value`, which may be NULL. */
char *tw_json_dump(json_t *value);

#endif
