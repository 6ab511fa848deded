/* The channelizer's kernels: one sweep from a transform's bins to the values that are written. */
#ifndef TW_RADIO_FILTERBANK_STORE_KERNELS_H
#define TW_RADIO_FILTERBANK_STORE_KERNELS_H

#include <stddef.h>

#include "core/isa.h"

/* The most bins that a kernel takes in one step. */
enum { TW_STORE_STEP = 32 };

/* A stretch of bins. Nothing needs alignment. */
typedef struct tw_bin_sweep {
    const char *bins; /* Pairs of floats or of int16, from bin 0. */
    size_t first, count;
    /* Pairs of factors for the two parts. Bin k takes pair k % period, a power of two. The pattern
     * goes on for TW_STORE_STEP pairs after the first period. No product may be NaN. */
    const float *scales;
    size_t period;
} tw_bin_sweep;

/* Writes `count` pairs of floats or of int8. Bytes are rounded to nearest even and saturate at
 * +-127; the result is the number of those that did. */
typedef size_t tw_store_fn(const tw_bin_sweep *sweep, char *output);

typedef struct tw_store_kernels {
    tw_store_fn *store[2][2][2]; /* [from int16][to int8][last bin first] */
} tw_store_kernels;

/* `isa` is available. */
const tw_store_kernels *tw_store_kernels_for(tw_isa isa);

#endif
