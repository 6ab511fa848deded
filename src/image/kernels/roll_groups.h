/* The template that runs the steps of roll.h along a group of rows at once. What is kept then stays
 * in registers from row to row, and memory has several rows to serve at a time. */
#ifndef TW_IMAGE_KERNELS_ROLL_GROUPS_H
#define TW_IMAGE_KERNELS_ROLL_GROUPS_H

#include "image/kernels/roll.h"

enum { MOST_GROUP_ROWS = 4, MOST_KEPT_VECTORS = 3 };

/* Every field is a compile-time constant. */
typedef struct roller {
    read_fn *read;
    write_fn *write;
    tw_rolling_operator kind;
    bool from_bytes;
    size_t rows;
    bool streams;
} roller;

/* Does `span->width` pixels of a group, in whole steps, without regard to borders. `before` is what
 * the step before them left of each row, for operators that go in order. */
typedef void stretch_fn(const tw_rolling_span *span, halfway *before);

INLINE void step_group(roller how, const tw_rolling_span *at, halfway *before, vec *results) {
    size_t lead = goes_in_order(how.kind, how.from_bytes);
    size_t end = lead + (how.from_bytes ? tw_rolling_kept_bytes(how.kind, true) : 1);
    qvec kept[2][MOST_KEPT_VECTORS];
    UNROLL
    for (size_t i = lead; i < end; i++) {
        kept[0][i] = q_read(at->above + i * sizeof(qvec));
        kept[1][i] = q_read(at->middle + i * sizeof(qvec));
    }
    UNROLL
    for (size_t row = 0; row < how.rows; row++) {
        tw_rolling_span span = {at->below + (ptrdiff_t)row * at->source_pitch,
                                (char *)kept[row % 2], .middle = (char *)kept[!(row % 2)]};
        before[row] = how.read(how.kind, &span, before[row]);
        how.write(how.kind, before[row], (char *)&results[row], at);
    }
    UNROLL
    for (size_t i = lead; i < end; i++) {
        q_write(at->above + i * sizeof(qvec), kept[0][i]);
        q_write(at->middle + i * sizeof(qvec), kept[1][i]);
    }
}

INLINE void put_results(roller how, const tw_rolling_span *at, const vec *results) {
    UNROLL
    for (size_t row = 0; row < how.rows; row++) {
        char *place = at->result + (ptrdiff_t)row * at->result_pitch;
        if (how.streams)
            vec_stream_cells(place, results[row]);
        else
            vec_write(place, results[row]);
    }
}

INLINE void prefetch_rows(roller how, const char *first, ptrdiff_t ahead, ptrdiff_t pitch) {
    uintptr_t place = (uintptr_t)first + (uintptr_t)ahead;
    /* Or the compiler would keep an offset for each row, and run out of registers. */
    __asm__("" : "+r"(place));
    const char *hidden = (const char *)place; // NOLINT(performance-no-int-to-ptr)
    UNROLL
    for (ptrdiff_t row = 0; row < (ptrdiff_t)how.rows; row++)
        tw_prefetch_pixels(hidden, row * pitch, 1);
}

/* A result is stored a step late, when no row needs the pixels that it may replace. */
INLINE void roll_stretch(roller how, const tw_rolling_span *given, halfway *carried) {
    tw_rolling_span at = *given;
    bool in_order = goes_in_order(how.kind, how.from_bytes);
    size_t kept_step = (how.from_bytes ? tw_rolling_kept_bytes(how.kind, true) : 1) * sizeof(qvec);
    const char *end = at.below + at.width * (how.from_bytes ? 1 : sizeof(float));
    halfway before[MOST_GROUP_ROWS];
    vec held[MOST_GROUP_ROWS];
    UNROLL
    for (size_t row = 0; row < how.rows; row++)
        before[row] = in_order ? carried[row] : (halfway){0};
    step_group(how, &at, before, held);
    KEEP_LOOP
    for (at.below += VECTOR_BYTES; at.below != end; at.below += VECTOR_BYTES) {
        at.above += kept_step;
        at.middle += kept_step;
        prefetch_rows(how, at.below, at.source_ahead, at.source_pitch);
        if (!how.streams)
            prefetch_rows(how, at.result, at.result_ahead, at.result_pitch);
        vec results[MOST_GROUP_ROWS];
        step_group(how, &at, before, results);
        put_results(how, &at, held);
        at.result += VECTOR_BYTES;
        UNROLL
        for (size_t row = 0; row < how.rows; row++)
            held[row] = results[row];
    }
    put_results(how, &at, held);
    UNROLL
    for (size_t row = 0; row < how.rows * in_order; row++)
        carried[row] = before[row];
}

/* The first and the last block come from copies that have their borders. */
INLINE void roll_group(roller how, stretch_fn *to_target, stretch_fn *to_buffer,
                       const tw_rolling_span *group) {
    enum { PITCH = TW_BLOCK * sizeof(float) + (size_t)2 * TW_CACHE_LINE };
    _Alignas(TW_CACHE_LINE) char ends[2][MOST_GROUP_ROWS * PITCH];
    _Alignas(TW_CACHE_LINE) char spare[MOST_GROUP_ROWS * PITCH];
    size_t bytes = how.from_bytes ? 1 : sizeof(float);
    size_t kept_bytes = tw_rolling_kept_bytes(how.kind, how.from_bytes);
    size_t most = (group->width - 1) / TW_BLOCK * TW_BLOCK;
    UNROLL
    for (size_t row = 0; row < how.rows; row++)
        copy_ends(group->below + (ptrdiff_t)row * group->source_pitch, group->width, bytes, true,
                  ends[0] + row * PITCH + TW_CACHE_LINE, ends[1] + row * PITCH + TW_CACHE_LINE);
    halfway before[MOST_GROUP_ROWS];
    tw_rolling_span first = {ends[0] + TW_CACHE_LINE,
                             group->above,
                             group->middle,
                             group->result,
                             .width = TW_BLOCK,
                             .source_pitch = PITCH,
                             .result_pitch = group->result_pitch};
    bool in_order = goes_in_order(how.kind, how.from_bytes);
    if (in_order) {
        memset(before, 0, how.rows * sizeof *before);
        to_buffer(&(tw_rolling_span){first.below - sizeof(vec), first.above - sizeof(vec),
                                     first.middle - sizeof(vec), spare, .width = LANES,
                                     .source_pitch = PITCH},
                  before);
        to_target(&first, before);
    }
    tw_rolling_span inner = *group;
    inner.below += TW_BLOCK * bytes;
    inner.above += TW_BLOCK * kept_bytes;
    inner.middle += TW_BLOCK * kept_bytes;
    inner.result += TW_BLOCK * bytes;
    inner.width = most - TW_BLOCK;
    to_target(&inner, before);
    if (!in_order)
        to_target(&first, before);
    char *tail = group->result + most * bytes;
    bool whole = group->width % TW_BLOCK == 0;
    (whole ? to_target : to_buffer)(
        &(tw_rolling_span){ends[1] + TW_CACHE_LINE, group->above + most * kept_bytes,
                           group->middle + most * kept_bytes, whole ? tail : spare,
                           .width = TW_BLOCK, .source_pitch = PITCH,
                           .result_pitch = whole ? group->result_pitch : PITCH},
        before);
    for (size_t row = 0; row < how.rows && !whole; row++)
        memcpy(tail + (ptrdiff_t)row * group->result_pitch, spare + row * PITCH,
               (group->width - most) * bytes);
}

INLINE void roll_groups(roller how, stretch_fn *to_target, stretch_fn *to_buffer,
                        const tw_rolling_span *given) {
    tw_rolling_span span = *given;
    for (size_t row = 0; row < given->groups * how.rows; row += how.rows) {
        span.below = given->below + (ptrdiff_t)row * span.source_pitch;
        span.result = given->result + (ptrdiff_t)row * span.result_pitch;
        roll_group(how, to_target, to_buffer, &span);
    }
    if (how.streams)
        vec_end_streams();
}

#endif
