/* Adds the powers of a frame to float sums, by the kernels of kernels.h.
 *
 * As in fft/scrambled/plan.h, a real frame gives the bins that are no multiples of 8, and leaves a
 * folded frame that holds the others.
 */
#ifndef TW_RADIO_POWER_FIXED_DEPTH_FIRST_H
#define TW_RADIO_POWER_FIXED_DEPTH_FIRST_H

#include "fft/q15/matrix.h"
#include "radio/power/fixed/kernels.h"

/* Those before the leaves', for the longest frame. */
enum { TW_FIXED_MAX_STAGES = 4 };

typedef struct tw_fixed_outer_stage {
    tw_fixed_stage_fn *kernel;
    bool is_blind;
    size_t radix;
    size_t leg_leaves;
    const tw_q15_twiddle *twiddles;
} tw_fixed_outer_stage;

typedef struct tw_fixed_link {
    const tw_fixed_kernels *kernels;
    tw_q15_problem problem;
    size_t groups, group_points, group_pitch, leaf_points;
    size_t stage_count;
    tw_fixed_outer_stage stages[TW_FIXED_MAX_STAGES];
    tw_fixed_leaves tables; /* Those of the first leaf. */
    size_t sums_size;
    size_t scratch_bytes; /* Whole cache lines. */
} tw_fixed_link;

/* Whether the frame is long enough. The caller must not offer complex int16. */
static inline bool tw_fixed_link_takes(tw_q15_problem problem) {
    return problem.length >= (size_t)TW_FIXED_GROUPS * TW_FIXED_PIECE * TW_FIXED_LANES
                                 << problem.real;
}

/* Where the sum of each bin is noted: that of bin k at `places[k * step]`, counted from `first`.
 * A real frame has only those below half its length. */
typedef struct tw_bin_places {
    uint32_t *places;
    size_t step, first;
} tw_bin_places;

twite_status tw_fixed_link_init(tw_fixed_link *link, tw_arena *arena, tw_isa isa,
                                tw_q15_problem problem, tw_bin_places places);

typedef struct tw_fixed_link_frame {
    const char *samples;
    float gain;         /* By which they exceed the true ones. */
    int16_t *folded;    /* For real input. It receives an eighth as many samples. */
    uintptr_t upcoming; /* Where to prefetch as many bytes as the frame has, or 0. */
} tw_fixed_link_frame;

/* Returns the gain of the folded frame. */
float tw_fixed_link_add(const tw_fixed_link *link, const tw_fixed_link_frame *frame, float *sums,
                        char *scratch);

#endif
