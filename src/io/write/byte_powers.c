/* Scaled rows are written a block at a time, once the block after it has come. If that one does not
 * fit a channel's scale, the level has moved, and the scale changes at the very spectrum where it
 * did. Anything briefer is a glitch or a pulse, and keeps its height. */
#include "io/write/byte_powers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/median.h"
#include "core/memory.h"
#include "io/file/npy.h"
#include "io/write/byte_scales.h"
#include "io/write/codes.h"

static const double block_seconds = 1;
enum { FEWEST_BLOCK_ROWS = 8, MOST_BLOCK_BYTES = 32 << 20, SCREENED_ROWS = 32, SCALE_COLUMNS = 5 };

typedef struct change {
    size_t row, channel;
    tw_byte_scale scale;
} change;

typedef struct tw_byte_scaler {
    tw_arena arena;
    tw_spectra_window window;
    tw_coding_range range;
    uint64_t written;
    float *means, *gains;
    float *sums, *squares; /* For the screening. */
    change *changes;
    tw_byte_scale *measured;
} tw_byte_scaler;

static size_t power_count(const twite_axes *axes) {
    return (axes->products - axes->signed_products) * axes->channels;
}

static double noise_share(const tw_spectra_writer *writer) {
    return 1 / sqrt(fmax((double)writer->axes->integrate, 1) *
                    (double)tw_max(writer->axes->summed_streams, 1));
}

static inline uint8_t to_byte(float level, uint32_t *clipped) {
    return (uint8_t)tw_to_code(level, UINT8_MAX, clipped);
}

static inline uint32_t underflows(float steps, float least_steps) {
    return (uint32_t)((steps > 0) & (steps < least_steps));
}

twite_status tw_write_at_gain(tw_spectra_writer *writer, const float *filled) {
    size_t count = tw_spectra_row_bytes(writer);
    size_t powers = power_count(writer->axes);
    uint8_t *restrict bytes = writer->bytes;
    float gain = (float)writer->storage.gain;
    float least_steps = (float)(0.5 / noise_share(writer));
    uint32_t clipped = 0;
    uint32_t underflowed = 0;
    for (size_t i = 0; i < powers; i++) {
        bytes[i] = to_byte(gain * filled[i], &clipped);
        underflowed += underflows(gain * filled[i], least_steps);
    }
    for (size_t i = powers; i < count; i++)
        bytes[i] = to_byte(gain / 2 * filled[i] + 128, &clipped);
    writer->clipped += clipped;
    writer->underflowed += underflowed;
    return tw_output_write(&writer->file, bytes, count);
}

static twite_status write_oldest(tw_spectra_writer *writer) {
    tw_byte_scaler *self = writer->scaler;
    const float *restrict values = self->window.values + tw_window_row(&self->window, 0);
    const float *restrict means = self->means;
    const float *restrict gains = self->gains;
    uint8_t *restrict bytes = writer->bytes;
    size_t width = self->window.width;
    float least_steps = (float)(0.5 / self->window.noise_share);
    uint32_t clipped = 0;
    uint32_t underflowed = 0;
    size_t bits = writer->storage.bits;
    float highest = self->range.highest;
    for (size_t i = 0; bits <= 8 && i < width; i++)
        bytes[i] =
            (uint8_t)tw_to_code((values[i] - means[i]) * gains[i] + highest / 2, highest, &clipped);
    for (size_t i = 0; bits == 16 && i < width; i++) {
        uint16_t code = (uint16_t)tw_to_code((values[i] - means[i]) * gains[i] + highest / 2,
                                             highest, &clipped);
        memcpy(bytes + i * sizeof code, &code, sizeof code);
    }
    tw_pack_codes(bytes, width, bits, false);
    /* With fewer bits a step is about the noise by design. */
    for (size_t i = 0, powers = bits >= 8 ? power_count(writer->axes) : 0; i < powers; i++)
        underflowed += underflows(values[i] * gains[i], least_steps);
    writer->clipped += clipped;
    writer->underflowed += underflowed;
    self->window.first = (self->window.first + 1) % self->window.capacity;
    self->window.count--;
    self->written++;
    return tw_output_write(&writer->file, bytes, tw_spectra_row_bytes(writer));
}

twite_status tw_count_scales(tw_spectra_writer *writer) {
    tw_output_file *file = &writer->side_file;
    char header[TW_NPY_HEADER_BYTES];
    uint64_t bytes = file->size > 0 ? file->size - sizeof header : 0;
    uint64_t shape[] = {bytes / (SCALE_COLUMNS * sizeof(double)), SCALE_COLUMNS};
    tw_npy_header(header, "<f8", shape, 2);
    TW_TRY(tw_output_flush(file));
    return tw_output_set_header(file, header, sizeof header);
}

/* From the oldest row on. */
static twite_status set_scale(tw_spectra_writer *writer, size_t channel, tw_byte_scale scale) {
    tw_byte_scaler *self = writer->scaler;
    self->means[channel] = scale.mean;
    self->gains[channel] = self->range.steps_a_sigma / scale.sigma;
    if (!writer->side_file.name)
        return TWITE_OK;
    if (writer->side_file.size == 0)
        TW_TRY(tw_count_scales(writer));
    double step = 1 / (double)self->gains[channel];
    size_t product = channel / writer->axes->channels;
    const double row[SCALE_COLUMNS] = {
        (double)self->written, (double)product, (double)(channel % writer->axes->channels),
        (double)scale.mean - (double)self->range.highest / 2 * step, step};
    return tw_output_write(&writer->side_file, row, sizeof row);
}

static tw_byte_scale scale_in_use(const tw_byte_scaler *self, size_t channel) {
    return (tw_byte_scale){self->means[channel], self->range.steps_a_sigma / self->gains[channel]};
}

/* From the oldest `rows`. */
static twite_status set_all_scales(tw_spectra_writer *writer, size_t rows) {
    const tw_spectra_window *window = &writer->scaler->window;
    tw_byte_scale *scales = writer->scaler->measured;
    for (size_t channel = 0; channel < window->width; channel++) {
        scales[channel] =
            tw_guess_scale(window, window->values[tw_window_row(window, 0) + channel]);
        if (!tw_measure_scale(window, channel, 0, rows, &scales[channel]))
            tw_measure_scale(window, channel, 0, window->count, &scales[channel]);
    }
    for (size_t channel = 0; channel < window->width; channel++)
        TW_TRY(set_scale(writer, channel,
                         (tw_byte_scale){scales[channel].mean,
                                         tw_unbiased_sigma(window, scales, channel, rows)}));
    return TWITE_OK;
}

/* Sums the bounded deviations of some rows, which is far quicker than measuring every channel.
 * Returns how many rows. */
static float screen(tw_byte_scaler *self, size_t first, size_t end) {
    size_t width = self->window.width;
    float *restrict sums = memset(self->sums, 0, width * sizeof(float));
    float *restrict squares = memset(self->squares, 0, width * sizeof(float));
    float sigmas_a_step = 1 / self->range.steps_a_sigma;
    float rows = 0;
    for (size_t row = first; row < end; row += tw_divide_up(end - first, SCREENED_ROWS)) {
        const float *values = self->window.values + tw_window_row(&self->window, row);
        for (size_t i = 0; i < width; i++) {
            float sigmas = (values[i] - self->means[i]) * self->gains[i] * sigmas_a_step;
            sigmas = sigmas > -4 ? sigmas : -4;
            sigmas = sigmas < 4 ? sigmas : 4;
            sums[i] += sigmas;
            squares[i] += sigmas * sigmas;
        }
        rows++;
    }
    return rows;
}

static int by_row_and_channel(const void *a, const void *b) {
    const change *left = a;
    const change *right = b;
    if (left->row != right->row)
        return left->row < right->row ? -1 : 1;
    return left->channel < right->channel ? -1 : 1;
}

/* Whether the rows from `first` up to `end` need a scale of their own, which is then `own`. */
static bool misfits(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                    tw_byte_scale scale, tw_byte_scale *own) {
    return first < end && tw_measure_scale(window, channel, first, end, own) &&
           !tw_scale_fits(window, scale, *own, end - first);
}

/* A level may move in two steps that are close together. Returns the number of changes. */
static size_t place_changes(const tw_spectra_window *window, size_t channel, size_t end,
                            tw_byte_scale in_use, tw_byte_scale next, change changes[2]) {
    size_t row = tw_find_change(window, channel, 0, end, in_use, next);
    size_t near = tw_max(end / 32, 2 * (size_t)FEWEST_BLOCK_ROWS);
    size_t below = row;
    size_t above = row;
    for (size_t found = 0; below > 0 && found < near;)
        found += !window->missing[tw_window_row(window, --below) + channel];
    for (size_t found = 0; above < end && found < near;)
        found += !window->missing[tw_window_row(window, above++) + channel];
    tw_byte_scale between = next;
    changes[0] = changes[1] = (change){row, channel, next};
    if (below > 0 && misfits(window, channel, below, row, in_use, &between))
        changes[0].row = tw_find_change(window, channel, 0, row, in_use, between);
    else if (above < end && misfits(window, channel, row, above, next, &between))
        changes[1].row = tw_find_change(window, channel, row, end, between, next);
    if (changes[0].row == changes[1].row)
        return 1;
    changes[0].scale = between;
    return 2;
}

/* Judges by the rows from `ahead` up to `end`. Returns the number of changes, which are in order.
 */
static size_t find_changes(tw_byte_scaler *self, size_t ahead, size_t end) {
    float rows = screen(self, ahead, end);
    size_t count = 0;
    for (size_t channel = 0; channel < self->window.width; channel++) {
        float mean = self->sums[channel] / rows;
        float square = self->squares[channel] / rows;
        tw_byte_scale in_use = scale_in_use(self, channel);
        tw_byte_scale next = in_use;
        if ((square >= 2 || square - mean * mean <= 0.25F ||
             (self->window.is_narrow && fabsf(mean) > 0.5F)) &&
            misfits(&self->window, channel, ahead, end, in_use, &next))
            count +=
                place_changes(&self->window, channel, end, in_use, next, self->changes + count);
    }
    qsort(self->changes, count, sizeof(change), by_row_and_channel);
    return count;
}

/* Channels that each found their own row for a step of the whole band would smear it into a pulse,
 * so some of them vote. The new level lasts from `rows[0]` up to `rows[1]`. */
static bool find_band_step(const tw_byte_scaler *self, size_t ahead, size_t end, size_t rows[2]) {
    enum { FEWEST_VOTERS = 4, MOST_VOTERS = 63 };
    const tw_spectra_window *window = &self->window;
    double firsts[MOST_VOTERS];
    double lasts[MOST_VOTERS];
    size_t voters = 0;
    size_t rises = 0;
    size_t falls = 0;
    for (size_t channel = 0; channel < window->powers;
         channel += tw_divide_up(window->powers, MOST_VOTERS)) {
        tw_byte_scale in_use = scale_in_use(self, channel);
        tw_byte_scale next = in_use;
        voters += tw_measure_scale(window, channel, ahead, end, &next);
        bool rose = next.mean > in_use.mean + in_use.sigma;
        if (!rose && next.mean >= in_use.mean - in_use.sigma && next.sigma >= in_use.sigma / 2)
            continue;
        change changes[2];
        size_t count = place_changes(window, channel, end, in_use, next, changes);
        firsts[rises + falls] = (double)changes[0].row;
        lasts[rises + falls] = (double)(count == 2 ? changes[1].row : end);
        ++*(rose ? &rises : &falls);
    }
    if (voters < FEWEST_VOTERS || 2 * tw_max(rises, falls) <= voters)
        return false;
    rows[0] = (size_t)tw_median(firsts, rises + falls);
    rows[1] = (size_t)tw_median(lasts, rises + falls);
    return rows[0] < rows[1];
}

/* Writes one block if there are two, and otherwise all the rows. */
static twite_status write_block(tw_spectra_writer *writer, size_t block) {
    tw_byte_scaler *self = writer->scaler;
    size_t end = tw_min(self->window.count, 2 * block);
    size_t rows = end == 2 * block ? block : end;
    block = tw_min(block, end);
    if (self->written == 0)
        TW_TRY(set_all_scales(writer, block));
    bool judges = end > block || self->written > 0;
    size_t level[2] = {end, end};
    bool band_steps = judges && find_band_step(self, end - block, end, level);
    if (band_steps && level[0] < rows) {
        for (size_t row = 0; row < level[0]; row++)
            TW_TRY(write_oldest(writer));
        TW_TRY(set_all_scales(writer, level[1] - level[0]));
        rows -= level[0];
        end -= level[0];
    } else if (band_steps) {
        end = level[0];
    }
    size_t count = judges ? find_changes(self, end - tw_min(block, end), end) : 0;
    const change *next = self->changes;
    for (size_t row = 0; row < rows; row++) {
        for (; next < self->changes + count && next->row == row; next++)
            TW_TRY(set_scale(writer, next->channel, next->scale));
        TW_TRY(write_oldest(writer));
    }
    return TWITE_OK;
}

static twite_status make_scaler(tw_spectra_writer *writer) {
    tw_byte_scaler *self = writer->scaler = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->range = tw_coding_range_of(writer->storage.bits);
    size_t width = tw_axes_numbers(writer->axes);
    double rows = fmin(block_seconds / writer->axes->time_step,
                       MOST_BLOCK_BYTES / (double)(width * sizeof(float)));
    size_t capacity = 2 * (size_t)fmax(rows, FEWEST_BLOCK_ROWS);
    tw_arena *arena = &self->arena;
    self->window = (tw_spectra_window){tw_arena_array(arena, capacity * width, sizeof(float)),
                                       tw_arena_array(arena, capacity * width, sizeof(bool)),
                                       width,
                                       capacity,
                                       .noise_share = noise_share(writer),
                                       .powers = power_count(writer->axes),
                                       .channels = writer->axes->channels,
                                       .is_narrow = writer->storage.bits == 2};
    self->means = tw_arena_array(arena, width, sizeof(float));
    self->gains = tw_arena_array(arena, width, sizeof(float));
    self->sums = tw_arena_array(arena, width, sizeof(float));
    self->squares = tw_arena_array(arena, width, sizeof(float));
    self->measured = tw_arena_array(arena, width, sizeof(tw_byte_scale));
    self->changes = tw_arena_array(arena, 2 * width, sizeof(change));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

twite_status tw_write_scaled(tw_spectra_writer *writer, const float *marked, const float *filled) {
    if (!writer->scaler)
        TW_TRY(make_scaler(writer));
    tw_spectra_window *window = &writer->scaler->window;
    size_t place = tw_window_row(window, window->count++);
    memcpy(window->values + place, filled, window->width * sizeof(float));
    bool *restrict missing = window->missing + place;
    for (size_t i = 0, width = window->width; i < width; i++)
        missing[i] = isnan(marked[i]);
    return window->count == window->capacity ? write_block(writer, window->capacity / 2) : TWITE_OK;
}

twite_status tw_finish_scaled(tw_spectra_writer *writer) {
    tw_byte_scaler *self = writer->scaler;
    if (!self)
        return TWITE_OK;
    /* Smaller blocks follow a step that a short file, or its end, has too little room after. */
    size_t block = tw_max(self->window.count / 8, FEWEST_BLOCK_ROWS);
    twite_status status = TWITE_OK;
    while (self->window.count > 0 && status == TWITE_OK)
        status = write_block(writer, block);
    tw_arena_free(&self->arena);
    free(self);
    writer->scaler = NULL;
    return status;
}
