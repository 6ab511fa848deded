/* Adds the powers of a frame to float sums, by the two passes of fft/q15/matrix.h.
 *
 * The bins need no order, so the second pass writes none back: each block of it is detected where
 * it is made. A real frame's blocks are made in twos, the second with the mirror images of the
 * first in the same lanes, and are untangled as they are detected. Short frames go through the
 * transform in natural order.
 */
#ifndef TW_RADIO_POWER_FIXED_TWO_PASS_H
#define TW_RADIO_POWER_FIXED_TWO_PASS_H

#include "fft/q15/transform.h"
#include "radio/filterbank/filter.h"

typedef struct tw_fixed_power {
    tw_q15_transform transform;
    bool in_blocks;
    size_t block_pitch; /* Of the turned matrix. */
    /* A real frame's weights. Rows 0 and rows / 2 are their own mirror images, so they share a lane
     * that is untangled apart: the edge. */
    char *near;
    tw_q15_twiddle *far;
    float *edge_weights; /* All real parts, then all imaginary ones. */
    size_t sums_size;
    size_t scratch_bytes;
} tw_fixed_power;

/* Sets `places` to where the sum of each bin is, for the first `length` / 2 bins of a real frame or
 * all of a complex one. */
twite_status tw_fixed_power_init(tw_fixed_power *power, tw_arena *arena, tw_isa isa,
                                 tw_q15_problem problem, twite_window window, uint32_t *places);

typedef struct tw_fixed_frame {
    const tw_blocks *blocks;
    const tw_filter *filter; /* Or NULL. With one, the problem's type is int16. */
    char *filtered;          /* Room for its output. */
    uintptr_t upcoming;      /* Where to prefetch as many bytes as a block has, or 0. */
} tw_fixed_frame;

void tw_fixed_power_add(const tw_fixed_power *power, const tw_fixed_frame *input, float *sums,
                        char *scratch);

/* For a plan that is not in blocks, and samples that are `gain` times the true ones. */
void tw_fixed_power_add_in_order(const tw_fixed_power *power, const char *samples, float gain,
                                 float *sums, char *scratch);

#endif
