/* What the parts of the reader of VDIF files share. */
#ifndef TW_IO_READ_VDIF_FILE_H
#define TW_IO_READ_VDIF_FILE_H

#include "io/read/packed.h"
#include "io/read/radio_file.h"
#include "io/read/reassembly.h"
#include "io/read/vdif/packet.h"

enum { TW_VDIF_HORIZON_BYTES = 4 << 20, TW_VDIF_EPOCHS = 64, TW_MJD_OF_2000 = 51544 };

/* A stamp orders packets: the seconds since 2000, above the frame number. A slot is the time of one
 * packet, and slots count from the start of the file. */
typedef struct tw_vdif {
    tw_vdif_header model;
    size_t packet_bytes, packet_steps;
    size_t prefix_bytes; /* Of a live source: before each packet in a datagram, */
    uint32_t rate_word;  /* and the word with the rate, in which every packet must agree. */
    size_t mask_bits; /* In EDV 4, each stands for an equal share of the channels; otherwise 0. */
    tw_packed packed;
    int64_t epochs[TW_VDIF_EPOCHS];     /* In seconds since 2000. */
    int64_t slot_rate;                  /* Rounded up; 2^24 if it is unknown. */
    bool whole_rate;                    /* Packets can be placed across seconds. */
    int64_t first_second, first_number; /* Of slot 0. The number may be negative. */
    int64_t end_slot;                   /* INT64_MAX until a pipe's is known. */
    size_t threads;                     /* Selected or not. */
    int16_t places[TW_MOST_STREAMS];    /* Of each thread among the planes, or -1. */

    /* Until a frame number of `half` or more comes, the header may have doubled the rate. */
    struct {
        int64_t half;        /* Or 0, if there is no doubt. */
        int64_t last_second; /* In which the number before `half` came; or 0. */
        size_t witnesses;    /* Packets of later seconds. */
    } doubt;

    tw_reassembly order;
    uint64_t position;                    /* Of the first byte that has not been made a packet. */
    int64_t last_stamps[TW_MOST_STREAMS]; /* Of each thread. */
    int64_t last_unselected;              /* The position of such a thread's latest packet. */
    int64_t wanted_from;                  /* The first slot since the last skip. */
    size_t unplaced;                      /* Packets in a row whose time had no place. */
    bool follows_junk, noted_order, noted_damage, noted_threads[TW_MOST_STREAMS];
} tw_vdif;

static inline int64_t tw_vdif_stamp(const tw_vdif *vdif, tw_vdif_header header) {
    int64_t second = vdif->epochs[header.words[1] >> 24 & 0x3F] + (header.words[0] & 0x3FFFFFFF);
    return second << TW_VDIF_NUMBER_BITS | (header.words[1] & 0xFFFFFF);
}

static inline int64_t tw_vdif_second(int64_t stamp) {
    return stamp >> TW_VDIF_NUMBER_BITS;
}

static inline int64_t tw_vdif_number(int64_t stamp) {
    return stamp & 0xFFFFFF;
}

/* Whether the sample rate has a place for it. */
static inline bool tw_vdif_has_slot(const tw_vdif *vdif, int64_t stamp) {
    return tw_vdif_number(stamp) < vdif->slot_rate &&
           (vdif->whole_rate || tw_vdif_second(stamp) == vdif->first_second);
}

static inline int64_t tw_vdif_slot(const tw_vdif *vdif, int64_t stamp) {
    return (tw_vdif_second(stamp) - vdif->first_second) * vdif->slot_rate + tw_vdif_number(stamp) -
           vdif->first_number;
}

/* The whole seconds in so many slots, rounded down. */
static inline int64_t tw_vdif_seconds_in(const tw_vdif *vdif, int64_t slots) {
    return vdif->whole_rate ? slots / vdif->slot_rate - (slots % vdif->slot_rate < 0) : 0;
}

/* No network moves a packet by so many slots, and a damaged second does. */
static inline int64_t tw_vdif_far_slots(const tw_vdif *vdif) {
    return vdif->slot_rate / 2 + 1;
}

/* Invalid or damaged packets at an end of the file have no time to trust, so their bytes tell how
 * many slots they are. */
static inline int64_t tw_vdif_slots_in(const tw_vdif *vdif, int64_t bytes) {
    int64_t packets = bytes / (int64_t)vdif->packet_bytes;
    return bytes % (int64_t)vdif->packet_bytes == 0 ? packets / (int64_t)vdif->threads : 0;
}

/* Says why a stamp has no slot. */
twite_status tw_vdif_refuse_stamp(const tw_radio_file *file, int64_t stamp);

/* Takes each packet's stamp as evidence on a rate that is in doubt. */
void tw_vdif_weigh_stamp(tw_vdif *vdif, int64_t stamp);

/* Fails once the stamps have shown that the rate in use is wrong. */
twite_status tw_vdif_check_rate(const tw_radio_file *file);

/* Waits for the piece at `offset`, and points to it until the next call. At the end it has no
 * bytes. A pipe keeps all that it has read. */
twite_status tw_vdif_piece_at(tw_radio_file *file, uint64_t offset, tw_vdif_piece *piece,
                              const char **bytes);

/* In a seekable file: the median stamp of a few selected packets from `offset` on, or INT64_MAX if
 * there is none nearby. */
twite_status tw_vdif_stamp_near(tw_radio_file *file, uint64_t offset, int64_t *stamp);

/* In a seekable file: about where the selected packets come to `stamp`, or somewhat before. */
twite_status tw_vdif_bisect(tw_radio_file *file, int64_t stamp, uint64_t *offset);

/* Learns the threads, the rate, the start and the length, and completes the recording. It follows
 * the reading of the packets' layout. Of a live source, it leaves the start and the length. */
twite_status tw_vdif_survey(tw_radio_file *file);

/* Sets the time of a slot, and gives its origin; or NULL if it is outside the calendar. */
const char *tw_vdif_date(const tw_radio_file *file, int64_t slot, tw_utc *time);

/* Fills the planes of `part`, from the steps of a packet that start at `first`. */
void tw_vdif_unpack(const tw_radio_file *file, const char *packet, size_t first,
                    const tw_plane_part *part);

/* It follows the survey. */
twite_status tw_vdif_start_stream(tw_radio_file *file);

/* The format's `next`. It leaves the stretch's packets in the input's buffer, where their positions
 * are offsets. */
twite_status tw_vdif_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

#endif
