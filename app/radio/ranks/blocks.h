/* How ranks share the time of a recording.
 *
 * It is cut into blocks of equal length, which go to the ranks in turn. A block has, of each
 * spectrometer, the units that start in it. The rest, with the units that are not whole, is a last
 * block for the leader.
 */
#ifndef TW_APP_RADIO_RANKS_BLOCKS_H
#define TW_APP_RADIO_RANKS_BLOCKS_H

#include "radio/power/parts.h"

typedef struct tw_blocks_plan {
    uint64_t steps; /* Of a block. */
    uint64_t count; /* Without the last. */
} tw_blocks_plan;

/* A rank never needs a step twice, so it can read forwards. There are two ranks or more. */
tw_blocks_plan tw_plan_blocks(twite_spectrometer *const *spectrometers, size_t count,
                              uint64_t steps, size_t ranks);

/* The first unit that starts at this step or later. */
uint64_t tw_unit_from(const tw_layout *layout, uint64_t step);

static inline uint64_t tw_unit_first_step(const tw_layout *layout, uint64_t unit) {
    return tw_layout_first_frame(layout, unit) * layout->frame_steps;
}

/* The steps that a filter bank reads past the start of the next unit. */
static inline uint64_t tw_unit_overhang(const tw_layout *layout) {
    return (uint64_t)(layout->shape.taps - 1) * layout->frame_steps;
}

/* The most units that a block has. */
size_t tw_block_units(const tw_layout *layout, tw_blocks_plan plan);

#endif
