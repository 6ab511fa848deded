/* Public structs start with their size, so that they can grow. A new field must lie past the former
 * sizeof, and not in its padding, which older callers leave undefined. */
#ifndef TW_CORE_SIZED_H
#define TW_CORE_SIZED_H

#include <stddef.h>

#include "twite/core.h"

/* For `least_size`: a struct's size up to the last field of its first version. */
#define TW_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Reads the caller's struct into ours. Fields that the caller lacks become zero; fields that we
 * lack must be zero. `name` is the argument's, for messages. */
twite_status tw_sized_read(void *ours, size_t our_size, size_t least_size, const void *theirs,
                           const char *name);

/* Fills the caller's struct from ours, but for its size. Fields that we lack become zero. */
twite_status tw_sized_write(void *theirs, const void *ours, size_t our_size, size_t least_size,
                            const char *name);

/* Refuses a field that is not from 0 to `last`. */
twite_status tw_check_choice(const char *name, int value, int last);

#endif
