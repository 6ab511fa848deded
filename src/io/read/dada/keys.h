/* What a PSRDADA header says about the samples after it. */
#ifndef TW_IO_READ_DADA_KEYS_H
#define TW_IO_READ_DADA_KEYS_H

#include "io/read/dada/header.h"
#include "io/read/fields.h"
#include "io/read/interleaved.h"

typedef struct tw_dada_facts {
    tw_interleaved layout; /* But for its runs. */
    double step_bits;
    /* In bytes: OBS_OFFSET, FILE_SIZE and OBS_OVERLAP, or 0. */
    uint64_t offset, size, overlap;
    bool has_offset, has_epoch;
    tw_utc epoch; /* The time at which the offset is 0. */
} tw_dada_facts;

/* Fills in the file's recording, and completes it if it has a dtype. */
twite_status tw_dada_describe(tw_radio_file *file, tw_dada_text header, tw_dada_facts *facts);

#endif
