/* The values of a header of keys, and what they say about a recording. PSRDADA and GUPPI RAW differ
 * in how a key is found, and in its name. */
#ifndef TW_IO_READ_FIELDS_H
#define TW_IO_READ_FIELDS_H

#include "io/read/radio_file.h"

typedef struct tw_fields {
    tw_radio_file *file;
    /* Copies the value of `key`, if it has one that is not empty. */
    void (*look_up)(struct tw_fields *fields);
    const void *header;
    const char *key; /* The one that was looked for last. */
    char value[TW_NAME_BYTES];
} tw_fields;

bool tw_field_find(tw_fields *fields, const char *key);

typedef enum tw_field_state { TW_FIELD_ABSENT, TW_FIELD_WRONG, TW_FIELD_GOOD } tw_field_state;

/* These find the key, and read its value. An absent one leaves the result as it is. */
tw_field_state tw_field_number(tw_fields *fields, const char *key, double lowest, double highest,
                               double *number);
tw_field_state tw_field_count(tw_fields *fields, const char *key, uint64_t lowest, uint64_t highest,
                              uint64_t *count);

/* Fails because the last key is missing, or is not what is `expected`. `flag` can stand in for it,
 * or is NULL. */
twite_status tw_field_refuse(const tw_fields *fields, const char *expected, const char *flag);

/* These set parts of the recording, unless a flag has. The interval is in seconds over
 * `per_second`, which `unit` names; frequencies are in MHz. */
twite_status tw_fields_read_rate(tw_fields *fields, const char *key, double per_second,
                                 const char *unit);
twite_status tw_fields_read_centre(tw_fields *fields, const char *key);

/* After the rate and the dtype. The key gives one of `parts` equal parts of the band, with a minus
 * for a lower sideband. Within `rounding` of what the rate gives, it is the more exact. */
twite_status tw_fields_read_band(tw_fields *fields, const char *key, size_t parts, double rounding);

void tw_fields_read_names(tw_fields *fields, const char *source_key, const char *telescope_key);

#endif
