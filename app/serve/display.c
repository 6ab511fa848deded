#include "app/serve/display.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/fit/bandpass.h"

enum { HISTORY_BYTES = 32 << 20, MOST_ROWS = 300 };

/* A row is the difference of two drafts, whose floats must still tell it to 0.01 dB. */
static const double least_draft_growth = 5e-5;

twite_status tw_display_begin(tw_display *self, const twite_axes *axes) {
    size_t channels = axes->channels;
    if (self->channels > 0 && channels != self->channels)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "the page ends, since the new tuning has more or fewer channels in `band`");
    self->starts_again = true;
    self->seconds = self->drafted_weight = self->drafted_frames = self->row_frames = 0;
    self->row_weights = (tw_display_weights){0, false};
    if (self->channels > 0) {
        memset(self->row_sums, 0, channels * sizeof *self->row_sums);
        memset(self->row_missed, 0, channels * sizeof *self->row_missed);
        return TWITE_OK;
    }
    tw_arena *arena = &self->arena;
    pthread_mutex_lock(&self->lock);
    self->row_capacity = tw_clamp(HISTORY_BYTES / sizeof(tw_power_code) / channels, 1, MOST_ROWS);
    self->row_sums = tw_arena_array(arena, channels, sizeof(float));
    self->row_missed = tw_arena_array(arena, channels, sizeof(float));
    self->sums = tw_arena_array(arena, channels, sizeof(double));
    self->missed = tw_arena_array(arena, channels, sizeof(double));
    self->drafted = tw_arena_array(arena, channels, sizeof(double));
    self->average = tw_arena_array(arena, channels, sizeof(float));
    self->rows = tw_arena_array(arena, self->row_capacity * channels, sizeof(tw_power_code));
    self->row_seconds = tw_arena_array(arena, self->row_capacity, sizeof(double));
    self->channels = arena->failed ? 0 : channels;
    pthread_mutex_unlock(&self->lock);
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* Returns whether any value is NaN. It works on their bits, so that the compiler vectorises it. */
static bool add_values(float *restrict sums, const float *restrict values, size_t count,
                       float weight) {
    int32_t any_missing = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits = 0;
        float value = 0;
        memcpy(&bits, &values[i], sizeof bits);
        int32_t is_missing = -((bits & INT32_MAX) >= 0x7F800000);
        any_missing |= is_missing;
        bits &= ~is_missing;
        memcpy(&value, &bits, sizeof value);
        sums[i] += weight * value;
    }
    return any_missing != 0;
}

/* The display is of the sum of the products that are powers. */
static void add_spectrum(tw_display *self, size_t products, const float *values, double weight) {
    self->row_weights.all += weight;
    for (size_t product = 0; product < products && weight > 0; product++) {
        const float *own = values + product * self->channels;
        if (!add_values(self->row_sums, own, self->channels, (float)weight))
            continue;
        self->row_weights.has_missed = true;
        for (size_t i = 0; i < self->channels; i++)
            self->row_missed[i] += isfinite(own[i]) ? 0 : (float)(weight / (double)products);
    }
}

/* A draft is the mean of all frames so far, so what is new is its difference from the last. */
static void add_draft(tw_display *self, size_t products, const float *values, double weight) {
    double added = weight - self->drafted_weight;
    self->row_weights.all += added;
    for (size_t i = 0; i < self->channels; i++) {
        double sum = 0;
        for (size_t product = 0; product < products; product++)
            sum += weight * (double)values[product * self->channels + i];
        double growth = self->drafted_weight > 0 ? sum - self->drafted[i] : sum;
        self->drafted[i] = sum;
        if (isfinite(growth)) {
            self->row_sums[i] += (float)growth;
        } else {
            self->row_missed[i] += (float)added;
            self->row_weights.has_missed = true;
        }
    }
    self->drafted_weight = weight;
}

void tw_display_add(tw_display *self, const twite_axes *axes, const twite_block *block) {
    size_t products = axes->products - axes->signed_products;
    double frames = (double)axes->integrate;
    double weight = frames * (double)block->weights[0];
    if (block->is_draft && frames - self->drafted_frames <= least_draft_growth * frames)
        return;
    self->frame_seconds = axes->time_step / frames;
    self->seconds = (double)(block->index + 1) * axes->time_step;
    self->row_frames += block->is_draft ? frames - self->drafted_frames : frames;
    self->drafted_frames = frames;
    (block->is_draft ? add_draft : add_spectrum)(self, products, block->values, weight);
}

static tw_power_code code_of(float power) {
    int32_t bits = 0;
    memcpy(&bits, &power, sizeof bits);
    int32_t code = (bits >> 15) + (bits >> 14 & 1);
    return (tw_power_code)(code < 1 ? 1 : code > UINT16_MAX ? UINT16_MAX : code);
}

/* Rounding may leave a trace of the weight of a channel that has had no value. */
static bool has_value(double weight, double missed) {
    return weight - missed > 1e-3 * weight;
}

static void make_row(tw_display *self, tw_power_code *row) {
    double weight = self->row_weights.all;
    float scale = (float)(1 / weight);
    if (weight > 0 && !self->row_weights.has_missed) {
        for (size_t i = 0; i < self->channels; i++)
            row[i] = code_of(scale * self->row_sums[i]);
        return;
    }
    for (size_t i = 0; i < self->channels; i++) {
        double missed = self->row_missed[i];
        row[i] = weight > 0 && has_value(weight, missed)
                     ? code_of((float)((double)self->row_sums[i] / (weight - missed)))
                     : 0;
        self->missed[i] += missed;
        self->row_missed[i] = 0;
    }
}

static void update_average(tw_display *self) {
    double weight = self->weights.all += self->row_weights.all;
    double scale = weight > 0 ? 1 / weight : 0;
    self->weights.has_missed |= self->row_weights.has_missed;
    for (size_t i = 0; i < self->channels; i++) {
        self->sums[i] += (double)self->row_sums[i];
        self->row_sums[i] = 0;
        self->average[i] = (float)(scale * self->sums[i]);
    }
    for (size_t i = 0; i < self->channels && self->weights.has_missed; i++)
        self->average[i] = has_value(weight, self->missed[i])
                               ? (float)(self->sums[i] / (weight - self->missed[i]))
                               : 0;
    self->average_seconds = weight * self->frame_seconds;
}

void tw_display_publish(tw_display *self) {
    if (self->row_frames == 0)
        return;
    if (atomic_exchange(&self->must_reset, false) || self->starts_again) {
        memset(self->sums, 0, self->channels * sizeof *self->sums);
        if (self->weights.has_missed)
            memset(self->missed, 0, self->channels * sizeof *self->missed);
        self->weights = (tw_display_weights){0, false};
    }
    self->first_row = self->starts_again ? self->row_count : self->first_row;
    self->starts_again = false;
    size_t place = (size_t)(self->row_count++ % self->row_capacity);
    self->row_seconds[place] = self->seconds;
    make_row(self, self->rows + place * self->channels);
    update_average(self);
    self->lost_share = fmax(1 - self->row_weights.all / self->row_frames, 0);
    self->row_weights = (tw_display_weights){0, false};
    self->row_frames = 0;
}

static size_t edge_of(const tw_display_request *request, size_t column) {
    return request->first + (size_t)((uint64_t)column * request->count / request->columns);
}

static void extract_row(const tw_power_code *row, const tw_display_request *request,
                        tw_power_code *columns) {
    for (size_t column = 0; column < request->columns; column++) {
        tw_power_code strongest = 0;
        for (size_t i = edge_of(request, column), end = edge_of(request, column + 1); i < end; i++)
            strongest = row[i] > strongest ? row[i] : strongest;
        columns[column] = strongest;
    }
}

static int compare_floats(const void *first, const void *second) {
    const float *a = first;
    const float *b = second;
    return (*a > *b) - (*a < *b);
}

/* The dB by which a column's strongest channel usually exceeds its mean. In noise that depends on
 * the frames of a row, so a waterfall would have stripes unless it took this off. */
static double usual_excess(const tw_power_code *row, const tw_display_request *request,
                           const tw_power_code *columns) {
    enum { SAMPLED_COLUMNS = 128, CODES_AN_OCTAVE = 256 };
    float excesses[SAMPLED_COLUMNS];
    size_t count = 0;
    for (size_t column = 0; column < request->columns;
         column += tw_divide_up(request->columns, SAMPLED_COLUMNS)) {
        uint64_t sum = 0;
        uint32_t values = 0;
        for (size_t i = edge_of(request, column), end = edge_of(request, column + 1); i < end;
             i++) {
            sum += row[i];
            values += row[i] != 0;
        }
        if (values > 0)
            excesses[count++] = (float)(columns[column] - (double)sum / values);
    }
    qsort(excesses, count, sizeof *excesses, compare_floats);
    return count > 0 ? (double)excesses[count / 2] * 10 * log10(2) / CODES_AN_OCTAVE : 0;
}

/* Powers order as their bits do, and integers are compared in vectors. */
static void extract_average(const float *average, const tw_display_request *request, float *powers,
                            uint32_t *channels) {
    for (size_t column = 0; column < request->columns; column++) {
        size_t first = edge_of(request, column);
        int32_t strongest = INT32_MIN;
        int32_t bits = 0;
        for (size_t i = first, end = edge_of(request, column + 1); i < end; i++) {
            memcpy(&bits, &average[i], sizeof bits);
            strongest = bits > strongest ? bits : strongest;
        }
        while (memcpy(&bits, &average[first], sizeof bits), bits != strongest)
            first++;
        powers[column] = average[first];
        channels[column] = (uint32_t)first;
    }
}

char *tw_display_extract(const tw_display *self, tw_display_request request, size_t *bytes) {
    if (self->row_count == 0)
        return NULL;
    request.first = tw_min(request.first, self->channels - 1);
    request.count = tw_clamp(request.count, 1, self->channels - request.first);
    request.columns = tw_clamp(request.columns, 1, tw_min(request.count, TW_MOST_DISPLAY_COLUMNS));
    /* The newest row is always given. */
    size_t rows = tw_at_most(self->row_capacity, self->row_count - self->first_row);
    if (request.after_row <= self->row_count)
        rows = tw_max(tw_at_most(rows, self->row_count - request.after_row), 1);
    const double head[] = {(double)request.first,   (double)request.count,
                           (double)request.columns, (double)self->first_row,
                           (double)self->row_count, (double)rows,
                           self->average_seconds};
    *bytes = sizeof head + 2 * rows * sizeof(double) +
             request.columns * (sizeof(float) + sizeof(uint32_t) + rows * sizeof(tw_power_code));
    double *reply = malloc(*bytes);
    if (!reply)
        return NULL;
    double *seconds = mempcpy(reply, head, sizeof head);
    double *excesses = seconds + rows;
    float *powers = (float *)(excesses + rows);
    uint32_t *channels = (uint32_t *)(powers + request.columns);
    tw_power_code *codes = (tw_power_code *)(channels + request.columns);
    extract_average(self->average, &request, powers, channels);
    for (size_t i = 0; i < rows; i++) {
        size_t place = (size_t)((self->row_count - rows + i) % self->row_capacity);
        seconds[i] = self->row_seconds[place];
        const tw_power_code *row = self->rows + place * self->channels;
        extract_row(row, &request, codes + i * request.columns);
        excesses[i] = usual_excess(row, &request, codes + i * request.columns);
    }
    return (char *)reply;
}

size_t tw_display_bandpass(const tw_display *self, double decibels[TW_BANDPASS_POINTS]) {
    tw_display_request parts = {
        0, self->channels,
        .columns = self->row_count ? tw_min(self->channels, TW_BANDPASS_POINTS) : 0};
    for (size_t part = 0; part < parts.columns; part++) {
        double sum = 0;
        double count = 0;
        for (size_t i = edge_of(&parts, part), end = edge_of(&parts, part + 1); i < end; i++) {
            sum += (double)self->average[i];
            count += self->average[i] > 0;
        }
        decibels[part] = 10 * log10(sum / count);
    }
    if (parts.columns > 0)
        tw_smooth_bandpass(decibels, parts.columns);
    return parts.columns;
}
