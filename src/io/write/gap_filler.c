#include "io/write/gap_filler.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* A gap of w spectra that is filled with a mean of n is a pulse of about sqrt(w / n) sigma. */
enum { STEADY_SPECTRA = 512 };

enum { FEWEST_WAITING = 4, MOST_WAITING = 640, MOST_WAITING_BYTES = 256 << 20 };

/* What waits is lost to a kill. So a spectrum that lacks only a small part, as after most flagging,
 * and which can thus make no pulse in the band's sum, waits no longer than this. */
static const double most_seconds_for_a_small_gap = 4;
enum { SMALL_GAP_PARTS = 16 };

typedef struct tw_waiting_spectrum {
    uint64_t empty_before;
    bool whole; /* It has every value. */
    bool small_gap;
    float weight;
    bool has_dropout; /* It lacks a whole product that has been seen. */
} tw_waiting_spectrum;

twite_status tw_gap_filler_init(tw_gap_filler *self, tw_gap_options options) {
    size_t width = options.products * options.channels;
    double most = MOST_WAITING_BYTES / (double)(width * sizeof(float));
    *self = (tw_gap_filler){options, .width = width,
                            .capacity = (size_t)fmin(fmax(most, FEWEST_WAITING), MOST_WAITING)};
    tw_arena *arena = &self->arena;
    self->waiting = tw_arena_array(arena, self->capacity * width, sizeof(float));
    self->entries = tw_arena_array(arena, self->capacity, sizeof *self->entries);
    self->marked = tw_arena_array(arena, width, sizeof(float));
    self->filled = tw_arena_array(arena, width, sizeof(float));
    self->marked_sum = tw_arena_array(arena, options.channels, sizeof(float));
    self->filled_sum = tw_arena_array(arena, options.channels, sizeof(float));
    self->weights = tw_arena_array(arena, options.channels, sizeof(float));
    return tw_levels_init(&self->levels, arena, width,
                          width - options.signed_products * options.channels);
}

void tw_gap_filler_free(tw_gap_filler *self) {
    tw_arena_free(&self->arena);
    *self = (tw_gap_filler){0};
}

static size_t count_missing(const float *values, size_t count) {
    uint32_t missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += isnan(values[i]) ? 1 : 0;
    return missing;
}

static bool has_stream(const tw_gap_filler *self, const float *values, size_t stream) {
    size_t channels = self->options.channels;
    return count_missing(values + stream * channels, channels) < channels;
}

static bool awaits_streams(const tw_gap_filler *self) {
    return self->options.summed && self->summed_streams < self->options.products;
}

/* The number that the levels gave to the oldest waiting spectrum, or will give to the next. */
static uint64_t oldest_number(const tw_gap_filler *self) {
    return self->levels.spectra - self->count;
}

static float level_at(const tw_gap_filler *self, size_t place) {
    return tw_levels_at(&self->levels, place, oldest_number(self), self->filled[place]);
}

/* A channel that has had no value takes the mean of the nearest below it that has, or else above.
 * A product that has had none takes that of the first that has. */
static void borrow_levels(tw_gap_filler *self, size_t product) {
    const tw_gap_options *options = &self->options;
    size_t first = product * options->channels;
    float known = NAN;
    for (size_t i = 0; i < options->channels && isnan(known); i++)
        known = level_at(self, first + i);
    if (isnan(known) && product >= options->products - options->signed_products)
        known = 0;
    for (size_t i = 0; i < self->levels.powers && isnan(known); i++)
        known = level_at(self, i);
    known = isnan(known) ? 1 : known;
    for (size_t i = first; i < first + options->channels; i++) {
        float own = level_at(self, i);
        known = isnan(own) ? known : own;
        self->filled[i] = isnan(self->filled[i]) ? known : self->filled[i];
    }
}

static void fill(tw_gap_filler *self, const float *values) {
    size_t channels = self->options.channels;
    for (size_t product = 0; product < self->options.products; product++) {
        if (self->summed_streams > 0 && self->streams[product] < TW_STREAM_SUMMED)
            continue;
        for (size_t i = product * channels; i < (product + 1) * channels; i++)
            self->filled[i] = isnan(values[i]) ? level_at(self, i) : values[i];
        if (count_missing(self->filled + product * channels, channels) > 0)
            borrow_levels(self, product);
    }
}

/* In the library's order, so that whole spectra get its bits. */
static const float *add_streams(const tw_gap_filler *self, const float *values,
                                float *restrict sum) {
    size_t channels = self->options.channels;
    if (self->summed_streams == 0)
        return values;
    memset(sum, 0, channels * sizeof(float));
    for (size_t stream = 0; stream < self->options.products; stream++, values += channels) {
        if (self->streams[stream] < TW_STREAM_SUMMED)
            continue;
        for (size_t i = 0; i < channels; i++)
            sum[i] += values[i];
    }
    for (size_t i = 0; self->weighted && i < channels; i++)
        sum[i] *= self->weights[i];
    return sum;
}

/* Spectra have left without this stream, so its whole power would be a step in the sum. */
static void weigh_late_stream(tw_gap_filler *self, size_t late) {
    size_t channels = self->options.channels;
    for (size_t i = 0; i < channels; i++) {
        float others = 0;
        for (size_t stream = 0; stream < self->options.products; stream++)
            others += self->streams[stream] >= TW_STREAM_SUMMED
                          ? level_at(self, stream * channels + i)
                          : 0;
        float share = others / (others + level_at(self, late * channels + i));
        self->weights[i] = (self->weighted ? self->weights[i] : 1) * (share > 0 ? share : 1);
    }
    self->weighted = true;
}

static void admit_streams(tw_gap_filler *self, const float *values) {
    bool late = self->summed_streams > 0;
    for (size_t stream = 0; stream < self->options.products; stream++) {
        if (self->streams[stream] != TW_STREAM_SEEN || (late && !has_stream(self, values, stream)))
            continue;
        if (late)
            weigh_late_stream(self, stream);
        self->streams[stream] = late ? TW_STREAM_LATE : TW_STREAM_SUMMED;
        self->summed_streams++;
    }
}

static twite_status release(tw_gap_filler *self, const float *marked, bool whole, float weight,
                            uint64_t times) {
    const tw_gap_options *options = &self->options;
    if (awaits_streams(self))
        admit_streams(self, marked);
    if (options->fills && whole)
        memcpy(self->filled, marked, self->width * sizeof(float));
    else if (options->fills)
        fill(self, marked);
    marked = add_streams(self, marked, self->marked_sum);
    const float *filled =
        options->fills && !whole ? add_streams(self, self->filled, self->filled_sum) : marked;
    for (; times > 0; times--)
        TW_TRY(options->sink(options->context, marked, options->fills ? filled : NULL, weight));
    return TWITE_OK;
}

static twite_status release_empty(tw_gap_filler *self, uint64_t *count) {
    uint64_t times = *count;
    *count = 0;
    for (size_t i = 0; times > 0 && i < self->width; i++)
        self->marked[i] = NAN;
    return times > 0 ? release(self, self->marked, false, 0, times) : TWITE_OK;
}

static twite_status release_oldest(tw_gap_filler *self) {
    tw_waiting_spectrum *oldest = &self->entries[self->first];
    TW_TRY(release_empty(self, &oldest->empty_before));
    TW_TRY(
        release(self, self->waiting + self->first * self->width, oldest->whole, oldest->weight, 1));
    self->count--;
    /* Starting over keeps a run without gaps in one spectrum's memory. */
    self->first = self->count > 0 ? (self->first + 1) % self->capacity : 0;
    return TWITE_OK;
}

/* For the first sum, until every stream has shown; for a late stream, until its mean is known. */
static bool oldest_awaits_a_stream(const tw_gap_filler *self) {
    if (self->summed_streams == 0)
        return self->seen_streams < self->options.products;
    for (size_t stream = 0; awaits_streams(self) && stream < self->options.products; stream++) {
        if (self->streams[stream] == TW_STREAM_SEEN &&
            has_stream(self, self->waiting + self->first * self->width, stream))
            return true;
    }
    return false;
}

static bool oldest_is_ready(const tw_gap_filler *self) {
    const tw_waiting_spectrum *oldest = &self->entries[self->first];
    const tw_levels *levels = &self->levels;
    if (self->count == self->capacity)
        return true;
    if (oldest_awaits_a_stream(self))
        return false;
    if (!self->options.fills || (oldest->whole && oldest->empty_before == 0))
        return true;
    if (oldest->small_gap && oldest->empty_before == 0 && self->count >= FEWEST_WAITING &&
        (double)self->count * self->options.interval >= most_seconds_for_a_small_gap)
        return true;
    if (oldest->has_dropout && levels->spectra - self->latest_dropout <= TW_LEVELS_DELAY)
        return false;
    return self->count > TW_LEVELS_DELAY &&
           levels->spectra - self->latest_arrival >= STEADY_SPECTRA &&
           (levels->spectra - levels->band_step >= STEADY_SPECTRA ||
            levels->band_step > oldest_number(self) + STEADY_SPECTRA / 2);
}

static void share_flags(const tw_gap_filler *self, const uint8_t *flags, float *values) {
    size_t channels = self->options.channels;
    for (size_t i = 0; i < self->width; i++) {
        for (size_t place = i % channels; flags[i] && place < self->width; place += channels)
            values[place] = NAN;
    }
}

/* Returns whether one has dropped out. */
static bool survey_streams(tw_gap_filler *self, const float *values) {
    bool has_dropout = false;
    for (size_t stream = 0; stream < self->options.products; stream++) {
        bool unseen = self->streams[stream] == TW_STREAM_UNSEEN;
        if (!has_stream(self, values, stream)) {
            has_dropout = has_dropout || !unseen;
        } else if (unseen) {
            self->streams[stream] = TW_STREAM_SEEN;
            self->seen_streams++;
            self->latest_arrival = self->levels.spectra;
        }
    }
    if (has_dropout)
        self->latest_dropout = self->levels.spectra;
    return has_dropout;
}

twite_status tw_gap_filler_add(tw_gap_filler *self, const float *values, const uint8_t *flags,
                               float weight) {
    bool needs_levels = self->options.fills || awaits_streams(self);
    if (!needs_levels && self->count == 0)
        return release(self, values, false, weight, 1);
    size_t slot = (self->first + self->count) % self->capacity;
    float *kept = memcpy(self->waiting + slot * self->width, values, self->width * sizeof(float));
    if (flags && self->options.summed)
        share_flags(self, flags, kept);
    size_t missing = count_missing(kept, self->width);
    if (missing == self->width) {
        self->empty_after++;
    } else {
        bool has_dropout = (missing > 0 || self->seen_streams < self->options.products) &&
                           survey_streams(self, kept);
        self->entries[slot] =
            (tw_waiting_spectrum){self->empty_after, missing == 0,
                                  missing * SMALL_GAP_PARTS <= self->width, weight, has_dropout};
        self->empty_after = 0;
        self->count++;
        tw_levels_add(&self->levels, kept, missing == 0);
    }
    while (self->count > 0 && oldest_is_ready(self))
        TW_TRY(release_oldest(self));
    return self->count == 0 && !self->options.fills ? release_empty(self, &self->empty_after)
                                                    : TWITE_OK;
}

twite_status tw_gap_filler_finish(tw_gap_filler *self) {
    while (self->count > 0)
        TW_TRY(release_oldest(self));
    return release_empty(self, &self->empty_after);
}
