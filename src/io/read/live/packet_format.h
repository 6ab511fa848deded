/* What a format of live packets must do. Its state is the file's. */
#ifndef TW_IO_READ_LIVE_PACKET_FORMAT_H
#define TW_IO_READ_LIVE_PACKET_FORMAT_H

#include "io/capture/capture.h"
#include "io/read/packed.h"
#include "io/read/radio_file.h"

struct tw_survey;

typedef enum tw_packet_kind {
    TW_PACKET_WANTED,
    TW_PACKET_UNWANTED, /* Of a stream that is not selected, or marked as invalid by its sender. */
    TW_PACKET_HARMLESS, /* It belongs to the protocol, and has no samples. */
    TW_PACKET_MALFORMED
} tw_packet_kind;

/* A tick is a packet's time, in the sender's own unit. */
typedef struct tw_packet {
    tw_packet_kind kind;
    uint64_t tick;
    size_t stream;     /* Among the selected ones. */
    const char *bytes; /* What the format's `unpack` takes. They are within the datagram. */
} tw_packet;

/* What all packets of a source share, but for the file's `packet_steps`. */
typedef struct tw_packet_layout {
    size_t bytes;        /* Of a packet's samples. */
    size_t slot_packets; /* That come for each time, those of streams not selected included. */
    uint64_t slot_ticks; /* From one packet of a stream to its next. */
    unsigned tick_bits;  /* Ticks wrap round after so many. */
} tw_packet_layout;

typedef struct tw_packet_format {
    const char *name;
    /* A number that is the same for all packets of a source, or 0 if this cannot be one. */
    uint64_t (*signature)(tw_datagram datagram);
    /* As the `open` of a tw_radio_format. It also sets `packet_steps`, and selects the streams. */
    twite_status (*open)(tw_radio_file *file, struct tw_survey *survey, tw_packet_layout *layout);
    /* The datagram may hold anything. */
    tw_packet (*parse)(const tw_radio_file *file, tw_datagram datagram);
    /* Fills the planes of `part`, from the steps of a packet that start at `first`. */
    void (*unpack)(const tw_radio_file *file, const char *packet, size_t first,
                   const tw_plane_part *part);
    /* Optional. It sets the time of a tick, and gives its origin, or NULL if it is not known. */
    const char *(*date)(const tw_radio_file *file, uint64_t tick, tw_utc *time);
    /* Optional. It fails if the packets so far have shown the recording's facts to be wrong. */
    twite_status (*check)(const tw_radio_file *file);
} tw_packet_format;

extern const tw_packet_format tw_vdif_packets, tw_spead_packets, tw_counted_packets;

/* In place of the `open` of tw_counted_packets, for the blocks of a radio whose dtype is known. */
twite_status tw_open_radio_blocks(tw_radio_file *file, tw_packet_layout *layout);

/* Of up to 8 bytes. */
static inline uint64_t tw_read_big_endian(const char *bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

#endif
