/* The leader runs the usual job, with this as its feeder. Every other rank opens the recording too,
 * and posts the units of its blocks. The leader combines all units in their order, so the spectra
 * have the bits of one thread.
 *
 * A rank works up to AHEAD blocks before the leader, so that neither waits for the other's every
 * delay. For each block that the leader takes, it says whether to make one more. */
#include "app/radio/ranks/spectrum.h"

#include <string.h>

#include "app/radio/ranks/blocks.h"
#include "app/ranks/team.h"
#include "core/error.h"
#include "io/file/interrupt.h"

enum { MOST_SPECTROMETERS = 1 + TW_MOST_ALSO, AHEAD = 2 };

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
    uint64_t position;        /* Of the reader. */
    tw_parcel parcels[AHEAD]; /* Each has the verdict on a block, and then its units. */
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

/* Of a spectrometer's units in a parcel. That of one past the last is the parcel's size. */
static size_t place_of(const rank_job *self, size_t index, uint64_t block) {
    size_t place = tw_round_up(sizeof(tw_verdict), TW_CACHE_LINE);
    for (size_t i = 0; i < index; i++)
        place +=
            unit_count(self, i, block) * tw_spectrometer_unit_bytes(self->feed.spectrometers[i]);
    return place;
}

static twite_status make_room(rank_job *self) {
    size_t bytes = place_of(self, 0, 0);
    for (size_t i = 0; i < self->order.count; i++)
        bytes += tw_block_units(layout_at(self, i), self->order.blocks) *
                 tw_spectrometer_unit_bytes(self->feed.spectrometers[i]);
    for (size_t i = 0; i < AHEAD; i++)
        self->parcels[i] = tw_parcel_make(&self->arena, bytes);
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

static twite_status make_block(rank_job *self, uint64_t block, char *parcel) {
    for (size_t i = 0; i < self->order.count; i++)
        tw_spectrometer_jump(self->feed.spectrometers[i], first_unit(self, i, block),
                             parcel + place_of(self, i, block));
    TW_TRY(feed_block(self, block));
    return tw_interrupted() ? TW_FAIL(TWITE_ERROR_STOPPED, "interrupted") : TWITE_OK;
}

/* A failure counts only if the leader gets as far as its block. */
static void serve_blocks(rank_job *self) {
    tw_team *team = self->team;
    tw_verdict verdict = {0};
    bool wanted = true;
    for (uint64_t turn = 0, block = (uint64_t)team->rank; block < self->order.blocks.count;
         turn++, block += (uint64_t)team->size) {
        tw_parcel *parcel = &self->parcels[turn % AHEAD];
        if (turn >= AHEAD)
            tw_team_receive(team, &wanted, sizeof wanted, 0);
        if (!wanted)
            break;
        tw_team_settle(team, parcel);
        if (verdict.status == TWITE_OK)
            verdict = tw_verdict_of(team, make_block(self, block, parcel->data));
        memcpy(parcel->data, &verdict, sizeof verdict);
        tw_team_post(team, parcel, place_of(self, self->order.count, block), 0);
    }
    for (size_t i = 0; i < AHEAD; i++)
        tw_team_settle(team, &self->parcels[i]);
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
        recording->streams != first->streams ||
        recording->coarse_channels != first->coarse_channels ||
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
    input.reading.must_buffer = self->order.count > 1;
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

static int owner_of(const rank_job *self, uint64_t block) {
    return block < self->order.blocks.count ? (int)(block % (uint64_t)self->team->size) : 0;
}

static char *receive_block(rank_job *self, uint64_t block) {
    tw_team_receive(self->team, self->parcels->data, place_of(self, self->order.count, block),
                    owner_of(self, block));
    return self->parcels->data;
}

static void answer_block(rank_job *self, uint64_t block, bool wants_more) {
    if (block + AHEAD * (uint64_t)self->team->size < self->order.blocks.count)
        tw_team_send(self->team, &wants_more, sizeof wants_more, owner_of(self, block));
}

static twite_status take_block(rank_job *self, uint64_t block) {
    if (owner_of(self, block) == 0)
        return feed_block(self, block);
    char *parcel = receive_block(self, block);
    answer_block(self, block, true);
    const tw_verdict *verdict = (const void *)parcel;
    if (verdict->status == TWITE_ERROR_STOPPED && tw_interrupted())
        return TWITE_OK;
    TW_TRY(tw_verdict_status(verdict));
    for (size_t i = 0; i < self->order.count; i++)
        TW_TRY(tw_spectrometer_adopt(self->feed.spectrometers[i], parcel + place_of(self, i, block),
                                     unit_count(self, i, block)));
    return TWITE_OK;
}

/* After an early end: the ranks have been told to make AHEAD blocks each from `first` on. */
static void drop_blocks(rank_job *self, uint64_t first) {
    uint64_t ranks = (uint64_t)self->team->size;
    for (uint64_t block = first; block < first + AHEAD * ranks; block++) {
        if (owner_of(self, block) == 0)
            continue;
        receive_block(self, block);
        if (block < first + ranks)
            answer_block(self, block, false);
    }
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

static twite_status take_blocks(rank_job *self, uint64_t *next) {
    double saved = tw_clock();
    while (*next <= self->order.blocks.count && !tw_interrupted()) {
        TW_TRY(take_block(self, (*next)++));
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
    uint64_t next = 0;
    twite_status status = take_blocks(self, &next);
    drop_blocks(self, next);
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
