/* Sends datagrams of one size at a steady rate, and loses, repeats or reorders some on request. */
#ifndef TW_APP_RADIO_SEND_WIRE_H
#define TW_APP_RADIO_SEND_WIRE_H

#include <stdint.h>
#include <sys/uio.h>

#include "io/capture/address.h"

/* The caller sets the fields up to `seed`, and the rest to zeros. */
typedef struct tw_wire {
    double loss, repeats; /* The shares of packets. */
    size_t reorder;       /* So many at a time are shuffled; or 0. */
    uint64_t seed;

    const char *name;
    tw_address address;
    int descriptor;
    bool is_open, joins_datagrams;
    size_t turns;                      /* Among multicast groups. */
    uint64_t sent, left_out, repeated; /* `sent` counts no repeat. */
} tw_wire;

/* `name` is the whole udp:// address. The wire must be closed even on failure. */
twite_status tw_wire_open(tw_wire *self, const char *name, const char *interface);
void tw_wire_close(tw_wire *self);

/* Spreads the packets over the time from `from` to `until`, by tw_clock(), or sends them at once if
 * that has passed. The list is spoilt, and has room for twice as many. */
twite_status tw_wire_send(tw_wire *self, struct iovec *packets, size_t count, double from,
                          double until);

#endif
