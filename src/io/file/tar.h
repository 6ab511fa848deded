/* Finds files in an uncompressed tar archive, so that they can be read in place. */
#ifndef TW_IO_FILE_TAR_H
#define TW_IO_FILE_TAR_H

#include <limits.h>

#include "io/file/input_file.h"

typedef struct tw_tar_member {
    char path[PATH_MAX];
    uint64_t offset, bytes; /* In an archive that is cut, they may reach past its end. */
} tw_tar_member;

typedef bool tw_tar_filter(const char *path, const void *context);

bool tw_is_tar(const char *head, size_t bytes);

/* Counts the regular files that `wanted` accepts, and gives the first. The input is seekable. */
twite_status tw_tar_find(const tw_input_file *input, tw_tar_filter *wanted, const void *context,
                         tw_tar_member *first, size_t *count);

#endif
