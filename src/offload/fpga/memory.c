#include "offload/fpga/memory.h"

#include <math.h>
#include <string.h>

enum { OKAY = 0, DECODE_ERROR = 3, INCREMENTING = 1 };

static double next_random(tw_memory *self) {
    self->random = self->random * 1664525 + 1013904223;
    return (self->random >> 8) * 0x1p-24;
}

static bool stalls(tw_memory *self) {
    return self->link.stall_share > 0 && next_random(self) < self->link.stall_share;
}

static void require(tw_memory *self, bool holds, const char *rule) {
    if (!holds && !self->violation)
        self->violation = rule;
}

/* A link that has been idle saves up for two beats at most. */
static bool has_credit(const tw_memory *self, double *credit) {
    double rate = self->link.bytes_per_clock;
    *credit = rate > 0 ? fmin(*credit + rate, rate + 2 * (double)self->beat_bytes) : INFINITY;
    return *credit >= (double)self->beat_bytes;
}

/* The oldest that is due or, with jitter, any of the first few. */
static size_t choose_read(tw_memory *self) {
    size_t chosen = self->read_count;
    for (size_t i = 0; i < self->read_count; i++) {
        if (self->reads[i].due <= self->clocks)
            chosen = i;
        if (!self->link.jitter || (chosen == i && next_random(self) < 0.5))
            break;
    }
    return chosen;
}

static void give_beat(tw_memory *self, tw_pins *pins, size_t index) {
    tw_burst *read = &self->reads[index];
    size_t offset = read->beat++ * self->beat_bytes;
    if (read->fails)
        memset(pins->r.data, 0xEE, self->beat_bytes);
    else // NOLINTNEXTLINE(performance-no-int-to-ptr): a bus has only numbers.
        memcpy(pins->r.data, (const char *)(uintptr_t)read->address + offset, self->beat_bytes);
    pins->r.id = (uint8_t)read->id;
    pins->r.response = read->fails ? DECODE_ERROR : OKAY;
    pins->r.last = offset + self->beat_bytes == TW_LINE_BYTES;
    self->read_credit -= (double)self->beat_bytes;
    self->overtakes += index > 0;
    if (pins->r.last)
        memmove(read, read + 1, (--self->read_count - index) * sizeof *read);
}

void tw_memory_drive(tw_memory *self, tw_pins *pins) {
    pins->ar.ready = self->read_count < TW_MOST_BURSTS && !stalls(self);
    size_t index = has_credit(self, &self->read_credit) && !stalls(self) ? choose_read(self)
                                                                         : self->read_count;
    pins->r.valid = index < self->read_count;
    if (pins->r.valid)
        give_beat(self, pins, index);

    pins->aw.ready = self->addressed - self->answered < TW_MOST_BURSTS && !stalls(self);
    pins->w.ready =
        has_credit(self, &self->write_credit) && self->line_bytes < TW_LINE_BYTES && !stalls(self);
    const tw_burst *oldest = &self->writes[self->answered % TW_MOST_BURSTS];
    pins->b.valid = self->answered < self->filled && oldest->due <= self->clocks && !stalls(self);
    pins->b.response = pins->b.valid && oldest->fails ? DECODE_ERROR : OKAY;
    self->answered += pins->b.valid;
}

static tw_burst accept(tw_memory *self, const tw_axi_address *channel, bool writes) {
    self->beat_bytes = (size_t)1 << channel->log_bytes;
    require(self,
            channel->burst == INCREMENTING && channel->address % TW_LINE_BYTES == 0 &&
                (channel->last_beat + 1) * self->beat_bytes == TW_LINE_BYTES,
            "a burst is not one whole line");
    tw_burst burst = {channel->address, .id = channel->id, .fails = true};
    for (const tw_memory_window *window = self->windows; window < self->windows + TW_MEMORY_WINDOWS;
         window++) {
        uint64_t offset = channel->address - (uintptr_t)window->start;
        if (offset < window->bytes && window->bytes - offset >= TW_LINE_BYTES &&
            (window->writable || !writes))
            burst.fails = false;
    }
    return burst;
}

static bool keeps_address(const tw_axi_address *before, const tw_axi_address *now) {
    return !before->valid || before->ready ||
           (now->valid && now->address == before->address && now->id == before->id);
}

static void check_stability(tw_memory *self, const tw_pins *pins) {
    const tw_pins *last = &self->last;
    require(self, keeps_address(&last->ar, &pins->ar) && keeps_address(&last->aw, &pins->aw),
            "an address changed before it was taken");
    require(self,
            !last->w.valid || last->w.ready ||
                (pins->w.valid && pins->w.strobes == last->w.strobes &&
                 pins->w.last == last->w.last &&
                 memcmp(pins->w.data, last->w.data, sizeof pins->w.data) == 0),
            "a beat changed before it was taken");
    self->last = *pins;
}

static void take_beat(tw_memory *self, const tw_pins *pins) {
    for (size_t i = 0; i < self->beat_bytes; i++, self->line_bytes++) {
        self->line[self->line_bytes] = pins->w.data[i];
        self->strobed[self->line_bytes] = pins->w.strobes >> i & 1;
    }
    self->write_credit -= (double)self->beat_bytes;
    require(self, pins->w.last == (self->line_bytes == TW_LINE_BYTES),
            "WLAST is not on the last beat");
}

static void store_line(tw_memory *self) {
    tw_burst *write = &self->writes[self->filled++ % TW_MOST_BURSTS];
    for (size_t i = 0; i < TW_LINE_BYTES && !write->fails; i++) {
        if (self->strobed[i]) // NOLINTNEXTLINE(performance-no-int-to-ptr)
            ((uint8_t *)(uintptr_t)write->address)[i] = self->line[i];
    }
    write->due = self->clocks + self->link.latency;
    self->line_bytes = 0;
}

void tw_memory_observe(tw_memory *self, const tw_pins *pins) {
    check_stability(self, pins);
    if (pins->ar.valid && pins->ar.ready) {
        for (size_t i = 0; i < self->read_count && self->link.jitter; i++)
            require(self, self->reads[i].id != pins->ar.id, "two reads in flight have one ID");
        tw_burst *read = &self->reads[self->read_count++];
        *read = accept(self, &pins->ar, false);
        read->due =
            self->clocks + self->link.latency + (uint64_t)(next_random(self) * self->link.jitter);
    }
    if (pins->aw.valid && pins->aw.ready)
        self->writes[self->addressed++ % TW_MOST_BURSTS] = accept(self, &pins->aw, true);
    if (pins->w.valid && pins->w.ready)
        take_beat(self, pins);
    if (self->line_bytes == TW_LINE_BYTES && self->filled < self->addressed)
        store_line(self);
    self->clocks++;
}

bool tw_memory_is_idle(const tw_memory *self) {
    return self->read_count == 0 && self->answered == self->addressed && self->line_bytes == 0;
}
