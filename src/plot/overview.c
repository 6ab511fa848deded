#include "plot/overview.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"

twite_status tw_overview_init(tw_overview *overview, size_t products, size_t channels) {
    *overview = (tw_overview){.products = products,
                              .channels = channels,
                              .columns = tw_min(channels, TW_WATERFALL_COLUMNS),
                              .spectra_per_row = 1};
    tw_arena *arena = &overview->arena;
    overview->sums = tw_arena_array(arena, products * channels, sizeof(double));
    overview->valid_spectra = tw_arena_array(arena, products, sizeof(uint64_t));
    overview->cells = tw_arena_array(arena, TW_WATERFALL_ROWS * overview->columns, sizeof(double));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

void tw_overview_free(tw_overview *overview) {
    tw_arena_free(&overview->arena);
}

static void merge_rows(tw_overview *overview) {
    enum { HALF = TW_WATERFALL_ROWS / 2 };
    size_t columns = overview->columns;
    for (size_t row = 0; row < HALF; row++) {
        const double *pair = overview->cells + 2 * row * columns;
        for (size_t column = 0; column < columns; column++)
            overview->cells[row * columns + column] = pair[column] + pair[columns + column];
        overview->row_spectra[row] =
            overview->row_spectra[2 * row] + overview->row_spectra[2 * row + 1];
    }
    memset(overview->cells + HALF * columns, 0, HALF * columns * sizeof(double));
    memset(overview->row_spectra + HALF, 0, HALF * sizeof(uint64_t));
    overview->spectra_per_row *= 2;
}

static void add_strongest(const tw_overview *overview, const float *values, double *cells) {
    size_t channel = 0;
    for (size_t column = 0; column < overview->columns; column++) {
        float strongest = 0;
        for (size_t end = tw_overview_channel(overview, column + 1); channel < end; channel++)
            strongest = values[channel] > strongest ? values[channel] : strongest;
        cells[column] += (double)strongest;
    }
}

void tw_overview_add(tw_overview *overview, const twite_spectrum *spectrum) {
    if (overview->spectra == TW_WATERFALL_ROWS * overview->spectra_per_row)
        merge_rows(overview);
    size_t row = (size_t)(overview->spectra++ / overview->spectra_per_row);
    size_t channels = overview->channels;
    bool any_valid = false;
    for (size_t product = 0; product < overview->products; product++) {
        const float *values = spectrum->values + product * channels;
        if (isnan(values[0]))
            continue;
        double *sums = overview->sums + product * channels;
        for (size_t channel = 0; channel < channels; channel++)
            sums[channel] += (double)values[channel];
        add_strongest(overview, values, overview->cells + row * overview->columns);
        overview->valid_spectra[product]++;
        any_valid = true;
    }
    overview->row_spectra[row] += any_valid;
}
