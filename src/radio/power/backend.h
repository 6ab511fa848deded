/* From the frames in a ring to the sums and counts of units.
 *
 * Plain powers of a power of two take the quick way of power.h. Cross products, kurtosis and other
 * sizes are made from the complex bins.
 */
#ifndef TW_RADIO_POWER_BACKEND_H
#define TW_RADIO_POWER_BACKEND_H

#include "radio/filterbank/bins.h"
#include "radio/power/fused.h"
#include "radio/power/layout.h"
#include "radio/power/remote.h"
#include "stream/ring.h"

/* Immutable, so threads share it. */
typedef struct tw_backend {
    const tw_layout *layout;
    const tw_power_kernels *kernels;
    const tw_convert_kernels *convert_kernels;
    tw_remote *remote; /* Or NULL. With it, there are no plans here. */
    bool fused;
    tw_power_plan power; /* If it is fused, */
    tw_bins_plan bins;   /* and if not. */
    size_t sums_size;    /* Of a plane. */
    uint32_t *places;    /* For each channel in rising frequency, where its sum is. */
    double energy;       /* A frame of white noise adds this times its variance to a sum. */
    size_t batch_frames; /* The fewest that it is quick with. */
    size_t pairs_offset, streaks_offset;
    size_t scratch_bytes;
} tw_backend;

/* The frames at the start of a ring. */
typedef struct tw_frames {
    const tw_ring *ring;
    size_t count;
    tw_unit_place place; /* Of the first. */
    bool continued;      /* They follow those of the last call with this scratch. */
    /* Unless it is 0, each input prefetches as many bytes as its frames advance: from here, and a
     * pitch apart. */
    uintptr_t upcoming;
    size_t upcoming_pitch;
    /* Or NULL. For frames of one unit: says which each input has lost, in place of the ring. */
    const uint32_t *lost;
    /* For a remote backend, which only puts the frames there. It has room for their units. */
    const tw_remote_batch *batch;
} tw_frames;

twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa, tw_remote *remote);

/* Returns the place after the last frame. */
tw_unit_place tw_backend_add(const tw_backend *backend, const tw_frames *frames, char *scratch);

#endif
