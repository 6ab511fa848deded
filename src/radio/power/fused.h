/* Adds the power spectra of frames to float sums, in an order of its own. Cross products, and the
 * squares for kurtosis, are summed in that order too.
 *
 * A frame goes through a chain of scrambled transforms, each on the folded frame that the one
 * before leaves (see scrambled/plan.h), until it is short enough to share the lanes of one
 * transform with other frames. A short frame starts there; a long complex one has one link and no
 * more.
 *
 * A filter bank's filter feeds the first link of a long power of two piece by piece, and otherwise
 * runs just before. Fixed point has a way of its own, in fixed/chain.h.
 */
#ifndef TW_RADIO_POWER_FUSED_H
#define TW_RADIO_POWER_FUSED_H

#include "fft/scrambled/plan.h"
#include "radio/power/fixed/chain.h"
#include "radio/power/kernels.h"

/* Each link divides the length by 3 or more, from 2^25 samples to no fewer than 16. One more holds
 * the transform that is tried last, and not taken. */
enum { TW_POWER_MAX_LINKS = 15 };

typedef struct tw_power_link {
    tw_scrambled fft;
    tw_fft_entry_fn *entry;
    size_t sample_bytes;
    size_t sums_offset;
    size_t folded_offset, folded_pitch; /* In the scratch. */
} tw_power_link;

typedef struct tw_power_lanes {
    size_t points; /* 0 where the chain does not end in lanes. */
    tw_column fft;
    size_t butterflies;
    tw_fft_gather_fn *gather;
    tw_channel_source *sources;
    size_t padded_channels;
    size_t sums_offset;
} tw_power_lanes;

typedef struct tw_power_plan {
    const tw_scrambled_kernels *fft_kernels;
    const tw_power_kernels *kernels;
    tw_frame_shape shape;
    size_t number_bytes;    /* As the first transform gets them. */
    tw_filter *filter;      /* Or NULL. */
    size_t filtered_offset; /* In the scratch. */
    float *window;          /* In the order of the first transform; NULL for the rectangular one. */
    size_t link_count;
    tw_power_link links[TW_POWER_MAX_LINKS];
    size_t prefetched_lines; /* In each step of the first link. */
    tw_power_lanes lanes;
    tw_fixed_chain *fixed; /* Or NULL. */
    size_t sums_size;      /* Floats; a whole number of vectors. */
    size_t scratch_size;   /* Floats. */
    uint32_t *places;      /* For each channel in rising frequency, where its sum is. */
    /* Where the first link has a group for each lane, neighbouring channels are the same sum of
     * each group. Then this has the first of them for each sum of a group, and otherwise it is
     * NULL. */
    uint32_t *tile_starts;
    /* With cross products: for each sum, -1 where its bin is the mirror image of its channel's, and
     * so is conjugated, and otherwise 1. */
    int8_t *signs;
    size_t held_offset; /* In the scratch. */
    /* From an input's sums to its squares, and from one stream's sums to the next's; or 0. In
     * floats. The cross products follow those of Q, as two more streams. The caller sets them. */
    size_t squares_offset, crossed_pitch;
    float square_scale; /* A power of two that keeps the squares of integer samples in range. */
} tw_power_plan;

/* One frame of one input. */
typedef struct tw_power_frame {
    tw_blocks blocks;
    float *sums;
    uintptr_t upcoming; /* Where to prefetch as many bytes as a block has; or 0. */
    bool is_q;          /* It is crossed with the frame before. */
    bool cold_sums;     /* Other inputs have pushed them out of the caches. */
} tw_power_frame;

bool tw_power_takes(tw_isa isa, const tw_frame_shape *shape);

/* The plan's tables live in `arena`. With a filter, the powers are those of its weights. */
twite_status tw_power_init(tw_power_plan *plan, tw_arena *arena, tw_isa isa,
                           const tw_frame_shape *shape, bool crossed);

/* Adds up to `lanes` frames, in order. The bits do not depend on how frames are batched. */
void tw_power_add(const tw_power_plan *plan, const tw_power_frame *frames, size_t count,
                  float *scratch);

#endif
