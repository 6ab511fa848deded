/* The six-step method in two passes over memory, for outputs in scrambled order.
 *
 * A frame is `rows` x `columns` samples. The first pass transforms `lanes` columns at a time, and
 * stores them transposed. The second applies the six-step twiddles and transforms `lanes` rows at
 * a time.
 *
 * Real input starts with a real butterfly of 2 G legs. Its outputs 1 to G - 1 carry on as complex
 * transforms, and give every bin that is no multiple of G, as itself or as its mirror image. The
 * multiples of G are the DFT of the frame folded to length / G samples, which the butterfly also
 * writes and the caller transforms in turn. So no step separates or combines anything.
 *
 * For 2^19 real samples on AVX-512, seen as 512 rows of 1024, the first pass is a real butterfly of
 * 32 legs and a complex one of 16, in L1. The second is radix 8 with the six-step twiddles, radix 8
 * and radix 16, in L2. The folded frames then have 2^15, 2^11 and 512 samples.
 */
#ifndef TW_FFT_SCRAMBLED_TWO_PASS_H
#define TW_FFT_SCRAMBLED_TWO_PASS_H

#include <stdbool.h>

#include "fft/scrambled/column.h"
#include "fft/scrambled/ends.h"

/* Entry kernels come in two sizes: this many groups, and as many as the kernels' radix. */
enum { TW_TWO_PASS_FEW_GROUPS = 4 };

typedef struct tw_two_pass {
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
    size_t butterflies; /* In both passes. */
} tw_two_pass;

/* Makes the samples of the columns from `first` on, which come in order, and sets the entry's
 * `samples`, `leg_bytes` and `step_bytes`. */
typedef void tw_two_pass_feed_fn(void *context, size_t first, tw_fft_entry *entry);

/* One frame's way through a plan. */
typedef struct tw_two_pass_frame {
    tw_fft_entry_fn *entry;
    const char *samples;
    size_t sample_bytes;
    tw_two_pass_feed_fn *feed; /* In place of those two, for more than `lanes` columns; or NULL. */
    void *feed_context;
    const float *window; /* In the order of tw_two_pass_window_start(), or NULL. */
    float *folded;       /* Real input: receives length / G samples. */
    tw_fft_exit_fn *exit;
    float *results;
    size_t result_size; /* Floats in the result of one point. */
    uintptr_t upcoming; /* Prefetched from here, unless 0. */
    size_t upcoming_bytes;
} tw_two_pass_frame;

/* Whether the method takes this power of two. It takes all from some size up. */
bool tw_two_pass_takes(const tw_scrambled_kernels *kernels, size_t length, bool real);

twite_status tw_two_pass_init(tw_two_pass *plan, tw_arena *arena,
                              const tw_scrambled_kernels *kernels, const tw_roots *roots,
                              size_t length, bool real);

/* Whether the exit kernel gets a twiddle for each lane. */
static inline bool tw_two_pass_exit_twists(const tw_two_pass *plan) {
    return plan->columns == plan->kernels->radix;
}

/* The bin, from 0 to length - 1, of a lane of result `block` results_pitch + `column`. */
static inline size_t tw_two_pass_bin(const tw_two_pass *plan, size_t block, size_t column,
                                     size_t lane) {
    return plan->first.bins[block * plan->kernels->lanes + lane] +
           plan->rows * plan->second.bins[column];
}

/* The window's vector `index` weighs `lanes` samples from this one on. */
size_t tw_two_pass_window_start(const tw_two_pass *plan, size_t index);

/* In floats. */
size_t tw_two_pass_scratch_size(const tw_two_pass *plan);

void tw_two_pass_run(const tw_two_pass *plan, const tw_two_pass_frame *frame, float *scratch);

#endif
