/* Puts samples into packets, in the formats that udp:// takes. */
#ifndef TW_APP_RADIO_SEND_PACKER_H
#define TW_APP_RADIO_SEND_PACKER_H

#include "io/read/reader.h"

typedef enum tw_wire_format { TW_WIRE_VDIF, TW_WIRE_SPEAD, TW_WIRE_COUNTED } tw_wire_format;

/* The caller sets the first three, and the rest to zeros. */
typedef struct tw_packer {
    tw_wire_format format;
    size_t most_payload; /* In bytes, or 0 for the default. */
    size_t bits;         /* Of a real number, or 0 for the default. */

    const tw_reader *reader;
    tw_recording recording;
    size_t sample_bytes;        /* In the planes. */
    size_t steps;               /* In a packet. */
    size_t header_bytes, bytes; /* The second is of a whole packet. */
    size_t slot_packets;        /* For each time. */
    uint64_t unsent_steps;      /* At the start, before the first time that a packet can have. */
    uint64_t slot_rate, first_slot; /* For VDIF, whose slots count from the start of 2000. */
    uint64_t clipped;               /* Numbers. */
} tw_packer;

/* Refuses samples that the format cannot carry. It notes what a receiver has to be told. */
twite_status tw_packer_plan(tw_packer *self, const tw_reader *reader, tw_notes *notes);

/* Makes packet `index` of a slot, whose samples start `offset` steps into the planes. */
void tw_pack(tw_packer *self, uint64_t slot, size_t index, const twite_planes *planes,
             size_t offset, char *packet);

#endif
