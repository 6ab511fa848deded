/* The template that runs a 3 x 3 operator along a row.
 *
 * A step does the pixels of one vector of the source, in two halves. The first reads, and moves the
 * kept rows on. The second makes the result, a step later: long chains of operations would
 * otherwise fill the CPU's scheduler.
 */
#ifndef TW_IMAGE_KERNELS_ROLL_H
#define TW_IMAGE_KERNELS_ROLL_H

#include "core/integer.h"
#include "image/kernels/rolling.h"
#include "simd/pixels.h"

/* What the first half of a step leaves for the second. */
typedef struct halfway {
    qvec parts[4];
} halfway;

typedef halfway read_fn(tw_rolling_operator kind, const tw_rolling_span *span, halfway before);
typedef void write_fn(tw_rolling_operator kind, halfway held, char *result,
                      const tw_rolling_span *span);

/* Copies the first and the last block, with the pixels on either side of them. */
INLINE void copy_ends(const char *row, size_t width, size_t bytes, bool mirrors, char *first,
                      char *last) {
    size_t inset = mirrors && width > 1;
    size_t most = (width - 1) / TW_BLOCK * TW_BLOCK;
    if (bytes > 1)
        q_write((most ? first : last) - sizeof(qvec), q_set(0));
    if (most > 0) {
        memcpy(first - bytes, row + inset * bytes, bytes);
        memcpy(first, row, TW_BLOCK * bytes);
        memcpy(first + TW_BLOCK * bytes, row + TW_BLOCK * bytes, bytes);
    }
    UNROLL
    for (size_t i = 0; i < TW_BLOCK * bytes; i += sizeof(qvec))
        q_write(last + i, width % TW_BLOCK ? q_set(0) : q_read(row + most * bytes + i));
    memset(last + TW_BLOCK * bytes, 0, bytes);
    if (width % TW_BLOCK)
        memcpy(last, row + most * bytes, (width - most) * bytes);
    memcpy(last - bytes, row + (most ? most - 1 : inset) * bytes, bytes);
    memcpy(last + (width - most) * bytes, row + (width - 1 - inset) * bytes, bytes);
}

/* Such steps read right of their pixels, and need the step before. */
INLINE bool goes_in_order(tw_rolling_operator kind, bool from_bytes) {
    return !from_bytes && kind != TW_ROLLING_GAUSSIAN;
}

/* Pixels of a row, and where their source and result are. */
typedef struct stretch {
    size_t x, count;
    const char *below;
    char *result;
} stretch;

INLINE void roll(read_fn *read, write_fn *write, tw_rolling_operator kind, bool from_bytes,
                 const tw_rolling_span *given) {
    size_t bytes = from_bytes ? 1 : sizeof(float);
    size_t pixels = VECTOR_BYTES / bytes;
    size_t kept_bytes = tw_rolling_kept_bytes(kind, from_bytes);
    bool in_planes = from_bytes && kind == TW_ROLLING_DIRECTED_L1;
    size_t result_bytes = in_planes ? 1 : tw_rolling_result_bytes(kind, from_bytes);
    _Alignas(TW_CACHE_LINE) char ends[2][TW_BLOCK * sizeof(float) + (size_t)2 * TW_CACHE_LINE];
    const tw_rolling_span row = *given;
    size_t most = (row.width - 1) / TW_BLOCK * TW_BLOCK;
    size_t head = most ? TW_BLOCK : 0;
    stretch first = {0, head, ends[0] + TW_CACHE_LINE, row.result};
    stretch inner = {head, most - head, row.below + head * bytes, row.result + head * result_bytes};
    stretch last = {most, TW_BLOCK, ends[1] + TW_CACHE_LINE,
                    in_planes ? row.result + most : row.last_block};
    copy_ends(row.below, row.width, bytes, tw_rolling_mirrors(kind), ends[0] + TW_CACHE_LINE,
              ends[1] + TW_CACHE_LINE);
    /* A copy cannot be read until its stores are done, so the first one waits, where it may. */
    bool in_order = goes_in_order(kind, from_bytes);
    const stretch stretches[] = {in_order ? first : inner, in_order ? inner : first, last};
    halfway held = {0}; /* What is made of this is overwritten. */
    char *held_result = last.result;
    tw_rolling_span span = row;
    if (in_order) {
        span.below = (most ? first : last).below - sizeof(vec);
        span.above -= sizeof(vec);
        span.middle -= sizeof(vec);
        held = read(kind, &span, held);
    }
    KEEP_LOOP
    for (const stretch *part = stretches; part != stretches + 3; part++) {
        span.below = part->below;
        span.above = row.above + part->x * kept_bytes;
        span.middle = row.middle + part->x * kept_bytes;
        span.result = part->result;
        for (size_t x = part->x, end = x + part->count; x < end; x += TW_BLOCK) {
            tw_prefetch_strands(row.below + x, row.source_ahead, bytes, most + TW_BLOCK);
            if (!in_planes && kind != TW_ROLLING_GRADIENTS)
                tw_prefetch_strands(row.result + x, row.result_ahead, result_bytes,
                                    most + TW_BLOCK);
            UNROLL_TWICE
            for (size_t i = 0; i < TW_BLOCK; i += pixels) {
                halfway next = read(kind, &span, held);
                write(kind, held, held_result, &row);
                held = next;
                held_result = span.result;
                span.below += VECTOR_BYTES;
                span.above += pixels * kept_bytes;
                span.middle += pixels * kept_bytes;
                span.result += pixels * result_bytes;
            }
        }
    }
    write(kind, held, held_result, &row);
}

#endif
