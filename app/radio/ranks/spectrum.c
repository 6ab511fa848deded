/* The leader runs the usual job, with an executor of ranks for each output. Every other rank opens
 * the recording and plans the run too, and then follows the leader's orders. The leader combines
 * all units in their order, so the spectra have the bits of one thread. */
#include "app/radio/ranks/spectrum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "app/radio/mapped_window.h"
#include "app/ranks/team.h"
#include "io/file/scope.h"
#include "stream/scheduler.h"

/* Of a slot's samples, and of its partials. A shorter recording, or a larger team, gets smaller
 * slots. */
enum { SLOT_BYTES = 16 << 20, ALL_SLOTS_BYTES = 512 << 20, LEAST_ROUNDS = 4 };

/* An integration of so few units is kept whole, since its last unit may be much the shortest. */
enum { FEW_UNITS = 4 };

/* A rank has so many assignments of an output at a time, so that neither it nor the leader waits
 * for the other's every delay. */
enum { SLOTS_A_RANK = 2 };

/* What the leader asks of a rank. No frames mean that there is no more to do. */
typedef struct rank_order {
    size_t output;
    uint64_t first_frame;
    size_t frames, bytes; /* The bytes are those of the partials. */
} rank_order;

typedef struct rank_slot {
    rank_order order; /* It has no frames once they are in their units. */
    int owner;
    char *partials;
    tw_verdict verdict;
    tw_parcel parcel;
} rank_slot;

/* One output on one rank. The slots of an output go to the ranks in turn. Each rank reads the
 * samples of its own assignments, has its own threads make their units, and sends those to the
 * leader's slot. */
typedef struct rank_executor {
    tw_executor executor;
    tw_team *team;
    size_t output;
    tw_feed feed;       /* Its engine is the output's own. */
    tw_verdict verdict; /* A rank that has failed does no more. */
    /* The leader's. */
    rank_slot *slots;
    twite_engine engine; /* It combines the units of all ranks. */
} rank_executor;

/* What every rank must agree on. It has no steps if the leader works alone. */
typedef struct plan {
    uint64_t steps;
    struct {
        size_t slot_units, partial_bytes, frame_bytes, frame_steps;
    } outputs[TWITE_RUN_MAX_OUTPUTS];
} plan;

typedef struct rank_job {
    tw_team *team;
    const tw_radio_request *request;
    tw_radio_job *job;
    tw_notes *notes;
    plan plan;
    bool has_plan, has_team; /* The team has agreed to work, and has not been dismissed. */
    rank_executor executors[TWITE_RUN_MAX_OUTPUTS];
    tw_reader *readers; /* Of the further outputs, each of which goes at its own pace. */
    tw_arena arena;
} rank_job;

static twite_status make_partials(tw_feed *feed, const rank_order *order, char *partials) {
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

/* Makes the partials that an order asks for. A later order starts after the samples of this one. */
static tw_verdict carry_out_order(rank_executor *self, const rank_order *order, char *partials) {
    /* After an interrupt the leader assigns no more, and what it has assigned must be whole. */
    static const tw_watch never = {0};
    tw_scope before = tw_scope_enter(&never);
    if (self->verdict.status == TWITE_OK)
        self->verdict = tw_verdict_of(self->team, make_partials(&self->feed, order, partials));
    tw_scope_leave(before);
    return self->verdict;
}

static void submit(tw_executor *executor, const tw_assignment *work) {
    rank_executor *self = (rank_executor *)executor;
    const tw_operator *op = self->engine.op;
    rank_slot *slot = &self->slots[work->slot];
    slot->order = (rank_order){self->output, work->first_frame, work->frames,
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
    return ((rank_executor *)executor)->slots[index].order.frames == 0;
}

static void wait_for(tw_executor *executor, size_t index) {
    rank_executor *self = (rank_executor *)executor;
    rank_slot *slot = &self->slots[index];
    if (slot->owner == 0 && slot->order.frames > 0 &&
        slot->order.first_frame < executor->stop_frame)
        slot->verdict = carry_out_order(self, &slot->order, slot->partials);
    tw_team_settle(self->team, &slot->parcel);
    slot->order.frames = 0;
    if (slot->verdict.status != TWITE_OK && slot->order.first_frame < executor->stop_frame)
        tw_executor_fail(executor, slot->order.first_frame, tw_verdict_status(&slot->verdict));
}

static twite_status start_leading_executor(rank_executor *self, tw_arena *arena,
                                           size_t slot_units) {
    tw_operator *op = self->feed.engines[0]->op;
    size_t ranks = (size_t)self->team->size;
    self->executor = (tw_executor){
        submit, is_done, wait_for, ranks, SLOTS_A_RANK * ranks, .slot_units = slot_units};
    self->slots = tw_arena_array(arena, self->executor.slot_count, sizeof *self->slots);
    for (size_t i = 0; i < self->executor.slot_count && !arena->failed; i++)
        self->slots[i] =
            (rank_slot){.owner = (int)(i % ranks),
                        .parcel = tw_parcel_make(arena, slot_units * op->partial_bytes)};
    return arena->failed ? TWITE_ERROR_MEMORY
                         : tw_engine_start(&self->engine, arena, op, &self->executor);
}

/* Slots span about the same time in every output, so that a rank reads the same part of the file
 * for each. */
static double slot_steps(const twite_run *run, size_t ranks) {
    double steps = (double)run->context.reader->steps / (double)(LEAST_ROUNDS * ranks);
    double least = 1;
    for (size_t i = 0; i < run->context.outputs; i++) {
        const tw_operator *op = run->engines[i]->op;
        const tw_geometry *geometry = op->geometry;
        double threads = (double)run->engines[i]->executor->threads;
        double unit = (double)(geometry->unit_frames * geometry->frame_steps);
        double bytes = fmin(threads * SLOT_BYTES, ALL_SLOTS_BYTES / (double)(SLOTS_A_RANK * ranks));
        steps = fmin(steps, fmin(threads * SLOT_BYTES / (double)geometry->step_bytes,
                                 bytes / (double)op->partial_bytes * unit));
        least = fmax(least, threads * unit);
    }
    return fmax(steps, least);
}

static plan make_plan(const twite_run *run, size_t ranks) {
    plan made;
    memset(&made, 0, sizeof made);
    double steps = slot_steps(run, ranks);
    for (size_t i = 0; i < run->context.outputs; i++) {
        const tw_operator *op = run->engines[i]->op;
        const tw_geometry *geometry = op->geometry;
        uint64_t frames = (uint64_t)ceil(steps / (double)geometry->frame_steps);
        /* A rank reads forwards, so its filter's history must end before its next slot starts. */
        if (tw_history_blocks(geometry) > 0 &&
            frames < tw_history_blocks(geometry) + geometry->unit_frames)
            frames = tw_history_blocks(geometry) + geometry->unit_frames;
        size_t units = (size_t)tw_unit_of(geometry, frames - 1) + 1;
        if (geometry->integration_units <= FEW_UNITS)
            units = tw_round_up(units, (size_t)geometry->integration_units);
        made.outputs[i].slot_units = units;
        made.outputs[i].partial_bytes = op->partial_bytes;
        made.outputs[i].frame_bytes = geometry->frame_bytes;
        made.outputs[i].frame_steps = geometry->frame_steps;
        if (tw_first_frame_of(geometry, 2 * units) <=
            tw_frames_in(&geometry->shape, run->context.reader->steps))
            made.steps = run->context.reader->steps;
    }
    return made;
}

static twite_status start_executors(rank_job *self) {
    twite_run *run = self->job->run;
    self->readers = tw_arena_array(&self->arena, run->context.outputs, sizeof *self->readers);
    for (size_t i = 0; self->readers && i < run->context.outputs; i++) {
        tw_reader *reader = i > 0 ? &self->readers[i] : &self->job->reader;
        if (i > 0)
            TW_TRY(tw_reader_open(reader, &self->request->input, self->notes));
        if (reader->steps != self->plan.steps || reader->retunes > 0 || reader->file.unsupported[0])
            return TW_FAIL(TWITE_ERROR_IO, "%s: changed while it was being opened", reader->name);
        self->executors[i] =
            (rank_executor){.team = self->team,
                            .output = i,
                            .feed = {reader, &run->engines[i], 1, .map = tw_with_mapped_window,
                                     .cuts = &run->cuts[i]}};
        if (self->team->rank == 0)
            TW_TRY(start_leading_executor(&self->executors[i], &self->arena,
                                          self->plan.outputs[i].slot_units));
    }
    return self->readers ? TWITE_OK : TWITE_ERROR_MEMORY;
}

typedef struct reply {
    tw_verdict verdict;
    char *partials;
    tw_parcel parcel;
} reply;

static twite_status join(rank_job *self, reply replies[SLOTS_A_RANK]) {
    twite_status status = tw_radio_job_open(self->job, self->request, self->notes);
    if (status != TWITE_OK)
        return TW_FAIL(status, "%s; every rank must see this file", twite_error_message());
    TW_TRY(tw_run_plan(self->job->run));
    plan own = make_plan(self->job->run, (size_t)self->team->size);
    if (memcmp(&own, &self->plan, sizeof own) != 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is not the recording that rank 0 has; every rank must see the same one",
                       self->job->reader.name);
    size_t bytes = 0;
    for (size_t i = 0; i < self->request->output_count; i++)
        bytes = tw_max(bytes, own.outputs[i].slot_units * own.outputs[i].partial_bytes);
    for (size_t i = 0; i < SLOTS_A_RANK; i++)
        replies[i] = (reply){.partials = tw_arena_array(&self->arena, bytes, 1),
                             .parcel = tw_parcel_make(&self->arena, bytes)};
    return self->arena.failed ? TWITE_ERROR_MEMORY : start_executors(self);
}

static void follow(rank_job *self) {
    tw_team *team = self->team;
    reply replies[SLOTS_A_RANK] = {0};
    if (tw_team_agree(team, join(self, replies)) != TWITE_OK)
        return;
    for (size_t turn = 0;; turn++) {
        rank_order order;
        reply *own = &replies[turn % SLOTS_A_RANK];
        tw_team_receive(team, &order, sizeof order, 0);
        if (order.frames == 0)
            break;
        tw_team_settle(team, &own->parcel);
        own->verdict = carry_out_order(&self->executors[order.output], &order, own->partials);
        tw_team_post(team, &own->parcel, &own->verdict, sizeof own->verdict, 0);
        tw_team_post(team, &own->parcel, own->partials, order.bytes, 0);
    }
    for (size_t i = 0; i < SLOTS_A_RANK; i++)
        tw_team_settle(team, &replies[i].parcel);
    tw_team_gather_notes(team, self->notes);
}

static void announce_plan(rank_job *self) {
    if (!self->has_plan)
        tw_team_broadcast(self->team, &self->plan, sizeof self->plan, 0);
    self->has_plan = true;
}

/* Takes in what the others are still making, and lets them go. */
static void dismiss(rank_job *self) {
    if (!self->has_team)
        return;
    self->has_team = false;
    for (size_t i = 0; i < self->request->output_count; i++) {
        tw_executor *executor = &self->executors[i].executor;
        for (size_t slot = 0; slot < executor->slot_count; slot++) {
            if (slot % (size_t)self->team->size > 0)
                executor->wait(executor, slot);
        }
    }
    for (int rank = 1; rank < self->team->size; rank++)
        tw_team_send(self->team, &(rank_order){0}, sizeof(rank_order), rank);
    tw_team_gather_notes(self->team, self->notes);
}

/* The engine that is furthest behind among those with frames left, or NULL. */
static twite_engine *next_engine(rank_job *self, tw_feed *feed, uint64_t *frames_left) {
    twite_engine *next = NULL;
    for (size_t i = 0; i < self->request->output_count; i++) {
        twite_engine *engine = &self->executors[i].engine;
        const tw_geometry *geometry = engine->op->geometry;
        uint64_t left = tw_frames_in(&geometry->shape, self->plan.steps) - engine->next_frame;
        uint64_t steps = (engine->next_frame + tw_history_blocks(geometry)) * geometry->frame_steps;
        feed->steps = engine->next_frame > 0 && steps > feed->steps ? steps : feed->steps;
        if (left > 0 && (!next || tw_engine_steps(engine) < tw_engine_steps(next))) {
            next = engine;
            *frames_left = left;
        }
    }
    feed->steps = next ? feed->steps : self->plan.steps;
    return next;
}

/* The others' notes come before the finish, so that no output is whole unless every rank has lived
 * to the end. */
static twite_status advance(void *context, tw_feed *feed) {
    rank_job *self = context;
    if (!self->has_plan) {
        announce_plan(self);
        TW_TRY(tw_team_agree(self->team, start_executors(self)));
        self->has_team = true;
    }
    uint64_t left = 0;
    double end = tw_clock() + TW_ADVANCE_SECONDS;
    for (twite_engine *engine; (engine = next_engine(self, feed, &left)) && !tw_interrupted();) {
        if (tw_clock() >= end)
            return TWITE_OK;
        TW_TRY(tw_engine_assign(engine, left));
    }
    for (size_t i = 0; i < self->request->output_count; i++)
        TW_TRY(twite_engine_flush(&self->executors[i].engine));
    dismiss(self);
    for (size_t i = 0; i < self->request->output_count; i++)
        TW_TRY(twite_engine_finish(&self->executors[i].engine));
    feed->ended = true;
    return TWITE_OK;
}

static twite_status lead(rank_job *self) {
    tw_radio_job *job = self->job;
    job->ranks = (size_t)self->team->size;
    TW_TRY(tw_radio_job_open(job, self->request, self->notes));
    TW_TRY(tw_run_plan(job->run));
    const char *obstacle = !tw_reader_can_repeat(&job->reader) ? "only one process can read it"
                           : job->reader.retunes > 0           ? "it is retuned"
                                                               : NULL;
    if (!obstacle && job->ranks > 1)
        self->plan = make_plan(job->run, job->ranks);
    if (self->plan.steps > 0)
        job->run->feeder = (tw_feeder){advance, self};
    else
        announce_plan(self);
    if (self->plan.steps == 0 && job->ranks > 1)
        tw_note(self->notes, "%s: rank 0 works alone, since %s", job->reader.name,
                obstacle ? obstacle : "it is too short to share");
    return tw_radio_job_drive(job, self->request->observer);
}

twite_status tw_radio_job_in_team(tw_team *team, tw_radio_job *job, const tw_radio_request *request,
                                  tw_notes *notes) {
    tw_notes own_notes = {0};
    tw_radio_job own_job = {0};
    bool leads = team->rank == 0;
    rank_job self = {team, request, leads ? job : &own_job, .notes = leads ? notes : &own_notes};
    tw_verdict verdict = tw_verdict_of(team, leads ? lead(&self) : TWITE_OK);
    dismiss(&self);
    self.plan.steps = self.has_plan ? self.plan.steps : 0;
    announce_plan(&self);
    if (!leads && self.plan.steps > 0)
        follow(&self);
    for (size_t i = 0; self.readers && i < request->output_count; i++)
        tw_reader_close(&self.readers[i]);
    tw_radio_job_close(&own_job);
    tw_arena_free(&self.arena);
    return tw_verdict_status(&verdict);
}

typedef struct task {
    tw_radio_job *job;
    const tw_radio_request *request;
    tw_notes *notes;
} task;

static twite_status run_rank(tw_team *team, void *context) {
    const task *given = context;
    return tw_radio_job_in_team(team, given->job, given->request, given->notes);
}

twite_status tw_radio_job_on_ranks(tw_radio_job *job, const tw_radio_request *request, size_t ranks,
                                   tw_notes *notes) {
    return tw_team_run(ranks, run_rank, &(task){job, request, notes});
}
