#include "io/read/split_files.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/file_names.h"
#include "io/read/foreign.h"

enum { EDGE_BYTES = 16 };

/* Of one file, or of the pieces of one so far. */
typedef struct outline {
    const char *name;
    const tw_radio_format *by_content, *by_name;
    bool stands_alone; /* Its kind says so. */
    char head[EDGE_BYTES];
    char tail[EDGE_BYTES]; /* Spaces come before a short file's bytes. */
    uint64_t bytes;
} outline;

static twite_status describe(tw_input_file *input, outline *found) {
    if (!S_ISREG(input->identity.st_mode) || input->name == tw_input_name("-"))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is a pipe, and several inputs must be files; give one input",
                       input->name);
    TW_TRY(tw_input_peek(input, TW_PROBE_BYTES));
    *found = (outline){input->name, tw_radio_format_of_content(input->buffer, input->buffered),
                       tw_radio_format_of_name(input->name), .bytes = input->size};
    found->stands_alone = found->by_name == &tw_sigmf_format ||
                          found->by_content == &tw_sigmf_format ||
                          tw_foreign_kind(input->name, input->buffer, input->buffered);
    size_t edge = tw_at_most(EDGE_BYTES, input->size);
    memset(found->tail, ' ', EDGE_BYTES);
    TW_TRY(tw_input_read_at(input, 0, edge, found->head));
    return tw_input_read_at(input, input->size - edge, edge, found->tail + EDGE_BYTES - edge);
}

static bool is_text(const char *bytes, size_t count) {
    bool text = true;
    for (size_t i = 0; i < count; i++)
        text = text && (isprint((uint8_t)bytes[i]) || isspace((uint8_t)bytes[i]));
    return text;
}

/* In text, or in the first few bytes of a header that starts as the first did. */
static bool ends_inside_a_header(const outline *group, const outline *next) {
    bool has_begun = false;
    for (size_t i = 1; i < EDGE_BYTES; i++)
        has_begun = has_begun || (memcmp(group->tail + EDGE_BYTES - i, group->head, i) == 0 &&
                                  memcmp(next->head, group->head + i, EDGE_BYTES - i) == 0);
    return has_begun || is_text(group->tail, EDGE_BYTES);
}

static bool is_a_whole_wav(const outline *group) {
    uint32_t size = 0;
    memcpy(&size, group->head + 4, sizeof size);
    return group->by_content == &tw_wav_format && group->bytes == (uint64_t)size + 8;
}

/* Pieces share their extension, unless it counts them, as .001 does, or says nothing of them. */
static bool have_other_extensions(const outline *group, const outline *next) {
    const char *dots[] = {strrchr(tw_base_name(group->name), '.'),
                          strrchr(tw_base_name(next->name), '.')};
    bool is_telling = group->by_name || next->by_name || tw_dtype_of_extension(group->name) ||
                      tw_dtype_of_extension(next->name);
    return is_telling && dots[0] && dots[1] && strcasecmp(dots[0], dots[1]) != 0 &&
           !isdigit((uint8_t)dots[1][1]);
}

/* A piece may start inside a header of text, or just before one, and so look like one. VDIF has
 * nothing but packets, and its reader checks where the files meet. */
static bool starts_anew(const outline *group, const outline *next) {
    const tw_radio_format *format = next->by_content;
    if (next->stands_alone || group->by_name == &tw_sigmf_format ||
        group->by_content == &tw_sigmf_format || tw_name_has_other_tuning(next->name, group->name))
        return true;
    if (format == &tw_vdif_format && group->by_content == format)
        return false;
    if (!format || format == &tw_vdif_format)
        return have_other_extensions(group, next) || is_a_whole_wav(group);
    enum { MARK_BYTES = 3 }; /* A byte-order mark is not ASCII. */
    return format == &tw_wav_format || format == &tw_sdriq_format ||
           memcmp(group->head, next->head, 4) == 0 ||
           (is_text(next->head + MARK_BYTES, EDGE_BYTES - MARK_BYTES) &&
            !ends_inside_a_header(group, next));
}

twite_status tw_group_split_files(tw_paths paths, const tw_reading *reading, tw_paths *groups,
                                  size_t *count) {
    bool all_raw = reading->format && strcasecmp(reading->format, tw_raw_format.name) == 0;
    outline group = {0};
    groups[0] = (tw_paths){paths.list, 1};
    *count = 1;
    for (size_t i = 0; i < paths.count && paths.count > 1; i++) {
        tw_input_file input;
        outline next = {0};
        twite_status status = tw_input_open_at_once(&input, paths.list[i]);
        if (status == TWITE_OK)
            status = describe(&input, &next);
        tw_input_close(&input);
        TW_TRY(status);
        /* An empty file adds nothing, but cannot be the one that is opened first. */
        if (group.bytes > 0 && (next.bytes == 0 || all_raw || !starts_anew(&group, &next))) {
            groups[*count - 1].count++;
            group.bytes += next.bytes;
            if (next.bytes > 0)
                memcpy(group.tail, next.tail, EDGE_BYTES);
            continue;
        }
        *count += group.bytes > 0;
        groups[*count - 1] = (tw_paths){paths.list + i, 1};
        group = next;
    }
    return TWITE_OK;
}
