/* A transform of a power of two, whose outputs are in scrambled order. A frame is `rows` x
 * `columns` samples, and two_pass.c and depth_first.c are the ways through it.
 *
 * Real input starts with a real butterfly of 2 G legs. Its outputs 1 to G - 1 carry on as complex
 * transforms, and give every bin that is no multiple of G, as itself or as its mirror image. The
 * multiples of G are the DFT of the frame folded to length / G samples, which the butterfly also
 * writes and the caller transforms in turn. So no step separates or combines anything.
 */
#ifndef TW_FFT_SCRAMBLED_PLAN_H
#define TW_FFT_SCRAMBLED_PLAN_H

#include <stdbool.h>

#include "fft/scrambled/column.h"
#include "fft/scrambled/ends.h"

/* Entry kernels come in two sizes: this many groups, and as many as the kernels' radix. */
enum { TW_SCRAMBLED_FEW_GROUPS = 4 };

enum { TW_SCRAMBLED_FED_STEPS = 256 };

typedef struct tw_scrambled {
    const tw_scrambled_kernels *kernels;
    size_t length;
    bool real;
    size_t entry_groups; /* G */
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
} tw_scrambled;

/* Makes samples, and sets the entry's `samples`, `leg_bytes` and `step_bytes`. In two passes they
 * are those of the columns from `first` on. Depth first, they are the next TW_SCRAMBLED_FED_STEPS
 * of each leg, from its sample `first`. Either way they are asked for in order. */
typedef void tw_scrambled_feed_fn(void *context, size_t first, tw_fft_entry *entry);

/* One frame's way through a plan. */
typedef struct tw_scrambled_frame {
    tw_fft_entry_fn *entry;
    const char *samples;
    size_t sample_bytes;
    tw_scrambled_feed_fn *feed; /* In place of those two, for long frames; or NULL. */
    void *feed_context;
    const float *window; /* In the order of tw_scrambled_window_start(), or NULL. */
    float *folded;       /* Real input: receives length / G samples. */
    tw_fft_exit_fn *exit;
    const void *exit_context;
    uintptr_t upcoming; /* Prefetched from here, unless 0. */
    size_t upcoming_bytes;
} tw_scrambled_frame;

/* Whether the method takes this power of two. It takes all from some size up. */
bool tw_scrambled_takes(const tw_scrambled_kernels *kernels, size_t length, bool real);

twite_status tw_scrambled_init(tw_scrambled *plan, tw_arena *arena,
                               const tw_scrambled_kernels *kernels, const tw_roots *roots,
                               size_t length, bool real);

/* Whether the exit kernel gets a twiddle for each lane. */
static inline bool tw_scrambled_exit_twists(const tw_scrambled *plan) {
    return plan->columns == plan->kernels->radix;
}

/* Those of the entry. */
static inline size_t tw_scrambled_legs(const tw_scrambled *plan) {
    return plan->rows / plan->first.group_length;
}

/* The bin, from 0 to length - 1, of a lane of result `block` results_pitch + `column`. */
static inline size_t tw_scrambled_bin(const tw_scrambled *plan, size_t block, size_t column,
                                      size_t lane) {
    return plan->first.bins[block * plan->kernels->lanes + lane] +
           plan->rows * plan->second.bins[column];
}

/* The window's vector `index` weighs `lanes` samples from this one on. */
size_t tw_scrambled_window_start(const tw_scrambled *plan, size_t index);

void tw_scrambled_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch);

#endif
