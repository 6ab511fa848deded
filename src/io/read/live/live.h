/* Live sources: packets from a UDP port, and software-defined radios. */
#ifndef TW_IO_READ_LIVE_LIVE_H
#define TW_IO_READ_LIVE_LIVE_H

#include "io/read/radio_file.h"
#include "io/text/json.h"

/* These take a file's `live`. */
twite_packet_counts tw_live_counts(const struct tw_live *self);
double tw_live_backlog(const struct tw_live *self); /* As a share of the ring. */

json_object *tw_packet_counts_as_json(twite_packet_counts counts);

#endif
