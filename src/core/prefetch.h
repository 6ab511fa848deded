/* Prefetching spread over a computation. The driver knows what memory comes next and aims a
 * cursor at it; the kernel advances the cursor once per butterfly. */
#ifndef TW_CORE_PREFETCH_H
#define TW_CORE_PREFETCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/memory.h"

/* All zeros fetches nothing. Addresses are integers because they may lie past any object:
 * a prefetch never faults. */
typedef struct tw_prefetch {
    uintptr_t next;
    size_t lines; /* In a step. */
} tw_prefetch;

/* For one of many pieces of work that flow through the caches from main memory. */
typedef struct tw_flow {
    tw_prefetch prefetch; /* Aimed at the next piece. */
    bool streams; /* The output starts on a cache line, and may be written past the caches. */
} tw_flow;

/* A cursor that covers at least `bytes` in `steps` steps; or nothing, where `start` is 0. */
static inline tw_prefetch tw_prefetch_over(uintptr_t start, size_t bytes, size_t steps) {
    size_t step_bytes = steps * TW_CACHE_LINE;
    return (tw_prefetch){start, start ? (bytes + step_bytes - 1) / step_bytes : 0};
}

static inline void tw_prefetch_line(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

static inline void tw_prefetch_step(tw_prefetch *cursor) {
    for (size_t i = cursor->lines; i > 0; i--) {
        tw_prefetch_line(cursor->next);
        cursor->next += TW_CACHE_LINE;
    }
}

#endif
