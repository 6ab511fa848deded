/* Live sources: packets from a UDP port, and software-defined radios. */
#ifndef TW_IO_READ_LIVE_LIVE_H
#define TW_IO_READ_LIVE_LIVE_H

#include "io/read/radio_file.h"
#include "io/text/json.h"

/* These take a file's `live`. */
twite_packet_counts tw_live_counts(const struct tw_live *self);
double tw_live_backlog(const struct tw_live *self); /* As a share of the ring. */

/* Its stretches then end, once they have given the packets that have come. */
void tw_live_stop(struct tw_live *self);

/* For an output that cannot start a new file: a pause of any length is filled. */
void tw_live_keep_axis(struct tw_live *self);

json_object *tw_packet_counts_as_json(twite_packet_counts counts);

#endif
