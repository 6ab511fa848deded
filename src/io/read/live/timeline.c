#include "io/read/live/timeline.h"

#include <math.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"

/* The horizon is how far out of order packets may come. */
enum { HORIZON_BYTES = 4 << 20, MOST_HORIZON_PACKETS = 4096, HORIZON_SLOTS = 4 };

/* Packets that must agree on a new time: if nothing else has come, in a slow stream, after a pause,
 * and in the midst of a stream. */
enum {
    FEWEST_FIRST_WITNESSES = 2,
    FEWEST_WITNESSES = 4,
    WITNESSES_AFTER_A_PAUSE = 8,
    WITNESSES_IN_A_STREAM = 256
};

/* A sender that starts again comes back to about the first slot. Its first packets may be lost. */
enum { FIRST_SLOTS = 32 };

/* Beginnings that may come at once. One more is allowed each second. */
enum { MOST_SPARE_BEGINNINGS = 8 };

/* Each packet lets the time run this many slots ahead of the clock, for a sender that is faster
 * than its stated rate. It also bounds the lost time that a forged packet can cause. */
enum { SLOTS_A_PACKET = 8 };

/* Seconds, or so many slots if that is longer. */
enum { QUIET_SLOTS = 8 };
static const double least_quiet = 0.5;
static const double least_pause = 0.1;

/* Seconds, or a horizon if that is longer: how far a packet may be ahead of the clock, and the
 * longest gap that is filled. */
static const double most_lead = 2;
static const double longest_gap = 10;

/* After a request to stop, what has come already is taken for up to so many seconds. */
static const double stopping_seconds = 0.5;

/* The share of the ring that datagrams may take while packets among them wait. */
static const double most_held = 0.25;

/* No slot is this far from another of its time axis. */
static const double farthest = 0x1p40;

/* What has stopped the taking of packets. */
typedef struct halt {
    enum { HAS_MORE, LACKS_DATAGRAMS, MUST_BEGIN } cause;
    tw_cursor awaited;      /* The datagram that is lacking. */
    double heard_until;     /* All that came before this time has been taken. */
    tw_beginning beginning; /* The new one. */
} halt;

static double horizon_slots(const tw_timeline *self) {
    return (double)self->order.options.horizon_packets / (double)self->layout.slot_packets;
}

static double slots_in(const tw_timeline *self, double seconds) {
    return fmax(seconds * self->slot_rate, horizon_slots(self));
}

twite_status tw_timeline_start(tw_timeline *self, double now) {
    tw_radio_file *file = self->file;
    size_t slot_packets = self->layout.slot_packets;
    size_t streams = tw_min(file->selected.count, slot_packets);
    size_t horizon = tw_max(tw_min(HORIZON_BYTES / self->layout.bytes, MOST_HORIZON_PACKETS),
                            HORIZON_SLOTS * slot_packets);
    self->slot_rate = file->recording.rate / (double)file->packet_steps;
    self->quiet_seconds = fmax(least_quiet, QUIET_SLOTS / self->slot_rate);
    if (file->reading->live.timeout > 0)
        self->quiet_seconds = fmin(self->quiet_seconds, file->reading->live.timeout);
    self->last_arrival = self->last_beginning = now;
    self->spare_beginnings = MOST_SPARE_BEGINNINGS;
    self->witnesses = tw_arena_array(&file->arena, horizon, sizeof *self->witnesses);
    return tw_reassembly_init(
        &self->order, &file->arena,
        (tw_reassembly_options){streams, self->layout.bytes, slot_packets, horizon, SIZE_MAX});
}

/* The slots from one tick to another, the shorter way round. False if they are no whole number. */
static bool count_slots(const tw_timeline *self, uint64_t from, uint64_t to, int64_t *slots) {
    unsigned unused = 64 - self->layout.tick_bits;
    int64_t ticks = (int64_t)((to - from) << unused) >> unused;
    int64_t step = (int64_t)self->layout.slot_ticks;
    *slots = ticks / step;
    return ticks % step == 0 && fabs((double)*slots) < farthest;
}

static bool find_slot(const tw_timeline *self, uint64_t tick, int64_t *slot) {
    uint64_t highest = self->beginning.tick + (uint64_t)self->highest * self->layout.slot_ticks;
    bool is_found = self->has_begun && count_slots(self, highest, tick, slot);
    *slot = is_found ? *slot + self->highest : 0;
    return is_found;
}

static double ceiling_at(const tw_timeline *self, double arrival) {
    return self->ceiling +
           (arrival - self->last_arrival) * self->slot_rate * (1 + TW_MOST_HOST_DRIFT);
}

/* Where the sender would be now, had it gone on since its last packet. */
static double expected_at(const tw_timeline *self, double arrival) {
    return (double)self->highest +
           (arrival - self->last_arrival) * self->slot_rate * (1 - TW_MOST_HOST_DRIFT);
}

/* Whether so long has passed that the ticks may have wrapped round unseen. */
static bool may_have_wrapped(const tw_timeline *self, double arrival) {
    return (expected_at(self, arrival) - (double)self->highest) * (double)self->layout.slot_ticks >
           ldexp(1, (int)self->layout.tick_bits - 2);
}

static bool fits(const tw_timeline *self, uint64_t tick, double arrival, int64_t *slot) {
    if (!find_slot(self, tick, slot) || *slot < self->order.first ||
        (double)*slot > ceiling_at(self, arrival))
        return false;
    double advance = (double)(*slot - self->highest);
    /* A sender that stood still cannot go on along an axis that the clock has dated. */
    bool has_stalled = self->follows_clock && self->was_silent &&
                       (double)*slot < expected_at(self, arrival) - least_quiet * self->slot_rate;
    return !has_stalled && (self->keeps_axis || advance <= slots_in(self, longest_gap)) &&
           (advance <= QUIET_SLOTS || !may_have_wrapped(self, arrival));
}

static void add_packet(tw_timeline *self, tw_packet packet, int64_t slot, double arrival) {
    tw_reassembly_add(&self->order, packet.stream, (tw_timed_packet){slot, self->position},
                      packet.bytes);
    self->highest = slot > self->highest ? slot : self->highest;
    self->ceiling = fmin(ceiling_at(self, arrival) + SLOTS_A_PACKET,
                         (double)self->highest + slots_in(self, most_lead));
    self->last_arrival = arrival;
    self->was_silent = false;
    self->malformed_in_a_row = 0;
}

static double spare_beginnings_at(const tw_timeline *self, double arrival) {
    return fmin(self->spare_beginnings + arrival - self->last_beginning, MOST_SPARE_BEGINNINGS);
}

static tw_beginning find_beginning(const tw_timeline *self, uint64_t tick, double arrival,
                                   size_t witnesses) {
    tw_believed_span span =
        tw_believe_times(self->witnesses, witnesses, (int64_t)slots_in(self, least_quiet));
    tw_beginning found = {tick + (uint64_t)span.first_slot * self->layout.slot_ticks, arrival,
                          .goes_on = false};
    found.goes_on = find_slot(self, found.tick, &found.slots) && !may_have_wrapped(self, arrival) &&
                    (double)(found.slots - self->highest) > slots_in(self, longest_gap) &&
                    (double)found.slots >= expected_at(self, arrival) - slots_in(self, most_lead) &&
                    (double)found.slots <= ceiling_at(self, arrival);
    return found;
}

/* Looks at the datagrams from a doubted packet on. HAS_MORE means that it is a stray. */
static halt examine(const tw_timeline *self, uint64_t tick, double arrival) {
    size_t horizon = self->order.options.horizon_packets;
    bool has_paused = !self->has_begun || arrival - self->last_arrival >=
                                              fmax(least_pause, QUIET_SLOTS / self->slot_rate);
    int64_t slot = 0;
    bool may_be_repeat = find_slot(self, tick, &slot) && slot > FIRST_SLOTS &&
                         slot < self->order.first &&
                         (double)(self->order.first - slot) <= horizon_slots(self);
    size_t needed = has_paused && !may_be_repeat ? WITNESSES_AFTER_A_PAUSE
                                                 : tw_min(WITNESSES_IN_A_STREAM, horizon / 2);
    size_t agreeing = 0;
    size_t others = 0;
    double last_agreeing = arrival;
    tw_cursor cursor = self->cursor;
    while (agreeing < horizon && others <= agreeing + WITNESSES_AFTER_A_PAUSE &&
           tw_capture_held(self->capture, cursor) < 3 * most_held) {
        tw_datagram datagram;
        bool has_come = tw_capture_read(self->capture, &cursor, &datagram);
        if (datagram.arrival - arrival >= self->quiet_seconds || (!has_come && self->stop_time > 0))
            break;
        if (!has_come)
            return (halt){LACKS_DATAGRAMS, cursor, .heard_until = -INFINITY};
        tw_packet packet = self->format->parse(self->file, datagram);
        int64_t slots = 0;
        if (packet.kind != TW_PACKET_WANTED)
            continue;
        if (agreeing < needed && fits(self, packet.tick, datagram.arrival, &slots))
            return (halt){.cause = HAS_MORE};
        if (count_slots(self, tick, packet.tick, &slots) &&
            fabs((double)slots) <= slots_in(self, most_lead)) {
            self->witnesses[agreeing] = (tw_timed_packet){slots, (int64_t)agreeing};
            agreeing++;
            last_agreeing = datagram.arrival;
        } else {
            others++;
        }
    }
    /* A slow stream has few packets to show, but they keep coming. */
    bool has_lasted = !self->has_begun || last_agreeing - arrival >= self->quiet_seconds / 2;
    bool is_alone = !self->has_begun && others == 0;
    if (agreeing < (is_alone ? FEWEST_FIRST_WITNESSES : has_lasted ? FEWEST_WITNESSES : needed))
        return (halt){.cause = HAS_MORE};
    return (halt){MUST_BEGIN, .beginning = find_beginning(self, tick, arrival, agreeing)};
}

static void count_stray(tw_timeline *self, tw_packet packet) {
    int64_t slot = 0;
    if (find_slot(self, packet.tick, &slot) && slot < self->order.first &&
        (double)slot >= -horizon_slots(self))
        tw_tally_latecomer(&self->tally, &self->order, slot, packet.stream);
    else
        self->tally.counts.malformed++;
}

/* Takes half a horizon at most, since the reassembly judges by what has come since a packet. */
static halt take_packets(tw_timeline *self) {
    double latest = -INFINITY;
    for (size_t taken = 0;
         taken < self->order.options.horizon_packets / 2 && tw_reassembly_has_room(&self->order);
         taken++) {
        tw_cursor after = self->cursor;
        tw_datagram datagram;
        if (!tw_capture_read(self->capture, &after, &datagram))
            return (halt){LACKS_DATAGRAMS, after, .heard_until = datagram.arrival};
        if (self->order.count > 0 && datagram.arrival - self->last_arrival >= self->quiet_seconds)
            return (halt){HAS_MORE, .heard_until = datagram.arrival};
        /* What this computer has dropped was sent, however little time has passed. */
        double ceiling = self->ceiling;
        self->ceiling += (double)(datagram.drops.by_kernel + datagram.drops.by_ring);
        tw_packet packet = self->format->parse(self->file, datagram);
        int64_t slot = 0;
        if (packet.kind == TW_PACKET_WANTED && fits(self, packet.tick, datagram.arrival, &slot)) {
            add_packet(self, packet, slot, datagram.arrival);
        } else if (packet.kind == TW_PACKET_WANTED) {
            halt verdict = spare_beginnings_at(self, datagram.arrival) >= 1
                               ? examine(self, packet.tick, datagram.arrival)
                               : (halt){.cause = HAS_MORE};
            if (verdict.cause != HAS_MORE) {
                self->ceiling = ceiling;
                return verdict;
            }
            count_stray(self, packet);
        }
        tw_tally_drops(&self->tally, datagram.drops, self->position);
        /* Those before a beginning were of the time axis that has ended. */
        if (self->has_just_begun)
            tw_tally_end(&self->tally);
        self->has_just_begun = false;
        self->tally.counts.malformed += packet.kind == TW_PACKET_MALFORMED;
        self->malformed_in_a_row +=
            packet.kind == TW_PACKET_MALFORMED && datagram.size >= self->layout.bytes / 8;
        if (packet.kind == TW_PACKET_WANTED || packet.kind == TW_PACKET_UNWANTED)
            self->position += (int64_t)self->layout.bytes;
        self->cursor = after;
        latest = datagram.arrival;
    }
    return (halt){HAS_MORE, .heard_until = latest};
}

static void begin(tw_timeline *self, tw_beginning beginning) {
    self->has_just_begun = self->has_begun;
    tw_reassembly_restart(&self->order, 0);
    self->spare_beginnings = spare_beginnings_at(self, beginning.arrival) - 1;
    self->last_arrival = self->last_beginning = beginning.arrival;
    self->beginning = beginning;
    self->has_begun = true;
    self->was_silent = false;
    self->highest = 0;
    self->ceiling = 2 * slots_in(self, most_lead);
}

static twite_status start_draining(tw_timeline *self) {
    tw_believed_span span;
    TW_TRY(tw_reassembly_find_end(&self->order, (int64_t)slots_in(self, least_quiet), &span));
    self->drain_end = span.last_slot + 1;
    self->is_draining = true;
    return TWITE_OK;
}

static void drain(tw_timeline *self) {
    tw_reassembly_settle_until(&self->order, self->drain_end);
    self->is_draining = self->order.end > self->order.first;
    if (!self->is_draining)
        self->highest = self->order.end - 1;
}

/* In a slow stream, a horizon of packets takes long to come. So the reassembly is told that one has
 * come since each packet that is older than the quiet. */
static int64_t aged_position(tw_timeline *self, double now) {
    if (now - self->mark_time >= self->quiet_seconds) {
        self->aged_position = self->mark_position;
        self->mark_position = self->position;
        self->mark_time = now;
    }
    int64_t aged =
        self->aged_position + (int64_t)(self->order.options.horizon_packets * self->layout.bytes);
    return self->aged_position > 0 && aged > self->position ? aged : self->position;
}

static twite_status end(tw_timeline *self, tw_timeline_event *event) {
    tw_tally_drops(&self->tally, tw_capture_last_drops(self->capture), self->position);
    tw_tally_end(&self->tally);
    *event = TW_TIMELINE_ENDS;
    return tw_capture_failure(self->capture);
}

void tw_timeline_stop(tw_timeline *self) {
    self->stop_time = self->stop_time > 0 ? self->stop_time : tw_clock() + stopping_seconds;
}

twite_status tw_timeline_advance(tw_timeline *self, tw_timeline_event *event) {
    tw_reassembly *order = &self->order;
    *event = TW_TIMELINE_GOES_ON;
    tw_reassembly_release(order, order->end);
    tw_capture_release(self->capture, self->cursor, tw_reassembly_oldest_bytes(order));
    if (self->is_draining) {
        drain(self);
        return TWITE_OK;
    }
    if (self->is_over)
        return order->count > 0 ? start_draining(self) : end(self, event);
    halt reached = take_packets(self);
    double silence = reached.cause == MUST_BEGIN ? 0 : reached.heard_until - self->last_arrival;
    double timeout = self->file->reading->live.timeout;
    bool is_heard_out = reached.cause == LACKS_DATAGRAMS;
    self->was_silent |= is_heard_out && silence >= self->quiet_seconds;
    /* A packet that has come is still taken, however long the silence before it. */
    bool halts_for_drain = !is_heard_out && order->count > 0;
    self->is_over = (timeout > 0 && silence >= timeout && !halts_for_drain) ||
                    silence == (double)INFINITY ||
                    (self->stop_time > 0 && (is_heard_out || tw_clock() > self->stop_time));
    if (self->is_over)
        return TWITE_OK;
    if (order->count > 0 && (reached.cause == MUST_BEGIN || silence >= self->quiet_seconds ||
                             tw_capture_held(self->capture, self->cursor) > most_held))
        return start_draining(self);
    if (reached.cause == MUST_BEGIN) {
        begin(self, reached.beginning);
        *event = TW_TIMELINE_BEGINS;
        return TWITE_OK;
    }
    tw_reassembly_settle(order, aged_position(self, self->last_arrival));
    if (order->end == order->first && is_heard_out) {
        double began = tw_clock();
        tw_capture_wait(self->capture, reached.awaited);
        self->file->input.waited_seconds += tw_clock() - began;
    }
    return TWITE_OK;
}

twite_packet_counts tw_timeline_counts(const tw_timeline *self) {
    twite_packet_counts counts = self->tally.counts;
    counts.repeated += self->order.repeated;
    counts.malformed += self->order.stray;
    return counts;
}
