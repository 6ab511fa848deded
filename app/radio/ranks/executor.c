#include "app/radio/ranks/executor.h"

#include "io/file/scope.h"

typedef struct tw_rank_slot {
    tw_rank_order order; /* It has no frames once they are in their units. */
    int owner;
    char *partials;
    tw_verdict verdict;
    tw_parcel parcel;
} tw_rank_slot;

static twite_status make(tw_feed *feed, const tw_rank_order *order, char *partials) {
    twite_engine *engine = feed->engines[0];
    const tw_geometry *geometry = engine->op->geometry;
    tw_reader *reader = feed->reader;
    uint64_t steps = (order->frames + tw_history_blocks(geometry)) * geometry->frame_steps;
    tw_reader_pass(reader,
                   reader->first + order->first_frame * geometry->frame_steps - reader->position);
    tw_engine_divert(engine, tw_unit_of(geometry, order->first_frame), partials);
    for (feed->steps = 0; feed->steps < steps && !feed->ended;)
        TW_TRY(tw_feed_advance(feed, steps - feed->steps));
    tw_engine_divert(engine, 0, NULL);
    return TWITE_OK;
}

tw_verdict tw_rank_executor_make(tw_rank_executor *self, const tw_rank_order *order,
                                 char *partials) {
    /* After an interrupt the leader assigns no more, and what it has assigned must be whole. */
    static const tw_watch never = {0};
    tw_scope before = tw_scope_enter(&never);
    if (self->verdict.status == TWITE_OK)
        self->verdict = tw_verdict_of(self->team, make(&self->feed, order, partials));
    tw_scope_leave(before);
    return self->verdict;
}

static void submit(tw_executor *executor, const tw_assignment *work) {
    tw_rank_executor *self = (tw_rank_executor *)executor;
    const tw_operator *op = self->engine.op;
    tw_rank_slot *slot = &self->slots[work->slot];
    slot->order = (tw_rank_order){self->output, work->first_frame, work->frames,
                                  tw_assignment_units(work, op->geometry) * op->partial_bytes};
    slot->partials = work->place.unit->partial;
    if (slot->owner == 0)
        return;
    tw_team_expect(self->team, &slot->parcel, &slot->verdict, sizeof slot->verdict, slot->owner);
    tw_team_expect(self->team, &slot->parcel, slot->partials, slot->order.bytes, slot->owner);
    tw_team_post(self->team, &slot->parcel, &slot->order, sizeof slot->order, slot->owner);
}

/* The leader does its own share only when it must wait, by which time the others have theirs. */
static bool is_done(tw_executor *executor, size_t index) {
    return ((tw_rank_executor *)executor)->slots[index].order.frames == 0;
}

static void wait_for(tw_executor *executor, size_t index) {
    tw_rank_executor *self = (tw_rank_executor *)executor;
    tw_rank_slot *slot = &self->slots[index];
    if (slot->owner == 0 && slot->order.frames > 0 &&
        slot->order.first_frame < executor->stop_frame)
        slot->verdict = tw_rank_executor_make(self, &slot->order, slot->partials);
    tw_team_settle(self->team, &slot->parcel);
    slot->order.frames = 0;
    if (slot->verdict.status != TWITE_OK && slot->order.first_frame < executor->stop_frame)
        tw_executor_fail(executor, slot->order.first_frame, tw_verdict_status(&slot->verdict));
}

twite_status tw_rank_executor_start(tw_rank_executor *self, tw_arena *arena, size_t slot_units) {
    tw_operator *op = self->feed.engines[0]->op;
    size_t ranks = (size_t)self->team->size;
    self->executor = (tw_executor){
        submit, is_done, wait_for, ranks, TW_SLOTS_A_RANK * ranks, .slot_units = slot_units};
    self->slots = tw_arena_array(arena, self->executor.slot_count, sizeof *self->slots);
    for (size_t i = 0; i < self->executor.slot_count && !arena->failed; i++)
        self->slots[i] =
            (tw_rank_slot){.owner = (int)(i % ranks),
                           .parcel = tw_parcel_make(arena, slot_units * op->partial_bytes)};
    return arena->failed ? TWITE_ERROR_MEMORY
                         : tw_engine_start(&self->engine, arena, op, &self->executor);
}
