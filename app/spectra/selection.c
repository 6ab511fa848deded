#include "app/spectra/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"

enum { READ_VALUES = 1 << 20 };

twite_status tw_open_spectra(const char *path, tw_console *console, twite_spectra **file) {
    TW_TRY(twite_spectra_open(path, file));
    for (size_t i = 0; twite_spectra_note(*file, i); i++)
        tw_note(&console->notes, "%s", twite_spectra_note(*file, i));
    const twite_axes *axes = twite_spectra_axes(*file);
    if (axes->signed_products > 0 && strcmp(*axes->product_names, "IF0") == 0)
        tw_note(&console->notes,
                "%s: does not name its four products; by their signs, it is taken to have %s", path,
                axes->signed_products == 3 ? "Stokes I first" : "two powers first");
    return TWITE_OK;
}

static twite_status select_time(tw_selection *self, const tw_selection_request *request) {
    const double rounding = 1e-6; /* Of a spectrum. */
    double step = self->axes.time_step;
    double all = (double)self->axes.expected_spectra;
    self->spectra = self->axes.expected_spectra;
    if (request->skip == 0 && request->duration == 0)
        return TWITE_OK;
    if (isnan(step))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has no time step, so it takes no `skip` or `duration`", self->name);
    double first = floor(request->skip / step + rounding);
    double end =
        request->duration > 0 ? ceil((request->skip + request->duration) / step - rounding) : all;
    if (first >= all)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: lasts %s, so nothing is left after `skip`",
                       self->name, tw_with_prefix(all * step, 6, "s").text);
    self->first = (uint64_t)first;
    self->spectra = (uint64_t)fmax(fmin(end, all) - first, 1);
    return TWITE_OK;
}

twite_status tw_select(tw_selection *self, const tw_selection_request *request) {
    self->axes = *twite_spectra_axes(self->file);
    self->axes.input = self->name;
    self->started = tw_clock();
    if (self->axes.kind != TWITE_POWERS || self->axes.expected_spectra == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: %s", self->name,
                       self->axes.kind == TWITE_POWERS
                           ? "has no spectrum"
                           : "holds no powers; make those with twite spectrum");
    tw_channel_range range;
    TW_TRY(tw_find_band(&self->axes, request->band, self->name, &range));
    tw_narrow_axes(&self->axes, range);
    self->first_channel = range.first;
    return select_time(self, request);
}

typedef struct repeat {
    float value;
    unsigned count;
} repeat;

/* Most formats cannot mark lost data, so writers put zeros or a mean there. Noise never stays put.
 */
static void mark_fillers(float *values, size_t width, repeat *repeats) {
    enum { MOST_REPEATS = 3 };
    size_t zeros = 0;
    while (zeros < width && values[zeros] == 0)
        zeros++;
    for (size_t i = 0; i < width; i++) {
        unsigned count = values[i] == repeats[i].value
                             ? repeats[i].count + (repeats[i].count < MOST_REPEATS)
                             : 0;
        repeats[i] = (repeat){values[i], count};
        values[i] = count == MOST_REPEATS || (zeros == width && width > 1) ? NAN : values[i];
    }
}

twite_status tw_scan(tw_selection *self, uint64_t first, uint64_t count, tw_channel_range channels,
                     tw_visitor visitor) {
    size_t width = self->axes.products * channels.count;
    size_t most = tw_max(READ_VALUES / width, 1);
    float *rows = malloc(most * width * sizeof(float));
    repeat *repeats = calloc(width, sizeof *repeats);
    twite_status status = rows && repeats ? TWITE_OK : TW_OUT_OF_MEMORY();
    for (uint64_t end = first + count; first < end && status == TWITE_OK; first += most) {
        size_t own = tw_at_most(most, end - first);
        status =
            twite_spectra_read_channels(self->file, self->first + first, own,
                                        self->first_channel + channels.first, channels.count, rows);
        if (tw_interrupted())
            status = TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted", self->name);
        for (size_t i = 0; i < own && status == TWITE_OK; i++) {
            if (self->finds_gaps)
                mark_fillers(rows + i * width, width, repeats);
            visitor.visit(visitor.context, first + i, rows + i * width);
        }
        self->read += own * channels.count;
        if (self->observer.report)
            tw_report_if_due(self->observer, &self->reported,
                             (tw_progress){self->read,
                                           self->read > self->to_read ? self->read : self->to_read,
                                           tw_clock() - self->started, NAN, "reading"});
    }
    free(rows);
    free(repeats);
    return status;
}
