/* Counts what has become of a live source's packets. Each place on the time axis is counted once:
 * as received, dropped by the kernel, dropped by overload, or missing. */
#ifndef TW_IO_READ_LIVE_TALLY_H
#define TW_IO_READ_LIVE_TALLY_H

#include "io/capture/capture.h"
#include "io/read/reassembly.h"
#include "twite/io.h"

enum { TW_REMEMBERED_PLACES = 1 << 16 };

/* All zeros is a start. */
typedef struct tw_packet_tally {
    twite_packet_counts counts;
    tw_drops unplaced; /* Datagrams that were dropped, and whose empty places are yet to come. */
    int64_t drop_position; /* Where the latest of them were, as the reassembly counts. */
    bool was_filled[TW_REMEMBERED_PLACES]; /* The latest places, by slot and stream, in a circle. */
} tw_packet_tally;

void tw_tally_drops(tw_packet_tally *self, tw_drops drops, int64_t position);

/* Counts settled slots, from `first` up to `end`. `are_shed` if their packets are not computed. */
void tw_tally_slots(tw_packet_tally *self, const tw_reassembly *order, int64_t first, int64_t end,
                    bool are_shed);

/* Counts a packet whose slot has been released. */
void tw_tally_latecomer(tw_packet_tally *self, const tw_reassembly *order, int64_t slot,
                        size_t stream);

/* At the end of a time axis, where the last drops have left no place. */
void tw_tally_end(tw_packet_tally *self);

#endif
