/* Reads files out of a zip or tar archive, which gzip, xz, bzip2 or zstd may have compressed. */
#ifndef TW_IO_FILE_ARCHIVE_H
#define TW_IO_FILE_ARCHIVE_H

#include <limits.h>

#include "io/file/input_file.h"

typedef struct tw_archive_member {
    char path[PATH_MAX];
    uint64_t offset; /* In a plain tar archive; otherwise 0. */
    uint64_t bytes;  /* In an archive that is cut, they may reach past its end. */
} tw_archive_member;

bool tw_is_tar(const char *head, size_t bytes);
bool tw_is_compressed(const char *head, size_t bytes);

/* Counts the regular files that `wanted` accepts in a seekable input, and gives the first. Unless
 * that is cut or has over `most_bytes`, `*content` gets its bytes and a NUL, and the caller frees
 * it, also on failure. */
twite_status tw_archive_find(const tw_input_file *input, bool (*wanted)(const char *path),
                             size_t most_bytes, tw_archive_member *first, size_t *count,
                             char **content);

/* Finds a member by its path; if there is none, the member's path is empty. One in a plain tar
 * archive is read in place. Any other archive then gives the member's bytes, through a decoder. */
twite_status tw_archive_select(tw_input_file *input, const char *path, tw_archive_member *member);

#endif
