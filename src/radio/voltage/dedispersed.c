#include "radio/voltage/dedispersed.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

enum { MOST_PARTIAL_BYTES = 8 << 20 };

static size_t valid_offset(const tw_dedispersed_voltages *self) {
    return self->inputs * self->input_floats * sizeof(float);
}

static void store_series(const void *context, const tw_convolved *made) {
    const tw_dedispersed_voltages *self = context;
    const tw_overlap *overlap = &self->convolver.overlap;
    size_t input = made->stream * overlap->coarse_channels + made->coarse;
    char *part = made->partial + made->place * self->transform_bytes;
    part[valid_offset(self) + input] = 1;
    self->convolver.kernels->store_frames(&made->series, self->turns, overlap->kept,
                                          (float *)(void *)part + input * self->input_floats +
                                              2 * made->channel,
                                          2 * overlap->channels);
}

static tw_unit_place add(const void *context, const tw_frames *frames, char *scratch) {
    const tw_dedispersed_voltages *self = context;
    return tw_convolve(&self->convolver, frames, scratch, store_series, self);
}

/* NULL if it was lost. */
static const float *row_at(const tw_dedispersed_voltages *self, size_t input, uint64_t frame) {
    const tw_overlap *overlap = &self->convolver.overlap;
    const char *part =
        self->waiting ? self->waiting + frame / overlap->kept % self->depth * self->transform_bytes
                      : self->latest;
    return part[valid_offset(self) + input]
               ? (const float *)(const void *)part + input * self->input_floats +
                     frame % overlap->kept * 2 * overlap->channels
               : NULL;
}

/* Returns whether it is whole. */
static bool copy_row(const tw_dedispersed_voltages *self, size_t input, uint64_t frame, float *to) {
    const tw_overlap *overlap = &self->convolver.overlap;
    size_t first = input % overlap->coarse_channels * overlap->channels;
    size_t together = self->waiting ? 1 : overlap->channels;
    bool is_whole = true;
    for (size_t channel = 0; channel < overlap->channels; channel += together) {
        const float *row =
            row_at(self, input, frame + (self->waiting ? self->advances[first + channel] : 0));
        for (size_t i = 2 * channel; i < 2 * (channel + together); i++)
            to[i] = row ? row[i] : self->missing;
        is_whole = is_whole && row;
    }
    return is_whole;
}

/* It is only ever asked for whole rows. */
static int fetch_rows(void *context, const twite_planes *planes) {
    const tw_dedispersed_voltages *self = context;
    size_t coarse_channels = self->convolver.overlap.coarse_channels;
    size_t floats = 2 * self->convolver.overlap.channels;
    for (size_t input = 0; input < self->inputs; input++) {
        size_t stream = input / coarse_channels;
        size_t coarse = input % coarse_channels;
        char *plane =
            planes->samples + stream * planes->stream_pitch + coarse * planes->channel_pitch;
        for (size_t done = 0; done < planes->count; done += floats) {
            if (!copy_row(self, input, (planes->first + done) / floats,
                          (float *)(void *)plane + done))
                planes->lose_channel(planes, stream, coarse, planes->first + done, floats);
        }
    }
    return 0;
}

static uint64_t aligned_frames(const tw_overlap *overlap, uint64_t transforms) {
    uint64_t frames = transforms * overlap->kept;
    return frames > overlap->sweep ? frames - overlap->sweep : 0;
}

static bool pass_on_until(tw_dedispersed_voltages *self, tw_unit_place end) {
    const tw_overlap *overlap = &self->convolver.overlap;
    uint64_t floats = 2 * overlap->channels;
    for (size_t place = 0; tw_take_transform(overlap, &self->count, end, &place);) {
        char *part = end.unit->partial + place * self->transform_bytes;
        uint64_t transform = self->count.all - 1;
        uint64_t first = aligned_frames(overlap, transform);
        self->latest = part;
        if (self->waiting)
            memcpy(self->waiting + transform % self->depth * self->transform_bytes, part,
                   self->transform_bytes);
        twite_status status =
            twite_engine_read_from(self->rows, fetch_rows, self, first * floats,
                                   (aligned_frames(overlap, transform + 1) - first) * floats);
        memset(part + valid_offset(self), 0, self->inputs);
        if (status != TWITE_OK)
            return false;
    }
    return true;
}

static bool combine(tw_operator *op, tw_unit *unit) {
    return pass_on_until((tw_dedispersed_voltages *)op, (tw_unit_place){unit, unit->frames});
}

static bool flush(tw_operator *op, tw_unit_place end, bool ended) {
    tw_dedispersed_voltages *self = (tw_dedispersed_voltages *)op;
    if (!pass_on_until(self, end))
        return false;
    if (ended)
        self->count = (tw_transform_count){0};
    return tw_engine_flush(self->rows, ended) == TWITE_OK;
}

static void destroy(tw_operator *op) {
    twite_engine_destroy(((tw_dedispersed_voltages *)op)->rows);
}

static const tw_operator_kind kind = {"channelizer", add,  tw_lose_nothing, combine,
                                      flush,         NULL, destroy};

static twite_status plan_wait(tw_dedispersed_voltages *self, tw_arena *arena) {
    const tw_overlap *overlap = &self->convolver.overlap;
    size_t channels = overlap->coarse_channels * overlap->channels;
    self->depth = (size_t)(overlap->sweep / overlap->kept + 2);
    TW_TRY(tw_overlap_check_wait(overlap, (double)self->depth * (double)self->transform_bytes,
                                 "leave it out, or take a narrower `band`"));
    self->waiting = tw_arena_array(arena, self->depth, self->transform_bytes);
    self->advances = tw_arena_array(arena, channels, sizeof(uint64_t));
    for (size_t channel = 0; channel < channels && !arena->failed; channel++)
        self->advances[channel] = tw_overlap_advance(overlap, channel);
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

twite_status tw_dedispersed_voltages_start(tw_dedispersed_voltages *self, tw_arena *arena,
                                           size_t threads) {
    tw_overlap *overlap = &self->convolver.overlap;
    self->op = (tw_operator){&kind, .isa = self->rows->op->isa};
    self->inputs = overlap->geometry.streams * overlap->coarse_channels;
    self->input_floats = 2 * overlap->kept * overlap->channels;
    self->transform_bytes = tw_round_up(valid_offset(self) + self->inputs, TW_CACHE_LINE);
    if (overlap->sweep > 0)
        TW_TRY(plan_wait(self, arena));
    self->convolver.joint_streams = 1;
    TW_TRY(tw_convolver_init(&self->convolver, arena, self->op.isa));
    self->turns = tw_arena_array(arena, overlap->kept, 2 * sizeof(float));
    if (!self->turns)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < overlap->kept; i++) {
        double angle =
            overlap->real ? M_PI * (double)(overlap->lead + i) / (double)overlap->length : 0;
        self->turns[2 * i] = (float)cos(angle);
        self->turns[2 * i + 1] = (float)sin(angle);
    }
    tw_overlap_set_unit(overlap, MOST_PARTIAL_BYTES / self->transform_bytes, &self->op);
    self->op.scratch_bytes = self->convolver.scratch_bytes;
    self->op.partial_bytes =
        tw_overlap_transforms(overlap, overlap->geometry.unit_frames) * self->transform_bytes;
    tw_threads_plan(&self->threads, &self->op, threads);
    TW_TRY(tw_threads_start(&self->threads, arena));
    return tw_engine_start(&self->engine, arena, &self->op, &self->threads.executor);
}
