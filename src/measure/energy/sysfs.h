/* The small text files through which Linux shows its meters. */
#ifndef TW_MEASURE_ENERGY_SYSFS_H
#define TW_MEASURE_ENERGY_SYSFS_H

#include <stdbool.h>
#include <stdint.h>

#include "twite/core.h"

enum { TW_PATH_BYTES = 512 };

/* These last to the end of the statement that asks for them, or as long as a copy. */
typedef struct tw_sysfs_path {
    char text[TW_PATH_BYTES];
} tw_sysfs_path;

typedef struct tw_sysfs_word {
    char text[48];
} tw_sysfs_word;

/* A file in a folder. Empty, and so no file, if it is too long. */
tw_sysfs_path tw_sysfs_file(const char *folder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The start of a file's first line; empty if it cannot be read. */
tw_sysfs_word tw_sysfs_text(const char *folder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool tw_sysfs_exists(const char *path);

/* Returns 0 or an errno, which is EAGAIN for a file without a number. The file is opened anew each
 * time, since outside sysfs it may have been replaced. */
int tw_sysfs_number(const char *path, int64_t *value);

/* Visits the entries of a folder, if it exists, with their numbers in rising order. */
typedef twite_status tw_sysfs_visitor(void *context, const char *path, const char *name);
twite_status tw_sysfs_each(const char *folder, tw_sysfs_visitor *visit, void *context);

#endif
