#include "io/file/compressed.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/error.h"
#include "core/integer.h"

enum { BLOCK_BYTES = 64 << 10 };

typedef struct unpacker {
    struct archive *archive;
    const char *path;
} unpacker;

bool tw_is_compressed(const char *head, size_t bytes) {
    static const char *const marks[] = {
        "\x1f\x8b\x08",
        "\xfd\x37zXZ",
        "PK\x03\x04",
        "\x28\xb5\x2f\xfd",
    };
    /* bzip2's mark has its level in the middle. */
    bool found = bytes >= 10 && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0;
    for (size_t i = 0; i < TW_COUNT(marks); i++)
        found =
            found || (bytes >= strlen(marks[i]) && memcmp(head, marks[i], strlen(marks[i])) == 0);
    return found;
}

static twite_status failed(const unpacker *self) {
    const char *cause = archive_error_string(self->archive);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is a compressed file, but no whole SigMF archive (%.80s); unpack it",
                   self->path, cause ? cause : "it is cut");
}

static void close_unpacker(void *context) {
    unpacker *self = context;
    if (self)
        archive_read_free(self->archive);
    free(self);
}

/* It must be closed even on failure. */
static twite_status open_unpacker(const char *path, unpacker **opened) {
    unpacker *self = *opened = calloc(1, sizeof *self);
    if (self)
        *self = (unpacker){archive_read_new(), path};
    if (!self || !self->archive)
        return TW_OUT_OF_MEMORY();
    archive_read_support_filter_gzip(self->archive);
    archive_read_support_filter_xz(self->archive);
    archive_read_support_filter_bzip2(self->archive);
    archive_read_support_filter_zstd(self->archive);
    archive_read_support_format_tar(self->archive);
    archive_read_support_format_zip(self->archive);
    return archive_read_open_filename(self->archive, path, BLOCK_BYTES) == ARCHIVE_OK
               ? TWITE_OK
               : failed(self);
}

/* libarchive checks the other formats' checksums, but not gzip's. */
static twite_status check_gzip(const char *path) {
    char block[BLOCK_BYTES];
    gzFile file = gzopen(path, "rbe");
    int count = file ? 1 : -1;
    while (count > 0)
        count = gzread(file, block, sizeof block);
    if (file && gzclose(file) == Z_OK && count == 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: is cut, or fails gzip's checksum; copy it again", path);
}

/* Moves to the next regular file. After the last, its path is empty. */
static twite_status next_member(const unpacker *self, tw_tar_member *member) {
    for (member->path[0] = '\0'; !member->path[0];) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(self->archive, &entry);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return failed(self);
        if (archive_entry_pathname(entry) && archive_entry_filetype(entry) == AE_IFREG &&
            archive_entry_size(entry) >= 0)
            snprintf(member->path, sizeof member->path, "%s", archive_entry_pathname(entry));
        member->bytes = (uint64_t)archive_entry_size(entry);
    }
    return TWITE_OK;
}

static twite_status read_member(void *context, char *to, size_t most, size_t *count) {
    const unpacker *self = context;
    la_ssize_t result = archive_read_data(self->archive, to, most);
    *count = result > 0 ? (size_t)result : 0;
    return result < 0 ? failed(self) : TWITE_OK;
}

static twite_status read_whole(unpacker *self, size_t bytes, char **content) {
    *content = calloc(bytes + 1, 1);
    if (!*content)
        return TW_OUT_OF_MEMORY();
    size_t count = 0;
    TW_TRY(read_member(self, *content, bytes, &count));
    return count == bytes ? TWITE_OK : failed(self);
}

twite_status tw_compressed_find(const char *path, tw_tar_filter *wanted, size_t most_bytes,
                                tw_tar_member *first, size_t *count, char **content) {
    unpacker *self = NULL;
    tw_tar_member member = {.path = "?"};
    twite_status status = open_unpacker(path, &self);
    for (*count = 0; status == TWITE_OK && member.path[0];) {
        status = next_member(self, &member);
        if (status != TWITE_OK || !member.path[0] || !wanted(member.path, NULL) || ++*count > 1)
            continue;
        *first = member;
        if (member.bytes <= most_bytes)
            status = read_whole(self, (size_t)member.bytes, content);
    }
    if (status == TWITE_OK && archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_GZIP)
        status = check_gzip(path);
    close_unpacker(self);
    return status;
}

twite_status tw_compressed_open(tw_input_file *archive, const char *member) {
    unpacker *self = NULL;
    tw_tar_member found = {.path = "?"};
    twite_status status = open_unpacker(archive->name, &self);
    while (status == TWITE_OK && found.path[0] && strcmp(found.path, member) != 0)
        status = next_member(self, &found);
    if (status == TWITE_OK && found.path[0])
        tw_input_decode(archive, (tw_input_decoder){read_member, close_unpacker, self},
                        found.bytes);
    else
        close_unpacker(self);
    return status;
}
