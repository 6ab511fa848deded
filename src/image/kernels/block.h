/* Image kernels work on whole blocks of pixels, so every `count` is a multiple of one. Nothing
 * needs alignment. */
#ifndef TW_IMAGE_KERNELS_BLOCK_H
#define TW_IMAGE_KERNELS_BLOCK_H

#include <stddef.h>
#include <stdint.h>

#include "core/memory.h"

/* A word of a bit plane. */
enum { TW_BLOCK = 64 };

/* Of rows that are written past the caches. It is what malloc() and numpy give. */
enum { TW_STREAM_ALIGNMENT = 16 };

/* Kernels prefetch the caller's images as they go: the same pixels of a later row, which is `ahead`
 * bytes on. That may be past any object. */
static inline void tw_prefetch_pixels(const void *pixels, ptrdiff_t ahead, size_t bytes) {
    uintptr_t first = (uintptr_t)pixels + (uintptr_t)ahead;
    for (size_t i = 0; i < bytes; i += TW_CACHE_LINE)
        __builtin_prefetch((const void *)(first + i)); // NOLINT(performance-no-int-to-ptr)
}

/* The same for a block of a row of `width` pixels of several bytes, taken as `pixel_bytes` strands
 * of `width` bytes. `place` is x bytes into the row. Memory serves several pages at once faster
 * than one after another. */
static inline void tw_prefetch_strands(const void *place, ptrdiff_t ahead, size_t pixel_bytes,
                                       size_t width) {
    for (size_t i = 0; i < pixel_bytes; i++)
        tw_prefetch_pixels(place, ahead + (ptrdiff_t)(i * width), 1);
}

#endif
