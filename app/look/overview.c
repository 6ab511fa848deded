#include "app/look/overview.h"

#include <float.h>
#include <math.h>
#include <string.h>

twite_status tw_overview_init(tw_overview *overview, size_t products, tw_columns columns) {
    size_t channels = tw_column_edge(columns, columns.count) - tw_column_edge(columns, 0);
    *overview = (tw_overview){
        .products = products, .channels = channels, .columns = columns, .spectra_per_row = 1};
    tw_arena *arena = &overview->arena;
    overview->means = tw_arena_array(arena, products * channels, sizeof(tw_mean));
    overview->cells = tw_arena_array(arena, TW_WATERFALL_ROWS * columns.count, sizeof(tw_cell));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

void tw_overview_free(tw_overview *overview) {
    tw_arena_free(&overview->arena);
}

static tw_mean joined(tw_mean a, tw_mean b) {
    return (tw_mean){a.sum + b.sum, a.count + b.count};
}

static void merge_rows(tw_overview *overview) {
    enum { HALF = TW_WATERFALL_ROWS / 2 };
    size_t columns = overview->columns.count;
    for (size_t row = 0; row < HALF; row++) {
        const tw_cell *pair = overview->cells + 2 * row * columns;
        for (size_t i = 0; i < columns; i++)
            overview->cells[row * columns + i] =
                (tw_cell){joined(pair[i].strongest, pair[columns + i].strongest),
                          joined(pair[i].all, pair[columns + i].all)};
    }
    memset(overview->cells + HALF * columns, 0, HALF * columns * sizeof(tw_cell));
    overview->spectra_per_row *= 2;
}

static void add_product(const tw_overview *overview, const float *values, tw_mean *means,
                        tw_cell *cells) {
    size_t channel = 0;
    for (size_t column = 0; column < overview->columns.count; column++) {
        float strongest = -FLT_MAX;
        tw_mean all = {0, 0};
        for (size_t end = tw_overview_channel(overview, column + 1); channel < end; channel++) {
            if (!isfinite(values[channel]))
                continue;
            tw_mean own = {(double)values[channel], 1};
            means[channel] = joined(means[channel], own);
            all = joined(all, own);
            strongest = values[channel] > strongest ? values[channel] : strongest;
        }
        if (all.count > 0)
            cells[column] =
                (tw_cell){joined(cells[column].strongest, (tw_mean){(double)strongest, 1}),
                          joined(cells[column].all, all)};
    }
}

void tw_overview_add(tw_overview *overview, const float *values) {
    if (overview->spectra == TW_WATERFALL_ROWS * overview->spectra_per_row)
        merge_rows(overview);
    size_t row = (size_t)(overview->spectra++ / overview->spectra_per_row);
    for (size_t first = 0; first < overview->products * overview->channels;
         first += overview->channels)
        add_product(overview, values + first, overview->means + first,
                    overview->cells + row * overview->columns.count);
}
