#include "app/look/overview.h"

#include <string.h>

#include "core/integer.h"

twite_status tw_overview_init(tw_overview *overview, size_t products, size_t channels) {
    *overview = (tw_overview){.products = products,
                              .channels = channels,
                              .columns = tw_min(channels, TW_WATERFALL_COLUMNS),
                              .spectra_per_row = 1};
    tw_arena *arena = &overview->arena;
    overview->means = tw_arena_array(arena, products * channels, sizeof(tw_mean));
    overview->cells = tw_arena_array(arena, TW_WATERFALL_ROWS * overview->columns, sizeof(tw_mean));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

void tw_overview_free(tw_overview *overview) {
    tw_arena_free(&overview->arena);
}

static void merge_rows(tw_overview *overview) {
    enum { HALF = TW_WATERFALL_ROWS / 2 };
    size_t columns = overview->columns;
    for (size_t row = 0; row < HALF; row++) {
        const tw_mean *pair = overview->cells + 2 * row * columns;
        for (size_t i = 0; i < columns; i++)
            overview->cells[row * columns + i] = (tw_mean){pair[i].sum + pair[columns + i].sum,
                                                           pair[i].count + pair[columns + i].count};
    }
    memset(overview->cells + HALF * columns, 0, HALF * columns * sizeof(tw_mean));
    overview->spectra_per_row *= 2;
}

/* A power is never negative. */
static void add_power(tw_mean *mean, float power) {
    mean->sum += power >= 0 ? (double)power : 0;
    mean->count += power >= 0;
}

static void add_strongest(const tw_overview *overview, const float *values, tw_mean *cells) {
    size_t channel = 0;
    for (size_t column = 0; column < overview->columns; column++) {
        float strongest = -1;
        for (size_t end = tw_overview_channel(overview, column + 1); channel < end; channel++)
            strongest = values[channel] > strongest ? values[channel] : strongest;
        add_power(&cells[column], strongest);
    }
}

void tw_overview_add(tw_overview *overview, const float *values) {
    if (overview->spectra == TW_WATERFALL_ROWS * overview->spectra_per_row)
        merge_rows(overview);
    size_t row = (size_t)(overview->spectra++ / overview->spectra_per_row);
    for (size_t i = 0; i < overview->products * overview->channels; i++)
        add_power(&overview->means[i], values[i]);
    for (size_t product = 0; product < overview->products; product++)
        add_strongest(overview, values + product * overview->channels,
                      overview->cells + row * overview->columns);
}
