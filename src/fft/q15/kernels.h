/* The kernels of fixed-point transforms.
 *
 * A point is one complex value of `lanes` independent transforms: a vector of real parts, then one
 * of imaginary parts. A column is transformed by decimation in time, with an entry of radix 8.
 *
 * Each lane has its own exponent: a number x stands for x 2^exponent. Each stage notes the largest
 * modulus that it writes in each lane. The next shifts that lane just enough for `radix` such
 * values to add up to less than 32700, so nothing can wrap. The shift rides on the twiddles, and a
 * value is rounded once in a stage. No lane depends on another, so the bits do not depend on how
 * many there are. tests/kernels/q15.c holds their digests, which a change of arithmetic changes.
 * Noting the largest modulus costs a stage little, and a fixed shift would cost up to 5 dB.
 */
#ifndef TW_FFT_Q15_KERNELS_H
#define TW_FFT_Q15_KERNELS_H

#include <stdint.h>

#include "core/isa.h"
#include "core/prefetch.h"

enum {
    TW_Q15_MAX_LANES = 32,
    TW_Q15_ENTRY_RADIX = 8,
    TW_Q15_MAX_STAGES = 3,
    TW_Q15_PAIR_BYTES = 4,
    TW_Q15_SILENT = -30000 /* The exponent of a lane of zeros, which so has no say over others. */
};

/* The values of twite_sample_type that fixed point takes. */
enum { TW_Q15_TYPES = 3 };

/* By how much the next step may multiply a modulus, squared. */
enum { TW_Q15_ENTRY_GROWTH = 64, TW_Q15_UNTANGLE_GROWTH = 8 };

/* A twiddle for all lanes. Each part is there twice. */
typedef struct tw_q15_twiddle {
    uint32_t re, im;
} tw_q15_twiddle;

typedef struct tw_q15_stage {
    size_t radix, leg;
    const tw_q15_twiddle *twiddles; /* For each butterfly and each leg, both from 1 up. */
} tw_q15_stage;

typedef struct tw_q15_column {
    size_t length;
    const uint16_t *places; /* Entry butterfly i writes from this point on. */
    size_t stage_count;
    tw_q15_stage stages[TW_Q15_MAX_STAGES];
    /* Of what follows the column. With 0, the last stage notes nothing, and room is left for any
     * untangling. */
    unsigned next_growth;
} tw_q15_column;

/* The rows that an entry reads. Those of the second half start `half` bytes after the first. */
typedef struct tw_q15_rows {
    const char *first;
    size_t pitch, half;
    /* Meanwhile, a line is prefetched for each row: from here on, and this far apart. */
    uintptr_t ahead;
    size_t ahead_pitch;
} tw_q15_rows;

/* Arrays with an entry for each lane. */
typedef struct tw_q15_levels {
    int16_t *exponents;
    int16_t *needed; /* The least exponents that leave room for the next growth. */
} tw_q15_levels;

/* Transforms rows of `lanes` pairs into `points`. The exponents are those of the rows, and become
 * those of the result. `window` has a point of weights for each row, in the order in which the
 * entry reads them. An inverse leaves the parts swapped. */
typedef void tw_q15_first_fn(const tw_q15_column *column, const tw_q15_rows *rows,
                             const char *window, char *points, tw_q15_levels levels);

/* What brings rows of different exponents to one, which leaves room for an entry. */
typedef struct tw_q15_alignment {
    /* Over 2^15, held twice, and in the order in which the entry reads rows. */
    const uint32_t *factors;
    int exponent;
    int spare_bits; /* No factor is much more than 2^-spare_bits. At most 3. */
} tw_q15_alignment;

/* The same for rows that are points. It only writes the levels. */
typedef void tw_q15_second_fn(const tw_q15_column *column, const tw_q15_rows *rows,
                              const tw_q15_alignment *alignment, char *points,
                              tw_q15_levels levels);

/* A square of `lanes` points. Point i is multiplied by the points near[i] and `far`. */
typedef struct tw_q15_tile {
    const char *points;
    const char *near, *far;
    char *rows; /* Each lane becomes a point here. */
    size_t row_pitch;
    /* For turn_mirrored(), whose rows are a point apart: more points, which run downwards from
     * here, have their parts swapped and take the same twiddles. */
    const char *images;
    char *image_rows;
} tw_q15_tile;

typedef void tw_q15_turn_fn(const tw_q15_tile *tile);

/* Writes each of `count` points as a row of pairs. */
typedef void tw_q15_exit_fn(const char *points, size_t count, bool swapped, char *rows,
                            size_t pitch);

/* Finds what exponents `count` rows of pairs need for tangling. */
typedef void tw_q15_measure_fn(const char *rows, size_t count, size_t pitch, tw_q15_levels levels);

/* How a lane is shifted: x up, then that times `down` / 2^15, with ties going to the value that
 * has `even_bit` clear. Only an inverse shifts up or minds ties. */
typedef struct tw_q15_shifts {
    int16_t up[TW_Q15_MAX_LANES], down[TW_Q15_MAX_LANES], even_bit[TW_Q15_MAX_LANES];
} tw_q15_shifts;

/* Untangling goes between the spectrum of a real signal and that of its samples taken as pairs.
 * With a bin a and the conjugate b of its mirror image, both shifted, and t = near x far, it makes
 * a + b + t (a - b) for the bin, and the conjugate of a + b - t (a - b) for the image. */
typedef struct tw_q15_mirror {
    tw_q15_shifts bins, images;
    const char *near; /* A point. */
} tw_q15_mirror;

/* In place, on `count` vectors of pairs from `bins` up and as many that end at `images_end`, which
 * may share one pair. Each has its entry of `mirrors`. */
typedef void tw_q15_untangle_fn(char *bins, char *images_end, const tw_q15_mirror *mirrors,
                                size_t count, tw_q15_twiddle far);

/* The kernels that add powers multiply them by a float for each lane. Those that take points leave
 * the lanes in the order of tw_q15_sum_of_lane(), and take their scales in it. */

typedef void tw_q15_pair_powers_fn(const char *pairs, size_t rows, size_t width,
                                   const float *scales, float *sums);

typedef void tw_q15_point_powers_fn(const char *points, size_t count, const float *scales,
                                    float *sums);

/* Untangles two columns, the second with its parts swapped. The sums of each point are followed by
 * those of its image. `far` serves the first half of the points, and times -i the second. */
typedef void tw_q15_mirror_powers_fn(const char *bins, const char *images, size_t count,
                                     const tw_q15_mirror *mirror, const tw_q15_twiddle *far,
                                     const float *scales, float *sums);

typedef struct tw_q15_kernels {
    size_t lanes;
    tw_q15_first_fn *first[TW_Q15_TYPES][2];      /* [type][windowed] */
    tw_q15_first_fn *inverse_first[TW_Q15_TYPES]; /* For the signed types. */
    tw_q15_second_fn *second;
    tw_q15_turn_fn *turn, *turn_mirrored;
    tw_q15_exit_fn *exit;
    tw_q15_measure_fn *measure;
    tw_q15_untangle_fn *untangle[2]; /* [inverse] */
    tw_q15_pair_powers_fn *add_pair_powers;
    tw_q15_point_powers_fn *add_point_powers;
    tw_q15_mirror_powers_fn *add_mirror_powers;
} tw_q15_kernels;

/* `isa` is available. */
const tw_q15_kernels *tw_q15_kernels_for(tw_isa isa);

static inline size_t tw_q15_point_bytes(const tw_q15_kernels *kernels) {
    return kernels->lanes * TW_Q15_PAIR_BYTES;
}

static inline size_t tw_q15_sum_of_lane(const tw_q15_kernels *kernels, size_t lane) {
    return lane % 8 / 4 * (kernels->lanes / 2) + lane / 8 * 4 + lane % 4;
}

#endif
