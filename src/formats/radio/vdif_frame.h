/* The header of a VDIF frame, and the state that the parts of the VDIF reader share. */
#ifndef TW_FORMATS_RADIO_VDIF_FRAME_H
#define TW_FORMATS_RADIO_VDIF_FRAME_H

#include <string.h>

#include "formats/radio/packed.h"
#include "formats/radio/radio_file.h"

enum {
    TW_VDIF_LEGACY_BYTES = 16,
    TW_VDIF_HEADER_BYTES = 32,
    TW_VDIF_MOST_FRAME_BYTES = 16 << 20,
    TW_VDIF_HORIZON_BYTES = 4 << 20,
    TW_VDIF_NUMBER_BITS = 24,
    TW_VDIF_EPOCHS = 64
};

/* The words that every header has. */
typedef struct tw_vdif_header {
    uint32_t words[4];
} tw_vdif_header;

static inline tw_vdif_header tw_vdif_header_at(const char *frame) {
    tw_vdif_header header;
    memcpy(&header, frame, sizeof header);
    return header;
}

static inline bool tw_vdif_is_flagged(tw_vdif_header header) {
    return header.words[0] >> 31;
}

static inline size_t tw_vdif_thread(tw_vdif_header header) {
    return header.words[3] >> 16 & 0x3FF;
}

static inline size_t tw_vdif_frame_bytes(tw_vdif_header header) {
    return (size_t)(header.words[2] & 0xFFFFFF) * 8;
}

static inline size_t tw_vdif_header_bytes(tw_vdif_header header) {
    return header.words[0] >> 30 & 1 ? TW_VDIF_LEGACY_BYTES : TW_VDIF_HEADER_BYTES;
}

/* Whether a frame is valid, and laid out as the valid `model`. */
static inline bool tw_vdif_matches(tw_vdif_header header, tw_vdif_header model) {
    return (header.words[0] ^ model.words[0]) >> 30 == 0 && header.words[2] == model.words[2] &&
           (header.words[3] ^ model.words[3]) >> 26 == 0;
}

/* Finds a valid header that later frames bear out. Frames before it may hold anything. */
bool tw_vdif_find_model(const char *head, size_t bytes, size_t *offset);

/* Whether a header is valid, with a length that a frame can have. */
bool tw_vdif_is_plausible(tw_vdif_header header);

/* A stamp orders frames: the seconds since 2000, above the frame number. A slot is the time of one
 * frame, and slots count from the start of the file. */
typedef struct tw_vdif {
    tw_vdif_header model;
    size_t frame_bytes, frame_steps;
    tw_packed packed;
    int64_t epochs[TW_VDIF_EPOCHS];     /* In seconds since 2000. */
    int64_t frame_rate;                 /* Rounded up; 2^24 if it is unknown. */
    bool whole_rate;                    /* Frames can be placed across seconds. */
    int64_t first_second, first_number; /* Of slot 0. The number may be negative. */
    size_t threads;                     /* Selected or not. */
    int16_t places[TW_MOST_STREAMS];    /* Of each thread among the planes, or -1. */
    size_t horizon;                     /* In frames. */

    /* Frames are counted from the start of the file. */
    uint64_t live;     /* The first that may still be wanted. */
    uint64_t examined; /* The first that has not been checked. */
    uint64_t invalid_run;
    int64_t highest; /* Slot among those checked, or -1. */
    bool sought;     /* None has been checked since a seek. */
    bool noted_late, noted_damage, noted_threads[TW_MOST_STREAMS];

    /* For each settled slot and each plane: 1 + its frame's place in the buffer, or 0. */
    uint32_t *table;
    size_t table_slots;
    int64_t table_first, table_end;
    int64_t wanted_from; /* The first slot since the last skip. */
    bool table_lost;     /* No slot has a frame, and there may be more than `table_slots`. */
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

static inline int64_t tw_vdif_slot(const tw_vdif *vdif, int64_t stamp) {
    return (tw_vdif_second(stamp) - vdif->first_second) * vdif->frame_rate + tw_vdif_number(stamp) -
           vdif->first_number;
}

/* Refuses a stamp that the sample rate has no place for. */
twite_status tw_vdif_check_stamp(const tw_radio_file *file, int64_t stamp);

/* In a seekable file: about the first frame of a selected thread from `stamp` on. */
twite_status tw_vdif_bisect(const tw_radio_file *file, int64_t stamp, uint64_t *frame);

#endif
