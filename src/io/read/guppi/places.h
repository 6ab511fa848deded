/* Places the blocks of a GUPPI RAW file in time, by their PKTIDX. A jump is believed when the next
 * header confirms it. */
#ifndef TW_IO_READ_GUPPI_PLACES_H
#define TW_IO_READ_GUPPI_PLACES_H

#include "io/read/guppi/walk.h"

enum { TW_GUPPI_COMPARED_BYTES = 64 };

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

/* From the file's first few blocks, perhaps none. `first_index` is that of its first header, and
 * `stated` are the steps that the header implies, the likeliest first, or zeros. */
void tw_guppi_places_init(tw_guppi_places *self, const tw_guppi_found *blocks, size_t count,
                          int64_t first_index, const double *stated, size_t stated_count);

/* Takes each whole block in turn. Unless it is left out, its place is then the one before `next`.
 */
twite_status tw_guppi_place(const tw_radio_file *file, tw_guppi_places *self,
                            const tw_guppi_found *block, size_t block_bytes, bool *is_placed);

#endif
