#include "formats/radio/sigmf_meta.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formats/number.h"

static char *after_string(char *quote) {
    char *at = quote + 1;
    while (*at && *at != '"')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

/* `at` itself if no comment starts there. */
static char *after_comment(char *at) {
    if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
        return at + strcspn(at, "\r\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
}

/* Line ends stay, so that Jansson's line numbers are right. */
static void blank_comments(char *at) {
    while (*at) {
        char *end = after_comment(at);
        if (end == at) {
            at = *at == '"' ? after_string(at) : at + 1;
            continue;
        }
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

twite_status tw_sigmf_parse(tw_sigmf_meta *meta, const char *name, char *text, size_t bytes) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        memset(text, ' ', strlen(byte_order_mark));
    blank_comments(text);
    json_error_t error;
    *meta = (tw_sigmf_meta){name, .root = json_loadb(text, bytes, JSON_ALLOW_NUL, &error)};
    if (!meta->root)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: the metadata is not JSON in UTF-8; correct line %d: %s", name,
                       error.line, error.text);
    meta->global = json_object_get(meta->root, "global");
    if (!json_is_object(meta->global))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no \"global\" object; give the .sigmf-meta of one recording", name);
    return TWITE_OK;
}

const json_t *tw_sigmf_find(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    bool empty = json_is_string(value) && json_string_length(value) == 0;
    return json_is_null(value) || empty ? NULL : value;
}

twite_status tw_sigmf_refuse(const tw_sigmf_meta *meta, const json_t *object, const char *key,
                             const char *expected, const char *flag) {
    char *text = json_dumps(json_object_get(object, key), JSON_ENCODE_ANY | JSON_COMPACT);
    tw_set_message("%s: %s is %.40s, not %s; correct the metadata%s%s", meta->name, key,
                   text ? text : "missing", expected, flag ? " or give " : "", flag ? flag : "");
    free(text);
    return TWITE_ERROR_DATA;
}

bool tw_sigmf_number(const json_t *value, double lowest, double highest, double *number) {
    *number = json_number_value(value);
    return (json_is_string(value) ? tw_parse_decimal(json_string_value(value), number)
                                  : json_is_number(value)) &&
           *number >= lowest && *number <= highest;
}

twite_status tw_sigmf_count(const tw_sigmf_meta *meta, const json_t *object, const char *key,
                            uint64_t *count) {
    const json_t *value = tw_sigmf_find(object, key);
    double number = 0;
    if (!value)
        return TWITE_OK;
    if (!tw_sigmf_number(value, 0, nextafter(0x1p62, 0), &number) || number != floor(number))
        return tw_sigmf_refuse(meta, object, key, "a whole number from 0 to 2^62", NULL);
    /* A double lacks the last digits of a count of samples since 1970. */
    *count = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)number;
    return TWITE_OK;
}

twite_status tw_sigmf_describe(const tw_sigmf_meta *meta, tw_recording *recording) {
    tw_origins *origins = &recording->origins;
    const char *key = "core:datatype";
    if (!origins->dtype) {
        const char *name = json_string_value(tw_sigmf_find(meta->global, key));
        recording->dtype = name ? tw_dtype_named(name) : NULL;
        if (!recording->dtype)
            return tw_sigmf_refuse(meta, meta->global, key, "a type such as ci16_le", "--dtype");
        origins->dtype = key;
    }
    key = "core:num_channels";
    const json_t *value = tw_sigmf_find(meta->global, key);
    if (!origins->pols && value) {
        double streams = 0;
        if (!tw_sigmf_number(value, 1, TW_MOST_STREAMS, &streams) || streams != floor(streams))
            return tw_sigmf_refuse(meta, meta->global, key, "a count from 1 to 1024", "--pols");
        recording->pols = (size_t)streams;
        origins->pols = key;
    }
    key = "core:sample_rate";
    value = tw_sigmf_find(meta->global, key);
    if (!origins->rate && value) {
        if (!tw_sigmf_number(value, TW_LOWEST_RATE, TW_HIGHEST_RATE, &recording->rate))
            return tw_sigmf_refuse(meta, meta->global, key, "a sample rate", "--rate");
        origins->rate = key;
    }
    tw_recording_complete(recording);
    return TWITE_OK;
}
