#include "core/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/error.h"
#include "core/integer.h"

/* Arrays from HUGE_FROM bytes up share huge pages. Besides saving TLB entries, physically
 * contiguous memory spreads evenly over the sets of L2. They are packed, since each page costs time
 * to clear. */
enum { HUGE_PAGE = 2 << 20, HUGE_FROM = 64 << 10, LEAST_MAPPING = 8 * HUGE_PAGE };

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

static block *add_block(tw_arena *arena) {
    block *added = calloc(1, sizeof *added);
    if (added) {
        added->next = arena->blocks;
        arena->blocks = added;
    }
    return added;
}

static bool add_mapping(tw_arena *arena, size_t bytes) {
    size_t usable = tw_round_up(tw_max(bytes, LEAST_MAPPING), HUGE_PAGE);
    block *owner = add_block(arena);
    char *start = owner ? mmap(NULL, usable + HUGE_PAGE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                        : MAP_FAILED;
    if (start == MAP_FAILED)
        return false;
    owner->start = start;
    owner->mapped_bytes = usable + HUGE_PAGE;
    arena->spare = start + (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE) % HUGE_PAGE;
    arena->spare_bytes = usable;
#if defined(MADV_HUGEPAGE)
    madvise(arena->spare, usable, MADV_HUGEPAGE);
#endif
    return true;
}

static void *take_mapped(tw_arena *arena, size_t bytes) {
    bytes = tw_round_up(bytes, TW_CACHE_LINE);
    if (bytes > arena->spare_bytes && !add_mapping(arena, bytes))
        return NULL;
    arena->spare += bytes;
    arena->spare_bytes -= bytes;
    return arena->spare - bytes;
}

static void *take_from_heap(tw_arena *arena, size_t bytes) {
    block *owner = add_block(arena);
    void *array = NULL;
    if (!owner || posix_memalign(&array, TW_CACHE_LINE, tw_max(bytes, 1)) != 0)
        return NULL;
    owner->start = array;
    return memset(array, 0, bytes);
}

void *tw_arena_array(tw_arena *arena, size_t count, size_t element_size) {
    size_t bytes = tw_saturating_product(count, element_size);
    void *array = NULL;
    if (bytes < PTRDIFF_MAX / 2)
        array = use_mappings && bytes >= HUGE_FROM ? take_mapped(arena, bytes)
                                                   : take_from_heap(arena, bytes);
    if (!array) {
        arena->failed = true;
        tw_set_message("out of memory for an array of %zu bytes", bytes);
    }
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
    *arena = (tw_arena){0};
}
