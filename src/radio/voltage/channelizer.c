/* The operator that gives the complex spectrum of every frame, with its engine. A unit's partial is
 * its count of clipped parts, and then the arrays of its rows. */
#include "twite/channelizer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "core/sized.h"
#include "radio/filterbank/frames.h"
#include "radio/filterbank/window.h"
#include "radio/voltage/check.h"
#include "radio/voltage/dedispersed.h"
#include "radio/voltage/gain.h"
#include "stream/scheduler.h"
#include "stream/threads.h"

/* A unit has this many bytes of samples, or one frame. It is still in L2 when it is transformed,
 * and has values enough for a steady gain. */
enum { UNIT_BYTES = 256 << 10 };

/* Nothing is delivered before there is a gain, so the wait for the end of silence has a limit. */
enum { MOST_SILENT_BYTES = 64 << 20 };

struct twite_channelizer {
    tw_operator op;
    twite_channelizer_options options;
    tw_arena arena;
    tw_row_plan plan;
    size_t values_offset, exact_offset;
    tw_threads threads;
    twite_engine engine;
    tw_dedispersed_voltages *feeder; /* Or NULL. It then takes the samples, and feeds the engine. */
    double gain;
    tw_rows ahead; /* For choosing the gain: a unit's rows in floats. */
    tw_magnitudes *magnitudes;
    tw_voltage_check check;
    twite_channelizer_totals totals;
    uint64_t blank_frames; /* Before the first that tells the gain. */
    uint64_t delivered;
    size_t delivered_of_unit; /* By a flush. */
    bool has_ended;
};

static tw_rows rows_at(const twite_channelizer *self, tw_unit_place place) {
    char *partial = place.unit->partial;
    tw_rows rows = {self->options.bits, partial + self->values_offset,
                    (uint8_t *)partial + sizeof(uint64_t),
                    self->options.bits == 8 ? (void *)(partial + self->exact_offset) : NULL};
    return tw_rows_from(&self->plan, rows, place.frame);
}

static uint64_t *clipped_in(const tw_unit *unit) {
    return (void *)unit->partial;
}

static tw_unit_place add(const void *context, const tw_frames *frames, char *scratch) {
    const twite_channelizer *self = context;
    tw_unit_place place = frames->place;
    for (size_t done = 0, count = 0; done < frames->count; done += count) {
        count = tw_min(tw_unit_rest(place), frames->count - done);
        *clipped_in(place.unit) += tw_make_rows(&self->plan, frames->ring, done, count, self->gain,
                                                rows_at(self, place), scratch);
        tw_unit_advance(&place, count);
    }
    return place;
}

static void lose(const tw_operator *op, tw_unit_place place, size_t frames) {
    const twite_channelizer *self = (const twite_channelizer *)op;
    tw_lose_rows(&self->plan, rows_at(self, place), 0, frames * self->plan.inputs);
}

/* The totals of an input that has ended stay until the next has frames, or ends too. */
static void resume(twite_channelizer *self) {
    if (!self->has_ended)
        return;
    self->has_ended = false;
    self->totals = (twite_channelizer_totals){0};
    self->check.totals = (tw_check_totals){0};
    self->delivered = 0;
}

/* It puts the `lost` of twite_voltages in place of the first states. */
static void count_frames(twite_channelizer *self, uint8_t *states, size_t frames) {
    for (size_t frame = 0; frame < frames; frame++) {
        size_t valid = 0;
        for (size_t i = 0; i < self->plan.inputs; i++)
            valid += states[frame * self->plan.inputs + i] != TW_ROW_LOST;
        self->totals.valid_rows += valid;
        states[frame] = valid < self->plan.inputs;
        self->totals.lost_frames += states[frame];
    }
}

static bool deliver(twite_channelizer *self, const void *values, const uint8_t *lost,
                    size_t frames) {
    const tw_geometry *geometry = &self->plan.geometry;
    twite_voltages voltages = {self->delivered,
                               frames,
                               geometry->streams,
                               geometry->coarse_channels * geometry->shape.channels,
                               values,
                               self->gain,
                               lost};
    self->delivered += frames;
    return self->options.sink(self->options.sink_context, &voltages) == 0;
}

/* Delivers the frames of a unit that come before `end`, and have not been delivered. */
static bool deliver_until(twite_channelizer *self, tw_unit_place end) {
    size_t frames = end.frame - self->delivered_of_unit;
    if (frames == 0)
        return true;
    resume(self);
    tw_rows rows = rows_at(self, (tw_unit_place){end.unit, self->delivered_of_unit});
    self->delivered_of_unit = end.frame < end.unit->frames ? end.frame : 0;
    self->totals.clipped += *clipped_in(end.unit);
    *clipped_in(end.unit) = 0;
    if (rows.bits == 8)
        tw_voltage_check_add(&self->check, rows, frames);
    count_frames(self, rows.states, frames);
    return deliver(self, rows.values, rows.states, frames);
}

static bool combine(tw_operator *op, tw_unit *unit) {
    return deliver_until((twite_channelizer *)op, (tw_unit_place){unit, unit->frames});
}

static bool flush(tw_operator *op, tw_unit_place end, bool ended) {
    twite_channelizer *self = (twite_channelizer *)op;
    bool goes_on = deliver_until(self, end);
    if (!ended)
        return goes_on;
    resume(self);
    if (self->options.bits == 8)
        tw_voltage_check_finish(&self->check);
    self->delivered_of_unit = 0;
    self->has_ended = true;
    op->looks_ahead = self->options.gain == 0;
    return goes_on;
}

/* The gain comes from the frames that start with the first that is not blank. Those before it are
 * zeros at any gain, so their number is all that is kept. */
static bool look_ahead(tw_operator *op, const tw_ring *ring, size_t *passed) {
    twite_channelizer *self = (twite_channelizer *)op;
    const tw_row_plan *plan = &self->plan;
    const tw_frame_shape *shape = &plan->geometry.shape;
    size_t frames = tw_ring_frames(ring, shape->taps);
    const float *values = (const void *)self->ahead.values;
    resume(self);
    tw_make_rows(plan, ring, 0, frames, 1, self->ahead, self->threads.workers[0].scratch);
    size_t blank_rows = 0;
    while (self->totals.valid_rows * tw_block_bytes(shape) < MOST_SILENT_BYTES &&
           blank_rows < frames * plan->inputs &&
           tw_row_is_blank(values + blank_rows * 2 * shape->channels, shape->channels))
        blank_rows++;
    *passed = blank_rows / plan->inputs;
    count_frames(self, self->ahead.states, *passed);
    self->blank_frames += *passed;
    if (*passed > 0)
        return true;

    op->looks_ahead = false;
    self->gain = tw_choose_gain(self->magnitudes, shape, self->options.sample_scale, values,
                                frames * plan->inputs);
    uint64_t blank = frames > 0 || self->totals.valid_rows > 0 ? self->blank_frames : 0;
    self->blank_frames = 0;
    memset(self->ahead.values, 0,
           plan->geometry.unit_frames * plan->inputs * tw_row_bytes(plan, 8));
    /* Blank frames were only counted, so the lost ones are said to be the first. */
    uint64_t lost = self->totals.lost_frames;
    for (size_t count = 0; blank > 0; blank -= count) {
        count = tw_at_most(plan->geometry.unit_frames, blank);
        for (size_t i = 0; i < count; i++)
            lost -= self->ahead.states[i] = lost > 0;
        if (!deliver(self, self->ahead.values, self->ahead.states, count))
            return false;
    }
    return true;
}

static void destroy(tw_operator *op) {
    twite_channelizer_destroy((twite_channelizer *)op);
}

static const tw_operator_kind kind = {"channelizer", add,        lose,   combine,
                                      flush,         look_ahead, destroy};

/* The channelizer's own engine is left with rows of floats that are bins already. */
static twite_status plan_feeder(twite_channelizer *self, const twite_spectrometer_options *frames) {
    tw_geometry *geometry = &self->plan.geometry;
    self->feeder = tw_arena_array(&self->arena, 1, sizeof *self->feeder);
    if (!self->feeder)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_overlap_init(&self->feeder->convolver.overlap, frames, geometry));
    self->feeder->rows = &self->engine;
    self->feeder->missing = self->options.bits == 8 ? 0 : NAN;
    self->plan.has_bins = true;
    return tw_settle_frames(
        &(twite_spectrometer_options){.channels = frames->channels,
                                      .streams = frames->streams,
                                      .coarse_channels = frames->coarse_channels,
                                      .sample_type = TWITE_SAMPLE_F32},
        geometry);
}

static twite_status read_options(twite_channelizer *self, const twite_channelizer_options *given) {
    twite_channelizer_options *options = &self->options;
    TW_TRY(tw_sized_read(options, sizeof *options,
                         TW_SIZE_THROUGH(twite_channelizer_options, judges_clipping), given,
                         "options"));
    twite_spectrometer_options frames = {.channels = options->channels,
                                         .taps = options->taps,
                                         .streams = options->streams,
                                         .coarse_channels = options->coarse_channels,
                                         .threads = options->threads,
                                         .sample_type = options->sample_type,
                                         .complex_samples = options->complex_samples,
                                         .window = options->window,
                                         .precision = options->precision,
                                         .sample_scale = options->sample_scale,
                                         .lower_sideband = options->lower_sideband,
                                         .dispersion = options->dispersion};
    TW_TRY(tw_settle_frames(&frames, &self->plan.geometry));
    options->sample_scale = frames.sample_scale;
    options->bits = options->bits ? options->bits : 32;
    options->gain = options->gain == 0 && options->bits == 32 ? 1 : options->gain;
    if (!options->complex_samples && frames.channels == 1 && !options->dispersion)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "only a transform makes real samples complex; give `channels=2` or more");
    if (options->bits != 8 && options->bits != 32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "bits is %zu; it must be 8 or 32", options->bits);
    if (options->gain != 0 && !(options->gain >= TWITE_MIN_GAIN && options->gain <= TWITE_MAX_GAIN))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "gain must be from %g to %g", TWITE_MIN_GAIN,
                       TWITE_MAX_GAIN);
    if (!options->sink)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sink is NULL");
    return options->dispersion ? plan_feeder(self, &frames) : TWITE_OK;
}

static twite_status plan_rows(twite_channelizer *self, tw_isa isa) {
    tw_row_plan *plan = &self->plan;
    tw_geometry *geometry = &plan->geometry;
    tw_geometry_set_unit(geometry, tw_max(UNIT_BYTES / geometry->frame_bytes, 1));
    plan->inputs = geometry->streams * geometry->coarse_channels;
    plan->lower_sideband = self->options.lower_sideband;
    plan->judges_clipping = self->options.judges_clipping;
    tw_fp_mode mode = tw_fp_mode_enter();
    plan->scale = self->options.sample_scale /
                  (plan->has_bins ? 1 : sqrt(tw_window_energy(&geometry->shape)));
    twite_status status =
        tw_bins_init(&plan->bins, &self->arena, isa, &geometry->shape, plan->has_bins);
    tw_fp_mode_restore(mode);
    return status;
}

static twite_status build(twite_channelizer *self, const twite_channelizer_options *options) {
    const tw_row_plan *plan = &self->plan;
    tw_arena *arena = &self->arena;
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(read_options(self, options));
    TW_TRY(tw_isa_select(&isa));
    TW_TRY(plan_rows(self, isa));
    size_t bits = self->options.bits;
    size_t rows = plan->geometry.unit_frames * plan->inputs;
    size_t float_bytes = tw_round_up(rows * tw_row_bytes(plan, 32), TW_CACHE_LINE);
    self->values_offset = tw_round_up(sizeof(uint64_t) + rows, TW_CACHE_LINE);
    self->exact_offset =
        self->values_offset + tw_round_up(rows * tw_row_bytes(plan, bits), TW_CACHE_LINE);
    self->gain = self->options.gain;
    self->op = (tw_operator){&kind,
                             &plan->geometry,
                             isa,
                             plan->geometry.unit_frames,
                             plan->bins.scratch_bytes,
                             self->exact_offset + (bits == 8 ? float_bytes : 0),
                             .looks_ahead = self->gain == 0};
    if (self->op.looks_ahead) {
        self->ahead = (tw_rows){32, tw_arena_array(arena, float_bytes, 1),
                                tw_arena_array(arena, rows, 1), NULL};
        self->magnitudes = tw_arena_array(arena, 1, sizeof *self->magnitudes);
    }
    if (bits == 8)
        TW_TRY(tw_voltage_check_init(&self->check, arena, plan->inputs,
                                     plan->geometry.shape.channels));
    tw_threads_plan(&self->threads, &self->op, self->feeder ? 1 : self->options.threads);
    TW_TRY(tw_threads_start(&self->threads, arena));
    TW_TRY(tw_engine_start(&self->engine, arena, &self->op, &self->threads.executor));
    return self->feeder ? tw_dedispersed_voltages_start(self->feeder, arena, self->options.threads)
                        : TWITE_OK;
}

twite_status twite_channelizer_create(const twite_channelizer_options *options,
                                      twite_channelizer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = calloc(1, sizeof **created);
    if (!*created)
        return TW_OUT_OF_MEMORY();
    twite_status status = build(*created, options);
    if (status != TWITE_OK) {
        twite_channelizer_destroy(*created);
        *created = NULL;
    }
    return status;
}

void twite_channelizer_destroy(twite_channelizer *channelizer) {
    if (!channelizer)
        return;
    if (channelizer->feeder)
        tw_threads_stop(&channelizer->feeder->threads);
    tw_threads_stop(&channelizer->threads);
    tw_arena_free(&channelizer->arena);
    free(channelizer);
}

twite_engine *twite_channelizer_engine(twite_channelizer *channelizer) {
    if (channelizer && channelizer->feeder)
        return &channelizer->feeder->engine;
    return channelizer ? &channelizer->engine : NULL;
}

twite_status twite_channelizer_count(const twite_channelizer *channelizer,
                                     twite_channelizer_totals *totals) {
    if (!channelizer)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "channelizer is NULL");
    const tw_check_totals *checked = &channelizer->check.totals;
    twite_channelizer_totals ours = channelizer->totals;
    ours.underflow_share =
        checked->judged ? (double)checked->underflowed / (double)checked->judged : 0;
    ours.spoiled = checked->spoiled;
    return tw_sized_write(totals, &ours, sizeof ours,
                          TW_SIZE_THROUGH(twite_channelizer_totals, spoiled), "totals");
}
