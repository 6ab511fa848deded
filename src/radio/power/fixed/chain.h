/* Adds the power spectra of frames to float sums, as fused.h does, with the transforms in 16 bits.
 *
 * A long frame of bytes goes depth first, and so does each folded frame that is long enough. What
 * is left goes through two passes. So do weighed frames and int16, whose peak can be so far above
 * their noise that they need the exponent of each column.
 */
#ifndef TW_RADIO_POWER_FIXED_CHAIN_H
#define TW_RADIO_POWER_FIXED_CHAIN_H

#include "radio/power/fixed/depth_first.h"
#include "radio/power/fixed/two_pass.h"

/* Each divides the length by 8, from 2^22 samples. */
enum { TW_FIXED_MAX_LINKS = 4 };

typedef struct tw_fixed_chain {
    size_t link_count;
    tw_fixed_link links[TW_FIXED_MAX_LINKS];
    size_t folded_offsets[TW_FIXED_MAX_LINKS]; /* In the scratch. */
    bool has_rest;                             /* Only a complex frame in a link leaves none. */
    tw_fixed_power rest;
    size_t sums_size;
    size_t scratch_bytes;
} tw_fixed_chain;

/* Sets `places` to where the sum of each bin is, for the first half of a real frame's bins or all
 * of a complex one's. With several taps, the frames come through a filter to int16. */
twite_status tw_fixed_chain_init(tw_fixed_chain *chain, tw_arena *arena, tw_isa isa,
                                 const tw_frame_shape *shape, uint32_t *places);

void tw_fixed_chain_add(const tw_fixed_chain *chain, const tw_fixed_frame *frame, float *sums,
                        char *scratch);

#endif
