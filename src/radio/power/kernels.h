/* The spectrometer's kernels: the ends of its transforms, and the loops around them. */
#ifndef TW_RADIO_POWER_KERNELS_H
#define TW_RADIO_POWER_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#include "fft/scrambled/ends.h"
#include "unpack/shape.h"

/* The ways into a transform, for one number type, with or without a window. */
typedef struct tw_entry_kernels {
    tw_fft_entry_fn *entry[2][TW_FFT_ENTRY_KINDS]; /* [real][tw_fft_entry_kind()] */
    tw_fft_gather_fn *gather;
} tw_entry_kernels;

/* Where a channel of frames in lanes comes from: a point, and for real input the point of its
 * mirror image and the root that joins them. Offsets are in floats. */
typedef struct tw_channel_source {
    uint32_t offset, mirror;
    float root[2];
} tw_channel_source;

/* What the bins of a frame are added to. Each array is in the order of the sums. */
typedef struct tw_power_target {
    float *sums;
    /* Or NULL. It gets the square of each power times `square_scale`. */
    float *squares;
    float square_scale;
    /* Or NULL. The frame of P leaves its bins here, as points, for that of Q which comes next. */
    float *held;
    float *real_sums, *imaginary_sums; /* For Q, of P Q*; otherwise NULL. */
} tw_power_target;

typedef enum tw_pairing { TW_ALONE, TW_AS_P, TW_AS_Q, TW_PAIRINGS } tw_pairing;

static inline tw_pairing tw_pairing_of(const tw_power_target *target) {
    return target->real_sums ? TW_AS_Q : target->held ? TW_AS_P : TW_ALONE;
}

/* Adds the powers of `channels` channels, a multiple of `lanes`, from each of the first `frames`
 * lanes to that frame's sums. Frames may share sums, and are added in order. */
typedef void tw_detect_fn(const float *points, const tw_channel_source *sources, size_t channels,
                          float *const *sums, size_t frames);

/* The same for targets that have more than sums. */
typedef void tw_detect_all_fn(const float *points, const tw_channel_source *sources,
                              size_t channels, const tw_power_target *targets, size_t frames);

typedef struct tw_power_kernels {
    tw_entry_kernels entries[TW_NUMBER_TYPES][2]; /* [type][windowed] */
    /* Their context is a tw_power_target. [pairing][with squares][kind] */
    tw_fft_exit_fn *exits[TW_PAIRINGS][2][TW_FFT_EXIT_KINDS];
    tw_fft_exit_fn *far_exits[TW_FFT_EXIT_KINDS]; /* For sums alone, which have left L2. */
    tw_detect_fn *detect[2];                      /* [real] */
    tw_detect_all_fn *detect_all[2];
    /* These take `frames` rows of `channels` pairs, and add to each channel's sum row by row. */
    void (*add_powers)(const float *pairs, size_t frames, size_t channels, float *sums);
    void (*add_squared_powers)(const float *pairs, size_t frames, size_t channels, double *sums);
    void (*add_cross_products)(const float *p, const float *q, size_t frames, size_t channels,
                               float *real_sums, float *imaginary_sums); /* Of p q*. */
    /* Puts sums in order, a square tile at a time. Tile t fills the `lanes` channels from each of
     * starts[t lanes] to starts[t lanes + lanes - 1], which are one lane of the same vectors of
     * sums. With `skips_first`, the first of those channels is not so, and gets a wrong value. */
    void (*order_tiles)(const float *sums, const uint32_t *places, const uint32_t *starts,
                        size_t tiles, bool skips_first, float *values);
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
