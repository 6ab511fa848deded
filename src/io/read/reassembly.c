#include "io/read/reassembly.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { HISTORY = 4 };

/* Of two packets that claim one place, the one with the higher standing has it. */
enum { IS_SPACED = 1, IS_IN_TURN = 2 };

typedef struct tw_waiting_packet {
    tw_timed_packet own;
    const char *bytes;
    uint16_t stream;
    uint8_t standing;
} tw_waiting_packet;

static int64_t horizon_bytes(const tw_reassembly *self) {
    return (int64_t)(self->options.horizon_packets * self->options.packet_bytes);
}

static int64_t slot_bytes(const tw_reassembly *self) {
    return (int64_t)(self->options.slot_packets * self->options.packet_bytes);
}

twite_status tw_reassembly_init(tw_reassembly *self, tw_arena *arena,
                                tw_reassembly_options options) {
    /* The median of so many is right, even if two slots' packets have one wrong time. */
    size_t recent = 4 * options.streams + 1;
    /* The table has up to two rows for each packet. */
    size_t most_entries = tw_saturating_product(options.most_packets, 2 * options.streams);
    size_t capacity = tw_min(2 * options.horizon_packets, most_entries) + 1;
    *self = (tw_reassembly){
        options,
        tw_arena_array(arena, capacity, sizeof *self->waiting),
        capacity,
        .histories = tw_arena_array(arena, HISTORY * options.streams, sizeof *self->histories),
        tw_arena_array(arena, 2 * recent, sizeof *self->recent_slots),
        recent,
        .table = tw_arena_array(arena, capacity, sizeof *self->table)};
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    tw_reassembly_restart(self, 0);
    return TWITE_OK;
}

void tw_reassembly_restart(tw_reassembly *self, int64_t slot) {
    self->count = self->added = 0;
    self->first = self->end = slot;
    for (size_t i = 0; i < HISTORY * self->options.streams; i++)
        self->histories[i].position = TW_NO_PACKET;
}

/* Keeps the packets from slot `first` on, but of those before `position` only some up to `last`. */
static size_t keep(tw_reassembly *self, int64_t first, int64_t position, int64_t last) {
    size_t before = self->count;
    self->count = 0;
    for (const tw_waiting_packet *each = self->waiting; each < self->waiting + before; each++) {
        if (each->own.slot >= first && (each->own.position >= position || each->own.slot <= last))
            self->waiting[self->count++] = *each;
    }
    return before - self->count;
}

void tw_reassembly_release(tw_reassembly *self, int64_t slot) {
    keep(self, slot, 0, 0);
    self->first = self->end = slot;
}

int64_t tw_reassembly_oldest(const tw_reassembly *self) {
    return self->count > 0 ? self->waiting[0].own.position : TW_NO_PACKET;
}

/* A packet is in turn if its time goes on from one of its stream's latest, and spaced if it is also
 * as far from one of those in bytes as in time. */
static uint8_t standing_of(const tw_reassembly *self, const tw_timed_packet *history,
                           tw_timed_packet packet) {
    int standing = history[0].position == TW_NO_PACKET ? IS_IN_TURN : 0;
    for (int64_t back = 0; back < HISTORY && history[back].position != TW_NO_PACKET; back++) {
        int64_t slots = packet.slot - history[back].slot;
        if (slots > 0 && slots <= back + 1)
            standing |= IS_IN_TURN;
        if (slots > 0 && slots <= HISTORY &&
            packet.position - history[back].position == slots * slot_bytes(self))
            standing |= IS_SPACED;
    }
    return (uint8_t)standing;
}

bool tw_reassembly_add(tw_reassembly *self, size_t stream, tw_timed_packet packet,
                       const char *bytes) {
    tw_timed_packet *history = self->histories + HISTORY * stream;
    uint8_t standing = standing_of(self, history, packet);
    memmove(history + 1, history, (HISTORY - 1) * sizeof *history);
    history[0] = packet;
    if (packet.slot < self->first)
        return false;
    self->waiting[self->count++] = (tw_waiting_packet){packet, bytes, (uint16_t)stream, standing};
    self->recent_slots[self->added++ % self->recent_count] = packet.slot;
    return true;
}

/* Returns the rows of the table, and the first slot that has a packet or else INT64_MAX. */
static size_t fill_table(tw_reassembly *self, int64_t *soonest) {
    size_t streams = self->options.streams;
    size_t rows = tw_min(self->capacity / streams, 2 * self->count);
    memset(self->table, 0, rows * streams * sizeof *self->table);
    *soonest = INT64_MAX;
    for (size_t i = 0; i < self->count; i++) {
        const tw_waiting_packet *packet = &self->waiting[i];
        *soonest = packet->own.slot < *soonest ? packet->own.slot : *soonest;
        uint64_t row = (uint64_t)(packet->own.slot - self->first);
        uint32_t *entry = row < rows ? &self->table[row * streams + packet->stream] : NULL;
        if (entry && (!*entry || packet->standing > self->waiting[*entry - 1].standing))
            *entry = (uint32_t)i + 1;
    }
    return rows;
}

/* A rival for a packet's place would come within a slot's packets after it. */
static bool is_complete(const tw_reassembly *self, size_t row, int64_t position) {
    const uint32_t *entries = self->table + row * self->options.streams;
    for (size_t stream = 0; stream < self->options.streams; stream++) {
        const tw_waiting_packet *packet =
            entries[stream] ? &self->waiting[entries[stream] - 1] : NULL;
        if (!packet || !(packet->standing & IS_IN_TURN) ||
            packet->own.position + slot_bytes(self) > position)
            return false;
    }
    return true;
}

/* Slots before `limit` get no more packets. */
static void settle(tw_reassembly *self, int64_t limit, int64_t position) {
    int64_t soonest = 0;
    size_t rows = fill_table(self, &soonest);
    self->are_lost = soonest > self->first;
    if (self->are_lost && limit > self->first)
        self->end = soonest < limit ? soonest : limit;
    for (size_t row = 0; !self->are_lost && row < rows; row++, self->end++) {
        if (self->end >= limit && !is_complete(self, row, position))
            break;
    }
    for (const tw_waiting_packet *each = self->waiting; each < self->waiting + self->count;
         each++) {
        if (each->own.slot >= self->end)
            continue;
        self->repeated +=
            tw_reassembly_packet(self, each->own.slot, each->stream) != each->own.position;
        self->last_position =
            each->own.position > self->last_position ? each->own.position : self->last_position;
    }
}

/* The time that the source has come to. */
static int64_t present_slot(tw_reassembly *self) {
    size_t count = tw_min(self->added, self->recent_count);
    int64_t *copy =
        memcpy(self->recent_slots + self->recent_count, self->recent_slots, count * sizeof *copy);
    return tw_median_time(copy, count);
}

/* It is known only once some packets are a horizon old. Of those, it drops any that are still far
 * ahead of the present, since nothing has confirmed their time. */
static int64_t find_limit(tw_reassembly *self, int64_t position) {
    int64_t old = position - horizon_bytes(self);
    if (self->count == 0 || tw_reassembly_oldest(self) >= old)
        return self->first;
    int64_t present = present_slot(self);
    self->stray += keep(self, self->first, old, present + horizon_bytes(self) / slot_bytes(self));
    int64_t limit = self->first;
    size_t olds = 0;
    for (; olds < self->count && self->waiting[olds].own.position < old; olds++)
        limit = self->waiting[olds].own.slot < limit ? limit : self->waiting[olds].own.slot + 1;
    /* Packets of the present may be on their way, unless none has come for a horizon. */
    return olds < self->count && present < limit ? present : limit;
}

void tw_reassembly_settle(tw_reassembly *self, int64_t position) {
    settle(self, find_limit(self, position), position);
    /* When time stands still, the oldest packets must go all the same. Each call passes over all
     * that wait, so a full list makes room for many. */
    int64_t kept = tw_reassembly_has_room(self) ? position - 2 * horizon_bytes(self)
                                                : self->waiting[self->count / 2].own.position;
    if (self->end == self->first)
        self->stray += keep(self, self->first, kept, INT64_MIN);
}

twite_status tw_reassembly_find_end(const tw_reassembly *self, int64_t far,
                                    tw_believed_span *span) {
    /* The slots that have gone stand for the packets that were believed. */
    enum { GONE = 4 };
    tw_timed_packet *packets = calloc(GONE + self->count, sizeof *packets);
    if (!packets)
        return TW_OUT_OF_MEMORY();
    for (int64_t i = 0; i < GONE; i++)
        packets[i] = (tw_timed_packet){self->first - GONE + i, i - GONE};
    for (size_t i = 0; i < self->count; i++)
        packets[GONE + i] = self->waiting[i].own;
    *span = tw_believe_times(packets, GONE + self->count, far);
    if (span->last_position < self->last_position)
        span->last_position = self->last_position;
    free(packets);
    return TWITE_OK;
}

void tw_reassembly_settle_until(tw_reassembly *self, int64_t end) {
    self->stray += keep(self, self->first, INT64_MAX, end - 1);
    settle(self, end, INT64_MIN);
    self->end = self->end < end || self->first > end ? self->end : end;
}

/* NULL if there is none. */
static const tw_waiting_packet *settled(const tw_reassembly *self, int64_t slot, size_t stream) {
    uint32_t entry = self->table[(size_t)(slot - self->first) * self->options.streams + stream];
    return entry ? &self->waiting[entry - 1] : NULL;
}

int64_t tw_reassembly_packet(const tw_reassembly *self, int64_t slot, size_t stream) {
    const tw_waiting_packet *packet = settled(self, slot, stream);
    return packet ? packet->own.position : TW_NO_PACKET;
}

const char *tw_reassembly_bytes(const tw_reassembly *self, int64_t slot, size_t stream) {
    const tw_waiting_packet *packet = settled(self, slot, stream);
    return packet ? packet->bytes : NULL;
}

const char *tw_reassembly_oldest_bytes(const tw_reassembly *self) {
    return self->count > 0 ? self->waiting[0].bytes : NULL;
}
