#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/error.h"
#include "core/integer.h"

/* Arrays from MAPPED_FROM bytes up are mapped, so that they cost nothing until they are touched. */
enum { MAPPED_FROM = 64 << 10, HUGE_PAGE = 2 << 20 };

/* AddressSanitizer sees the bounds of heap arrays only. */
#if defined(TW_SANITIZED)
static const bool use_mappings = false;
#else
static const bool use_mappings = true;
#endif

typedef struct tw_arena_block {
    struct tw_arena_block *next;
    void *start;
    size_t mapped_bytes; /* 0 for a block from the heap. */
} block;

/* Huge pages save TLB entries and spread evenly over the sets of L2, but a fresh one can take
 * milliseconds in a virtual machine. So only an array that fills more than one gets them. */
static void *map(block *owner, size_t bytes) {
    size_t slack = bytes > HUGE_PAGE ? HUGE_PAGE : 0;
    char *start =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    owner->start = start;
    owner->mapped_bytes = bytes + slack;
    if (slack) {
        start += (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE) % HUGE_PAGE;
#if defined(MADV_HUGEPAGE)
        madvise(start, bytes, MADV_HUGEPAGE);
#endif
    }
    return start;
}

static void *allocate_from_heap(block *owner, size_t bytes) {
    if (posix_memalign(&owner->start, TW_CACHE_LINE, tw_max(bytes, 1)) != 0)
        return NULL;
    return memset(owner->start, 0, bytes);
}

void *tw_arena_array(tw_arena *arena, size_t count, size_t element_size) {
    size_t bytes = tw_saturating_product(count, element_size);
    block *owner = bytes < PTRDIFF_MAX / 2 ? calloc(1, sizeof *owner) : NULL;
    void *array = NULL;
    if (owner)
        array = use_mappings && bytes >= MAPPED_FROM ? map(owner, bytes)
                                                     : allocate_from_heap(owner, bytes);
    if (!array) {
        free(owner);
        arena->failed = true;
        tw_set_message("out of memory for an array of %zu bytes", bytes);
        return NULL;
    }
    owner->next = arena->blocks;
    arena->blocks = owner;
    return array;
}

char *tw_arena_text(tw_arena *arena, const char *text) {
    char *copy = text ? tw_arena_array(arena, strlen(text) + 1, 1) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void tw_arena_free(tw_arena *arena) {
    while (arena->blocks) {
        block *owner = arena->blocks;
        arena->blocks = owner->next;
        if (owner->mapped_bytes)
            munmap(owner->start, owner->mapped_bytes);
        else
            free(owner->start);
        free(owner);
    }
    arena->failed = false;
}
