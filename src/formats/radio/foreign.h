/* Formats that must not be mistaken for raw samples. Each call gives the format's name, or NULL. */
#ifndef TW_FORMATS_RADIO_FOREIGN_H
#define TW_FORMATS_RADIO_FOREIGN_H

#include <stddef.h>

/* `head` is a file's first bytes. */
const char *tw_foreign_content(const char *head, size_t bytes);
const char *tw_foreign_extension(const char *path);

#endif
