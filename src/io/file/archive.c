#include "io/file/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/error.h"
#include "core/integer.h"

enum { BLOCK_BYTES = 64 << 10 };

typedef struct reader {
    struct archive *archive;
    const char *name;
    struct archive_entry *entry; /* Of the latest member. */
    size_t found;                /* Members that were wanted. */
    /* A plain tar archive is read through this input, which is NULL for any other. */
    const tw_input_file *input;
    uint64_t position;
    twite_status status;
    char block[4096];
} reader;

bool tw_is_tar(const char *head, size_t bytes) {
    return bytes >= 512 && memcmp(head + 257, "ustar", 5) == 0;
}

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

static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    reader *self = context;
    size_t bytes = tw_at_most(sizeof self->block, self->input->size - self->position);
    self->status = tw_input_read_at(self->input, self->position, bytes, self->block);
    self->position += bytes;
    *block = self->block;
    return self->status == TWITE_OK ? (la_ssize_t)bytes : ARCHIVE_FATAL;
}

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t bytes) {
    (void)archive;
    reader *self = context;
    uint64_t left = self->input->size - self->position;
    uint64_t skipped = (uint64_t)bytes < left ? (uint64_t)bytes : left;
    self->position += skipped;
    return (la_int64_t)skipped;
}

/* Damage to a plain archive does no harm to a member that was found before it. */
static twite_status failed(const reader *self) {
    const char *cause = archive_error_string(self->archive);
    if (!self->input)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is a compressed file, but no whole SigMF archive (%.80s); unpack it",
                       self->name, cause ? cause : "it is cut");
    if (self->status != TWITE_OK || self->found > 0)
        return self->status;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: is a cut or damaged archive (%.80s); copy it again",
                   self->name, cause ? cause : "bad header");
}

static void close_reader(void *context) {
    reader *self = context;
    if (self)
        archive_read_free(self->archive);
    free(self);
}

/* It must be closed even on failure. */
static twite_status open_reader(const tw_input_file *input, reader **opened) {
    reader *self = *opened = calloc(1, sizeof *self);
    if (self)
        *self = (reader){archive_read_new(), input->name,
                         .input = tw_is_tar(input->buffer, input->buffered) ? input : NULL};
    if (!self || !self->archive)
        return TW_OUT_OF_MEMORY();
    archive_read_support_format_tar(self->archive);
    if (!self->input) {
        archive_read_support_filter_gzip(self->archive);
        archive_read_support_filter_xz(self->archive);
        archive_read_support_filter_bzip2(self->archive);
        archive_read_support_filter_zstd(self->archive);
        archive_read_support_format_zip(self->archive);
    }
    int result = self->input
                     ? archive_read_open2(self->archive, self, NULL, read_block, skip_bytes, NULL)
                     : archive_read_open_filename(self->archive, self->name, BLOCK_BYTES);
    return result == ARCHIVE_OK ? TWITE_OK : failed(self);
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

/* Moves to the next regular file. After the last, or damage, the member's path is empty. */
static twite_status next_member(reader *self, tw_archive_member *member) {
    for (member->path[0] = '\0'; !member->path[0];) {
        int result = archive_read_next_header(self->archive, &self->entry);
        if (result == ARCHIVE_EOF)
            return self->status;
        /* A warning is most often about a name that the locale cannot spell. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return failed(self);
        const char *path = archive_entry_pathname(self->entry);
        if (path && archive_entry_filetype(self->entry) == AE_IFREG &&
            archive_entry_size(self->entry) >= 0)
            snprintf(member->path, sizeof member->path, "%s", path);
    }
    /* All that has been consumed so far is headers. */
    member->offset = self->input ? (uint64_t)archive_filter_bytes(self->archive, 0) : 0;
    member->bytes = (uint64_t)archive_entry_size(self->entry);
    return TWITE_OK;
}

static twite_status check_not_sparse(const reader *self, const tw_archive_member *member) {
    if (!self->input || archive_entry_sparse_count(self->entry) == 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                   "%s: holds %.80s as a sparse file; unpack the archive with tar", self->name,
                   member->path);
}

static twite_status read_member(void *context, char *to, size_t most, size_t *count) {
    const reader *self = context;
    la_ssize_t result = archive_read_data(self->archive, to, most);
    *count = result > 0 ? (size_t)result : 0;
    return result < 0 ? failed(self) : TWITE_OK;
}

static twite_status read_whole(reader *self, const tw_archive_member *member, char **content) {
    size_t bytes = (size_t)member->bytes;
    if (self->input && member->offset + bytes > self->input->size)
        return TWITE_OK;
    *content = calloc(bytes + 1, 1);
    if (!*content)
        return TW_OUT_OF_MEMORY();
    if (self->input)
        return tw_input_read_at(self->input, member->offset, bytes, *content);
    size_t count = 0;
    TW_TRY(read_member(self, *content, bytes, &count));
    return count == bytes ? TWITE_OK : failed(self);
}

twite_status tw_archive_find(const tw_input_file *input, bool (*wanted)(const char *path),
                             size_t most_bytes, tw_archive_member *first, size_t *count,
                             char **content) {
    reader *self = NULL;
    tw_archive_member member = {.path = "?"};
    twite_status status = open_reader(input, &self);
    for (*count = 0; status == TWITE_OK && member.path[0]; *count = self->found) {
        status = next_member(self, &member);
        if (status != TWITE_OK || !member.path[0] || !wanted(member.path) || ++self->found > 1)
            continue;
        *first = member;
        status = check_not_sparse(self, first);
        if (status == TWITE_OK && member.bytes <= most_bytes)
            status = read_whole(self, first, content);
    }
    if (status == TWITE_OK && archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_GZIP)
        status = check_gzip(input->name);
    close_reader(self);
    return status;
}

twite_status tw_archive_select(tw_input_file *input, const char *path, tw_archive_member *member) {
    reader *self = NULL;
    twite_status status = open_reader(input, &self);
    for (bool more = true; status == TWITE_OK && more;
         more = member->path[0] && strcmp(member->path, path) != 0)
        status = next_member(self, member);
    if (status == TWITE_OK && member->path[0])
        status = check_not_sparse(self, member);
    if (status == TWITE_OK && member->path[0] && !self->input)
        tw_input_decode(input, (tw_input_decoder){read_member, close_reader, self}, member->bytes);
    else
        close_reader(self);
    return status;
}
