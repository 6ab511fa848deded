/* VDIF's packets, which its standard calls frames: their headers, and how to find them in bytes. */
#ifndef TW_IO_READ_VDIF_PACKET_H
#define TW_IO_READ_VDIF_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    TW_VDIF_LEGACY_BYTES = 16,
    TW_VDIF_HEADER_BYTES = 32,
    TW_VDIF_MOST_PACKET_BYTES = 16 << 20,
    TW_VDIF_NUMBER_BITS = 24
};

/* The words that every header has. */
typedef struct tw_vdif_header {
    uint32_t words[4];
} tw_vdif_header;

/* The words after those, where it is no legacy header. Their meaning depends on the version, EDV.
 */
typedef struct tw_vdif_extension {
    uint32_t version_and_rate, sync;
    uint64_t details; /* In EDV 3 the tuning and the sideband, and in EDV 4 the mask of channels. */
} tw_vdif_extension;

static inline tw_vdif_header tw_vdif_header_at(const char *packet) {
    tw_vdif_header header;
    memcpy(&header, packet, sizeof header);
    return header;
}

/* Its writer has marked it as invalid. */
static inline bool tw_vdif_is_flagged(tw_vdif_header header) {
    return header.words[0] >> 31;
}

static inline size_t tw_vdif_thread(tw_vdif_header header) {
    return header.words[3] >> 16 & 0x3FF;
}

static inline size_t tw_vdif_packet_bytes(tw_vdif_header header) {
    return (size_t)(header.words[2] & 0xFFFFFF) * 8;
}

static inline size_t tw_vdif_header_bytes(tw_vdif_header header) {
    return header.words[0] >> 30 & 1 ? TW_VDIF_LEGACY_BYTES : TW_VDIF_HEADER_BYTES;
}

/* All zeros for a legacy header. */
static inline tw_vdif_extension tw_vdif_extension_at(const char *packet) {
    tw_vdif_extension extension = {0};
    if (tw_vdif_header_bytes(tw_vdif_header_at(packet)) == TW_VDIF_HEADER_BYTES)
        memcpy(&extension, packet + TW_VDIF_LEGACY_BYTES, sizeof extension);
    return extension;
}

/* Whether a packet is laid out as the `model`, be it valid or not. */
static inline bool tw_vdif_is_like(tw_vdif_header header, tw_vdif_header model) {
    return ((header.words[0] ^ model.words[0]) >> 30 & 1) == 0 &&
           header.words[2] == model.words[2] && (header.words[3] ^ model.words[3]) >> 26 == 0;
}

/* Whether a header is valid, with a length that a packet can have. */
bool tw_vdif_is_plausible(tw_vdif_header header);

/* Finds a valid header that later packets bear out. The bytes before it may hold anything. */
bool tw_vdif_find_model(const char *head, size_t bytes, size_t *offset);

typedef enum tw_vdif_kind {
    TW_VDIF_WHOLE,
    TW_VDIF_SPOILED,   /* The header is there, but bytes were added to the samples or lost. */
    TW_VDIF_CUT,       /* The input ends inside it. */
    TW_VDIF_JUNK,      /* Up to the next header, or as far as there is none. */
    TW_VDIF_UNDECIDED, /* More bytes must come first. */
} tw_vdif_kind;

typedef struct tw_vdif_piece {
    tw_vdif_kind kind;
    size_t bytes;
} tw_vdif_piece;

/* Tells what lies at the start of a stream of packets, of which `count` bytes have come. A packet
 * is whole if the next header is where it should be. */
tw_vdif_piece tw_vdif_first_piece(tw_vdif_header model, const char *bytes, size_t count,
                                  bool ended);

#endif
