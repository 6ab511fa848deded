/* Reads files out of a zip archive, or a tar archive that gzip, xz, bzip2 or zstd has compressed.
 */
#ifndef TW_IO_FILE_COMPRESSED_H
#define TW_IO_FILE_COMPRESSED_H

#include "io/file/tar.h"

bool tw_is_compressed(const char *head, size_t bytes);

/* Counts the regular files that `wanted` accepts, and gives the first. Unless that has over
 * `most_bytes`, `*content` gets them and a NUL, and the caller frees it, also on failure. */
twite_status tw_compressed_find(const char *path, tw_tar_filter *wanted, size_t most_bytes,
                                tw_tar_member *first, size_t *count, char **content);

/* Makes the open archive give the bytes of this member, through a decoder. It stays as it is if
 * there is no such member. */
twite_status tw_compressed_open(tw_input_file *archive, const char *member);

#endif
