#include "app/look/digest.h"

#include <math.h>

#include "core/error.h"

static twite_status begin(tw_digest *self, const tw_overview *overview) {
    self->traces = tw_min(overview->products, TW_MOST_TRACES);
    self->channels = overview->columns.all_channels;
    self->columns = tw_all_columns(self->channels).count;
    self->rows = tw_overview_rows(overview);
    self->spectra = overview->spectra;
    self->spectra_per_row = overview->spectra_per_row;
    self->extremes =
        tw_arena_array(&self->arena, self->traces * self->columns, sizeof(tw_extremes));
    self->cells = tw_arena_array(&self->arena, self->rows * self->columns, sizeof(tw_digest_cell));
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static void add_mean_spectrum(tw_digest *self, const tw_overview *overview, size_t own) {
    size_t column = overview->columns.first + own;
    tw_mean level = {0, 0};
    self->strongest[column] = NAN;
    for (size_t trace = 0; trace < self->traces; trace++)
        self->extremes[trace * self->columns + column] = (tw_extremes){NAN, NAN};
    for (size_t channel = tw_overview_channel(overview, own),
                end = tw_overview_channel(overview, own + 1);
         channel < end; channel++) {
        tw_mean all = {0, 0};
        for (size_t product = 0; product < overview->products; product++) {
            double mean = tw_overview_mean(overview, product, channel);
            if (isnan(mean))
                continue;
            all = (tw_mean){all.sum + mean, all.count + 1};
            tw_extremes *ends =
                &self->extremes[tw_min(product, self->traces - 1) * self->columns + column];
            *ends = (tw_extremes){fmin(ends->weakest, mean), fmax(ends->strongest, mean)};
        }
        if (all.count == 0)
            continue;
        double sum = all.sum / all.count * (double)overview->products;
        level = (tw_mean){level.sum + sum, level.count + 1};
        self->strongest[column] = fmax(self->strongest[column], sum);
    }
    self->levels[column] = level.sum / level.count;
}

twite_status tw_digest_add(tw_digest *self, const tw_overview *overview) {
    if (!self->cells)
        TW_TRY(begin(self, overview));
    double products = (double)overview->products;
    for (size_t own = 0; own < overview->columns.count; own++) {
        add_mean_spectrum(self, overview, own);
        for (size_t row = 0; row < self->rows; row++) {
            tw_cell cell = overview->cells[row * overview->columns.count + own];
            self->cells[row * self->columns + overview->columns.first + own] = (tw_digest_cell){
                (float)(products * cell.strongest.sum / cell.strongest.count),
                (float)(products * cell.all.sum / cell.all.count), (float)cell.all.count};
        }
    }
    return TWITE_OK;
}
