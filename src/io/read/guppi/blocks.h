/* The blocks of a GUPPI RAW file: where each lies, in the file and in time. */
#ifndef TW_IO_READ_GUPPI_BLOCKS_H
#define TW_IO_READ_GUPPI_BLOCKS_H

#include "io/read/guppi/places.h"
#include "io/read/packed.h"
#include "io/read/radio_file.h"

enum { TW_GUPPI_STRETCH_BLOCKS = 1024 };

typedef struct tw_guppi_block {
    uint64_t offset;       /* Of its samples. */
    uint64_t first, count; /* The steps that are taken from it. */
} tw_guppi_block;

typedef struct tw_guppi {
    /* A block is runs of whole steps: one for each antenna and channel, or one in all. */
    size_t run_bytes;
    size_t block_steps, stride; /* With the overlap, and without. */
    size_t pols;                /* Of an antenna. */
    bool time_major;
    tw_packed packed;

    tw_guppi_cursor cursor;
    tw_guppi_places places;
    bool ended;
    tw_guppi_block blocks[TW_GUPPI_STRETCH_BLOCKS];
    size_t count;
    tw_guppi_framing framing;
} tw_guppi;

/* Learns the step of PKTIDX, and the length of a seekable file. The arguments are those of
 * tw_guppi_places_init(). `*samples` becomes the offset of the first whole block's, or 0. */
twite_status tw_guppi_survey(tw_radio_file *file, int64_t first_index, const double *stated,
                             size_t stated_count, uint64_t *samples);

/* The format's `next`. It leaves the stretch's blocks at the start of `blocks`. */
twite_status tw_guppi_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

/* The format's `fetch`. It reads only the channels that are asked for. */
twite_status tw_guppi_fetch(const tw_radio_file *file, const twite_planes *planes);

#endif
