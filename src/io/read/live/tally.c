#include "io/read/live/tally.h"

#include <string.h>

#include "io/read/radio_file.h"

/* Drops that no empty place has followed within so many horizons were not of our packets. */
enum { DROP_HORIZONS = 4 };

void tw_tally_drops(tw_packet_tally *self, tw_drops drops, int64_t position) {
    if (drops.by_kernel + drops.by_ring == 0)
        return;
    self->unplaced.by_kernel += drops.by_kernel;
    self->unplaced.by_ring += drops.by_ring;
    self->drop_position = position;
}

static size_t place_of(const tw_reassembly *order, int64_t slot, size_t stream) {
    return (size_t)((uint64_t)slot * order->options.streams + stream) % TW_REMEMBERED_PLACES;
}

static int64_t remembered_slots(const tw_reassembly *order) {
    return (int64_t)(TW_REMEMBERED_PLACES / order->options.streams);
}

/* A dropped datagram is not parsed, so it is known only as the cause of some empty place. */
static void count_empty_places(tw_packet_tally *self, const tw_reassembly *order, uint64_t places) {
    const tw_reassembly_options *options = &order->options;
    if (order->last_position - self->drop_position >
        (int64_t)(DROP_HORIZONS * options->horizon_packets * options->packet_bytes))
        self->unplaced = (tw_drops){0, 0};
    uint64_t by_ring = tw_lesser(places, self->unplaced.by_ring);
    uint64_t by_kernel = tw_lesser(places - by_ring, self->unplaced.by_kernel);
    self->unplaced.by_ring -= by_ring;
    self->unplaced.by_kernel -= by_kernel;
    self->counts.dropped_by_overload += by_ring;
    self->counts.dropped_by_kernel += by_kernel;
    self->counts.missing += places - by_ring - by_kernel;
}

void tw_tally_slots(tw_packet_tally *self, const tw_reassembly *order, int64_t first, int64_t end,
                    bool are_shed) {
    size_t streams = order->options.streams;
    uint64_t filled = 0;
    bool is_long_gap = order->are_lost && end - first > remembered_slots(order);
    for (int64_t slot = is_long_gap ? end - remembered_slots(order) : first; slot < end; slot++) {
        for (size_t stream = 0; stream < streams; stream++) {
            bool is_filled = !order->are_lost && tw_reassembly_bytes(order, slot, stream);
            self->was_filled[place_of(order, slot, stream)] = is_filled;
            filled += is_filled;
        }
    }
    *(are_shed ? &self->counts.dropped_by_overload : &self->counts.received) += filled;
    count_empty_places(self, order, (uint64_t)(end - first) * streams - filled);
}

void tw_tally_latecomer(tw_packet_tally *self, const tw_reassembly *order, int64_t slot,
                        size_t stream) {
    bool is_repeat = slot >= 0 && order->first - slot <= remembered_slots(order) &&
                     self->was_filled[place_of(order, slot, stream)];
    ++*(is_repeat ? &self->counts.repeated : &self->counts.late);
}

void tw_tally_end(tw_packet_tally *self) {
    self->counts.dropped_by_kernel += self->unplaced.by_kernel;
    self->counts.dropped_by_overload += self->unplaced.by_ring;
    self->unplaced = (tw_drops){0, 0};
}
