/* The queue through which any rank tells one of a message. A packet and its mark fill one cache
 * line, so a short message costs the transfer of that line alone. */
#ifndef TW_MPI_INBOX_H
#define TW_MPI_INBOX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/memory.h"

enum { TW_INLINE_BYTES = 32, TW_INBOX_CELLS = 32 };

/* CPUs fetch lines in pairs, so what different threads write lies this far apart. */
enum { TW_APART_BYTES = 2 * TW_CACHE_LINE };

/* Where a message's bytes are. */
typedef enum tw_packet_kind {
    TW_PACKET_INLINE,
    TW_PACKET_COPY,     /* At `pointer`, which the receiver frees. */
    TW_PACKET_DIRECT,   /* With the sender's transfer, at `pointer`. */
    TW_PACKET_SEGMENTS, /* They come through the sender's buffer, */
    TW_PACKET_SWAP      /* unless it and the receiver agree to swap. */
} tw_packet_kind;

typedef struct tw_packet {
    size_t bytes;
    int source, tag, context; /* The source is a rank of the world. */
    tw_packet_kind kind;
    union {
        char payload[TW_INLINE_BYTES];
        void *pointer;
    };
} tw_packet;

typedef struct tw_arrival {
    tw_packet packet;
    struct tw_arrival *next;
} tw_arrival;

/* All zeros is empty. */
typedef struct tw_arrivals {
    tw_arrival *first, *last;
} tw_arrivals;

/* False if memory ran out. */
bool tw_arrivals_append(tw_arrivals *list, const tw_packet *packet);

/* Takes the one after `before`, or for NULL the first. */
tw_packet tw_arrivals_remove(tw_arrivals *list, tw_arrival *before);

/* All zeros is empty. A sender that finds the cells full moves them to `spilled`, so it never waits
 * for the receiver. */
typedef struct tw_inbox {
    _Alignas(TW_APART_BYTES) _Atomic uint64_t tickets; /* The senders'. */
    _Atomic uint64_t taken_seen;
    _Alignas(TW_APART_BYTES) _Atomic uint64_t taken; /* These change under the lock. */
    atomic_bool locked, has_spilled;
    tw_arrivals spilled;
    _Alignas(TW_APART_BYTES) struct {
        _Alignas(TW_CACHE_LINE) _Atomic uint64_t mark; /* One more than its packet's ticket. */
        tw_packet packet;
    } cells[TW_INBOX_CELLS];
} tw_inbox;

/* False if memory ran out, or if `abandoned` is set while it waits for another sender. The inbox
 * then takes no more. */
bool tw_inbox_put(tw_inbox *inbox, const tw_packet *packet, const atomic_bool *abandoned);

/* False if it is empty. */
bool tw_inbox_take(tw_inbox *inbox, tw_packet *packet);

#endif
