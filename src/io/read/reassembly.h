/* Puts the packets of several streams in order of time. It is fed with packets, from a file or a
 * socket, and copies none: it knows each by its position, the bytes that came before it.
 *
 * A slot is settled once it has a packet of every stream, each in its turn, or once the source has
 * gone a horizon past a packet that is as late. So a source with no losses never waits long.
 */
#ifndef TW_IO_READ_REASSEMBLY_H
#define TW_IO_READ_REASSEMBLY_H

#include "core/memory.h"
#include "io/read/packet_times.h"
#include "twite/core.h"

#define TW_NO_PACKET (-1)

typedef struct tw_reassembly_options {
    size_t streams;
    size_t packet_bytes;
    size_t slot_packets;    /* That come for each slot, those of other streams included. */
    size_t horizon_packets; /* How far out of order they may come. */
    size_t most_packets;    /* That the source holds, or SIZE_MAX. A short one needs less room. */
} tw_reassembly_options;

typedef struct tw_reassembly {
    tw_reassembly_options options;
    struct tw_waiting_packet *waiting; /* In the order of their coming. */
    size_t capacity, count;
    tw_timed_packet *histories; /* The latest few of each stream. */
    int64_t *recent_slots;      /* Of the latest packets, in a circle, and room to sort them. */
    size_t recent_count, added;
    uint32_t
        *table; /* For each settled slot and stream: 1 + its packet's place in `waiting`, or 0. */

    int64_t first, end;    /* The settled slots that have not been released. */
    bool are_lost;         /* None of them has a packet. */
    int64_t last_position; /* Of the packets that have been settled. */
    uint64_t repeated,
        stray; /* Packets that were left out: for a rival, and for a time that nothing confirmed. */
} tw_reassembly;

twite_status tw_reassembly_init(tw_reassembly *self, tw_arena *arena,
                                tw_reassembly_options options);

/* Forgets every packet, as after a seek. */
void tw_reassembly_restart(tw_reassembly *self, int64_t slot);

/* Lets go of the slots before this one, settled or not. It comes before more packets are added. */
void tw_reassembly_release(tw_reassembly *self, int64_t slot);

/* The position of the oldest packet that must still be kept, or TW_NO_PACKET. */
int64_t tw_reassembly_oldest(const tw_reassembly *self);

static inline bool tw_reassembly_has_room(const tw_reassembly *self) {
    return self->count < self->capacity;
}

/* There must be room. Positions rise. Returns false if the packet's slot has been released. `bytes`
 * is for a source whose packets stay in place, and may be NULL. */
bool tw_reassembly_add(tw_reassembly *self, size_t stream, tw_timed_packet packet,
                       const char *bytes);

/* Settles what it can, now that the source has come to `position`. */
void tw_reassembly_settle(tw_reassembly *self, int64_t position);

/* Where a source that has ended does so, by the times that can be believed. */
twite_status tw_reassembly_find_end(const tw_reassembly *self, int64_t far, tw_believed_span *span);

/* Settles slots before `end`, since no more packets will come. It may take several calls. */
void tw_reassembly_settle_until(tw_reassembly *self, int64_t end);

/* The position of a settled slot's packet, or TW_NO_PACKET. The slots must not be lost ones. */
int64_t tw_reassembly_packet(const tw_reassembly *self, int64_t slot, size_t stream);

/* The bytes of that packet, and of the oldest; or NULL. */
const char *tw_reassembly_bytes(const tw_reassembly *self, int64_t slot, size_t stream);
const char *tw_reassembly_oldest_bytes(const tw_reassembly *self);

#endif
