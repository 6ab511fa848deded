/* From the frames in a ring to the sums and counts of units.
 *
 * Powers of two, and most products of 2, 3, 5 and 7, take the quick way of fused.h. Other sizes are
 * made from the complex bins. So are cross products and kurtosis in fixed point, and the kurtosis
 * of floats, whose squares need doubles.
 */
#ifndef TW_RADIO_POWER_BACKEND_H
#define TW_RADIO_POWER_BACKEND_H

#include "radio/filterbank/bins.h"
#include "radio/power/fused.h"
#include "radio/power/layout.h"
#include "stream/operator.h"

/* A batch of frames is no longer than this, unless one frame is. */
enum { TW_BATCH_BYTES = 256 << 10 };

/* Immutable, so threads share it. */
typedef struct tw_backend {
    const tw_layout *layout;
    const tw_power_kernels *kernels;
    const tw_convert_kernels *convert_kernels;
    bool fused;
    tw_power_plan power; /* If it is fused, */
    tw_bins_plan bins;   /* and if not. */
    size_t sums_size;    /* Of a plane. */
    uint32_t *places;    /* For each channel in rising frequency, where its sum is. */
    double energy;       /* A frame of white noise adds this times its variance to a sum. */
    double square_unit;
    size_t batch_frames; /* The fewest that it is quick with. */
    size_t pairs_offset, streaks_offset, scratch_bytes;
    size_t squares_offset, counts_offset, partial_bytes;
} tw_backend;

/* The arrays of a unit's partial. They are all zeros before its first frame. */
typedef struct tw_sums {
    float *sums; /* For each plane, in the backend's order. */
    /* For kurtosis, of each input's powers, in the backend's `square_unit`; or NULL. They are
     * floats if it is fused, and otherwise doubles. */
    void *squares;
    uint32_t *lost;         /* One word, with a bit for each frame that an input has lost. */
    uint32_t *valid_frames; /* For each input. */
} tw_sums;

static inline tw_sums tw_sums_of(const tw_backend *backend, char *partial) {
    uint32_t *counts = (void *)(partial + backend->counts_offset);
    void *squares = partial + backend->squares_offset;
    return (tw_sums){(void *)partial, squares == counts ? NULL : squares, counts, counts + 1};
}

static inline double tw_square_at(const tw_backend *backend, const tw_sums *unit, size_t index) {
    return backend->fused ? (double)((const float *)unit->squares)[index]
                          : ((const double *)unit->squares)[index];
}

/* Unless it `computes`, it has no plans: the sums are made elsewhere, in rising frequency. */
twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa, bool computes);

/* As an operator's `add`. Unless `lost` is NULL, it has a bit for each frame that an input has
 * lost, in place of the ring's marks, and the frames are those of one unit. */
tw_unit_place tw_backend_add(const tw_backend *backend, const tw_frames *frames,
                             const uint32_t *lost, char *scratch);

#endif
