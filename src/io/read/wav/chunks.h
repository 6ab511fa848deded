/* The chunks of a WAV file, and the runs of samples in them. */
#ifndef TW_IO_READ_WAV_CHUNKS_H
#define TW_IO_READ_WAV_CHUNKS_H

#include <string.h>

#include "io/read/interleaved.h"

typedef struct tw_wav_chunk {
    char id[4];
    uint32_t bytes;
} tw_wav_chunk;

static inline bool tw_wav_chunk_is(tw_wav_chunk chunk, const char *id) {
    return memcmp(chunk.id, id, sizeof chunk.id) == 0;
}

/* The state of tw_wav_find_run(), for a file whose first data chunk has a size. */
typedef struct tw_wav_walk {
    uint64_t first_bytes; /* That size. */
    uint64_t riff_end;    /* Where the header says that the file ends. */
    bool has_sequel;      /* By those two, other chunks follow the first data. */
    uint64_t next_chunk;  /* Its offset; 0 before the first run. */
    uint64_t data_chunks;
} tw_wav_walk;

tw_run_finder tw_wav_find_run;

enum { TW_KIWI_REMEMBERED_PACKETS = 64 };

/* The state of tw_kiwi_find_run(). A KiwiSDR's file is packets: a chunk with a GNSS time, and then
 * one of data. */
typedef struct tw_kiwi_walk {
    uint64_t next_packet;  /* Its offset. */
    uint32_t data_bytes;   /* Of each. */
    double packet_seconds; /* By the fmt chunk, until the times have shown it better. */
    uint64_t next_step;    /* The samples so far, whole or lost. */
    uint64_t placed;       /* Packets. */
    bool has_slipped;      /* Bytes were lost or added since the last packet that was placed. */
    bool has_anchor;       /* The latest packet whose time the next bore out. */
    uint64_t anchor_step;
    double anchor_time;
    uint32_t checksums[TW_KIWI_REMEMBERED_PACKETS]; /* Of the latest packets, in a circle. */
} tw_kiwi_walk;

enum {
    TW_KIWI_TIME_BYTES = 10,
    TW_KIWI_HEADER_BYTES = 2 * sizeof(tw_wav_chunk) + TW_KIWI_TIME_BYTES
};

tw_run_finder tw_kiwi_find_run;

#endif
