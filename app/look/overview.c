#include "app/look/overview.h"

#include <float.h>
#include <math.h>
#include <string.h>

twite_status tw_overview_init(tw_overview *overview, size_t products, tw_columns columns) {
    size_t channels = tw_column_edge(columns, columns.count) - tw_column_edge(columns, 0);
    *overview = (tw_overview){
        .products = products, .channels = channels, .columns = columns, .spectra_per_row = 1};
    tw_arena *arena = &overview->arena;
    overview->sums = tw_arena_array(arena, products * channels, sizeof *overview->sums);
    overview->gaps = tw_arena_array(arena, products * channels, sizeof *overview->gaps);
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

/* So many values are added side by side, which lets the compiler use vectors. */
enum { WAYS = 8 };

/* Of one spectrum's finite values in a column. */
typedef struct column_summary {
    tw_mean all;
    float strongest;
} column_summary;

static bool are_finite(const float *values, size_t count) {
    int gaps = 0;
    for (size_t i = 0; i < count; i++)
        gaps |= !(fabsf(values[i]) <= FLT_MAX);
    return !gaps;
}

/* `count` is a multiple of WAYS. */
static column_summary add_finite(const float *restrict values, size_t count,
                                 double *restrict sums) {
    double totals[WAYS] = {0};
    float peaks[WAYS];
    memcpy(peaks, values, sizeof peaks);
    for (size_t i = 0; i < count; i++)
        sums[i] += (double)values[i];
    for (size_t i = 0; i < count; i += WAYS) {
#pragma GCC unroll 1
        for (size_t way = 0; way < WAYS; way++) {
            totals[way] += (double)values[i + way];
            peaks[way] = values[i + way] > peaks[way] ? values[i + way] : peaks[way];
        }
    }
    column_summary own = {{0, (double)count}, peaks[0]};
    for (size_t way = 0; way < WAYS; way++) {
        own.all.sum += totals[way];
        own.strongest = peaks[way] > own.strongest ? peaks[way] : own.strongest;
    }
    return own;
}

static column_summary add_column(const float *values, size_t count, double *sums, uint64_t *gaps) {
    column_summary own = {{0, 0}, -FLT_MAX};
    size_t done = 0;
    if (count >= WAYS && are_finite(values, count)) {
        done = count - count % WAYS;
        own = add_finite(values, done, sums);
    }
    for (size_t i = done; i < count; i++) {
        if (!isfinite(values[i])) {
            gaps[i]++;
            continue;
        }
        sums[i] += (double)values[i];
        own.all = joined(own.all, (tw_mean){(double)values[i], 1});
        own.strongest = values[i] > own.strongest ? values[i] : own.strongest;
    }
    return own;
}

void tw_overview_add(tw_overview *overview, const float *values) {
    if (overview->spectra == TW_WATERFALL_ROWS * overview->spectra_per_row)
        merge_rows(overview);
    size_t row = (size_t)(overview->spectra++ / overview->spectra_per_row);
    tw_cell *cells = overview->cells + row * overview->columns.count;
    for (size_t product = 0, at = 0; product < overview->products; product++) {
        for (size_t column = 0; column < overview->columns.count; column++) {
            size_t end = product * overview->channels + tw_overview_channel(overview, column + 1);
            column_summary own =
                add_column(values + at, end - at, overview->sums + at, overview->gaps + at);
            at = end;
            if (own.all.count > 0)
                cells[column] =
                    (tw_cell){joined(cells[column].strongest, (tw_mean){(double)own.strongest, 1}),
                              joined(cells[column].all, own.all)};
        }
    }
}
