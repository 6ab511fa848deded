/* The leader runs the usual job, with this as its feeder. Every other rank opens the recording too,
 * makes the units of its next block, and hands them over when it is asked. The leader combines all
 * units in their order, so the spectra have the bits of one thread. */
#include "ranks/spectrum.h"

#include <string.h>

#include "core/error.h"
#include "formats/interrupt.h"
#include "ranks/blocks.h"
#include "ranks/jobs.h"

enum { MOST_SPECTROMETERS = 1 + TW_MOST_ALSO };

typedef struct order {
    tw_blocks_plan blocks; /* None if the leader works alone. */
    uint64_t steps;
    twite_spectrometer_options options[MOST_SPECTROMETERS];
    size_t count;
} order;

typedef struct rank_job {
    tw_team *team;
    const tw_spectrum_request *request;
    tw_notes *notes;
    order order;
    bool ordered;
    tw_feed feed;
    uint64_t position;                /* Of the reader. */
    char *packed[MOST_SPECTROMETERS]; /* The units of a block. */
    tw_arena arena;
} rank_job;

static const tw_layout *layout_at(const rank_job *self, size_t index) {
    return tw_spectrometer_layout(self->feed.spectrometers[index]);
}

static uint64_t first_unit(const rank_job *self, size_t index, uint64_t block) {
    return tw_unit_from(layout_at(self, index), block * self->order.blocks.steps);
}

static size_t unit_count(const rank_job *self, size_t index, uint64_t block) {
    return (size_t)(first_unit(self, index, block + 1) - first_unit(self, index, block));
}

static size_t packed_bytes(const rank_job *self, size_t index, uint64_t block) {
    return unit_count(self, index, block) *
           tw_spectrometer_unit_bytes(self->feed.spectrometers[index]);
}

static twite_status make_room(rank_job *self) {
    for (size_t i = 0; i < self->order.count; i++)
        self->packed[i] =
            tw_arena_array(&self->arena, tw_block_units(layout_at(self, i), self->order.blocks),
                           tw_spectrometer_unit_bytes(self->feed.spectrometers[i]));
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

typedef struct span {
    uint64_t first, end;
} span;

static span steps_of(const rank_job *self, size_t index, uint64_t block) {
    const tw_layout *layout = layout_at(self, index);
    uint64_t first = tw_unit_first_step(layout, first_unit(self, index, block));
    if (block == self->order.blocks.count)
        return (span){first, self->order.steps};
    if (unit_count(self, index, block) == 0)
        return (span){0};
    return (span){first, tw_unit_first_step(layout, first_unit(self, index, block + 1)) +
                             tw_unit_overhang(layout)};
}

/* The spectrometers start and end a block at different steps. Each turn reads up to the next of
 * those, for all that are in between. */
static twite_status feed_block(rank_job *self, uint64_t block) {
    while (!tw_interrupted()) {
        twite_spectrometer *wanting[MOST_SPECTROMETERS];
        tw_feed part = self->feed;
        part.spectrometers = wanting;
        part.count = 0;
        part.steps = &self->position;
        uint64_t next = UINT64_MAX;
        for (size_t i = 0; i < self->order.count; i++) {
            span own = steps_of(self, i, block);
            uint64_t change = self->position < own.first ? own.first : own.end;
            if (change > self->position && change < next)
                next = change;
            if (self->position >= own.first && self->position < own.end)
                wanting[part.count++] = self->feed.spectrometers[i];
        }
        if (next == UINT64_MAX)
            break;
        if (part.count > 0) {
            TW_TRY(tw_feed_part(&part, next - self->position));
        } else {
            tw_reader_pass(part.reader, next - self->position);
            self->position = next;
        }
    }
    return TWITE_OK;
}

static twite_status make_block(rank_job *self, uint64_t block) {
    for (size_t i = 0; i < self->order.count; i++)
        tw_spectrometer_jump(self->feed.spectrometers[i], first_unit(self, i, block),
                             self->packed[i]);
    TW_TRY(feed_block(self, block));
    return tw_interrupted() ? TW_FAIL(TWITE_ERROR_STOPPED, "interrupted") : TWITE_OK;
}

/* A failure counts only if the leader gets as far as its block. */
static void serve_blocks(rank_job *self) {
    tw_team *team = self->team;
    for (uint64_t block = (uint64_t)team->rank;; block += (uint64_t)team->size) {
        tw_verdict verdict = tw_verdict_of(
            team, block < self->order.blocks.count ? make_block(self, block) : TWITE_OK);
        bool asked = false;
        tw_team_receive(team, &asked, sizeof asked, 0);
        if (!asked)
            return;
        tw_team_send(team, &verdict, sizeof verdict, 0);
        if (verdict.status != TWITE_OK)
            return;
        for (size_t i = 0; i < self->order.count; i++)
            tw_team_send(team, self->packed[i], packed_bytes(self, i, block), 0);
    }
}

static twite_status no_checkpoint(void *context) {
    (void)context;
    return TWITE_OK;
}

static int no_sink(void *context, const twite_spectrum *spectrum) {
    (void)context, (void)spectrum;
    return 1;
}

static twite_status open_again(rank_job *self, const tw_reader_request *input,
                               twite_spectrometer **spectrometers) {
    tw_reader *reader = self->feed.reader;
    twite_status status = tw_reader_open(reader, input, self->notes);
    if (status != TWITE_OK)
        return TW_FAIL(status, "%s; every rank must see this file", twite_error_message());
    TW_TRY(tw_reader_check_supported(reader));
    const tw_recording *recording = &reader->recording;
    const twite_spectrometer_options *first = self->order.options;
    if (reader->steps != self->order.steps || reader->retunes > 0 ||
        recording->pols != first->streams || recording->coarse_channels != first->coarse_channels ||
        recording->dtype->type != first->sample_type ||
        recording->dtype->complex_samples != (first->complex_samples != 0))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is not the recording that rank 0 has; every rank must see the same one",
                       reader->name);
    for (size_t i = 0; i < self->order.count; i++) {
        self->order.options[i].sink = no_sink;
        TW_TRY(twite_spectrometer_create(&self->order.options[i], &spectrometers[i]));
    }
    return make_room(self);
}

static void serve(rank_job *self) {
    tw_reader reader = {0};
    twite_spectrometer *spectrometers[MOST_SPECTROMETERS] = {0};
    tw_reader_request input = self->request->framing.input;
    input.reading.once = self->order.count > 1;
    self->feed = (tw_feed){&reader, spectrometers, self->order.count, .checkpoint = no_checkpoint};
    bool has_blocks = (uint64_t)self->team->rank < self->order.blocks.count;
    if (tw_team_agree(self->team, has_blocks ? open_again(self, &input, spectrometers)
                                             : TWITE_OK) == TWITE_OK) {
        serve_blocks(self);
        tw_team_gather_notes(self->team, self->notes);
    }
    for (size_t i = 0; i < self->order.count; i++)
        twite_spectrometer_destroy(spectrometers[i]);
    tw_reader_close(&reader);
}

/* `*failed` is set to a rank that has, and takes no more orders. */
static twite_status take_block(rank_job *self, uint64_t block, int *failed) {
    int rank = (int)(block % (uint64_t)self->team->size);
    if (rank == 0 || block == self->order.blocks.count)
        return feed_block(self, block);
    tw_verdict verdict;
    tw_team_send(self->team, &(bool){true}, sizeof(bool), rank);
    tw_team_receive(self->team, &verdict, sizeof verdict, rank);
    if (verdict.status != TWITE_OK) {
        *failed = rank;
        return verdict.status == TWITE_ERROR_STOPPED && tw_interrupted()
                   ? TWITE_OK
                   : tw_verdict_status(&verdict);
    }
    for (size_t i = 0; i < self->order.count; i++)
        tw_team_receive(self->team, self->packed[i], packed_bytes(self, i, block), rank);
    for (size_t i = 0; i < self->order.count; i++)
        TW_TRY(tw_spectrometer_adopt(self->feed.spectrometers[i], self->packed[i],
                                     unit_count(self, i, block)));
    return TWITE_OK;
}

/* As far as any spectrometer has come. */
static void count_steps(const rank_job *self) {
    for (size_t i = 0; i < self->order.count; i++) {
        twite_spectrometer_info info = {.size = sizeof info};
        twite_spectrometer_describe(self->feed.spectrometers[i], &info);
        if (info.steps > *self->feed.steps)
            *self->feed.steps = info.steps;
    }
}

static twite_status take_blocks(rank_job *self, int *failed) {
    double saved = tw_clock();
    for (uint64_t block = 0; block <= self->order.blocks.count && !tw_interrupted(); block++) {
        TW_TRY(take_block(self, block, failed));
        count_steps(self);
        if (tw_clock() - saved >= TW_PROGRESS_SECONDS) {
            saved = tw_clock();
            TW_TRY(self->feed.checkpoint(self->feed.context));
        }
    }
    return TWITE_OK;
}

/* The notes come last, so that no output is finished unless every rank has lived to the end. */
static twite_status lead(rank_job *self) {
    tw_team *team = self->team;
    TW_TRY(tw_team_agree(team, make_room(self)));
    int failed = 0;
    twite_status status = take_blocks(self, &failed);
    for (int rank = 1; rank < team->size; rank++) {
        if (rank != failed)
            tw_team_send(team, &(bool){false}, sizeof(bool), rank);
    }
    tw_team_gather_notes(team, self->notes);
    for (size_t i = 0; i < self->order.count && status == TWITE_OK; i++)
        status = twite_spectrometer_finish(self->feed.spectrometers[i]);
    return status;
}

static void give_order(rank_job *self) {
    if (!self->ordered)
        tw_team_broadcast(self->team, &self->order, sizeof self->order, 0);
    self->ordered = true;
}

static const char *obstacle_to_sharing(const tw_reader *reader) {
    if (reader->steps == TW_UNKNOWN_STEPS || strcmp(reader->request->paths[0], "-") == 0)
        return "only one process can read it";
    return reader->retunes > 0 ? "it is retuned" : NULL;
}

static twite_status share_feed(void *context, tw_feed *feed) {
    rank_job *self = context;
    if (self->team->size == 1)
        return tw_feed_run(feed);
    const char *obstacle = obstacle_to_sharing(feed->reader);
    self->feed = *feed;
    self->order = (order){.steps = feed->reader->steps, .count = feed->count};
    for (size_t i = 0; i < feed->count; i++)
        self->order.options[i] = layout_at(self, i)->options;
    if (!obstacle)
        self->order.blocks = tw_plan_blocks(feed->spectrometers, feed->count, self->order.steps,
                                            (size_t)self->team->size);
    give_order(self);
    if (self->order.blocks.count > 0)
        return lead(self);
    tw_note(self->notes, "%s: rank 0 works alone, since %s", feed->reader->name,
            obstacle ? obstacle : "it is too short to share");
    return tw_feed_run(feed);
}

twite_status tw_spectrum_in_team(tw_team *team, const tw_spectrum_request *request,
                                 tw_framing_result *result, tw_notes *notes) {
    tw_notes own_notes = {0};
    rank_job self = {team, request, .notes = team->rank == 0 ? notes : &own_notes};
    twite_status status = TWITE_OK;
    if (team->rank == 0) {
        tw_spectrum_request led = *request;
        led.feeder = (tw_feeder){share_feed, &self};
        led.framing.threads = tw_max(led.framing.threads, 1);
        status = tw_spectrum_run(&led, result, notes);
        result->ranks = (size_t)team->size;
    }
    give_order(&self);
    if (team->rank > 0 && self.order.blocks.count > 0)
        serve(&self);
    tw_arena_free(&self.arena);
    return status;
}

typedef struct task {
    const tw_spectrum_request *request;
    tw_framing_result *result;
    tw_notes *notes;
} task;

static twite_status run_rank(tw_team *team, void *context) {
    const task *given = context;
    return tw_spectrum_in_team(team, given->request, given->result, given->notes);
}

twite_status tw_spectrum_on_ranks(const tw_spectrum_request *request, size_t ranks,
                                  tw_framing_result *result, tw_notes *notes) {
    return tw_team_run(ranks, run_rank, &(task){request, result, notes});
}
