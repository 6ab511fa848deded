#include "formats/radio/split_files.h"

#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "formats/radio/file_names.h"
#include "formats/radio/foreign.h"

typedef struct beginning {
    const tw_radio_format *by_content, *by_name;
    bool stands_alone; /* Its name or its kind says so. */
    char mark[4];      /* Its first bytes. */
    uint64_t bytes;
} beginning;

static twite_status describe(tw_input_file *input, beginning *found) {
    if (!S_ISREG(input->identity.st_mode) || input->name == tw_input_name("-"))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is a pipe, and several inputs must be files; give one input",
                       input->name);
    TW_TRY(tw_input_peek(input, TW_PROBE_BYTES));
    *found = (beginning){tw_radio_format_of_content(input->buffer, input->buffered),
                         tw_radio_format_of_name(input->name), .bytes = input->size};
    found->stands_alone = found->by_name == &tw_sigmf_format ||
                          found->by_content == &tw_sigmf_format ||
                          tw_name_has_tuning(input->name) ||
                          tw_foreign_kind(input->name, input->buffer, input->buffered);
    memcpy(found->mark, input->buffer,
           input->buffered < sizeof found->mark ? input->buffered : sizeof found->mark);
    return TWITE_OK;
}

/* A piece may start inside a header, and so look like one, but not as the first file starts. VDIF
 * has nothing but packets, and its reader checks where the files meet. */
static bool starts_anew(const beginning *group, const beginning *next) {
    const tw_radio_format *format = next->by_content;
    if (next->stands_alone || group->by_name == &tw_sigmf_format ||
        group->by_content == &tw_sigmf_format)
        return true;
    if (!format || format == &tw_vdif_format)
        return next->by_name && group->by_name && next->by_name != group->by_name;
    return memcmp(group->mark, next->mark, sizeof next->mark) == 0 || format == &tw_sdriq_format ||
           (format != group->by_content && group->bytes >= TW_PROBE_BYTES);
}

twite_status tw_group_split_files(tw_paths paths, const tw_reading *reading, tw_paths *groups,
                                  size_t *count) {
    bool all_raw = reading->format && strcasecmp(reading->format, tw_raw_format.name) == 0;
    beginning group = {0};
    groups[0] = (tw_paths){paths.list, 1};
    *count = 1;
    for (size_t i = 0; i < paths.count && paths.count > 1; i++) {
        tw_input_file input;
        beginning next = {0};
        twite_status status = tw_input_open_at_once(&input, paths.list[i]);
        if (status == TWITE_OK)
            status = describe(&input, &next);
        tw_input_close(&input);
        TW_TRY(status);
        /* An empty file adds nothing, but cannot be the one that is opened first. */
        if (group.bytes > 0 && (next.bytes == 0 || all_raw || !starts_anew(&group, &next))) {
            groups[*count - 1].count++;
            group.bytes += next.bytes;
            continue;
        }
        *count += group.bytes > 0;
        groups[*count - 1] = (tw_paths){paths.list + i, 1};
        group = next;
    }
    return TWITE_OK;
}
