/* The kernels of 3 x 3 operators. Each reads a row of the source once, and keeps what it needs of
 * that row in a layout of its own. So the result may replace the source's earlier rows. */
#ifndef TW_IMAGE_KERNELS_ROLLING_H
#define TW_IMAGE_KERNELS_ROLLING_H

#include "core/isa.h"
#include "image/kernels/block.h"

/* The source is not padded, but all else is. */
typedef struct tw_rolling_span {
    const char *below; /* The row below the result's. */
    char *above;       /* What was kept of the row above. It is replaced by that of `below`. */
    char *middle;      /* What was kept of the result's own row. */
    char *result, *last_block;
    size_t width;
    float scale; /* Of the gradients, in _GRADIENTS, and _DIRECTED_L2 from floats. */
    ptrdiff_t source_ahead, result_ahead;
    /* For groups of rows, whose results are not padded and need no `last_block`. */
    size_t groups;
    ptrdiff_t source_pitch, result_pitch;
} tw_rolling_span;

typedef void tw_rolling_fn(const tw_rolling_span *span);

/* From floats, every result is 32 bits wide. */
typedef enum tw_rolling_operator {
    TW_ROLLING_GAUSSIAN,   /* Bytes give bytes. */
    TW_ROLLING_GRADIENT_X, /* Bytes give int16. */
    TW_ROLLING_GRADIENT_Y,
    TW_ROLLING_L1,           /* Bytes give int16. */
    TW_ROLLING_SATURATED_L1, /* Only from bytes, and to bytes. */
    TW_ROLLING_L2,           /* Floats. */
    TW_ROLLING_GRADIENTS,    /* A vector of floats gx, then one of gy. */
    /* A magnitude with a tw_sector in its two lowest bits. From bytes it is an integer, times 4:
     * int32 in L2, and in L1 int16, those of all odd pixels before those of the even ones.
     * Otherwise it is the bits of a float, and 0 for NaN. */
    TW_ROLLING_DIRECTED_L1,
    TW_ROLLING_DIRECTED_L2, /* The square of the norm. */
    TW_ROLLING_OPERATORS
} tw_rolling_operator;

/* Where a gradient points, which Canny keeps in the two lowest bits of its magnitude. y grows
 * downwards, so gx and gy have the same sign on the diagonal. */
typedef enum tw_sector {
    TW_SECTOR_HORIZONTAL,
    TW_SECTOR_VERTICAL,
    TW_SECTOR_DIAGONAL,
    TW_SECTOR_ANTIDIAGONAL
} tw_sector;

enum { TW_ROLLING_LEAST_GROUP_WIDTH = 2 * TW_BLOCK + 1 };

/* The same bits, an even number of rows at once, for results as wide as their source. A result is
 * apart from the source, or replaces the very pixel that it stands for. */
typedef struct tw_rolling_groups {
    size_t rows; /* 0 where there are no such kernels. */
    /* The second writes past the caches, to rows that start on TW_STREAM_ALIGNMENT. */
    tw_rolling_fn *run[2];
} tw_rolling_groups;

typedef struct tw_rolling_kernels {
    tw_rolling_fn *from_bytes[TW_ROLLING_OPERATORS];
    tw_rolling_fn *from_floats[TW_ROLLING_OPERATORS];
    tw_rolling_groups byte_groups[TW_ROLLING_OPERATORS];
    tw_rolling_groups float_groups[TW_ROLLING_OPERATORS];
} tw_rolling_kernels;

/* `isa` is available. */
const tw_rolling_kernels *tw_rolling_kernels_for(tw_isa isa);

/* Whether the border is mirrored, and not repeated. */
static inline bool tw_rolling_mirrors(tw_rolling_operator kind) {
    return kind != TW_ROLLING_DIRECTED_L1 && kind != TW_ROLLING_DIRECTED_L2;
}

/* For each pixel. A row has a cache line more. */
static inline size_t tw_rolling_kept_bytes(tw_rolling_operator kind, bool from_bytes) {
    if (from_bytes && (kind == TW_ROLLING_SATURATED_L1 || kind == TW_ROLLING_DIRECTED_L1))
        return 3;
    return from_bytes && kind == TW_ROLLING_GAUSSIAN ? 2 : 4;
}

static inline size_t tw_rolling_result_bytes(tw_rolling_operator kind, bool from_bytes) {
    if (kind == TW_ROLLING_GRADIENTS)
        return 2 * sizeof(float);
    if (!from_bytes || kind == TW_ROLLING_L2 || kind == TW_ROLLING_DIRECTED_L2)
        return sizeof(float);
    return kind == TW_ROLLING_GAUSSIAN || kind == TW_ROLLING_SATURATED_L1 ? 1 : sizeof(int16_t);
}

#endif
