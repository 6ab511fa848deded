/* The blocks of a GUPPI RAW file: where each lies, in the file and in time. */
#ifndef TW_FORMATS_RADIO_GUPPI_BLOCKS_H
#define TW_FORMATS_RADIO_GUPPI_BLOCKS_H

#include "formats/radio/guppi_header.h"
#include "formats/radio/packed.h"
#include "formats/radio/radio_file.h"

enum { TW_GUPPI_STRETCH_BLOCKS = 1024, TW_GUPPI_FIXED_KEYS = 8 };

typedef struct tw_guppi_block {
    uint64_t offset;       /* Of its samples. */
    uint64_t first, count; /* The steps that are taken from it. */
} tw_guppi_block;

typedef struct tw_guppi {
    /* A block is runs of whole steps: one for each antenna and channel, or one in all. */
    size_t block_bytes, run_bytes;
    size_t block_steps, stride; /* With the overlap, and without. */
    size_t pols;                /* Of an antenna. */
    bool time_major;
    tw_packed packed;
    double fixed[TW_GUPPI_FIXED_KEYS]; /* Values that no later header may change. */

    /* Of PKTIDX. */
    uint64_t first_index, last_index;
    double index_step;   /* From a block to the next; 0 if nothing tells. */
    bool index_advances; /* Otherwise the blocks are taken to follow on. */

    uint64_t next_header; /* Its offset. */
    uint64_t found, last_first;
    bool ended;
    tw_guppi_block blocks[TW_GUPPI_STRETCH_BLOCKS];
    size_t count;
    char text[TW_GUPPI_MOST_HEADER_BYTES];
} tw_guppi;

/* It is valid until the next of these calls. */
twite_status tw_guppi_first_header(tw_radio_file *file, tw_guppi_header *header);

/* Learns the step of PKTIDX, and the length of a seekable file. `stated` are the steps that the
 * header implies, the likeliest first, or zeros. */
twite_status tw_guppi_survey(tw_radio_file *file, const double *stated, size_t stated_count);

/* The format's `next`. It leaves the stretch's blocks at the start of `blocks`. */
twite_status tw_guppi_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

#endif
