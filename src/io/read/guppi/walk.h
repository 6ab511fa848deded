/* Finds the whole blocks among the bytes of a GUPPI RAW file. A block is whole if the next header
 * is where it should be. After damage, the next header is searched for. */
#ifndef TW_IO_READ_GUPPI_WALK_H
#define TW_IO_READ_GUPPI_WALK_H

#include "io/read/guppi/header.h"
#include "io/read/radio_file.h"

enum { TW_GUPPI_FIXED_KEYS = 8, TW_GUPPI_LOOK_AHEAD_BYTES = 32 << 20 };

#define TW_GUPPI_NO_INDEX (-1)

/* What the blocks of one file share. */
typedef struct tw_guppi_framing {
    size_t block_bytes;
    bool is_direct;                         /* DIRECTIO is set. */
    const struct tw_guppi_padding *padding; /* NULL until a block has shown it. */
    double fixed[TW_GUPPI_FIXED_KEYS];      /* Values that no header may change. */
    char mark[sizeof "BLOCSIZE"];           /* That key, as the file spells it. */
    char text[TW_GUPPI_MOST_HEADER_BYTES];
} tw_guppi_framing;

typedef struct tw_guppi_cursor {
    uint64_t offset; /* Of the next header. A pipe must keep its bytes from here on. */
    /* Unless it is 0, that header is not known, and the search for it has come this far. */
    uint64_t searched;
    bool has_skipped; /* It has passed over damage. The caller clears this. */
} tw_guppi_cursor;

typedef struct tw_guppi_found {
    tw_arrival state;          /* TW_ABSENT at the end. */
    uint64_t samples;          /* Their offset. */
    int64_t index, next_index; /* PKTIDX in its header and in the one after it. */
} tw_guppi_found;

/* Finds the first header, and one that describes the file: the same, unless the two after it agree
 * against it. That one is valid until the next of these calls. */
twite_status tw_guppi_find_start(tw_radio_file *file, tw_guppi_framing *framing,
                                 tw_guppi_cursor *cursor, int64_t *first_index,
                                 tw_guppi_header *description);

/* Moves past the next whole block. Unless it is to `wait`, that may be awaited. */
twite_status tw_guppi_find_block(tw_radio_file *file, tw_guppi_framing *framing,
                                 tw_guppi_cursor *cursor, bool wait, tw_guppi_found *block);

#endif
