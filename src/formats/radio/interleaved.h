/* Samples that lie time step after time step, as most formats have them. */
#ifndef TW_FORMATS_RADIO_INTERLEAVED_H
#define TW_FORMATS_RADIO_INTERLEAVED_H

#include "formats/radio/radio_file.h"

/* A run of time steps with no gap, in the recording's dtype. */
typedef struct tw_interleaved {
    uint64_t first_step;
    uint64_t offset; /* Of that step in the file. */
    uint64_t bytes;  /* Or UINT64_MAX: to the end of the file. */
    tw_order order;
    /* What the header says the file has, with or without itself; or 0. */
    uint64_t promised_bytes;
} tw_interleaved;

/* For a file that is one such run: the end of its format's open, and the other calls. */
twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved run);
twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch);
twite_status tw_interleaved_fetch(const tw_radio_file *file, const twite_planes *planes);

#endif
