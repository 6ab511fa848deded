#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/error.h"
#include "core/integer.h"

/* An array of HUGE_FROM bytes is worth a whole huge page: besides saving TLB entries, physically
 * contiguous memory spreads evenly over the sets of L2. */
enum { HUGE_PAGE = 2 << 20, HUGE_FROM = 192 << 10 };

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

static void *map_huge(block *owner, size_t bytes) {
    size_t usable = tw_round_up(bytes, HUGE_PAGE);
    char *start =
        mmap(NULL, usable + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    owner->start = start;
    owner->mapped_bytes = usable + HUGE_PAGE;
    char *aligned = start + (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE) % HUGE_PAGE;
#if defined(MADV_HUGEPAGE)
    madvise(aligned, usable, MADV_HUGEPAGE);
#endif
    return aligned;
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
        array = use_mappings && bytes >= HUGE_FROM ? map_huge(owner, bytes)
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
