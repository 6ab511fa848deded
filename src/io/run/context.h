/* What a run's outputs share. */
#ifndef TW_IO_RUN_CONTEXT_H
#define TW_IO_RUN_CONTEXT_H

#include "io/read/reader.h"
#include "io/write/naming.h"
#include "twite/offload.h"

typedef struct tw_run_context {
    tw_reader *reader;
    tw_notes *notes;
    size_t threads;
    twite_device *device; /* Or NULL. */
    double rotate;        /* Seconds in a file, or 0. */
    tw_arena *arena;
    size_t outputs, results;
    twite_result **result_list; /* In the order in which they were finished. */
    double committed;           /* When a first sink last was. */

    /* Each tuning gets files of its own. */
    tw_naming naming;
    tw_recording recording;
    uint64_t steps;
    size_t rotations; /* The most that any of its outputs has had. */

    size_t working;      /* Sinks that have not failed, but for accessories. */
    twite_status status; /* Of the first sink to fail, */
    char message[2 * TW_NOTE_BYTES];
} tw_run_context;

/* A result keeps its axes, since the next file has others. */
typedef struct tw_kept_result {
    twite_result result;
    twite_axes axes;
} tw_kept_result;

/* It lasts as long as the run, and makes room in the list. NULL, with a message, on failure. */
tw_kept_result *tw_result_create(tw_run_context *run);

static inline void tw_result_list(tw_run_context *run, tw_kept_result *latest) {
    run->result_list[run->results++] = &latest->result;
}

/* Follows the notes about one file, which start at `first`. In an endless run, it takes them back
 * once they would crowd out those about the run itself. */
void tw_ration_notes(tw_run_context *run, size_t first);

#endif
