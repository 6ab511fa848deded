#include "radio/power/aligner.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"

static const tw_layout *layout_of(const tw_aligner *self) {
    return self->combiner->layout;
}

static uint64_t integration(const tw_aligner *self) {
    return layout_of(self)->geometry.integration_frames;
}

static size_t band_channels(const tw_aligner *self) {
    return self->overlap->coarse_channels * self->overlap->channels;
}

twite_status tw_aligner_create(tw_arena *arena, const tw_overlap *overlap, tw_combiner *combiner,
                               tw_aligner **created) {
    const tw_layout *layout = combiner->layout;
    uint64_t frames = layout->geometry.integration_frames;
    if (frames > INT32_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`align` is for spectra of fewer than 2^31 frames, and does nothing for one "
                       "of all; give `tsamp` or `integrate`");
    tw_aligner *self = *created = tw_arena_array(arena, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = (tw_aligner){overlap, combiner,
                         .depth = (size_t)((overlap->sweep + overlap->kept) / frames + 3),
                         .sum_count = layout->planes * overlap->channels,
                         .history = (size_t)((overlap->sweep + frames) / overlap->kept + 4)};
    self->value_count =
        self->sum_count + (combiner->squares ? layout->inputs * overlap->channels : 0);
    TW_TRY(tw_overlap_check_wait(overlap,
                                 sizeof(double) * ((double)self->depth * (double)self->value_count +
                                                   (double)self->history * (double)layout->inputs),
                                 "give a longer `tsamp`, or more frames with `integrate`"));
    self->edges = tw_arena_array(arena, band_channels(self), sizeof *self->edges);
    self->spectra = tw_arena_array(arena, band_channels(self), sizeof *self->spectra);
    self->waiting = tw_arena_array(arena, self->depth * self->value_count, sizeof(double));
    self->losses = tw_arena_array(arena, self->history * layout->inputs, sizeof(uint64_t));
    self->cell = tw_arena_array(arena, combiner->backend->partial_bytes, 1);
    self->counts = tw_arena_array(arena, overlap->channels, sizeof(uint64_t));
    for (size_t channel = 0; channel < band_channels(self) && !arena->failed; channel++) {
        uint64_t advance = tw_overlap_advance(overlap, channel);
        self->edges[channel] = (int32_t)(advance % frames);
        self->spectra[channel] = (uint32_t)(advance / frames);
    }
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* `number` counts the cells from the one before the input's start. */
static void add_cell(tw_aligner *self, uint64_t number, char *cell) {
    tw_sums sums = tw_sums_of(self->combiner->backend, cell);
    size_t width = band_channels(self);
    size_t newest = (size_t)((number + self->depth - 1) % self->depth);
    for (size_t channel = 0; channel < width; channel++) {
        size_t back = self->spectra[channel];
        if (number <= back)
            continue;
        double *row =
            self->waiting + (newest - back + (newest < back ? self->depth : 0)) * self->value_count;
        for (size_t i = channel; i < self->sum_count; i += width)
            row[i] += (double)sums.sums[i];
        for (size_t i = channel; sums.squares && self->sum_count + i < self->value_count;
             i += width)
            row[self->sum_count + i] += ((const double *)sums.squares)[i];
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): its sums are in it.
    memset(cell, 0, self->combiner->backend->partial_bytes);
}

static uint64_t *losses_before(const tw_aligner *self, uint64_t transform) {
    return self->losses + transform % self->history * layout_of(self)->inputs;
}

static uint64_t frames_lost_before(const tw_aligner *self, size_t input, uint64_t frame) {
    size_t kept = self->overlap->kept;
    uint64_t whole = losses_before(self, frame / kept)[input];
    uint64_t part = frame % kept;
    return whole * kept + (part && losses_before(self, frame / kept + 1)[input] > whole ? part : 0);
}

/* The combiner has one count of frames for an input, so each channel's sums are scaled to the mean
 * of their counts. Returns the frames that were lost, rounded up. */
static uint64_t even_out(tw_aligner *self, size_t input, const tw_sums *sums) {
    const tw_layout *layout = layout_of(self);
    size_t channels = self->overlap->channels;
    size_t first = input % self->overlap->coarse_channels * channels;
    uint64_t frames = integration(self);
    uint64_t all = 0;
    for (size_t i = 0; i < channels; i++) {
        uint64_t start =
            (self->next + self->spectra[first + i]) * frames + (uint64_t)self->edges[first + i];
        all += self->counts[i] = frames - (frames_lost_before(self, input, start + frames) -
                                           frames_lost_before(self, input, start));
    }
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is always a channel.
    sums->valid_frames[input] = (uint32_t)((all + channels - 1) / channels);
    for (size_t i = 0; i < channels && all > 0; i++) {
        double scale =
            self->counts[i] ? sums->valid_frames[input] / (double)self->counts[i] : (double)NAN;
        for (size_t plane = input; plane < layout->planes; plane += layout->inputs)
            sums->sums[plane * channels + i] *= (float)scale;
        if (sums->squares)
            ((double *)sums->squares)[input * channels + i] *= scale;
    }
    return frames - all / channels;
}

static twite_status deliver_next(tw_aligner *self) {
    tw_sums sums = tw_sums_of(self->combiner->backend, self->cell);
    double *row = self->waiting + self->next % self->depth * self->value_count;
    uint64_t frames = integration(self);
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t i = 0; i < self->sum_count; i++)
        sums.sums[i] = (float)row[i];
    if (sums.squares)
        memcpy(sums.squares, row + self->sum_count,
               (self->value_count - self->sum_count) * sizeof(double));
    memset(row, 0, self->value_count * sizeof(double));
    uint64_t most_lost = 0;
    for (size_t input = 0; input < layout_of(self)->inputs; input++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a cell has every count.
        sums.valid_frames[input] = (uint32_t)frames;
        if (frames_lost_before(self, input, self->next * frames) ==
            frames_lost_before(self, input, (self->next + 1) * frames + self->overlap->sweep))
            continue;
        uint64_t lost = even_out(self, input, &sums);
        most_lost = lost > most_lost ? lost : most_lost;
    }
    tw_fp_mode_restore(mode);
    self->combiner->lost_frames = most_lost;
    self->next++;
    return tw_combiner_add(self->combiner, &sums, (size_t)frames);
}

twite_status tw_aligner_add(tw_aligner *self, uint64_t transform, char *cells, const char *valid) {
    uint64_t frames = integration(self);
    uint64_t start = transform * self->overlap->kept;
    uint64_t end = start + self->overlap->kept;
    for (size_t i = 0; i < layout_of(self)->inputs; i++)
        losses_before(self, transform + 1)[i] = losses_before(self, transform)[i] + !valid[i];
    tw_fp_mode mode = tw_fp_mode_enter();
    for (uint64_t number = start / frames; number <= (end - 1) / frames + 1; number++) {
        add_cell(self, number, cells);
        cells += self->combiner->backend->partial_bytes;
    }
    tw_fp_mode_restore(mode);
    while ((self->next + 1) * frames + self->overlap->sweep <= end)
        TW_TRY(deliver_next(self));
    return TWITE_OK;
}

void tw_aligner_restart(tw_aligner *self) {
    memset(self->waiting, 0, self->depth * self->value_count * sizeof(double));
    self->next = 0;
}
