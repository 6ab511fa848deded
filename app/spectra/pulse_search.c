#include "app/spectra/pulse_search.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/memory.h"
#include "io/fit/polynomial.h"

enum { MOST_VALUES = 1 << 20, MOST_SWEEP = 1 << 22, SHORTEST_SERIES = 32 };

/* The series is searched a block at a time, each with its own noise. The baseline runs through the
 * medians of its segments. */
enum { BLOCK = 16384, SEGMENT = 1024, WIDEST = 256, BOXCARS_FOR_NOISE = 16 };

typedef struct channel {
    double sum, squares, count;
    float mean, gain; /* They make its noise 0 and 1. The gain is 0 where it has none. */
    size_t delay;
} channel;

typedef struct dedisperser {
    tw_selection *selection;
    tw_pulse_search *search;
    tw_arena arena;
    channel *channels;
    size_t sweep;
    struct open_sum {
        float sum, channels;
    } * ring; /* The sums that are still open, at their index's low bits. */
    size_t ring_mask;
    double *series, *sums, *room; /* Up to two blocks, so that the last is never short. */
    size_t held;
    uint64_t searched, best_index;
    double counts[TW_MOST_SUBBANDS][TW_PULSE_BINS];
} dedisperser;

static float power_of(const twite_axes *axes, const float *values, size_t index) {
    float power = 0;
    for (size_t product = 0; product < axes->products - axes->signed_products; product++)
        power += values[product * axes->channels + index];
    return power;
}

/* Deviations from a channel's first value keep the squares exact. */
static void measure(void *context, uint64_t index, const float *values) {
    (void)index;
    const dedisperser *self = context;
    const twite_axes *axes = &self->selection->axes;
    for (size_t i = 0; i < axes->channels; i++) {
        channel *own = &self->channels[i];
        float power = power_of(axes, values, i);
        if (!isfinite(power))
            continue;
        own->mean = own->count++ == 0 ? power : own->mean;
        double deviation = (double)power - (double)own->mean;
        own->sum += deviation;
        own->squares += deviation * deviation;
    }
}

static float standard_value(const dedisperser *self, const float *values, size_t index) {
    const channel *own = &self->channels[index];
    float value = (power_of(&self->selection->axes, values, index) - own->mean) * own->gain;
    return isfinite(value) ? value : 0;
}

/* Of sums over `width`, side by side. Exact zeros are lost data, and no noise. */
static double noise_of(const dedisperser *self, size_t count, size_t width) {
    size_t kept = 0;
    for (size_t first = 0; first + width <= count; first += width) {
        if (self->series[first] != 0)
            self->room[kept++] = self->sums[first + width] - self->sums[first];
    }
    return tw_robust_sigma(self->room, kept);
}

/* Sets the running sums of the series, less its baseline. */
static void sum_deviations(dedisperser *self, size_t count) {
    double medians[2 * BLOCK / SEGMENT];
    size_t segments = tw_max(count / SEGMENT, 1);
    for (size_t i = 0; i < count; i++)
        self->room[i] = self->series[i] != 0 ? self->series[i] : (double)NAN;
    for (size_t i = 0; i < segments; i++) {
        size_t first = i * count / segments;
        medians[i] = tw_finite_median(self->room + first, (i + 1) * count / segments - first);
    }
    for (size_t i = 0; i < count; i++) {
        double place = ((double)i + 0.5) * (double)segments / (double)count - 0.5;
        size_t left = (size_t)fmax(fmin(place, (double)segments - 2), 0);
        double slope = segments > 1 ? medians[left + 1] - medians[left] : 0;
        double baseline = isnan(slope) ? medians[i * segments / count]
                                       : medians[left] + slope * (place - (double)left);
        self->sums[i + 1] =
            self->sums[i] +
            (self->series[i] != 0 && !isnan(baseline) ? self->series[i] - baseline : 0);
    }
}

/* Tries the boxcars that start in the first `starts` of the series that is held. */
static void search_block(dedisperser *self, size_t starts) {
    tw_pulse_search *search = self->search;
    size_t count = tw_min(starts + WIDEST, self->held);
    sum_deviations(self, count);
    double white = noise_of(self, count, 1);
    for (size_t width = 1; width <= tw_min(WIDEST, count / BOXCARS_FOR_NOISE);
         width += 1 + width / 4) {
        /* A level that wanders makes wide boxcars noisier than white noise would. */
        double noise = fmax(white * sqrt((double)width), noise_of(self, count, width));
        for (size_t i = 0; noise > 0 && i < starts && i + width <= count; i++) {
            double snr = (self->sums[i + width] - self->sums[i]) / noise;
            double *shown = &search->strongest[(self->searched + i + width / 2) * search->columns /
                                               (uint64_t)search->length];
            *shown = *shown > snr ? *shown : snr;
            if (snr <= search->snr)
                continue;
            search->snr = snr;
            search->width = width;
            self->best_index = self->searched + i;
        }
    }
    self->searched += starts;
    self->held -= starts;
    memmove(self->series, self->series + starts, self->held * sizeof(double));
}

static void dedisperse(void *context, uint64_t index, const float *values) {
    dedisperser *self = context;
    for (size_t i = 0; i < self->selection->axes.channels; i++) {
        struct open_sum *own = &self->ring[(index - self->channels[i].delay) & self->ring_mask];
        float value = standard_value(self, values, i);
        *own = (struct open_sum){own->sum + value, own->channels + (value != 0 ? 1.0F : 0)};
    }
    /* The noise is then the same however many channels are lost. */
    struct open_sum *whole = &self->ring[(index - self->sweep) & self->ring_mask];
    if (index >= self->sweep)
        self->series[self->held++] = (double)(whole->sum / sqrtf(fmaxf(whole->channels, 1)));
    *whole = (struct open_sum){0, 0};
    if (self->held == (size_t)2 * BLOCK)
        search_block(self, BLOCK);
}

/* It may be before the series. */
static int64_t window_start(const dedisperser *self) {
    return (int64_t)self->best_index - (int64_t)(TW_PULSE_BINS / 2 * self->search->width);
}

static void add_to_window(void *context, uint64_t index, const float *values) {
    dedisperser *self = context;
    tw_pulse_search *search = self->search;
    size_t channels = self->selection->axes.channels;
    for (size_t i = 0; i < channels; i++) {
        int64_t place = (int64_t)index - (int64_t)self->channels[i].delay - window_start(self);
        size_t bin = (size_t)place / search->width;
        float value = standard_value(self, values, i);
        if (place < 0 || bin >= TW_PULSE_BINS || value == 0)
            continue;
        search->cells[i * search->subbands / channels][bin] += (double)value;
        self->counts[i * search->subbands / channels][bin]++;
    }
}

/* The subbands are as many as leave the pulse about 3.5 standard deviations in each. */
static twite_status look_closely(dedisperser *self) {
    tw_selection *selection = self->selection;
    tw_pulse_search *search = self->search;
    search->subbands =
        tw_min((size_t)fmin(fmax(search->snr * search->snr / 12, 8), TW_MOST_SUBBANDS),
               selection->axes.channels);
    int64_t start = window_start(self);
    uint64_t first = start > 0 ? (uint64_t)start : 0;
    uint64_t count =
        (uint64_t)(start + (int64_t)(TW_PULSE_BINS * search->width + self->sweep)) - first;
    TW_TRY(tw_scan(selection, first, tw_at_most(count, selection->spectra - first),
                   (tw_channel_range){0, selection->axes.channels},
                   (tw_visitor){add_to_window, self}));
    for (size_t band = 0; band < search->subbands; band++) {
        for (size_t bin = 0; bin < TW_PULSE_BINS; bin++)
            self->room[bin] = search->cells[band][bin] / self->counts[band][bin];
        double level = tw_finite_median(self->room, TW_PULSE_BINS);
        for (size_t bin = 0; bin < TW_PULSE_BINS && !isnan(level); bin++)
            search->cells[band][bin] -= level * self->counts[band][bin];
    }
    for (size_t bin = 0; bin < TW_PULSE_BINS; bin++) {
        double all = 0;
        for (size_t band = 0; band < search->subbands; band++) {
            search->profile[bin] += search->cells[band][bin];
            all += self->counts[band][bin];
            search->cells[band][bin] /= sqrt(self->counts[band][bin]);
        }
        search->profile[bin] /= sqrt(all);
    }
    return TWITE_OK;
}

/* A file whose channels were aligned has only the rest of the dispersion. */
static twite_status set_delays(dedisperser *self) {
    const tw_selection *selection = self->selection;
    const twite_axes *axes = &selection->axes;
    double dm = self->search->dm - (axes->reference_freq > 0 ? axes->dm : 0);
    double top = axes->frequency_start + (double)(axes->channels - 1) * axes->frequency_step;
    double scale = TWITE_DISPERSION_CONSTANT * 1e12 * dm / axes->time_step;
    double lowest = dm == 0 ? 0 : rint(scale * (pow(axes->frequency_start, -2) - pow(top, -2)));
    if (fabs(lowest) + SHORTEST_SERIES > (double)selection->spectra || fabs(lowest) > MOST_SWEEP)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: at this `dm` a pulse takes %.0f spectra to cross the band, %s; give a "
                       "narrower `band`, or more spectra",
                       selection->name, fabs(lowest),
                       fabs(lowest) > MOST_SWEEP ? "and the limit is 2^22"
                                                 : "which leaves too few for a time series");
    self->sweep = (size_t)fabs(lowest);
    for (size_t i = 0; dm != 0 && i < axes->channels; i++) {
        double hertz = axes->frequency_start + (double)i * axes->frequency_step;
        self->channels[i].delay =
            (size_t)(rint(scale * (pow(hertz, -2) - pow(top, -2))) - fmin(lowest, 0));
    }
    self->search->first = (double)selection->first - fmin(lowest, 0);
    if (axes->reference_freq > 0)
        self->search->first -= TWITE_DISPERSION_CONSTANT * 1e12 * axes->dm / axes->time_step *
                               (pow(axes->reference_freq, -2) - pow(top, -2));
    self->search->length = (double)(selection->spectra - self->sweep);
    self->search->columns = tw_at_most(TW_SERIES_COLUMNS, selection->spectra - self->sweep);
    return TWITE_OK;
}

static twite_status prepare(dedisperser *self) {
    const twite_axes *axes = &self->selection->axes;
    const char *name = self->selection->name;
    if (isnan(axes->time_step) ||
        (self->search->dm > 0 && (axes->is_baseband || !(axes->frequency_start > 0))))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: `dm` needs its time step and its frequencies on the sky; make it with "
                       "`rate` and `freq`",
                       name);
    if (axes->channels * axes->products > MOST_VALUES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: `dm` takes up to 2^20 values in a spectrum; give a narrower `band`",
                       name);
    self->channels = tw_arena_array(&self->arena, axes->channels, sizeof(channel));
    if (!self->channels)
        return TWITE_ERROR_MEMORY;
    TW_TRY(set_delays(self));
    self->ring_mask = ((size_t)2 << tw_log2(self->sweep + 1)) - 1;
    self->ring = tw_arena_array(&self->arena, self->ring_mask + 1, sizeof *self->ring);
    double **arrays[] = {&self->series, &self->sums, &self->room};
    for (size_t i = 0; i < TW_COUNT(arrays); i++)
        *arrays[i] = tw_arena_array(&self->arena, 2 * BLOCK + 1, sizeof(double));
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static twite_status search_all(dedisperser *self) {
    tw_selection *selection = self->selection;
    tw_pulse_search *search = self->search;
    tw_channel_range all = {0, selection->axes.channels};
    TW_TRY(prepare(self));
    selection->to_read = 2 * selection->spectra * all.count;
    TW_TRY(tw_scan(selection, 0, selection->spectra, all, (tw_visitor){measure, self}));
    for (channel *own = self->channels; own < self->channels + all.count; own++) {
        double shift = own->sum / own->count;
        double variance = own->squares / own->count - shift * shift;
        own->mean = (float)((double)own->mean + shift);
        own->gain = variance > 0 ? (float)(1 / sqrt(variance)) : 0;
    }
    for (size_t i = 0; i < search->columns; i++)
        search->strongest[i] = NAN;
    TW_TRY(tw_scan(selection, 0, selection->spectra, all, (tw_visitor){dedisperse, self}));
    search_block(self, self->held);
    if (search->width == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its values do not change, so it has no time series",
                       selection->name);
    search->start = search->first + (double)self->best_index;
    return look_closely(self);
}

twite_status tw_search_for_pulse(tw_selection *selection, double dm, tw_pulse_search *search) {
    *search = (tw_pulse_search){.dm = dm};
    dedisperser self = {selection, .search = search};
    twite_status status = search_all(&self);
    tw_arena_free(&self.arena);
    return status;
}
