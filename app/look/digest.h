/* What a figure of spectra needs, in columns of pixels. Its size does not grow with the channels,
 * since it can be made from the overviews of one part of the band after another. */
#ifndef TW_APP_LOOK_DIGEST_H
#define TW_APP_LOOK_DIGEST_H

#include "app/look/overview.h"

enum { TW_MOST_TRACES = 64 };

/* Of the mean spectrum in a column's channels. NaN where nothing was valid. */
typedef struct tw_extremes {
    double weakest, strongest;
} tw_extremes;

/* Means, of the products' sum. */
typedef struct tw_digest_cell {
    float strongest, level;
    float values; /* How many are in the level. */
} tw_digest_cell;

/* All zeros is a digest that can be freed. */
typedef struct tw_digest {
    tw_arena arena;
    size_t traces, channels, columns, rows;
    uint64_t spectra, spectra_per_row;
    tw_extremes *extremes; /* For each trace, which is a product, and each column. */
    /* For each column, of the mean spectrum of the products' sum. */
    double levels[TW_WATERFALL_COLUMNS], strongest[TW_WATERFALL_COLUMNS];
    tw_digest_cell *cells;
} tw_digest;

/* The overviews are of the same spectra, and between them have every column. */
twite_status tw_digest_add(tw_digest *self, const tw_overview *overview);

#endif
