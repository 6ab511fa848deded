/* The spectrometer's operator where it has a dispersion.
 *
 * A transform's frames are summed into cells: one for its part of each integration that it touches.
 * A cell is laid out as the partial of a plain unit, so the same combiner makes the spectra.
 */
#include <string.h>

#include "core/error.h"
#include "radio/power/aligner.h"
#include "radio/power/spectrometer.h"

/* The cells of a unit take no more than this, unless those of one transform do. */
enum { MOST_PARTIAL_BYTES = 8 << 20, MOST_UNIT_STEPS = 4 << 20 };

/* Kurtosis tests an integration of all frames in parts too. */
enum { PART_FRAMES = 256 };

typedef struct tw_dedispersed {
    tw_convolver convolver;
    tw_aligner *aligner; /* Or NULL. */
    uint64_t cell_frames;
    /* A transform's part of a partial has its cells, and then whether each input was valid. */
    size_t cells_bytes, transform_bytes;
    char *empty_cell;
    tw_transform_count count;
} tw_dedispersed;

static uint64_t position_of(const tw_dedispersed *own, uint64_t transform) {
    return transform * own->convolver.overlap.kept % own->cell_frames;
}

static void add_series(const void *context, const tw_convolved *made) {
    const twite_spectrometer *self = context;
    const tw_dedispersed *own = self->dedispersed;
    const tw_overlap *overlap = &own->convolver.overlap;
    size_t width = overlap->coarse_channels * overlap->channels;
    size_t channel = made->coarse * overlap->channels + made->channel;
    size_t first = made->stream * width + channel;
    char *part = made->partial + made->place * own->transform_bytes;
    for (size_t i = 0; i < own->convolver.joint_streams; i++)
        part[own->cells_bytes + (made->stream + i) * overlap->coarse_channels + made->coarse] = 1;
    tw_sums sums = tw_sums_of(&self->backend, part);
    /* The scratch keeps the end of the segments, for the transform's later series. */
    tw_segment **end = (tw_segment **)(void *)made->scratch;
    tw_segment *segments = (tw_segment *)(end + 1);
    bool shifts_cells = own->aligner && !made->series.offsets;
    uint64_t shift = shifts_cells ? own->cell_frames - (uint64_t)own->aligner->edges[channel] : 0;
    if (made->is_first || shifts_cells)
        *end = tw_cut_evenly(segments, overlap->kept, own->cell_frames,
                             position_of(own, made->transform) + shift);
    tw_cells cells = {segments,
                      *end,
                      (char *)(sums.sums + first),
                      sums.squares ? (char *)((double *)sums.squares + first) : NULL,
                      self->backend.partial_bytes,
                      width,
                      own->aligner && !shifts_cells ? own->aligner->edges + channel : NULL};
    tw_cell_adder_for(&own->convolver, self->layout.crossed, &cells)(&made->series, &cells);
}

static tw_unit_place add(const void *context, const tw_frames *frames, char *scratch) {
    const twite_spectrometer *self = context;
    return tw_convolve(&self->dedispersed->convolver, frames, scratch, add_series, self);
}

static twite_status combine_cells(twite_spectrometer *self, char *cell, const char *valid) {
    const tw_dedispersed *own = self->dedispersed;
    size_t inputs = self->layout.inputs;
    uint64_t rest = own->cell_frames - position_of(own, own->count.all - 1);
    for (size_t left = own->convolver.overlap.kept; left > 0; rest = own->cell_frames) {
        size_t frames = tw_at_most(left, rest);
        tw_sums sums = tw_sums_of(&self->backend, cell);
        for (size_t i = 0; i < inputs; i++)
            sums.valid_frames[i] = valid[i] ? (uint32_t)frames : 0;
        self->combiner.lost_frames += memchr(valid, 0, inputs) ? frames : 0;
        TW_TRY(tw_combiner_add(&self->combiner, &sums, frames));
        cell += self->backend.partial_bytes;
        left -= frames;
    }
    return TWITE_OK;
}

static bool combine_until(twite_spectrometer *self, tw_unit_place end) {
    tw_dedispersed *own = self->dedispersed;
    for (size_t place = 0; tw_take_transform(&own->convolver.overlap, &own->count, end, &place);) {
        char *cells = end.unit->partial + place * own->transform_bytes;
        char *valid = cells + own->cells_bytes;
        twite_status status = own->aligner
                                  ? tw_aligner_add(own->aligner, own->count.all - 1, cells, valid)
                                  : combine_cells(self, cells, valid);
        memset(valid, 0, self->layout.inputs);
        if (status != TWITE_OK)
            return false;
    }
    return true;
}

static bool combine(tw_operator *op, tw_unit *unit) {
    return combine_until((twite_spectrometer *)op, (tw_unit_place){unit, unit->frames});
}

static bool flush(tw_operator *op, tw_unit_place end, bool ended) {
    twite_spectrometer *self = (twite_spectrometer *)op;
    tw_dedispersed *own = self->dedispersed;
    bool goes_on = combine_until(self, end);
    if (!ended || !goes_on)
        return goes_on;
    own->count = (tw_transform_count){0};
    if (own->aligner)
        tw_aligner_restart(own->aligner);
    tw_sums nothing = tw_sums_of(&self->backend, own->empty_cell);
    return tw_combiner_finish(&self->combiner, &nothing, 0) == TWITE_OK;
}

static void destroy(tw_operator *op) {
    twite_spectrometer_destroy((twite_spectrometer *)op);
}

static const tw_operator_kind kind = {"spectrometer", add,  tw_lose_nothing, combine,
                                      flush,          NULL, destroy};

static void size_partials(twite_spectrometer *self) {
    tw_dedispersed *own = self->dedispersed;
    tw_overlap *overlap = &own->convolver.overlap;
    size_t cells = (size_t)((overlap->kept + 2 * own->cell_frames - 2) / own->cell_frames) +
                   (own->aligner != NULL);
    own->cells_bytes = cells * self->backend.partial_bytes;
    own->transform_bytes = tw_round_up(own->cells_bytes + self->layout.inputs, TW_CACHE_LINE);
    tw_overlap_set_unit(overlap,
                        tw_min(MOST_PARTIAL_BYTES / own->transform_bytes,
                               MOST_UNIT_STEPS / (overlap->stride * overlap->geometry.frame_steps)),
                        &self->op);
    self->op.partial_bytes =
        tw_overlap_transforms(overlap, overlap->geometry.unit_frames) * own->transform_bytes;
    self->op.scratch_bytes =
        own->convolver.scratch_bytes + sizeof(tw_segment *) +
        (cells + overlap->kept / TW_MOST_SEGMENT_FRAMES + 1) * sizeof(tw_segment);
}

twite_status tw_dedispersed_plan(twite_spectrometer *self) {
    tw_layout *layout = &self->layout;
    twite_spectrometer_options *options = &layout->options;
    tw_dedispersed *own = self->dedispersed = tw_arena_array(&self->arena, 1, sizeof *own);
    if (!own)
        return TWITE_ERROR_MEMORY;
    tw_convolver *convolver = &own->convolver;
    TW_TRY(tw_overlap_init(&convolver->overlap, options, &layout->geometry));
    /* The DC of complex samples lies between two channels, so its own bin is taken out. */
    convolver->blanks_dc = options->blank_dc;
    options->blank_dc = options->blank_dc && !options->complex_samples;
    convolver->joint_streams = tw_layout_joint_streams(layout);
    own->cell_frames = options->integrate == 0 && options->kurtosis_sigma > 0
                           ? PART_FRAMES
                           : layout->geometry.integration_frames;
    layout->has_real_dc = false;
    tw_geometry_set_unit(&layout->geometry, 1);
    TW_TRY(tw_spectrometer_plan(self, false));
    self->backend.energy = 1;
    if (convolver->overlap.medium.align)
        TW_TRY(
            tw_aligner_create(&self->arena, &convolver->overlap, &self->combiner, &own->aligner));
    TW_TRY(tw_convolver_init(convolver, &self->arena, self->op.isa));
    self->op.kind = &kind;
    size_partials(self);
    tw_threads_plan(&self->threads, &self->op, options->threads);
    own->empty_cell = tw_arena_array(&self->arena, self->backend.partial_bytes, 1);
    return own->empty_cell ? TWITE_OK : TWITE_ERROR_MEMORY;
}
