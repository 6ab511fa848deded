/* A run of spectra of any length, reduced in fixed memory to their mean and a small waterfall. */
#ifndef TW_APP_LOOK_OVERVIEW_H
#define TW_APP_LOOK_OVERVIEW_H

#include "core/integer.h"
#include "core/memory.h"
#include "twite/spectrometer.h"

/* No more than the figure has pixels, so that drawing loses nothing. */
enum { TW_WATERFALL_COLUMNS = 1024, TW_WATERFALL_ROWS = 360 };

/* Of the values that are finite. */
typedef struct tw_mean {
    double sum, count;
} tw_mean;

/* Some columns of a waterfall, of a spectrum that has so many channels in all. */
typedef struct tw_columns {
    size_t all_channels, first, count;
} tw_columns;

static inline tw_columns tw_all_columns(size_t channels) {
    return (tw_columns){channels, 0, tw_min(channels, TW_WATERFALL_COLUMNS)};
}

/* The first channel of one of them, which may be one past the last. */
static inline size_t tw_column_edge(tw_columns columns, size_t column) {
    return (size_t)((uint64_t)(columns.first + column) * columns.all_channels /
                    tw_all_columns(columns.all_channels).count);
}

/* Of a column's channels in a row's spectra, with the products together. */
typedef struct tw_cell {
    tw_mean strongest; /* Of each spectrum, so that a narrow line shows. */
    tw_mean all;
} tw_cell;

/* All zeros is an overview that can be freed. */
typedef struct tw_overview {
    tw_arena arena;
    size_t products, channels;
    uint64_t spectra;
    /* For each product and channel: the sum of its finite values, and the number of the others. */
    double *sums;
    uint64_t *gaps;
    tw_columns columns;
    uint64_t spectra_per_row; /* When the rows run out, pairs of them merge. */
    tw_cell *cells;
} tw_overview;

/* A spectrum has only the channels of these columns. Only its first `products` are kept. */
twite_status tw_overview_init(tw_overview *overview, size_t products, tw_columns columns);
void tw_overview_free(tw_overview *overview);
void tw_overview_add(tw_overview *overview, const float *values);

/* NaN where nothing was valid. */
static inline double tw_overview_mean(const tw_overview *overview, size_t product, size_t channel) {
    size_t at = product * overview->channels + channel;
    return overview->sums[at] / (double)(overview->spectra - overview->gaps[at]);
}

static inline size_t tw_overview_rows(const tw_overview *overview) {
    return (size_t)((overview->spectra + overview->spectra_per_row - 1) /
                    overview->spectra_per_row);
}

/* The first channel of a column; `column` may be one past the last. */
static inline size_t tw_overview_channel(const tw_overview *overview, size_t column) {
    return tw_column_edge(overview->columns, column) - tw_column_edge(overview->columns, 0);
}

#endif
