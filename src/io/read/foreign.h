/* Formats that must not be mistaken for raw samples. Each call gives the format's name, or NULL. */
#ifndef TW_IO_READ_FOREIGN_H
#define TW_IO_READ_FOREIGN_H

#include <stddef.h>

/* The kind of such a file, by its first bytes or else its extension; NULL for any other. */
const char *tw_foreign_kind(const char *path, const char *head, size_t bytes);
const char *tw_foreign_extension(const char *path);

#endif
