/* What a pipeline's steps come to: chains of stages, with a barrier between each two.
 *
 * A stage reads each row of its input once and in order, and keeps what it needs of it. So stages
 * chain through single rows, can start at any row, and leave their source free to be overwritten.
 * A barrier needs a whole image before it gives anything.
 *
 * Stages are immutable. Each thread has one block of memory, in which they have their state.
 */
#ifndef TW_IMAGE_PLAN_H
#define TW_IMAGE_PLAN_H

#include "core/integer.h"
#include "core/isa.h"
#include "core/memory.h"
#include "fft/crew.h"
#include "image/kernels/block.h"
#include "image/view.h"

/* Stages take each number of a row for a pixel, so a row of 100 RGB pixels has a width of 300. Only
 * those that look sideways need to know that its neighbours are `channels` apart. */
typedef struct tw_image_size {
    size_t width, height;
    size_t last_block; /* Its first pixel. */
    size_t channels;
} tw_image_size;

static inline size_t tw_padded_width(tw_image_size size) {
    return size.last_block + TW_BLOCK;
}

/* The making of one row. */
typedef struct tw_row_task {
    size_t y;
    const char *newest; /* Input row y + reach, which has not been taken; NULL if there is none. */
    /* The last block goes to a place of its own, since it may pass the end of the caller's row. */
    char *result, *last_block;
    ptrdiff_t source_ahead, result_ahead; /* The bytes to rows worth prefetching, or 0. */
} tw_row_task;

/* The making of many rows, from the caller's source straight into the target. None of them needs a
 * border above or below. A result is apart from the source, or replaces its own pixel. */
typedef struct tw_rows_task {
    size_t y, count;
    const char *newest; /* Input row y + reach, the first that has not been taken. */
    char *result;
    ptrdiff_t source_pitch, result_pitch;
    size_t rows_ahead; /* The least that is worth prefetching. */
    bool streams; /* The rows start on TW_STREAM_ALIGNMENT, and are best written past the caches. */
} tw_rows_task;

typedef struct tw_stage tw_stage;

/* A row of the input has `width` pixels, and nothing after them may be read. */
struct tw_stage {
    size_t reach;       /* Row y is made from the input's rows y - reach to y + reach. */
    size_t pixel_bytes; /* Of the result; 0 if that is not made of pixels. */
    size_t state_bytes; /* Zeros at first, on a cache line. */
    /* Where the stage before best puts row y; NULL if anywhere will do. */
    char *(*room)(const tw_stage *stage, char *state, size_t y);
    void (*take)(const tw_stage *stage, char *state, size_t y, const char *row);
    void (*give)(const tw_stage *stage, char *state, const tw_row_task *task);
    /* May be NULL. Takes and gives as many rows as suit it, perhaps none, and returns how many. */
    size_t (*give_rows)(const tw_stage *stage, char *state, const tw_rows_task *task);
    size_t reach_across; /* In whole pixels. It matters only where it is more than `reach`. */

    /* The plan sets these. Offsets are in a thread's memory. */
    tw_image_size size;
    const tw_stage *previous;
    size_t state_offset;
    size_t taken_offset; /* Of the number of the next row to take. */
    size_t input_offset; /* Of a row for the stage before, where there is no `room`. */
};

typedef struct tw_barrier tw_barrier;

struct tw_barrier {
    /* Where its input goes: rows that are padded to blocks. Without pixels, the last stage has its
     * own way there. */
    twite_image rows;
    twite_image input; /* `rows`, or the caller's own source if there is no stage before. */
    void (*reset)(tw_barrier *barrier); /* Before each image. May be NULL. */
    twite_status (*finish)(tw_barrier *barrier, const tw_scratch *team);
    void (*release)(tw_barrier *barrier); /* May be NULL. */
};

/* After a barrier, the first stage takes no rows: it reads the barrier. */
typedef struct tw_chain {
    const tw_stage *last; /* NULL for a copy. */
    size_t reach;         /* Of all its stages together. */
    size_t halo;          /* The same in any direction. */
    tw_barrier *barrier;  /* NULL where the result goes to the caller. */
} tw_chain;

typedef struct tw_image_plan {
    tw_image_size size;
    tw_isa isa;
    size_t most_threads;
    tw_watch watch;        /* It is asked before each row or strip. */
    twite_pixel_type type; /* Of the rows so far; TWITE_PIXEL_DEFAULT if they are not pixels. */
    tw_chain chains[TWITE_IMAGE_MAX_STEPS + 1];
    size_t chain_count;
    /* The barrier of a last step of this kind, or NULL. */
    struct tw_hysteresis *hysteresis;
    struct tw_corners *corners;
    struct tw_fourier *fourier;
    size_t thread_bytes, shared_bytes;
    tw_arena arena;
} tw_image_plan;

/* As tw_arena_array(). */
void *tw_plan_array(tw_image_plan *plan, size_t count, size_t element_size);

/* Sets aside zeros in each thread's memory, on a cache line, and returns their offset. */
size_t tw_plan_reserve(tw_image_plan *plan, size_t bytes);

/* Appends a stage, whose result is of `type`. */
void tw_plan_stage(tw_image_plan *plan, tw_stage *stage, twite_pixel_type type);

/* Ends the last chain. The next one starts with `reader`, unless that is NULL. */
void tw_plan_barrier(tw_image_plan *plan, tw_barrier *barrier, tw_stage *reader,
                     twite_pixel_type type);

void tw_plan_free(tw_image_plan *plan);

/* The pixel that stands for any place of a line; or `length`, for a place that holds 0. */
static inline size_t tw_border_place(twite_border border, ptrdiff_t place, size_t length) {
    if ((size_t)place < length)
        return (size_t)place;
    if (border == TWITE_BORDER_CONSTANT)
        return length;
    if (border == TWITE_BORDER_REPLICATE)
        return place < 0 ? 0 : length - 1;
    size_t repeats_end = border == TWITE_BORDER_REFLECT;
    size_t distance = place < 0 ? (size_t)-place - repeats_end : (size_t)place;
    size_t period = tw_max(2 * (length - 1 + repeats_end), 1);
    distance = distance < period ? distance : distance % period;
    return tw_min(distance, period - repeats_end - distance);
}

#endif
