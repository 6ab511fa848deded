#include "formats/radio/vdif_survey.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/integer.h"

enum {
    SMALL_FILE_BYTES = 32 << 20,  /* Up to here every header is seen, and beyond it both ends. */
    PIPE_SEARCH_BYTES = 64 << 20, /* How far a pipe is read ahead for the end of a second. */
    PIECE_BYTES = 256 << 10,
    BOUNDARIES = 3, /* The last frames of one second may be lost. */
    MOST_SKEW_SECONDS = 60
};

/* Stamps, and places in the file. */
typedef struct extent {
    bool seen;
    int64_t earliest, latest, highest_number;
    uint64_t first_frame, last_frame;
    int64_t first_stamp, last_stamp;
    uint64_t sightings;
} extent;

typedef struct survey {
    tw_radio_file *file;
    tw_vdif *vdif;
    uint64_t frames; /* Whole ones: in the file, or so far in a pipe. */
    size_t window;   /* In frames. */
    bool complete;   /* Every frame has been seen. */
    extent threads[TW_MOST_STREAMS];
    uint64_t invalid[TW_MOST_STREAMS]; /* Frames that are sound but for their invalid bit. */
    char piece[PIECE_BYTES];
} survey;

static void widen(extent *whole, const extent *part) {
    if (!part->seen)
        return;
    if (!whole->seen)
        *whole = *part;
    if (part->earliest < whole->earliest)
        whole->earliest = part->earliest;
    if (part->latest > whole->latest)
        whole->latest = part->latest;
    if (part->highest_number > whole->highest_number)
        whole->highest_number = part->highest_number;
    if (part->first_frame < whole->first_frame) {
        whole->first_frame = part->first_frame;
        whole->first_stamp = part->first_stamp;
    }
    if (part->last_frame > whole->last_frame) {
        whole->last_frame = part->last_frame;
        whole->last_stamp = part->last_stamp;
    }
}

static extent extent_of(const survey *self, bool only_selected) {
    extent whole = {0};
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        if (!only_selected || self->vdif->places[id] >= 0)
            widen(&whole, &self->threads[id]);
    }
    return whole;
}

static twite_status look_at(survey *self, uint64_t first, uint64_t end) {
    const tw_vdif *vdif = self->vdif;
    size_t most = tw_max(PIECE_BYTES / vdif->frame_bytes, 1);
    end = end < self->frames ? end : self->frames;
    while (first < end) {
        size_t count = tw_at_most(most, end - first);
        const char *frames = NULL;
        TW_TRY(tw_input_view(&self->file->input, first * vdif->frame_bytes,
                             (count - 1) * vdif->frame_bytes + sizeof(tw_vdif_header), self->piece,
                             &frames));
        for (size_t i = 0; i < count; i++, first++) {
            tw_vdif_header header = tw_vdif_header_at(frames + i * vdif->frame_bytes);
            if (!tw_vdif_matches(header, vdif->model)) {
                header.words[0] &= ~((uint32_t)1 << 31);
                self->invalid[tw_vdif_thread(header)] += tw_vdif_matches(header, vdif->model);
                continue;
            }
            int64_t stamp = tw_vdif_stamp(vdif, header);
            extent *thread = &self->threads[tw_vdif_thread(header)];
            widen(thread, &(extent){true, stamp, stamp, tw_vdif_number(stamp), first, first, stamp,
                                    .last_stamp = stamp});
            thread->sightings++;
        }
    }
    return TWITE_OK;
}

static twite_status look_further_into_pipe(survey *self) {
    tw_input_file *input = &self->file->input;
    uint64_t first = self->frames;
    TW_TRY(tw_input_peek(input, (size_t)(first + self->window) * self->vdif->frame_bytes));
    self->frames = input->buffered / self->vdif->frame_bytes;
    self->complete = input->ended;
    return look_at(self, first, self->frames);
}

static twite_status look_at_ends(survey *self, size_t model) {
    const tw_input_file *input = &self->file->input;
    uint64_t head = model / self->vdif->frame_bytes + self->window;
    if (!input->seekable) {
        while (self->frames < head && !self->complete)
            TW_TRY(look_further_into_pipe(self));
        return TWITE_OK;
    }
    self->frames = input->size / self->vdif->frame_bytes;
    self->complete = input->size <= SMALL_FILE_BYTES || self->frames <= head;
    TW_TRY(look_at(self, 0, self->complete ? self->frames : head));
    /* Back from the end, past any run of invalid frames. */
    for (uint64_t end = self->frames;
         !self->complete && end > head && extent_of(self, false).last_frame < end;) {
        uint64_t first = end - tw_at_most(self->window, end - head);
        TW_TRY(look_at(self, first, end));
        end = first;
    }
    return TWITE_OK;
}

/* A damaged header can name any thread, so a very rare one is forgotten. Returns how often the most
 * common one was seen. */
static uint64_t forget_stray_threads(survey *self) {
    enum { FEW = 3, RARITY_OF_FEW = 4, RARITY_OF_MANY = 100 };
    const tw_streams *select = &self->file->reading->select;
    uint64_t most = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++)
        most = self->threads[id].sightings > most ? self->threads[id].sightings : most;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        extent *thread = &self->threads[id];
        if (thread->sightings * (thread->sightings <= FEW ? RARITY_OF_FEW : RARITY_OF_MANY) <=
                most &&
            tw_streams_find(select, id) == select->count)
            *thread = (extent){0};
    }
    return most;
}

static twite_status choose_threads(survey *self) {
    uint64_t most = forget_stray_threads(self);
    tw_radio_file *file = self->file;
    const tw_streams *select = &file->reading->select;
    const tw_streams *expected = &file->reading->expected;
    bool is_remnant = self->frames < 2 * expected->count;
    file->streams.count = self->vdif->threads = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        bool awaited = !self->threads[id].seen && !self->complete &&
                       tw_streams_find(select, id) < select->count;
        if (awaited)
            tw_note(file->notes, "%s: thread %zu is not in its first frames; it is lost until then",
                    file->input.name, id);
        if (self->threads[id].seen || awaited ||
            (is_remnant && tw_streams_find(expected, id) < expected->count))
            file->streams.ids[file->streams.count++] = (uint16_t)id;
        bool dead = !self->threads[id].seen && 4 * self->invalid[id] > 3 * most;
        if (dead && select->count == 0)
            tw_note(file->notes, "%s: thread %zu has only invalid frames, and is left out",
                    file->input.name, id);
        self->vdif->threads += self->threads[id].seen || dead;
        self->vdif->places[id] = -1;
    }
    file->recording.pols = file->streams.count;
    file->recording.origins.pols = "thread ids";
    TW_TRY(tw_radio_select(file));
    for (size_t i = 0; i < file->selected.count; i++)
        self->vdif->places[file->streams.ids[file->selected.ids[i]]] = (int16_t)i;
    if (!extent_of(self, true).seen)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its first frames have none of the threads of --select; add one of them",
                       file->input.name);
    return TWITE_OK;
}

/* Threads that share no time are a recorder's fault, which --select gets round. */
static void check_clocks(const survey *self) {
    tw_radio_file *file = self->file;
    uint64_t first_frame = extent_of(self, true).first_frame;
    const extent *leader = self->threads;
    while (!leader->seen || leader->first_frame != first_frame)
        leader++;
    tw_streams agreeing = {0};
    size_t stray = 0;
    double apart = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        const extent *thread = &self->threads[id];
        if (!thread->seen || self->vdif->places[id] < 0)
            continue;
        double seconds = fmax((double)tw_vdif_second(thread->earliest - leader->latest),
                              (double)tw_vdif_second(leader->earliest - thread->latest));
        if (seconds <= MOST_SKEW_SECONDS) {
            agreeing.ids[agreeing.count++] = (uint16_t)id;
        } else if (apart == 0) {
            stray = id;
            apart = seconds;
        }
    }
    char ids[TW_NAME_BYTES];
    if (apart > 0)
        snprintf(file->unsupported, sizeof file->unsupported,
                 "the time stamps of threads %td and %zu are %.6g %s apart; give threads that "
                 "agree, as --select '%s'",
                 leader - self->threads, stray, apart < 86400 ? apart : apart / 86400,
                 apart < 86400 ? "s" : "days", tw_streams_text(&agreeing, ids));
}

static bool crosses_second(const extent *frames) {
    return tw_vdif_second(frames->latest) > tw_vdif_second(frames->earliest);
}

static twite_status look_at_boundaries(survey *self) {
    extent known = extent_of(self, true);
    if (!self->file->input.seekable) {
        /* One window more, for frames out of order and threads that come with it. */
        for (bool crossed = false;
             !crossed && !self->complete && self->file->input.buffered < PIPE_SEARCH_BYTES;) {
            known = extent_of(self, true);
            crossed = crosses_second(&known);
            TW_TRY(look_further_into_pipe(self));
        }
        return TWITE_OK;
    }
    int64_t second = tw_vdif_second(known.earliest);
    for (int i = 0; i < BOUNDARIES && !self->complete && second < tw_vdif_second(known.latest);
         i++) {
        uint64_t frame = 0;
        TW_TRY(tw_vdif_bisect(self->file, ++second << TW_VDIF_NUMBER_BITS, &frame));
        TW_TRY(look_at(self, frame - tw_at_most(self->window / 2 + 1, frame),
                       frame + self->window / 2));
    }
    return TWITE_OK;
}

/* 0 if the header has none. The field is the rate of complex samples, or half that of real ones. */
static double stated_rate(const survey *self, size_t model, uint32_t *version) {
    uint32_t word = 0;
    if (tw_vdif_header_bytes(self->vdif->model) == TW_VDIF_HEADER_BYTES)
        memcpy(&word, self->file->input.buffer + model + TW_VDIF_LEGACY_BYTES, sizeof word);
    *version = word >> 24;
    double rate = (word & 0x7FFFFF) * (word >> 23 & 1 ? 1e6 : 1e3) *
                  (self->file->recording.dtype->complex_samples ? 1 : 2);
    return (*version == 1 || *version == 3) && rate <= TW_HIGHEST_RATE ? rate : 0;
}

static twite_status find_rate(survey *self, size_t model) {
    tw_radio_file *file = self->file;
    tw_recording *recording = &file->recording;
    if (recording->origins.rate)
        return TWITE_OK;
    uint32_t version = 0;
    double stated = stated_rate(self, model, &version);
    /* Some writers of EDV 1 put the rate of real samples itself in the field. */
    bool disputed = version == 1 && !recording->dtype->complex_samples;
    if (stated == 0 || (disputed && file->input.seekable)) {
        TW_TRY(look_at_boundaries(self));
        TW_TRY(choose_threads(self));
    }
    extent known = extent_of(self, true);
    double counted = (double)(known.highest_number + 1) * (double)self->vdif->frame_steps;
    if (crosses_second(&known) && (stated == 0 || (disputed && 2 * counted == stated))) {
        recording->rate = counted;
        recording->origins.rate = "frames in a second";
    } else if (stated > 0) {
        recording->rate = stated;
        recording->origins.rate = version == 1 ? "EDV 1 header" : "EDV 3 header";
    } else if (!file->unsupported[0]) {
        snprintf(file->unsupported, sizeof file->unsupported,
                 "its headers have no sample rate, and %s; give it with --rate",
                 self->complete || file->input.seekable ? "it ends within its first second"
                                                        : "no second ends in its first 64 MiB");
        file->unsupported_status = TWITE_ERROR_ARGUMENT;
    }
    return TWITE_OK;
}

static twite_status find_start(const survey *self) {
    tw_vdif *vdif = self->vdif;
    tw_recording *recording = &self->file->recording;
    double frame_rate = recording->rate / (double)vdif->frame_steps;
    bool whole = fabs(frame_rate - round(frame_rate)) <= 1e-9 * frame_rate;
    vdif->whole_rate = whole || !recording->origins.rate;
    vdif->frame_rate = (int64_t)fmin(whole ? round(frame_rate) : ceil(frame_rate), 0x1p24);
    /* Invalid frames at either end have no time to trust, so their number gives them their place.
     */
    int64_t earliest = extent_of(self, true).earliest;
    vdif->first_second = tw_vdif_second(earliest);
    vdif->first_number =
        tw_vdif_number(earliest) - (int64_t)(extent_of(self, false).first_frame / vdif->threads);
    if (recording->origins.start || (!recording->origins.rate && vdif->first_number != 0))
        return TWITE_OK;
    recording->start = (tw_utc){.day = 51544};
    if (!tw_utc_add(&recording->start, (double)vdif->first_second) ||
        (vdif->first_number != 0 &&
         !tw_utc_add(&recording->start, (double)vdif->first_number / frame_rate)))
        return TW_FAIL(TWITE_ERROR_DATA, "%s: starts outside the calendar; check --rate",
                       self->file->input.name);
    recording->origins.start = "epoch, second, frame number";
    return TWITE_OK;
}

static twite_status find_length(const survey *self) {
    tw_radio_file *file = self->file;
    const tw_vdif *vdif = self->vdif;
    extent known = extent_of(self, true);
    TW_TRY(tw_vdif_check_stamp(file, tw_vdif_second(known.latest) << TW_VDIF_NUMBER_BITS |
                                         known.highest_number));
    uint64_t trailing = (self->frames - 1 - extent_of(self, false).last_frame) / vdif->threads;
    uint64_t slots = (uint64_t)tw_vdif_slot(vdif, known.latest) + 1 + trailing;
    double steps = (double)slots * (double)vdif->frame_steps;
    double held = (double)self->frames / (double)vdif->threads * (double)vdif->frame_steps;
    if (steps > held)
        TW_TRY(tw_radio_check_gap(file, steps - held, steps - held, held));
    if (tw_vdif_second(known.last_stamp) + 1 < tw_vdif_second(known.first_stamp) &&
        self->frames > self->window)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its time runs backwards; split the file there, or correct its time "
                       "stamps",
                       file->input.name);
    if (file->input.seekable)
        file->steps = slots * vdif->frame_steps;
    return TWITE_OK;
}

static twite_status run(survey *self, size_t model) {
    tw_radio_file *file = self->file;
    TW_TRY(look_at_ends(self, model));
    if (!extent_of(self, false).seen)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is cut: it has no whole valid frame of %zu bytes",
                       file->input.name, self->vdif->frame_bytes);
    TW_TRY(choose_threads(self));
    check_clocks(self);
    bool clocks_agree = !file->unsupported[0];
    TW_TRY(find_rate(self, model));
    tw_recording_complete(&file->recording);
    if (!clocks_agree)
        return TWITE_OK;
    TW_TRY(find_start(self));
    return find_length(self);
}

twite_status tw_vdif_survey(tw_radio_file *file, size_t model) {
    survey *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->file = file;
    self->vdif = file->state;
    self->window = tw_max(TW_VDIF_HORIZON_BYTES / self->vdif->frame_bytes, 4);
    twite_status status = run(self, model);
    free(self);
    return status;
}
