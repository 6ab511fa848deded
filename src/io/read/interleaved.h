/* Samples that lie time step after time step, as most formats have them. */
#ifndef TW_IO_READ_INTERLEAVED_H
#define TW_IO_READ_INTERLEAVED_H

#include "io/read/radio_file.h"

#define TW_END_OF_FILE UINT64_MAX

/* Time steps that follow each other in time and in the file. Those between runs are lost. */
typedef struct tw_step_run {
    uint64_t first, steps;
    uint64_t offset;
} tw_step_run;

/* It starts with a run. */
typedef struct tw_retune {
    uint64_t first;
    double centre; /* NaN if it is not known. */
    double rate;
    double pause; /* The seconds before it, in all, that have no steps, not even lost ones. */
} tw_retune;

typedef struct tw_interleaved tw_interleaved;

/* Replaces `*run` with the one after it, if that is TW_HERE. A run may reach past the file's end,
 * as one of TWITE_UNKNOWN_STEPS does. A pipe's buffer reaches to the end of the run before. */
typedef twite_status tw_run_finder(tw_radio_file *file, tw_interleaved *layout, tw_step_run *run,
                                   tw_arrival *found);

/* Where the samples of a file lie. They are in the recording's dtype. */
struct tw_interleaved {
    /* In order, from step 0. Those of a file are all within it. The last lasts until `end`. */
    tw_step_run *runs;
    size_t run_count;
    uint64_t end;
    /* Or NULL. It finds the runs as reading goes, and the one that is listed only says where the
     * samples start. Its state is copied, so that a file can be gone through twice. */
    tw_run_finder *find_run;
    void *finder_state;
    size_t finder_bytes;

    twite_order order;    /* Unsaid is TPF. */
    size_t heap_steps;    /* If above 1, each input has this many steps together, in that order, */
    bool mingles_streams; /* or each channel has, with its streams side by side. */
    bool swaps_steps;     /* Of each two time steps in a heap, the later comes first. */
    bool exchanged;       /* The imaginary part comes first. */
    bool is_one_sided;    /* Complex samples have 0 Hz at the band's edge, not at its centre. */
    /* The bytes that the header gives the samples from an offset on, with or without the header; or
     * 0. */
    uint64_t promised_bytes, promised_from;
    const char *promise; /* The name of that field. */
    /* The file's `retunes` counts them. They last as long as the file. */
    const tw_retune *retunes;
    const char *retune_origin;
};

/* Ends a format's open, and copies the runs. The other two are the format's own calls. */
twite_status tw_interleaved_open(tw_radio_file *file, tw_interleaved layout);
twite_status tw_interleaved_next(tw_radio_file *file, uint64_t first, uint64_t most,
                                 tw_stretch *stretch);
twite_status tw_interleaved_fetch(const tw_radio_file *file, const twite_planes *planes);

/* The file's state, which those three share. */
typedef struct tw_interleaved_state {
    tw_interleaved layout;
    size_t step_bytes;
    bool all_streams; /* They are all selected, in the file's order. */
    tw_step_run run;  /* The latest. */
    size_t runs_taken;
    bool has_last_run, has_checked_samples;
    size_t retunes_told;
    tw_utc first_start;
} tw_interleaved_state;

/* Of a heap, or of a time step where there are none. */
static inline size_t tw_heap_bytes(const tw_interleaved *layout, const tw_recording *recording) {
    size_t bytes =
        (layout->heap_steps > 1 ? layout->heap_steps : 1) * tw_recording_step_bytes(recording);
    return bytes > 0 ? bytes : 1;
}

#endif
