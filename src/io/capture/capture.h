/* A thread that takes datagrams from a transport as they come, and keeps them in a bounded ring
 * until one other thread has read them.
 *
 * The ring is a queue of chunks. The chunk that was freed last is filled next, so a reader that
 * keeps up touches only a few, and finds them in the cache. When none is free, the thread still
 * receives, and counts what it drops.
 */
#ifndef TW_IO_CAPTURE_CAPTURE_H
#define TW_IO_CAPTURE_CAPTURE_H

#include <stdint.h>

#include "core/memory.h"
#include "twite/core.h"

#define TW_LEAST_RING_BYTES ((size_t)64 << 20)
#define TW_USUAL_RING_BYTES ((size_t)256 << 20)

/* Datagrams that were lost inside this computer. */
typedef struct tw_drops {
    uint64_t by_kernel, by_ring;
} tw_drops;

/* Datagrams of one size that came together. They follow it in memory. The last may be shorter. */
typedef struct tw_message {
    _Alignas(TW_CACHE_LINE) size_t bytes;
    size_t datagram_bytes;
    size_t span;    /* From its start to that of the next message. */
    double arrival; /* By tw_clock(). */
    tw_drops drops; /* Since the message before. */
} tw_message;

enum {
    TW_MOST_MESSAGE_BYTES = 64 << 10,
    TW_MESSAGE_ROOM = sizeof(tw_message) + TW_MOST_MESSAGE_BYTES,
    TW_LEAST_ROOM = 4 * TW_MESSAGE_ROOM
};

typedef struct tw_transport {
    /* Writes the messages that come within about a tenth of a second into `room`, which has
     * TW_LEAST_ROOM bytes or more. A failure ends the capture, and TWITE_ERROR_STOPPED ends it
     * well. */
    twite_status (*receive)(void *context, char *room, size_t room_bytes, size_t *used);
    void (*close)(void *context);
    void *context;
    bool may_be_fast; /* Its ring is then given all its memory early. */
} tw_transport;

/* Starts a message of one datagram, or of several of this size. */
tw_message *tw_message_put(char *place, size_t bytes, size_t datagram_bytes, double arrival);

typedef struct tw_capture tw_capture;

/* It takes over the transport, also on failure. The ring may later grow to `most_bytes`. */
twite_status tw_capture_start(tw_transport transport, size_t ring_bytes, size_t most_bytes,
                              tw_capture **started);

/* Enlarges the ring to so many bytes, as far as it may grow. */
void tw_capture_grow(tw_capture *self, size_t ring_bytes);

/* Takes NULL. */
void tw_capture_stop(tw_capture *self);

/* A place among the datagrams. A copy of one can look ahead. */
typedef struct tw_cursor {
    struct tw_chunk *chunk;
    size_t message, offset;
} tw_cursor;

typedef struct tw_datagram {
    const char *bytes;
    size_t size;
    double arrival;
    tw_drops drops; /* Just before it. */
} tw_datagram;

/* The place of the first datagram. It is asked for before any release. */
tw_cursor tw_capture_first(const tw_capture *self);

/* Moves past the next datagram, which lasts until it is released. If there is none yet, it returns
 * false, and `datagram->arrival` is a time until which none came: infinity once none ever will. */
bool tw_capture_read(tw_capture *self, tw_cursor *cursor, tw_datagram *datagram);

/* Waits for more to read, for up to a tenth of a second. */
void tw_capture_wait(tw_capture *self, tw_cursor cursor);

/* Lets go of the datagrams before the one at `oldest` or, for NULL, before the cursor. */
void tw_capture_release(tw_capture *self, tw_cursor cursor, const char *oldest);

/* Shares of the ring: that which has been read and not released, and that which is yet to be read.
 */
double tw_capture_held(const tw_capture *self, tw_cursor cursor);
double tw_capture_backlog(const tw_capture *self, tw_cursor cursor);

/* Takes the drops that no datagram has followed yet. */
tw_drops tw_capture_last_drops(tw_capture *self);

/* The failure that has ended the capture, with its message, if there is one. */
twite_status tw_capture_failure(const tw_capture *self);

#endif
