#include "io/read/vdif/sightings.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/integer.h"

enum {
    SMALL_FILE_BYTES = 32 << 20, /* Up to here every header is seen, and beyond it both ends. */
    NEW_SECONDS = 3,             /* The last packets of one second may be lost. */
    NEAR_NUMBERS = 2
};

static uint64_t window_bytes(const tw_vdif *vdif) {
    return tw_max(TW_VDIF_HORIZON_BYTES, 4 * vdif->packet_bytes);
}

static void cast_vote(tw_vote *vote, uint64_t value) {
    vote->value = vote->lead == 0 ? value : vote->value;
    vote->lead = vote->value == value ? vote->lead + 1 : vote->lead - 1;
}

static twite_status add_header(tw_sightings *self, const char *bytes, uint64_t position,
                               bool whole) {
    tw_vdif_header header = tw_vdif_header_at(bytes);
    tw_sighted_thread *thread = &self->threads[tw_vdif_thread(header)];
    if (tw_vdif_is_flagged(header)) {
        thread->invalid++;
        return TWITE_OK;
    }
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 1024;
        tw_sighting *longer = reallocarray(self->list, self->capacity, sizeof *longer);
        if (!longer)
            return TW_OUT_OF_MEMORY();
        self->list = longer;
    }
    int64_t stamp = tw_vdif_stamp(self->file->state, header);
    self->list[self->count++] = (tw_sighting){stamp, (int64_t)position, tw_vdif_thread(header)};
    thread->earliest = thread->valid == 0 || stamp < thread->earliest ? stamp : thread->earliest;
    thread->latest = stamp > thread->latest ? stamp : thread->latest;
    thread->valid++;
    if (whole) {
        cast_vote(&self->version_and_rate, tw_vdif_extension_at(bytes).version_and_rate);
        cast_vote(&thread->details, tw_vdif_extension_at(bytes).details);
        self->any_whole = true;
    }
    return TWITE_OK;
}

/* Moves `*offset` past the pieces that start before `end`. */
static twite_status look(tw_sightings *self, uint64_t *offset, uint64_t end, bool *ended) {
    for (*ended = false; *offset < end && !*ended;) {
        tw_vdif_piece piece;
        const char *bytes = NULL;
        TW_TRY(tw_vdif_piece_at(self->file, *offset, &piece, &bytes));
        if (piece.kind == TW_VDIF_WHOLE || piece.kind == TW_VDIF_SPOILED)
            TW_TRY(add_header(self, bytes, *offset, piece.kind == TW_VDIF_WHOLE));
        *offset += piece.bytes;
        *ended = piece.bytes == 0;
    }
    return TWITE_OK;
}

static twite_status look_on(tw_sightings *self, uint64_t end) {
    return look(self, &self->head_end, end, &self->complete);
}

/* Within a seekable file, and after the head. */
static twite_status look_between(tw_sightings *self, uint64_t offset, uint64_t end) {
    bool ended = false;
    offset = offset > self->head_end ? offset : self->head_end;
    return look(self, &offset, end, &ended);
}

twite_status tw_sight_ends(tw_sightings *self) {
    const tw_input_file *input = &self->file->input;
    uint64_t window = window_bytes(self->file->state);
    bool is_small = input->seekable && input->size <= SMALL_FILE_BYTES;
    TW_TRY(look_on(self, is_small ? UINT64_MAX : window));
    if (self->count > 0 && !self->complete)
        TW_TRY(look_on(self, (uint64_t)self->list[0].position + window));
    /* Back from the end, past any run of invalid packets. */
    size_t in_head = self->count;
    for (uint64_t end = input->size;
         !self->complete && end > self->head_end && self->count == in_head;
         end -= tw_lesser(window, end))
        TW_TRY(look_between(self, end > window ? end - window : 0, end));
    return TWITE_OK;
}

static bool is_selected(const tw_sightings *self, const tw_sighting *sighting) {
    return ((const tw_vdif *)self->file->state)->places[sighting->thread] >= 0;
}

/* A damaged second would not bring the number down too. One packet a second always has number 0. */
static bool ends_a_second(const tw_sightings *self, size_t from) {
    int64_t length = (int64_t)((const tw_vdif *)self->file->state)->packet_bytes;
    for (size_t i = tw_max(from, 1); i < self->count; i++) {
        const tw_sighting *before = &self->list[i - 1];
        const tw_sighting *after = &self->list[i];
        int64_t number = tw_vdif_number(after->stamp);
        if (after->position == before->position + length &&
            tw_vdif_second(after->stamp) == tw_vdif_second(before->stamp) + 1 &&
            (number < tw_vdif_number(before->stamp) ||
             (number == 0 && after->thread == before->thread)))
            return true;
    }
    return false;
}

static bool has_number(const tw_sightings *self, size_t from, int64_t least) {
    for (size_t i = tw_max(from, 1); i < self->count; i++) {
        if (tw_vdif_number(self->list[i - 1].stamp) >= least &&
            tw_vdif_number(self->list[i].stamp) >= least)
            return true;
    }
    return false;
}

twite_status tw_sight_new_seconds(tw_sightings *self, int64_t telling_number) {
    tw_radio_file *file = self->file;
    uint64_t window = window_bytes(file->state);
    if (!file->input.seekable) {
        /* One window more, for packets out of order and threads that come with it. */
        size_t checked = 0;
        for (bool found = false;
             !found && !self->complete && self->head_end < TW_VDIF_PIPE_SEARCH_BYTES;) {
            if (has_number(self, checked, telling_number))
                break;
            found = ends_a_second(self, checked);
            checked = self->count;
            TW_TRY(look_on(self, self->head_end + window));
        }
        return TWITE_OK;
    }
    if (self->complete)
        return TWITE_OK;
    int64_t stamp = 0;
    TW_TRY(tw_vdif_stamp_near(file, (uint64_t)self->list[0].position, &stamp));
    uint64_t seen = 0;
    for (int64_t i = 1; i <= NEW_SECONDS && stamp < INT64_MAX; i++) {
        uint64_t offset = 0;
        TW_TRY(tw_vdif_bisect(file, (tw_vdif_second(stamp) + i) << TW_VDIF_NUMBER_BITS, &offset));
        uint64_t end = tw_lesser(offset + window / 2, file->input.size - window);
        TW_TRY(look_between(self, offset > seen + window / 2 ? offset - window / 2 : seen, end));
        seen = end;
    }
    return TWITE_OK;
}

static bool is_near(int64_t before, int64_t stamp) {
    return stamp > before && stamp - before <= NEAR_NUMBERS;
}

static void raise_number(int64_t *highest, int64_t stamp) {
    *highest = tw_vdif_number(stamp) > tw_vdif_number(*highest) ? stamp : *highest;
}

/* Where packets come in order, only one that follows its thread's latest two counts. Otherwise any
 * does that has a neighbour in time. */
twite_status tw_sighted_numbering(const tw_sightings *self, tw_numbering *numbering) {
    int64_t *stamps = calloc(self->count + (size_t)2 * TW_MOST_STREAMS, sizeof *stamps);
    if (!stamps)
        return TW_OUT_OF_MEMORY();
    size_t count = 0;
    size_t in_order = 0;
    int64_t highest_in_order = 0;
    for (const tw_sighting *each = self->list; each < self->list + self->count; each++) {
        int64_t *latest = stamps + self->count + 2 * each->thread;
        if (!is_selected(self, each))
            continue;
        if (is_near(latest[0], each->stamp) || is_near(latest[1], each->stamp)) {
            in_order++;
            raise_number(&highest_in_order, each->stamp);
        }
        latest[1] = latest[0];
        stamps[count++] = latest[0] = each->stamp;
    }
    *numbering = (tw_numbering){highest_in_order, ends_a_second(self, 0),
                                tw_vdif_second(tw_median_time(stamps, count))};
    for (size_t i = 1; i < count && 4 * in_order < 3 * count; i++) {
        if (is_near(stamps[i - 1], stamps[i]))
            raise_number(&numbering->highest_stamp, stamps[i]);
    }
    free(stamps);
    return TWITE_OK;
}
