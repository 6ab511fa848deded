/* The JSON of a SigMF recording, as people and programs write it. */
#ifndef TW_IO_READ_SIGMF_META_H
#define TW_IO_READ_SIGMF_META_H

#include <json-c/json_object.h>

#include "io/read/interleaved.h"

enum { TW_SIGMF_MOST_META_BYTES = 64 << 20 };

typedef struct tw_sigmf_meta {
    const char *name;  /* For messages. */
    json_object *root; /* The caller releases it, even on failure. */
    json_object *global;
} tw_sigmf_meta;

/* `text` has a NUL after its `bytes`, of which there are at most TW_SIGMF_MOST_META_BYTES. */
twite_status tw_sigmf_parse(tw_sigmf_meta *meta, const char *name, const char *text, size_t bytes);

/* NULL if the object lacks the key, or has null or "" for it. */
json_object *tw_sigmf_find(json_object *object, const char *key);

/* NULL if the value is not a string. */
const char *tw_sigmf_text(json_object *value);

/* Says that the key's value is not what is `expected`. `flag` can stand in for it, or is NULL. */
twite_status tw_sigmf_refuse(const tw_sigmf_meta *meta, json_object *object, const char *key,
                             const char *expected, const char *flag);

/* These take any spelling of a number, also in quotes. */
bool tw_sigmf_number(json_object *value, double lowest, double highest, double *number);

/* Leaves `*count` as it is if the key is not there. A count is below 2^62. */
twite_status tw_sigmf_count(const tw_sigmf_meta *meta, json_object *object, const char *key,
                            uint64_t *count);

/* The name of an extension that the samples need and that is not understood, or NULL. */
const char *tw_sigmf_needed_extension(const tw_sigmf_meta *meta);

/* Fills in the type, streams and rate of a recording, and completes it. */
twite_status tw_sigmf_describe(const tw_sigmf_meta *meta, tw_recording *recording);

/* After that, finds the runs, the retunes and the start. The dataset lies from `offset` to
 * `layout->end`. */
twite_status tw_sigmf_read_captures(const tw_sigmf_meta *meta, tw_radio_file *file, uint64_t offset,
                                    tw_interleaved *layout);

#endif
