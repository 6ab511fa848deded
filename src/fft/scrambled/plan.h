/* A transform whose outputs are in scrambled order. A frame is `rows` x `columns` samples, and
 * methods.h lists the ways through it.
 *
 * Real input starts with a real butterfly. Its complex outputs carry on as complex transforms, and
 * give every bin that is no multiple of G, as itself or as its mirror image. G is the number of
 * legs if that is odd, and otherwise half of it. The multiples of G are the DFT of the frame folded
 * to length / G samples, which the butterfly also writes and the caller transforms in turn. So no
 * step separates or combines anything.
 */
#ifndef TW_FFT_SCRAMBLED_PLAN_H
#define TW_FFT_SCRAMBLED_PLAN_H

#include <stdbool.h>

#include "fft/scrambled/column.h"
#include "fft/scrambled/ends.h"

typedef struct tw_scrambled tw_scrambled;
typedef struct tw_scrambled_frame tw_scrambled_frame;

typedef void tw_scrambled_run_fn(const tw_scrambled *plan, const tw_scrambled_frame *frame,
                                 float *scratch, tw_prefetch *prefetch);

/* The caller sets the first four, and the rest to zeros. */
struct tw_scrambled {
    const tw_scrambled_kernels *kernels;
    size_t length;
    bool real;
    bool is_folded; /* The samples are aligned floats without a window. */
    /* Whether the samples, and the folded frame, are in the order in which an entry reads them:
     * the first TW_FFT_PIECE_STEPS of each leg, then the next, and so on. */
    bool reads_pieces, folds_to_pieces;
    tw_scrambled_run_fn *run;
    size_t legs; /* Of the entry. */
    size_t rows, columns;
    size_t row_blocks;    /* Of `lanes` rows each, after the first pass. */
    size_t row_pitch;     /* From one of them to the next. */
    size_t results_pitch; /* From one block's first result to the next one's, in results. */
    tw_column first, second;
    tw_fft_stage twist; /* Unused where the second pass is its exit alone. */
    size_t twists_per_block;
    float *twists;
    size_t leaf_points; /* 0 unless it goes depth first. */
    float *leaf_twiddles;
    size_t butterflies;  /* Steps of the prefetch. */
    size_t scratch_size; /* In floats. */
};

/* Makes samples, and sets the entry's `samples`, `leg_bytes` and `step_bytes`. In two passes they
 * are those of the columns from `first` on. Depth first, they are the next TW_FFT_PIECE_STEPS
 * of each leg, from its sample `first`. Either way they are asked for in order. */
typedef void tw_scrambled_feed_fn(void *context, size_t first, tw_fft_entry *entry);

/* One frame's way through a plan. */
struct tw_scrambled_frame {
    tw_fft_entry_fn *entry;
    const char *samples;
    size_t sample_bytes;
    tw_scrambled_feed_fn *feed; /* In place of those two, for long powers of two; or NULL. */
    void *feed_context;
    const float *window; /* In the order of tw_scrambled_window_start(), or NULL. */
    float *folded;       /* Real input: receives length / G samples, in order or in pieces. */
    tw_fft_exit_fn *exit;
    const void *exit_context;
    /* Or NULL. The exit needs one of these points for each result. The methods for long frames
     * prefetch them during the stage before, when memory has nothing else to do. */
    const float *exit_points;
};

/* It takes all powers of two from some size up, and some other lengths. */
bool tw_scrambled_takes(const tw_scrambled *plan);

twite_status tw_scrambled_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots);

/* Whether the exit kernel gets a twiddle for each lane. */
static inline bool tw_scrambled_exit_twists(const tw_scrambled *plan) {
    return plan->columns == plan->kernels->radix;
}

static inline tw_fft_exit_kind tw_scrambled_exit_kind(const tw_scrambled *plan) {
    if (plan->leaf_points)
        return TW_FFT_FROM_LEAF;
    return tw_scrambled_exit_twists(plan) ? TW_FFT_TWISTED : TW_FFT_TWIDDLED;
}

/* Offers to give a plan floats in pieces, as `reads_pieces` describes. Returns whether it takes
 * them so. */
bool tw_scrambled_take_pieces(tw_scrambled *plan);

/* Lets a plan hand its folded frame to the `next` in the order that is quickest for both. */
void tw_scrambled_join(tw_scrambled *plan, tw_scrambled *next);

/* 0 for complex input. */
static inline size_t tw_scrambled_folded_length(const tw_scrambled *plan) {
    return plan->real ? plan->length / plan->legs * (2 - plan->legs % 2) : 0;
}

/* A plan that goes depth first is done with its scratch from the start on, as its results come. So
 * the exit may keep a point for each in an array that begins this many floats before the scratch.
 */
static inline size_t tw_scrambled_lead(const tw_scrambled *plan) {
    size_t points = plan->first.groups * plan->first.group_length;
    return (plan->row_blocks * plan->columns - points) * tw_fft_point_size(plan->kernels);
}

/* The bin, from 0 to length - 1, of a lane of result `block` results_pitch + `column`. */
static inline size_t tw_scrambled_bin(const tw_scrambled *plan, size_t block, size_t column,
                                      size_t lane) {
    return plan->first.bins[block * plan->kernels->lanes + lane] +
           plan->rows * plan->second.bins[column];
}

/* The window's vector `index` weighs `lanes` samples from this one on. */
size_t tw_scrambled_window_start(const tw_scrambled *plan, size_t index);

#endif
