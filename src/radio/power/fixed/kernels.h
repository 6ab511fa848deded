/* The kernels of a fixed-point spectrometer that goes depth first, as fft/scrambled/depth_first.c
 * does in floats.
 *
 * A point is 16 samples in a row, on every instruction set: their real parts, then their imaginary
 * parts. So the layouts and the bits are the same everywhere. Lane i holds sample
 * tw_fixed_sample_of_lane(i), an order that shortens the transposition at the end.
 *
 * A block of points has one gain, by which its numbers exceed the true ones. A stage multiplies by
 * a factor that rides on its twiddles, and is as large as lets the worst sum fit. For that it needs
 * the greatest modulus of its input. A stage that notes the greatest modulus that it writes costs a
 * third more, so only about every second does. After a blind one, the worst case is assumed.
 */
#ifndef TW_RADIO_POWER_FIXED_KERNELS_H
#define TW_RADIO_POWER_FIXED_KERNELS_H

#include <math.h>

#include "fft/q15/kernels.h"
#include "unpack/shape.h"

enum {
    TW_FIXED_LANES = 16,
    TW_FIXED_GROUPS =
        8, /* Of a complex entry. A real one has twice the legs, and one group less. */
    TW_FIXED_PIECE = 16, /* The points of each leg that an entry takes at once. */
    TW_FIXED_SMALL_LEAF = 16,
    TW_FIXED_LARGE_LEAF = 64,
    /* No part of an entry's output is more than 10.06 times the greatest of its input. A modulus
       may be 11.3 times that, so energies are unsigned. */
    TW_FIXED_ENTRY_PEAK = 3240,
    /* A little under a quarter, over 2^15. Any nearer, and small numbers would often come near a
     * tie and always be rounded the same way, which changes their power. */
    TW_FIXED_QUARTER = 7919
};

typedef struct tw_fixed_point {
    int16_t re[TW_FIXED_LANES], im[TW_FIXED_LANES];
} tw_fixed_point;

static inline size_t tw_fixed_sample_of_lane(size_t lane) {
    return lane / 8 * 8 + lane % 2 * 4 + lane % 8 / 2;
}

/* The factor, over 2^15, that keeps a sum of `radix` values below a modulus of 32640. The rest of
 * the range is for rounding. It is odd, so that it makes no ties. `energy` is the greatest modulus
 * of those values, squared and over 2^15. */
static inline int tw_fixed_factor(unsigned energy, size_t radix) {
    float factor = 32640 * sqrtf(32768) / (float)radix / sqrtf((float)(energy + 1));
    return factor < INT16_MAX ? ((int)factor - 1) | 1 : INT16_MAX;
}

static inline float tw_fixed_times_factor(float gain, int factor) {
    return gain * ((float)factor * 0x1p-15F);
}

/* A bound on the magnitudes of `count` numbers, a multiple of 4096. For bytes, it stops early and
 * returns 128 once a magnitude reaches 64. */
typedef unsigned tw_fixed_peak_fn(const char *numbers, size_t count);

/* A piece of each leg. Samples are multiplied by `up`, and int16 ones then by `down` over 2^15. */
typedef struct tw_fixed_pieces {
    const char *samples;
    size_t leg_bytes;
    int up, down; /* For unsigned bytes, `up` is even. */
} tw_fixed_pieces;

/* Puts the pieces end to end, in the order of the lanes. Two real points take the room of one. */
typedef void tw_fixed_gather_fn(const tw_fixed_pieces *pieces, tw_fixed_point *gathered);

/* The first stage, on gathered pieces. As tw_fft_entry describes, but with pitches in points. */
typedef struct tw_fixed_entry {
    const tw_fixed_point *gathered;
    tw_fixed_point *groups;
    size_t group_pitch;
    int16_t *even_sums, *odd_sums; /* For real input. They are in the order of the samples. */
} tw_fixed_entry;

/* These return the greatest energy that they wrote to groups or blocks. */
typedef unsigned tw_fixed_entry_fn(const tw_fixed_entry *entry);

/* One block, whose legs are each `leaves` leaves long. A leaf ends in a point of padding. */
typedef struct tw_fixed_stage {
    tw_fixed_point *data;
    size_t leaves, leaf_points;
    const tw_q15_twiddle *twiddles; /* For each leg from 1 up. */
    int factor;
} tw_fixed_stage;

typedef unsigned tw_fixed_stage_fn(const tw_fixed_stage *stage);

/* The stages of radix 4 that end the column, then the DFT across the lanes in two more, and the
 * powers. Tables and sums are those of the first leaf, and the others' follow them.
 *
 * Each 16 points are a tile. Output u of the DFT of its point p is summed at
 * tw_fixed_place_in_tile(u, p). */
typedef struct tw_fixed_leaves {
    tw_fixed_point *data;
    size_t count;
    unsigned energy;
    float gain;
    const tw_fixed_point *first_twiddles;  /* For each leg from 0 up. */
    const tw_q15_twiddle *middle_twiddles; /* For large leaves. */
    const tw_q15_twiddle *last_twiddles;   /* These are multiplied by TW_FIXED_QUARTER. */
    /* The same in every leaf. A tile has 3 for its first stage. Then it has 3 for each butterfly of
     * its second, which are multiplied by TW_FIXED_QUARTER. Their lanes are the tile's points. */
    const tw_fixed_point *twists;
    float *sums;
    tw_prefetch *prefetch; /* It takes a step for each 4 points. */
} tw_fixed_leaves;

enum { TW_FIXED_TILE_TWISTS = 15 };

static inline size_t tw_fixed_place_in_tile(size_t output, size_t point) {
    return (output % 4 * 4 + output / 4) * TW_FIXED_LANES + point % 8 / 4 * 8 + point / 8 * 4 +
           point % 4;
}

typedef void tw_fixed_leaves_fn(const tw_fixed_leaves *leaves);

typedef struct tw_fixed_kernels {
    tw_fixed_peak_fn *peak[TW_Q15_TYPES];
    tw_fixed_gather_fn *real_gather[TW_Q15_TYPES];
    tw_fixed_gather_fn *complex_gather[2]; /* For the types of bytes. */
    tw_fixed_entry_fn *entry[2];           /* [real] */
    tw_fixed_stage_fn *stage[3];           /* Radix 2, 4, 8. */
    tw_fixed_stage_fn *blind_stage;        /* Radix 4. It notes no energy, and returns 0. */
    tw_fixed_leaves_fn *leaves[2];         /* [large] */
} tw_fixed_kernels;

/* `isa` is available. */
const tw_fixed_kernels *tw_fixed_kernels_for(tw_isa isa);

#endif
