#include "app/look/flattened.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/fit/bandpass.h"

/* The strongest of a few channels says little more than their mean. */
enum { FEWEST_CHANNELS_FOR_PEAKS = 4, FEWEST_ROWS_FOR_MEDIANS = 8, NEIGHBOURS = 15 };

/* In standard deviations. The strongest of many noise powers has a long tail. */
static const double significant_peak = 10, visible_line = 2;

typedef struct work {
    const tw_digest *digest;
    double bandpass[TW_WATERFALL_COLUMNS];
    double scales[TW_WATERFALL_COLUMNS]; /* What the noise is in proportion to. */
    double *peaks, *room;
} work;

/* Turns values into standard deviations from their median, and returns the size of one. */
static double standardise(double *values, size_t count, double *room) {
    double median = tw_finite_median(memcpy(room, values, count * sizeof *room), count);
    double furthest = 0;
    for (size_t i = 0; i < count; i++)
        furthest = fmax(furthest, fabs(values[i] -= median));
    double sigma = tw_robust_sigma(memcpy(room, values, count * sizeof *room), count);
    sigma = sigma > 0 ? sigma : furthest > 0 ? furthest / 100 : 1;
    for (size_t i = 0; i < count; i++)
        values[i] /= sigma;
    return sigma;
}

static void find_bandpass(work *self, tw_flattened *flat) {
    const tw_digest *digest = self->digest;
    for (size_t i = 0; i < digest->columns; i++)
        flat->has_no_bandpass |= digest->levels[i] < 0;
    bool is_linear = flat->has_no_bandpass;
    for (size_t i = 0; i < digest->columns; i++)
        self->bandpass[i] = is_linear ? digest->levels[i] : log(digest->levels[i]);
    tw_smooth_bandpass(self->bandpass, digest->columns);
    for (size_t i = 0; i < digest->columns; i++) {
        self->bandpass[i] = is_linear ? self->bandpass[i] : exp(self->bandpass[i]);
        self->scales[i] = is_linear ? 1 : self->bandpass[i];
    }
}

static bool has_peaks(const tw_digest *digest) {
    return digest->channels >= FEWEST_CHANNELS_FOR_PEAKS * digest->columns;
}

static int rising(const void *first, const void *second) {
    const double *a = first;
    const double *b = second;
    return (*a > *b) - (*a < *b);
}

bool tw_clip_spikes(double *values, size_t count, bool keeps_dips) {
    enum { LEAST_SIGMAS = 20 };
    double sorted[TW_WATERFALL_COLUMNS];
    /* From differences, so that ripples and edges do not count as noise. */
    for (size_t i = 1; i < count; i++)
        sorted[i - 1] = values[i] - values[i - 1];
    double sigma = M_SQRT1_2 * tw_robust_sigma(sorted, count - 1);
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            sorted[finite++] = values[i];
    }
    if (finite == 0)
        return false;
    qsort(sorted, finite, sizeof *sorted, rising);
    double middle = sorted[finite / 2];
    double reach = fmax(LEAST_SIGMAS * sigma, 2 * (sorted[finite - 1 - finite / 100] - middle));
    reach = fmax(reach, keeps_dips ? 2 * (middle - sorted[finite / 100]) : 0);
    if (!(sigma > 0) || fmax(middle - sorted[0], sorted[finite - 1] - middle) <= reach)
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - middle) > reach ? middle + copysign(reach, values[i] - middle)
                                                     : values[i];
    return true;
}

static void flatten_mean(const work *self, tw_flattened *flat) {
    const tw_digest *digest = self->digest;
    for (size_t i = 0; i < digest->columns; i++)
        self->peaks[i] = (digest->strongest[i] - digest->levels[i]) / self->scales[i];
    standardise(self->peaks, digest->columns, self->room);
    for (size_t i = 0; i < digest->columns; i++) {
        bool stands_out = has_peaks(digest) && self->peaks[i] > significant_peak;
        double value = stands_out ? digest->strongest[i] : digest->levels[i];
        flat->excess[i] = flat->has_no_bandpass ? value : 100 * (value / self->bandpass[i] - 1);
    }
    /* A receiver's edges are wide dips. */
    flat->is_clipped = tw_clip_spikes(flat->excess, digest->columns, flat->has_no_bandpass);
}

static double median_of_column(const work *self, size_t column) {
    const tw_digest *digest = self->digest;
    for (size_t row = 0; row < digest->rows; row++)
        self->room[row] = (double)digest->cells[row * digest->columns + column].level;
    return tw_finite_median(self->room, digest->rows);
}

/* A median follows steep edges and ripples, which a smooth curve would turn into stripes. */
static double median_around(const double *usual, size_t columns, size_t column) {
    double near[NEIGHBOURS];
    size_t reach = tw_min(NEIGHBOURS / 2, tw_min(column, columns - 1 - column));
    memcpy(near, usual + column - reach, (2 * reach + 1) * sizeof *near);
    return tw_finite_median(near, 2 * reach + 1);
}

static void flatten_cells(const work *self, tw_flattened *flat) {
    const tw_digest *digest = self->digest;
    size_t count = digest->rows * digest->columns;
    double usual[TW_WATERFALL_COLUMNS];
    double scales[TW_WATERFALL_COLUMNS];
    for (size_t column = 0; column < digest->columns; column++) {
        usual[column] = digest->rows < FEWEST_ROWS_FOR_MEDIANS ? self->bandpass[column]
                                                               : median_of_column(self, column);
        scales[column] =
            flat->has_no_bandpass || !(usual[column] > 0) ? self->scales[column] : usual[column];
        for (size_t i = column; i < count; i += digest->columns) {
            tw_digest_cell cell = digest->cells[i];
            flat->sigmas[i] =
                ((double)cell.level - usual[column]) / scales[column] * sqrt((double)cell.values);
            self->peaks[i] = (double)(cell.strongest - cell.level) / scales[column];
        }
    }
    double sigma = standardise(flat->sigmas, count, self->room);
    /* A narrow line that is steady has gone with its column's median, and is put back. */
    for (size_t column = 0; column < digest->columns; column++) {
        double around = median_around(usual, digest->columns, column);
        double line = (usual[column] - around) / (flat->has_no_bandpass ? 1 : around) / sigma;
        for (size_t i = column; i < count && isfinite(line); i += digest->columns) {
            double own = line * sqrt((double)digest->cells[i].values);
            flat->sigmas[i] += fabs(own) > visible_line ? own : 0;
        }
    }
    standardise(self->peaks, count, self->room);
    for (size_t i = 0; i < count && has_peaks(digest); i++) {
        /* A last row of fewer spectra is noisier. */
        double share = fmin(
            (double)digest->cells[i].values / (double)digest->cells[i % digest->columns].values, 1);
        if (self->peaks[i] * sqrt(share) > significant_peak)
            flat->sigmas[i] = fmax(flat->sigmas[i], self->peaks[i]);
    }
}

twite_status tw_flatten(tw_digest *digest, bool is_calibrated, tw_flattened *flat) {
    tw_arena *arena = &digest->arena;
    size_t count = digest->rows * digest->columns;
    *flat = (tw_flattened){is_calibrated, .sigmas = tw_arena_array(arena, count, sizeof(double))};
    work self = {digest, .peaks = tw_arena_array(arena, count, sizeof(double)),
                 .room = tw_arena_array(arena, tw_max(count, TW_WATERFALL_ROWS), sizeof(double))};
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    find_bandpass(&self, flat);
    flatten_mean(&self, flat);
    flatten_cells(&self, flat);
    return TWITE_OK;
}
