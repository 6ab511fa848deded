/* Aligned memory. An object keeps its arrays in an arena and frees them together. */
#ifndef TW_CORE_MEMORY_H
#define TW_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

enum { TW_CACHE_LINE = 64 };

/* All zeros is an empty arena. */
typedef struct tw_arena {
    struct tw_arena_block *blocks;
    bool failed; /* Set by the first failed allocation, so that one check covers several. */
} tw_arena;

/* A zeroed array that starts on a cache line. Large ones get huge pages where the system has
 * them, and take no memory until touched. NULL, with an error message, on failure. */
void *tw_arena_array(tw_arena *arena, size_t count, size_t element_size);

/* A copy of the text. NULL for NULL, and on failure. */
char *tw_arena_text(tw_arena *arena, const char *text);

/* Frees every array, and leaves the arena empty. */
void tw_arena_free(tw_arena *arena);

#endif
