/* The blocks of a GUPPI RAW file: where each lies, in the file and in time. PKTIDX places them, and
 * a jump in it is believed when the next header confirms it. */
#ifndef TW_IO_READ_GUPPI_BLOCKS_H
#define TW_IO_READ_GUPPI_BLOCKS_H

#include "io/read/guppi/walk.h"
#include "io/read/packed.h"

enum { TW_GUPPI_STRETCH_BLOCKS = 1024, TW_GUPPI_COMPARED_BYTES = 64, TW_GUPPI_STATED_STEPS = 3 };

/* A place counts blocks, whole or lost. */
typedef struct tw_guppi_places {
    int64_t first_index; /* At place 0. */
    double index_step;   /* From a block to the next; 0 if nothing tells. */
    bool index_advances; /* Otherwise the blocks are taken to follow on. */
    int64_t lag;         /* To be added to an index, after a writer has repeated one. */
    uint64_t next;       /* The place after the latest block. */
    uint64_t placed;
    bool is_uncertain; /* Blocks may have been lost since that one. */
    char latest_samples[TW_GUPPI_COMPARED_BYTES];
} tw_guppi_places;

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

/* Learns the step of PKTIDX, and the length of a seekable file. `first_index` is that of the first
 * header, and `stated` are the steps that the header implies, the likeliest first, or zeros.
 * `*samples` becomes the offset of the first whole block's, or 0. */
twite_status tw_guppi_survey(tw_radio_file *file, int64_t first_index,
                             const double stated[TW_GUPPI_STATED_STEPS], uint64_t *samples);

/* The format's `next`. It leaves the stretch's blocks at the start of `blocks`. */
twite_status tw_guppi_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

/* The format's `fetch`. It reads only the channels that are asked for. */
twite_status tw_guppi_fetch(const tw_radio_file *file, const twite_planes *planes);

#endif
