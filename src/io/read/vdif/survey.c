/* What some of the headers of a VDIF file say about all of it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/vdif/sightings.h"

enum { MOST_SKEW_SECONDS = 60, MOST_CONTRADICTED = 64, LEAST_SEAM_SLOTS = 8 };

/* Of EDV 3's details. */
enum { TUNING_BITS = 32, UPPER_SIDEBAND_BIT = 48 };

typedef struct survey {
    tw_radio_file *file;
    tw_vdif *vdif;
    tw_sightings seen;
    bool is_real[TW_MOST_STREAMS]; /* A thread that was seen, and not only in damaged headers. */
    tw_numbering numbering;
} survey;

static uint32_t version_of(const survey *self) {
    return (uint32_t)(self->seen.version_and_rate.value >> 24);
}

static bool is_selected(const survey *self, size_t id) {
    return self->is_real[id] && self->vdif->places[id] >= 0;
}

/* A damaged header can name any thread, so a very rare one is not real. Returns how often the most
 * common one was seen. */
static uint64_t find_real_threads(survey *self) {
    enum { FEW = 3, RARITY_OF_FEW = 4, RARITY_OF_MANY = 100 };
    const tw_streams *select = &self->file->reading->select;
    const tw_sighted_thread *threads = self->seen.threads;
    uint64_t most = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++)
        most = threads[id].valid > most ? threads[id].valid : most;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        uint64_t valid = threads[id].valid;
        self->is_real[id] = valid * (valid <= FEW ? RARITY_OF_FEW : RARITY_OF_MANY) > most ||
                            (valid > 0 && tw_streams_find(select, id) < select->count);
    }
    return most;
}

static twite_status choose_threads(survey *self) {
    uint64_t most = find_real_threads(self);
    tw_radio_file *file = self->file;
    const tw_streams *select = &file->reading->select;
    file->streams.count = self->vdif->threads = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        bool awaited = !self->is_real[id] && !self->seen.complete &&
                       tw_streams_find(select, id) < select->count;
        if (awaited)
            tw_radio_note(file, "thread %zu is not in its first frames; it is lost until then", id);
        if (self->is_real[id] || awaited)
            file->streams.ids[file->streams.count++] = (uint16_t)id;
        bool dead = !self->is_real[id] && 4 * self->seen.threads[id].invalid > 3 * most;
        if (dead && select->count == 0)
            tw_radio_note(file, "thread %zu has only invalid frames, and is left out", id);
        self->vdif->threads += self->is_real[id] || dead;
        self->vdif->places[id] = -1;
    }
    file->recording.streams = file->streams.count;
    file->recording.origins.streams = "thread ids";
    TW_TRY(tw_radio_select(file));
    bool any_seen = false;
    for (size_t i = 0; i < file->selected.count; i++) {
        size_t id = file->streams.ids[file->selected.ids[i]];
        self->vdif->places[id] = (int16_t)i;
        any_seen = any_seen || self->is_real[id];
    }
    if (!any_seen)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its first frames have none of the threads of `select`; add one of them",
                       file->input.name);
    return TWITE_OK;
}

/* The selected thread that comes first. */
static size_t find_leader(const survey *self) {
    const tw_sighting *first = self->seen.list;
    while (!is_selected(self, first->thread))
        first++;
    return first->thread;
}

/* Threads that share no time are a recorder's fault, which `select` gets round. */
static void check_clocks(const survey *self) {
    tw_radio_file *file = self->file;
    size_t leader_id = find_leader(self);
    const tw_sighted_thread *leader = &self->seen.threads[leader_id];
    tw_streams agreeing = {0};
    size_t stray = 0;
    double apart = 0;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        const tw_sighted_thread *thread = &self->seen.threads[id];
        if (!is_selected(self, id))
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
                 "the time stamps of threads %zu and %zu are %.6g %s apart; give threads that "
                 "agree, as `select='%s'`",
                 leader_id, stray, apart < 86400 ? apart : apart / 86400,
                 apart < 86400 ? "s" : "days", tw_streams_text(&agreeing, ids));
}

/* EDV 3 gives each thread's tuning and sideband. Simulators leave both at zero, which says nothing.
 */
static void read_bands(const survey *self) {
    tw_radio_file *file = self->file;
    tw_recording *recording = &file->recording;
    uint64_t leading = self->seen.threads[find_leader(self)].details.value;
    tw_streams alike = {0};
    bool are_mixed = false;
    for (size_t id = 0; id < TW_MOST_STREAMS; id++) {
        uint64_t change =
            is_selected(self, id) ? self->seen.threads[id].details.value ^ leading : 0;
        bool is_turned = change >> UPPER_SIDEBAND_BIT & 1;
        file->has_several_bands |= change << (64 - TUNING_BITS) != 0;
        are_mixed = are_mixed || is_turned;
        if (is_selected(self, id) && !is_turned)
            alike.ids[alike.count++] = (uint16_t)id;
    }
    if (recording->origins.sideband || file->unsupported[0])
        return;
    char ids[TW_NAME_BYTES];
    if (are_mixed) {
        tw_radio_unsupported(
            file, TWITE_ERROR_ARGUMENT,
            "its threads are of both sidebands (EDV 3); give those of one, as `select='%s'`",
            tw_streams_text(&alike, ids));
    } else if (leading != 0) {
        recording->lower_sideband = !(leading >> UPPER_SIDEBAND_BIT & 1);
        recording->origins.sideband = "EDV 3 header";
    } else if (recording->origins.centre) {
        tw_radio_note(file, "its headers leave the tuning and the sideband at 0, so the sideband "
                            "is taken to be upper; give `sideband`");
    }
}

static twite_status read_mask_length(const survey *self) {
    size_t bits = self->seen.version_and_rate.value >> 16 & 0xFF;
    size_t channels = self->file->recording.coarse_channels;
    self->vdif->mask_bits = bits;
    if (bits <= 64 && (bits == 0 || channels % bits == 0))
        return TWITE_OK;
    return TW_FAIL(
        TWITE_ERROR_DATA,
        "%s: its headers are corrupt: EDV 4's mask of %zu bits does not fit %zu channels",
        self->file->input.name, bits, channels);
}

/* 0 if the headers have none. The field is the rate of complex samples, or half that of real ones.
 */
static double stated_rate(const survey *self) {
    uint64_t word = self->seen.version_and_rate.value;
    double rate = (double)(word & 0x7FFFFF) * (word >> 23 & 1 ? 1e6 : 1e3) *
                  (self->file->recording.dtype->complex_samples ? 1 : 2);
    return (version_of(self) == 1 || version_of(self) == 3) && rate <= TW_HIGHEST_RATE ? rate : 0;
}

/* Frame numbers tell within half a stated second whether a header has doubled the rate. A stream
 * that is too fast to hold that long is checked as it goes. */
static bool can_settle_rate(const survey *self, double stated) {
    double bytes = stated / 2 / (double)self->vdif->packet_steps *
                   (double)(self->vdif->packet_bytes * self->vdif->threads);
    return self->file->input.seekable || 2 * bytes < TW_VDIF_PIPE_SEARCH_BYTES;
}

static twite_status find_rate(survey *self) {
    tw_radio_file *file = self->file;
    tw_recording *recording = &file->recording;
    double stated = stated_rate(self);
    /* Some writers of EDV 1 put the rate of real samples itself in the field. */
    bool disputed = stated > 0 && version_of(self) == 1 && !recording->dtype->complex_samples;
    int64_t half = disputed ? (int64_t)(stated / 2 / (double)self->vdif->packet_steps) : INT64_MAX;
    if (!recording->origins.rate && (stated == 0 || (disputed && can_settle_rate(self, stated)))) {
        TW_TRY(tw_sight_new_seconds(&self->seen, half));
        TW_TRY(choose_threads(self));
    }
    TW_TRY(tw_sighted_numbering(&self->seen, &self->numbering));
    if (recording->origins.rate)
        return TWITE_OK;
    double counted = (double)(tw_vdif_number(self->numbering.highest_stamp) + 1) *
                     (double)self->vdif->packet_steps;
    if (self->numbering.ends_a_second && (stated == 0 || (disputed && 2 * counted == stated))) {
        recording->rate = counted;
        recording->origins.rate = "frames in a second";
    } else if (stated > 0) {
        recording->rate = stated;
        recording->origins.rate = version_of(self) == 1 ? "EDV 1 header" : "EDV 3 header";
        if (disputed && tw_vdif_number(self->numbering.highest_stamp) < half)
            self->vdif->doubt.half = half;
    } else {
        tw_radio_unsupported(
            file, TWITE_ERROR_ARGUMENT,
            "its headers have no sample rate, and no second ends between two of its frames%s; "
            "give it with `rate`",
            self->seen.complete || file->input.seekable ? "" : " in the first 64 MiB");
    }
    return TWITE_OK;
}

/* Until the start is known, slots count from a second that most packets are near. */
static twite_status lay_out_slots(const survey *self) {
    tw_vdif *vdif = self->vdif;
    const tw_recording *recording = &self->file->recording;
    double slot_rate = recording->rate / (double)vdif->packet_steps;
    bool whole = fabs(slot_rate - round(slot_rate)) <= 1e-9 * slot_rate;
    vdif->whole_rate = whole || !recording->origins.rate;
    vdif->slot_rate = (int64_t)fmin(whole ? round(slot_rate) : ceil(slot_rate), 0x1p24);
    vdif->first_second = self->numbering.usual_second;
    int64_t highest = self->numbering.highest_stamp;
    if (tw_vdif_number(highest) >= vdif->slot_rate ||
        (!vdif->whole_rate && self->numbering.ends_a_second))
        return tw_vdif_refuse_stamp(self->file, highest);
    return TWITE_OK;
}

static twite_status runs_backwards(const tw_radio_file *file) {
    return TW_FAIL(TWITE_ERROR_DATA, "%s: its time runs backwards; %s, or correct its time stamps",
                   file->input.name,
                   file->input.sequel_count ? "give the files in order" : "split the file there");
}

static twite_status find_span(const survey *self, tw_believed_span *span) {
    const tw_sightings *seen = &self->seen;
    tw_timed_packet *packets = calloc(seen->count, sizeof *packets);
    if (!packets)
        return TW_OUT_OF_MEMORY();
    size_t count = 0;
    for (const tw_sighting *each = seen->list; each < seen->list + seen->count; each++) {
        if (is_selected(self, each->thread) && tw_vdif_has_slot(self->vdif, each->stamp))
            packets[count++] =
                (tw_timed_packet){tw_vdif_slot(self->vdif, each->stamp), each->position};
    }
    if (count > 0)
        *span = tw_believe_times(packets, count, tw_vdif_far_slots(self->vdif));
    free(packets);
    if (count == 0)
        return tw_vdif_refuse_stamp(self->file, seen->threads[find_leader(self)].latest);
    for (const tw_sighting *each = seen->list; each < seen->list + seen->count; each++) {
        if (!self->is_real[each->thread] || is_selected(self, each->thread))
            continue;
        span->first_position =
            each->position < span->first_position ? each->position : span->first_position;
        span->last_position =
            each->position > span->last_position ? each->position : span->last_position;
    }
    return span->contradicted > MOST_CONTRADICTED ? runs_backwards(self->file) : TWITE_OK;
}

static twite_status set_start(const survey *self, int64_t slot) {
    tw_vdif *vdif = self->vdif;
    tw_recording *recording = &self->file->recording;
    int64_t seconds = tw_vdif_seconds_in(vdif, slot);
    vdif->first_second += seconds;
    vdif->first_number = slot - seconds * vdif->slot_rate;
    if (recording->origins.start || (!recording->origins.rate && vdif->first_number != 0))
        return TWITE_OK;
    recording->origins.start = tw_vdif_date(self->file, 0, &recording->start);
    if (recording->origins.start)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: starts outside the calendar; check `rate`",
                   self->file->input.name);
}

static twite_status find_start_and_length(const survey *self) {
    tw_radio_file *file = self->file;
    tw_vdif *vdif = self->vdif;
    tw_believed_span span = {0};
    TW_TRY(find_span(self, &span));
    int64_t first = span.first_slot - tw_vdif_slots_in(vdif, span.first_position);
    TW_TRY(set_start(self, first));
    uint64_t bytes = file->input.seekable ? file->input.size : self->seen.head_end;
    int64_t slots =
        span.last_slot + 1 - first +
        tw_vdif_slots_in(vdif, (int64_t)(bytes - vdif->packet_bytes) - span.last_position);
    double steps = (double)slots * (double)vdif->packet_steps;
    double held =
        (double)bytes / (double)(vdif->packet_bytes * vdif->threads) * (double)vdif->packet_steps;
    if (steps > held && file->recording.origins.rate)
        TW_TRY(tw_radio_check_gap(file, steps - held, steps - held, held));
    vdif->end_slot = file->input.seekable || self->seen.complete ? slots : INT64_MAX;
    if (file->input.seekable && (file->recording.origins.rate || steps <= 100 * held))
        file->steps = (uint64_t)slots * vdif->packet_steps;
    return TWITE_OK;
}

/* Packets may be lost or out of order where two files meet, but half a file is one left out. A
 * file that starts inside a packet was split from the one before. */
static twite_status check_seam(const survey *self, size_t index) {
    tw_radio_file *file = self->file;
    const tw_vdif *vdif = self->vdif;
    const tw_input_sequel *after = &file->input.sequels[index];
    uint64_t before_start = index > 0 ? after[-1].start : 0;
    const char *names[] = {index > 0 ? after[-1].name : file->input.name, after->name};
    char head[TW_VDIF_HEADER_BYTES];
    size_t bytes = tw_at_most(sizeof head, after->size);
    TW_TRY(tw_input_read_at(&file->input, after->start, bytes, head));
    if (bytes < TW_VDIF_HEADER_BYTES || !tw_vdif_is_plausible(tw_vdif_header_at(head)))
        return TWITE_OK;
    uint64_t back = tw_at_most(LEAST_SEAM_SLOTS * vdif->packet_bytes, after->start - before_start);
    int64_t stamps[2];
    TW_TRY(tw_vdif_stamp_near(file, after->start - back, &stamps[0]));
    TW_TRY(tw_vdif_stamp_near(file, after->start, &stamps[1]));
    if (!tw_vdif_is_like(tw_vdif_header_at(head), vdif->model))
        return stamps[1] < INT64_MAX || after->size < 2 * vdif->packet_bytes
                   ? TWITE_OK
                   : TW_FAIL(
                         TWITE_ERROR_DATA,
                         "%s: does not follow on from %s: the layout of its frames differs; give "
                         "the files of one observation",
                         names[1], names[0]);
    if (stamps[0] == INT64_MAX || stamps[1] == INT64_MAX)
        return TWITE_OK;
    double slot_bytes = (double)(vdif->packet_bytes * vdif->threads);
    double gap = (double)(tw_vdif_slot(vdif, stamps[1]) - tw_vdif_slot(vdif, stamps[0])) -
                 (double)back / slot_bytes;
    double shorter = fmin((double)after->size, (double)(after->start - before_start)) / slot_bytes;
    if (fabs(gap) <= fmax(shorter / 2, LEAST_SEAM_SLOTS))
        return TWITE_OK;
    return tw_radio_refuse_gap(names[0], names[1], round(gap) * (double)vdif->packet_steps,
                               file->recording.rate);
}

/* The packets at a long file's end are not earlier than those at its start. */
static twite_status check_direction(const survey *self) {
    tw_radio_file *file = self->file;
    uint64_t back = 2 * (uint64_t)TW_VDIF_HORIZON_BYTES;
    if (file->input.size <= back)
        return TWITE_OK;
    int64_t stamps[2];
    TW_TRY(tw_vdif_stamp_near(file, (uint64_t)self->seen.list[0].position, &stamps[0]));
    TW_TRY(tw_vdif_stamp_near(file, file->input.size - back / 4, &stamps[1]));
    return stamps[0] < INT64_MAX && stamps[1] < stamps[0] ? runs_backwards(file) : TWITE_OK;
}

static twite_status run(survey *self) {
    tw_radio_file *file = self->file;
    TW_TRY(tw_sight_ends(&self->seen));
    if (!self->seen.any_whole)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is cut: it has no whole valid frame of %zu bytes",
                       file->input.name, self->vdif->packet_bytes);
    TW_TRY(choose_threads(self));
    check_clocks(self);
    bool clocks_agree = !file->unsupported[0];
    TW_TRY(find_rate(self));
    if (version_of(self) == 3)
        read_bands(self);
    if (version_of(self) == 4)
        TW_TRY(read_mask_length(self));
    tw_recording_complete(&file->recording);
    if (!clocks_agree)
        return TWITE_OK;
    TW_TRY(lay_out_slots(self));
    if (file->live)
        return TWITE_OK;
    for (size_t i = 0; i < file->input.sequel_count && file->recording.origins.rate; i++)
        TW_TRY(check_seam(self, i));
    TW_TRY(check_direction(self));
    return find_start_and_length(self);
}

twite_status tw_vdif_survey(tw_radio_file *file) {
    survey self = {file, file->state, .seen.file = file};
    twite_status status = run(&self);
    free(self.seen.list);
    return status;
}
