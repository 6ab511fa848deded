#include "io/file/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

typedef struct source {
    const tw_input_file *input;
    uint64_t position;
    twite_status status;
    char block[4096];
} source;

bool tw_is_tar(const char *head, size_t bytes) {
    return bytes >= 512 && memcmp(head + 257, "ustar", 5) == 0;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    source *from = context;
    size_t bytes = tw_at_most(sizeof from->block, from->input->size - from->position);
    from->status = tw_input_read_at(from->input, from->position, bytes, from->block);
    from->position += bytes;
    *block = from->block;
    return from->status == TWITE_OK ? (la_ssize_t)bytes : ARCHIVE_FATAL;
}

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t bytes) {
    (void)archive;
    source *from = context;
    uint64_t left = from->input->size - from->position;
    uint64_t skipped = (uint64_t)bytes < left ? (uint64_t)bytes : left;
    from->position += skipped;
    return (la_int64_t)skipped;
}

static twite_status search(struct archive *archive, source *from, tw_tar_filter *wanted,
                           const void *context, tw_tar_member *first, size_t *count) {
    const char *name = from->input->name;
    archive_read_support_format_tar(archive);
    int result = archive_read_open2(archive, from, NULL, read_block, skip_bytes, NULL);
    /* A warning is most often about a name that the locale cannot spell. */
    while (result == ARCHIVE_OK || result == ARCHIVE_WARN) {
        struct archive_entry *entry = NULL;
        result = archive_read_next_header(archive, &entry);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            break;
        const char *path = archive_entry_pathname(entry);
        if (!path || archive_entry_filetype(entry) != AE_IFREG || archive_entry_size(entry) < 0 ||
            !wanted(path, context) || ++*count > 1)
            continue;
        if (archive_entry_sparse_count(entry) > 0)
            return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                           "%s: holds %.80s as a sparse file; unpack the archive with tar", name,
                           path);
        snprintf(first->path, sizeof first->path, "%s", path);
        /* All that has been consumed so far is headers. */
        first->offset = (uint64_t)archive_filter_bytes(archive, 0);
        first->bytes = (uint64_t)archive_entry_size(entry);
    }
    if (from->status != TWITE_OK || result == ARCHIVE_EOF || *count > 0)
        return from->status;
    const char *cause = archive_error_string(archive);
    return TW_FAIL(TWITE_ERROR_DATA, "%s: is a cut or damaged archive (%.80s); copy it again", name,
                   cause ? cause : "bad header");
}

twite_status tw_tar_find(const tw_input_file *input, tw_tar_filter *wanted, const void *context,
                         tw_tar_member *first, size_t *count) {
    *count = 0;
    struct archive *archive = archive_read_new();
    if (!archive)
        return TW_OUT_OF_MEMORY();
    source from = {.input = input};
    twite_status status = search(archive, &from, wanted, context, first, count);
    archive_read_free(archive);
    return status;
}
