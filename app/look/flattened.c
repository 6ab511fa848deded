#include "app/look/flattened.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/fit/bandpass.h"

/* The strongest of a few channels says little more than their mean. */
enum { FEWEST_CHANNELS_FOR_PEAKS = 4, FEWEST_ROWS_FOR_MEDIANS = 8 };

/* In standard deviations. The strongest of many noise powers has a long tail. */
static const double significant_peak = 10, significant_line = 3;

typedef struct work {
    const tw_digest *digest;
    double bandpass[TW_WATERFALL_COLUMNS];
    double scales[TW_WATERFALL_COLUMNS]; /* What the noise is in proportion to. */
    double scatter; /* Of the mean spectrum about the bandpass, over the scale. */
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
        self->room[i] = (digest->levels[i] - self->bandpass[i]) / self->scales[i];
    }
    self->scatter = tw_robust_sigma(self->room, digest->columns);
}

static bool has_peaks(const tw_digest *digest) {
    return digest->channels >= FEWEST_CHANNELS_FOR_PEAKS * digest->columns;
}

static int rising(const void *first, const void *second) {
    const double *a = first;
    const double *b = second;
    return (*a > *b) - (*a < *b);
}

/* The scale is for what is wider than a hundredth of the band, and not for the band's edges. */
static void clip(const work *self, tw_flattened *flat) {
    size_t count = 0;
    for (size_t i = 0; i < self->digest->columns; i++) {
        if (isfinite(flat->excess[i]))
            self->room[count++] = flat->excess[i];
    }
    if (count == 0 || !(self->scatter > 0))
        return;
    qsort(self->room, count, sizeof(double), rising);
    double high = fmax(100 * 20 * self->scatter, 2 * self->room[count - 1 - count / 100]);
    double low = fmax(-high / 2, fmin(-100 * 6 * self->scatter, 2 * self->room[count / 100]));
    flat->is_clipped = self->room[0] < low || self->room[count - 1] > high;
    for (size_t i = 0; i < self->digest->columns; i++)
        flat->excess[i] = flat->excess[i] < low    ? low
                          : flat->excess[i] > high ? high
                                                   : flat->excess[i];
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
    if (!flat->has_no_bandpass)
        clip(self, flat);
}

/* A column's own median takes out ripples too, but a steady line must stay. */
static double usual_level(const work *self, size_t column) {
    const tw_digest *digest = self->digest;
    for (size_t row = 0; row < digest->rows; row++)
        self->room[row] = (double)digest->cells[row * digest->columns + column].level;
    double median = tw_finite_median(self->room, digest->rows);
    bool is_line =
        median - self->bandpass[column] > significant_line * self->scatter * self->scales[column];
    return is_line || digest->rows < FEWEST_ROWS_FOR_MEDIANS ? self->bandpass[column] : median;
}

static void flatten_cells(const work *self, tw_flattened *flat) {
    const tw_digest *digest = self->digest;
    size_t count = digest->rows * digest->columns;
    for (size_t column = 0; column < digest->columns; column++) {
        double usual = usual_level(self, column);
        double scale = flat->has_no_bandpass || !(usual > 0) ? self->scales[column] : usual;
        for (size_t i = column; i < count; i += digest->columns) {
            tw_digest_cell cell = digest->cells[i];
            flat->sigmas[i] = ((double)cell.level - usual) / scale * sqrt((double)cell.values);
            self->peaks[i] = (double)(cell.strongest - cell.level) / scale;
        }
    }
    standardise(flat->sigmas, count, self->room);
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
