/* A run of spectra of any length, reduced in fixed memory to their mean and a small waterfall. */
#ifndef TW_APP_LOOK_OVERVIEW_H
#define TW_APP_LOOK_OVERVIEW_H

#include "core/memory.h"
#include "twite/spectrometer.h"

/* No more than the figure has pixels, so that drawing loses nothing. */
enum { TW_WATERFALL_COLUMNS = 1024, TW_WATERFALL_ROWS = 360 };

/* Of the values that are not NaN. */
typedef struct tw_mean {
    double sum, count;
} tw_mean;

/* All zeros is an overview that can be freed. */
typedef struct tw_overview {
    tw_arena arena;
    size_t products, channels;
    uint64_t spectra;
    tw_mean *means; /* For each product and channel. */

    /* A cell is the strongest of its channels, so that a narrow line shows, summed over products
     * and averaged over the row's spectra. When the rows run out, pairs of them merge. */
    size_t columns;
    uint64_t spectra_per_row;
    tw_mean *cells;
} tw_overview;

/* Only the first `products` of a spectrum are kept. */
twite_status tw_overview_init(tw_overview *overview, size_t products, size_t channels);
void tw_overview_free(tw_overview *overview);
void tw_overview_add(tw_overview *overview, const float *values);

/* These are NaN where nothing was valid. */
static inline double tw_overview_mean(const tw_overview *overview, size_t product, size_t channel) {
    tw_mean mean = overview->means[product * overview->channels + channel];
    return mean.sum / mean.count;
}

static inline double tw_overview_cell(const tw_overview *overview, size_t row, size_t column) {
    tw_mean mean = overview->cells[row * overview->columns + column];
    return (double)overview->products * mean.sum / mean.count;
}

static inline size_t tw_overview_rows(const tw_overview *overview) {
    return (size_t)((overview->spectra + overview->spectra_per_row - 1) /
                    overview->spectra_per_row);
}

/* The first channel of a column; `column` may be one past the last. */
static inline size_t tw_overview_channel(const tw_overview *overview, size_t column) {
    return (size_t)((uint64_t)column * overview->channels / overview->columns);
}

#endif
