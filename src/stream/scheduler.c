#include "stream/scheduler.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"

typedef struct tw_slot {
    tw_unit *units;
    tw_ring stage;
    tw_assignment work; /* The latest. */
} tw_slot;

void tw_executor_fail(tw_executor *self, uint64_t frame, twite_status status) {
    if (status != TWITE_OK &&
        atomic_compare_exchange_strong(&self->status, &(twite_status){TWITE_OK}, status))
        snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    uint64_t known = self->stop_frame;
    while (frame < known && !atomic_compare_exchange_weak(&self->stop_frame, &known, frame))
        continue;
}

static tw_slot *slot_at(const twite_engine *self, uint64_t number) {
    return &self->slots[number % self->executor->slot_count];
}

static tw_ring *open_stage(const twite_engine *self) {
    return &slot_at(self, self->open_slot)->stage;
}

static uint64_t oldest_slot(const twite_engine *self) {
    return self->next_unit / self->executor->slot_units;
}

/* The open slot is free. */
static void size_units(const twite_engine *self) {
    const tw_geometry *geometry = self->op->geometry;
    tw_unit *units = slot_at(self, self->open_slot)->units;
    uint64_t first = tw_first_frame_of(geometry, self->open_slot * self->executor->slot_units);
    uint64_t left = geometry->integration_frames - first % geometry->integration_frames;
    for (size_t i = 0; i < self->executor->slot_units; i++) {
        units[i].frames = tw_at_most(geometry->unit_frames, left);
        left = left > units[i].frames ? left - units[i].frames : geometry->integration_frames;
    }
}

static void open_slot(twite_engine *self, uint64_t number) {
    self->open_slot = number;
    self->open_end =
        tw_first_frame_of(self->op->geometry, (number + 1) * self->executor->slot_units);
}

static twite_status stopped(twite_engine *self, const char *callback) {
    self->stopped_by = callback;
    tw_executor_fail(self->executor, 0, TWITE_OK);
    return TW_FAIL(TWITE_ERROR_STOPPED, "the %s stopped the %s", callback, self->op->kind->name);
}

static void divert(twite_engine *self, const tw_unit *unit) {
    self->diverted = mempcpy(self->diverted, unit->partial, self->op->partial_bytes);
    memset(unit->partial, 0, self->op->partial_bytes);
}

/* Combines the units of the oldest slot whose frames have all been assigned. */
static twite_status combine_oldest(twite_engine *self) {
    tw_executor *executor = self->executor;
    const tw_slot *slot = slot_at(self, oldest_slot(self));
    executor->wait(executor, slot->work.slot);
    uint64_t end = tw_first_frame_of(self->op->geometry, self->next_unit);
    for (size_t i = self->next_unit % executor->slot_units; i < executor->slot_units; i++) {
        end += slot->units[i].frames;
        if (end > executor->stop_frame)
            return stopped(self, "source");
        if (end > self->next_frame)
            break;
        if (self->diverted)
            divert(self, &slot->units[i]);
        else if (!self->op->kind->combine(self->op, &slot->units[i]))
            return stopped(self, "sink");
        self->next_unit++;
    }
    return TWITE_OK;
}

/* Combines the slots that are ready, and waits for as many as it takes to free the open one. */
static twite_status combine_ready(twite_engine *self) {
    tw_executor *executor = self->executor;
    while (oldest_slot(self) < self->open_slot &&
           (self->open_slot - oldest_slot(self) == executor->slot_count ||
            executor->is_done(executor, slot_at(self, oldest_slot(self))->work.slot)))
        TW_TRY(combine_oldest(self));
    return TWITE_OK;
}

static twite_status combine_all(twite_engine *self) {
    while (oldest_slot(self) < self->open_slot)
        TW_TRY(combine_oldest(self));
    return combine_oldest(self);
}

tw_unit_place tw_engine_end(const twite_engine *self) {
    uint64_t unit = tw_unit_of(self->op->geometry, self->next_frame);
    return (tw_unit_place){
        &slot_at(self, self->open_slot)->units[unit % self->executor->slot_units],
        (size_t)(self->next_frame - tw_first_frame_of(self->op->geometry, unit))};
}

static void lose_frames(const twite_engine *self, size_t frames) {
    tw_unit_place place = tw_engine_end(self);
    for (size_t count = 0; frames > 0; frames -= count) {
        count = tw_min(frames, tw_unit_rest(place));
        self->op->kind->lose(self->op, place, count);
        tw_unit_advance(&place, count);
    }
}

/* Assigns frames of `supply` while the stage is empty or, for NULL, frames of the stage. */
static twite_status hand_out(twite_engine *self, tw_supply *supply, uint64_t frames) {
    while (frames > 0) {
        tw_slot *slot = slot_at(self, self->open_slot);
        size_t count = tw_at_most((size_t)(self->open_end - self->next_frame), frames);
        if (supply && !supply->samples.source) {
            lose_frames(self, count);
        } else {
            slot->work =
                (tw_assignment){slot->work.slot, supply ? *supply : (tw_supply){.memory = NULL},
                                &slot->stage,    self->next_frame,
                                count,           tw_engine_end(self)};
            self->executor->submit(self->executor, &slot->work);
        }
        if (supply)
            supply->samples.position += count * self->op->geometry->frame_steps;
        self->is_flushed = false;
        frames -= count;
        self->next_frame += count;
        if (self->next_frame == self->open_end) {
            open_slot(self, self->open_slot + 1);
            TW_TRY(combine_ready(self));
            size_units(self);
            if (supply)
                tw_ring_clear(open_stage(self));
        }
    }
    return TWITE_OK;
}

/* Rounds a number of next frames, down or up, to what the executor takes. */
static uint64_t assignable(const twite_engine *self, uint64_t frames, bool up) {
    const tw_geometry *geometry = self->op->geometry;
    if (!self->executor->takes_whole_units)
        return frames;
    uint64_t unit = tw_unit_of(geometry, self->next_frame + frames - up) + up;
    return tw_first_frame_of(geometry, unit) - self->next_frame;
}

/* Assigns the stage's frames, and keeps the rest. The open slot's assignment is done then. */
static twite_status empty_stage(twite_engine *self, bool ends) {
    tw_slot *slot = slot_at(self, self->open_slot);
    size_t frames = tw_ring_frames(&slot->stage, self->op->geometry->shape.taps);
    frames = ends ? frames : (size_t)assignable(self, frames, false);
    if (frames == 0 || self->op->looks_ahead)
        return TWITE_OK;
    TW_TRY(hand_out(self, NULL, frames));
    if (open_stage(self) != &slot->stage) {
        tw_ring_carry(&slot->stage, frames, open_stage(self));
        return TWITE_OK;
    }
    self->executor->wait(self->executor, slot->work.slot);
    tw_ring_drop(&slot->stage, frames);
    return TWITE_OK;
}

/* Fills the stage until it has `frames`, or `*steps` run out. Returns through `is_full` which. */
static twite_status fill_stage(twite_engine *self, size_t frames, tw_samples *samples,
                               uint64_t *steps, bool *is_full) {
    tw_ring *ring = open_stage(self);
    size_t room =
        (tw_history_blocks(self->op->geometry) + frames) * ring->block_steps - ring->steps;
    size_t count = tw_at_most(room, *steps);
    *steps -= count;
    *is_full = count == room;
    return tw_ring_fill(ring, samples, count) ? TWITE_OK : stopped(self, "source");
}

static twite_status stage(twite_engine *self, tw_samples *samples, uint64_t steps) {
    for (bool is_full = false; steps > 0;) {
        size_t frames = tw_at_most(self->executor->stage_frames, self->open_end - self->next_frame);
        TW_TRY(fill_stage(self, frames, samples, &steps, &is_full));
        if (is_full)
            TW_TRY(empty_stage(self, false));
    }
    return TWITE_OK;
}

/* Stages steps for as long as the operator looks ahead. Without samples, no more are to come. */
static twite_status look_ahead(twite_engine *self, tw_samples *samples, uint64_t *steps) {
    for (bool is_full = true; self->op->looks_ahead;) {
        if (samples)
            TW_TRY(fill_stage(self, self->op->geometry->unit_frames, samples, steps, &is_full));
        if (!is_full)
            break;
        size_t passed = 0;
        if (!self->op->kind->look_ahead(self->op, open_stage(self), &passed))
            return stopped(self, "sink");
        tw_ring_drop(open_stage(self), passed);
        self->passed_frames += passed;
    }
    return TWITE_OK;
}

/* Assigns every frame that starts in the stage, and moves `supply` to where the next starts. */
static twite_status leave_stage(twite_engine *self, tw_supply *supply, uint64_t *steps) {
    size_t frame_steps = self->op->geometry->frame_steps;
    size_t staged = open_stage(self)->steps;
    if (staged == 0)
        return TWITE_OK;
    size_t head =
        (size_t)assignable(self, tw_divide_up(staged, frame_steps), true) * frame_steps - staged;
    tw_samples ahead = supply->samples;
    TW_TRY(stage(self, &ahead, head + tw_history_blocks(self->op->geometry) * frame_steps));
    TW_TRY(empty_stage(self, false));
    tw_ring_clear(open_stage(self));
    supply->samples.position += head;
    *steps -= head;
    return TWITE_OK;
}

static twite_status add(twite_engine *self, tw_supply *supply, uint64_t steps) {
    size_t frame_steps = self->op->geometry->frame_steps;
    size_t history = tw_history_blocks(self->op->geometry);
    TW_TRY(look_ahead(self, &supply->samples, &steps));
    /* Not staging saves a copy, but the call must wait for the work. With threads, that pays only
     * when it keeps them all busy. */
    size_t fewest = supply->trickles ? self->executor->threads * self->executor->stage_frames : 1;
    fewest += self->executor->takes_whole_units ? self->op->geometry->unit_frames : 0;
    if (steps / frame_steps < fewest + 2 * history)
        return stage(self, &supply->samples, steps);

    TW_TRY(leave_stage(self, supply, &steps));
    uint64_t frames = assignable(self, steps / frame_steps - history, false);
    TW_TRY(hand_out(self, supply, frames));
    if (supply->samples.source)
        TW_TRY(combine_all(self));
    return stage(self, &supply->samples, steps - frames * frame_steps);
}

/* Goes on from the start of a unit. No unit has been begun and not ended. */
static void jump(twite_engine *self, uint64_t unit) {
    self->next_unit = unit;
    self->next_frame = tw_first_frame_of(self->op->geometry, unit);
    self->passed_frames = 0;
    open_slot(self, oldest_slot(self));
    size_units(self);
    tw_ring_clear(open_stage(self));
}

static twite_status flush(twite_engine *self, bool ends) {
    if (ends)
        TW_TRY(look_ahead(self, NULL, NULL));
    TW_TRY(empty_stage(self, ends));
    TW_TRY(combine_all(self));
    self->is_flushed = true;
    if (!self->diverted && !self->op->kind->flush(self->op, tw_engine_end(self), ends))
        return stopped(self, "sink");
    if (ends)
        jump(self, 0);
    return TWITE_OK;
}

/* After a failure, no thread may go on reading what the caller is about to take away. */
static twite_status settle(twite_engine *self, twite_status status) {
    tw_executor *executor = self->executor;
    for (size_t i = 0; i < executor->slot_count && status != TWITE_OK; i++)
        executor->wait(executor, i);
    if (status == TWITE_OK || executor->status == TWITE_OK)
        return status;
    self->stopped_by = "failure of its device";
    return TW_FAIL(executor->status, "%s", executor->message);
}

twite_status tw_engine_add(twite_engine *self, tw_supply supply, uint64_t steps) {
    return settle(self, add(self, &supply, steps));
}

twite_status tw_engine_flush(twite_engine *self, bool ends) {
    return settle(self, flush(self, ends));
}

twite_status tw_engine_assign(twite_engine *self, uint64_t most_frames) {
    size_t rest = (size_t)(self->open_end - self->next_frame);
    return settle(self, hand_out(self, NULL, tw_at_most(rest, most_frames)));
}

void tw_engine_divert(twite_engine *self, uint64_t unit, char *partials) {
    tw_unit_place end = tw_engine_end(self);
    if (self->diverted && !self->stopped_by && end.frame > 0)
        divert(self, end.unit);
    self->diverted = partials;
    jump(self, unit);
}

uint64_t tw_engine_steps(const twite_engine *self) {
    return (self->passed_frames + self->next_frame) * self->op->geometry->frame_steps +
           open_stage(self)->steps;
}

twite_status tw_engine_start(twite_engine *self, tw_arena *arena, tw_operator *op,
                             tw_executor *executor) {
    const tw_geometry *geometry = op->geometry;
    *self = (twite_engine){op, executor,
                           .slots = tw_arena_array(arena, executor->slot_count, sizeof(tw_slot))};
    executor->stop_frame = UINT64_MAX;
    for (size_t i = 0; i < executor->slot_count && !arena->failed; i++) {
        tw_slot *slot = &self->slots[i];
        slot->work.slot = i;
        tw_ring_init(&slot->stage, arena, &geometry->shape, geometry->streams,
                     geometry->coarse_channels,
                     tw_history_blocks(geometry) + executor->stage_frames);
        slot->units = tw_arena_array(arena, executor->slot_units, sizeof(tw_unit));
        char *partials = tw_arena_array(arena, executor->slot_units, op->partial_bytes);
        for (size_t unit = 0; unit < executor->slot_units && !arena->failed; unit++)
            slot->units[unit].partial = partials + unit * op->partial_bytes;
    }
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    jump(self, 0);
    return TWITE_OK;
}
