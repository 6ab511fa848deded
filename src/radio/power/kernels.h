/* The spectrometer's kernels: the ends of its transforms, and the loops around them. */
#ifndef TW_RADIO_POWER_KERNELS_H
#define TW_RADIO_POWER_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#include "fft/scrambled/ends.h"
#include "unpack/shape.h"

/* The ways into a transform, for one number type, with or without a window. */
typedef struct tw_entry_kernels {
    tw_fft_entry_fn *entry[2][2]; /* [real][as many groups as the radix, not the few] */
    tw_fft_gather_fn *gather;
} tw_entry_kernels;

/* Where a channel of frames in lanes comes from: a point, and for real input the point of its
 * mirror image and the root that joins them. Offsets are in floats. */
typedef struct tw_channel_source {
    uint32_t offset, mirror;
    float root[2];
} tw_channel_source;

/* Adds the powers of `channels` channels, a multiple of `lanes`, from each of the first `frames`
 * lanes to that frame's sums. Frames may share sums, and are added in order. */
typedef void tw_detect_fn(const float *points, const tw_channel_source *sources, size_t channels,
                          float *const *sums, size_t frames);

typedef struct tw_power_kernels {
    tw_entry_kernels entries[TW_NUMBER_TYPES][2]; /* [type][windowed] */
    tw_fft_exit_fn *add_power[2];                 /* [a twiddle for each lane] */
    tw_fft_exit_fn *add_far_power; /* The first of those, for sums that have left L2. */
    tw_detect_fn *detect[2];       /* [real] */
    /* These take `frames` rows of `channels` pairs, and add to each channel's sum row by row. */
    void (*add_powers)(const float *pairs, size_t frames, size_t channels, float *sums);
    void (*add_squared_powers)(const float *pairs, size_t frames, size_t channels, double *sums);
    void (*add_cross_products)(const float *p, const float *q, size_t frames, size_t channels,
                               float *real_sums, float *imaginary_sums); /* Of p q*. */
    /* Adds the sums to the totals, and clears them. */
    void (*drain)(float *sums, double *totals, size_t count);
    /* Writes the totals times `scale` to the means, and clears them. */
    void (*scale_totals)(double *totals, double scale, float *means, size_t count);
    /* The same bits as drain then scale_totals, in place. */
    void (*scale_sums)(float *sums, double scale, size_t count);
} tw_power_kernels;

/* `isa` is available. */
const tw_power_kernels *tw_power_kernels_for(tw_isa isa);

#endif
