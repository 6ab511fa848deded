#include "io/file/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

static const char magic[] = "\x93NUMPY";

enum { MAGIC_BYTES = sizeof magic - 1, VERSION_END = MAGIC_BYTES + 2, HEADER_ALIGNMENT = 64 };

/* numpy itself stops at 10000, unless it is told to go on. */
enum { LONGEST_HEADER = 1 << 20 };

size_t tw_npy_header(char *header, const char *type, const uint64_t *shape, size_t dimensions) {
    enum { FIXED_BYTES = 72, DIMENSION_BYTES = 22, TEXT_START = VERSION_END + 2 };
    size_t bytes =
        tw_max(TW_NPY_HEADER_BYTES,
               tw_round_up(FIXED_BYTES + DIMENSION_BYTES * dimensions, HEADER_ALIGNMENT));
    size_t text_bytes = bytes - TEXT_START;
    const unsigned char version_and_length[] = {1, 0, (unsigned char)text_bytes,
                                                (unsigned char)(text_bytes >> 8)};
    memcpy(header, magic, MAGIC_BYTES);
    memcpy(header + MAGIC_BYTES, version_and_length, sizeof version_and_length);
    char *end = header + bytes;
    char *at = header + TEXT_START;
    at += snprintf(at, (size_t)(end - at), "{'descr': '%.8s', 'fortran_order': False, 'shape': (",
                   type);
    for (size_t i = 0; i < dimensions; i++)
        at += snprintf(at, (size_t)(end - at), "%" PRIu64 ", ", shape[i]);
    at += snprintf(at, (size_t)(end - at), "), }");
    memset(at, ' ', (size_t)(end - at));
    end[-1] = '\n';
    return bytes;
}

/* What is left of the header's text, which is a Python literal. */
typedef struct cursor {
    const char *at, *end;
} cursor;

enum { WORD_BYTES = 32 };

static twite_status damaged(const char *fault) {
    return TW_FAIL(TWITE_ERROR_DATA, "the header is damaged (%s); save the array again", fault);
}

static void skip_spaces(cursor *text) {
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
}

static bool take(cursor *text, const char *word) {
    skip_spaces(text);
    size_t length = strlen(word);
    bool found = (size_t)(text->end - text->at) >= length && memcmp(text->at, word, length) == 0;
    text->at += found ? length : 0;
    return found;
}

/* Python 2 put a `u` before some strings. A long one is cut. */
static bool take_string(cursor *text, char word[WORD_BYTES]) {
    take(text, "u");
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close)
        return false;
    snprintf(word, WORD_BYTES, "%.*s", (int)(close - text->at), text->at);
    text->at = close + 1;
    return true;
}

/* Saturates. Python 2 put an `L` after long integers. */
static bool take_integer(cursor *text, uint64_t *value) {
    skip_spaces(text);
    const char *first = text->at;
    for (*value = 0; text->at < text->end && isdigit((unsigned char)*text->at); text->at++)
        *value = *value > INT64_MAX / 10 ? UINT64_MAX : *value * 10 + (uint64_t)(*text->at - '0');
    bool found = text->at > first;
    take(text, "L");
    return found;
}

static twite_status parse_type(cursor *text, tw_npy_array *array) {
    char code[WORD_BYTES];
    if (take(text, "[") || take(text, "("))
        return tw_npy_parse_type("V", &array->type);
    return take_string(text, code) ? tw_npy_parse_type(code, &array->type)
                                   : damaged("descr is not a string");
}

static twite_status parse_order(cursor *text, tw_npy_array *array) {
    array->fortran_order = take(text, "True");
    return array->fortran_order || take(text, "False")
               ? TWITE_OK
               : damaged("fortran_order is not True or False");
}

static twite_status parse_shape(cursor *text, tw_npy_array *array) {
    static const char fault[] = "shape is not a tuple of whole numbers";
    if (!take(text, "("))
        return damaged(fault);
    array->dimensions = 0;
    for (bool open = true; !take(text, ")"); open = take(text, ",")) {
        if (array->dimensions == TW_NPY_MOST_DIMENSIONS)
            return TW_FAIL(TWITE_ERROR_DATA, "has more than %d dimensions; reshape the array",
                           TW_NPY_MOST_DIMENSIONS);
        if (!open || !take_integer(text, &array->shape[array->dimensions++]))
            return damaged(fault);
    }
    return TWITE_OK;
}

static twite_status parse_dictionary(cursor *text, tw_npy_array *array) {
    static const struct {
        const char *key;
        twite_status (*parse)(cursor *text, tw_npy_array *array);
    } entries[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    static const char fault[] = "it is not a dictionary of descr, fortran_order and shape";
    unsigned seen = 0;
    if (!take(text, "{"))
        return damaged(fault);
    for (bool open = true; !take(text, "}"); open = take(text, ",")) {
        char key[WORD_BYTES];
        if (!open || !take_string(text, key) || !take(text, ":"))
            return damaged(fault);
        size_t i = 0;
        while (i < TW_COUNT(entries) && strcmp(key, entries[i].key) != 0)
            i++;
        if (i == TW_COUNT(entries))
            return damaged(fault);
        seen |= 1U << i;
        TW_TRY(entries[i].parse(text, array));
    }
    if (seen + 1 != 1U << TW_COUNT(entries))
        return damaged(fault);
    /* A length that is too great would have the data read from the wrong place. */
    skip_spaces(text);
    return text->at == text->end ? TWITE_OK : damaged("something follows the dictionary");
}

/* As in numpy, an empty array's other dimensions must fit too. */
static twite_status measure(tw_npy_array *array) {
    uint64_t bytes = tw_npy_element_bytes(array->type);
    bool empty = false;
    for (size_t i = 0; i < array->dimensions; i++) {
        empty = empty || array->shape[i] == 0;
        if (array->shape[i] > (INT64_MAX - array->offset) / bytes)
            return TW_FAIL(TWITE_ERROR_DATA,
                           "the header's shape needs 2^63 bytes or more; save the array again");
        bytes *= array->shape[i] ? array->shape[i] : 1;
    }
    array->bytes = empty ? 0 : bytes;
    return TWITE_OK;
}

static bool starts_with(const tw_input_file *file, const char *mark) {
    return file->buffered >= strlen(mark) && memcmp(file->buffer, mark, strlen(mark)) == 0;
}

static twite_status check_magic(tw_input_file *file) {
    TW_TRY(tw_input_peek(file, MAGIC_BYTES));
    if (starts_with(file, magic))
        return TWITE_OK;
    const char *fault = "is not a .npy file; write the array with numpy.save";
    if (file->buffered == 0)
        fault = "is empty; write an array to it with numpy.save";
    else if (starts_with(file, "PK\3\4") || starts_with(file, "PK\5\6"))
        fault = "is a .npz or zip archive; take an array out with 'unzip -p FILE NAME.npy'";
    else if (starts_with(file, "\x1f\x8b"))
        fault = "is compressed; pipe it in through zcat";
    return TW_FAIL(TWITE_ERROR_DATA, "%s: %s", file->name, fault);
}

static twite_status peek_header(tw_input_file *file, size_t bytes) {
    TW_TRY(tw_input_peek(file, bytes));
    if (file->buffered < bytes)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut short within its header; copy or save it again", file->name);
    return TWITE_OK;
}

/* Buffers the whole header, and finds its text. */
static twite_status find_text(tw_input_file *file, cursor *text) {
    TW_TRY(check_magic(file));
    TW_TRY(peek_header(file, VERSION_END));
    unsigned major = (unsigned char)file->buffer[MAGIC_BYTES];
    unsigned minor = (unsigned char)file->buffer[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has version %u.%u of the format; save it in 1.0, 2.0 or 3.0",
                       file->name, major, minor);
    size_t start = VERSION_END + (major == 1 ? 2 : 4);
    TW_TRY(peek_header(file, start));
    size_t length = 0;
    for (size_t i = start; i > VERSION_END; i--)
        length = length << 8 | (unsigned char)file->buffer[i - 1];
    if (length > LONGEST_HEADER)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its header claims %zu bytes, and the limit is %d; save it again as a "
                       "plain array of numbers",
                       file->name, length, LONGEST_HEADER);
    TW_TRY(peek_header(file, start + length));
    *text = (cursor){file->buffer + start, file->buffer + start + length};
    return TWITE_OK;
}

twite_status tw_npy_read_header(tw_input_file *file, tw_npy_array *array) {
    cursor text = {0};
    TW_TRY(find_text(file, &text));
    size_t header_bytes = (size_t)(text.end - file->buffer);
    *array = (tw_npy_array){.offset = header_bytes};
    if (parse_dictionary(&text, array) != TWITE_OK || measure(array) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: %s", file->name, twite_error_message());
    tw_input_consume(file, header_bytes);
    return TWITE_OK;
}
