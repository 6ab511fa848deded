/* Samples that lie time step after time step, as most formats have them. */
#ifndef TW_FORMATS_RADIO_INTERLEAVED_H
#define TW_FORMATS_RADIO_INTERLEAVED_H

#include "formats/radio/radio_file.h"

#define TW_END_OF_FILE UINT64_MAX

/* Time steps that follow each other in time and in the file. Those between runs are lost. */
typedef struct tw_run {
    uint64_t first, steps;
    uint64_t offset;
} tw_run;

/* It starts with a run. */
typedef struct tw_retune {
    uint64_t first;
    double centre;
    double pause; /* The seconds before it, in all, that have no steps, not even lost ones. */
} tw_retune;

/* Where the samples of a file lie. They are in the recording's dtype. */
typedef struct tw_interleaved {
    /* In order, from step 0. Those of a file are all within it. The last lasts until `end`. */
    tw_run *runs;
    size_t run_count;
    uint64_t end;
    tw_order order;    /* Unsaid is TPF. */
    size_t heap_steps; /* If above 1, each input has this many steps together, in the order TPF. */
    bool exchanged;    /* The imaginary part comes first. */
    /* The bytes that the header gives the last run, with or without the header; or 0. */
    uint64_t promised_bytes;
    const char *promise; /* The name of that field. */
    /* The file's `retunes` counts them. They last as long as the file. */
    const tw_retune *retunes;
    const char *retune_origin;
} tw_interleaved;

/* Ends a format's open, and copies the runs. The other two are the format's own calls. */
twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved layout);
twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch);
twite_status tw_interleaved_fetch(const tw_radio_file *file, const twite_planes *planes);

/* The file's state, which those three share. */
typedef struct tw_interleaved_state {
    tw_interleaved layout;
    size_t step_bytes;
    bool all_streams;  /* They are all selected, in the file's order. */
    const tw_run *run; /* Of the latest stretch. */
    size_t retunes_told;
    tw_utc first_start;
    char shortfall[TW_NAME_BYTES];
} tw_interleaved_state;

#endif
