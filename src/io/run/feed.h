/* Takes a reader's samples to engines. */
#ifndef TW_IO_RUN_FEED_H
#define TW_IO_RUN_FEED_H

#include <stdatomic.h>

#include "io/read/reader.h"

/* The work between two looks at progress. */
#define TW_ADVANCE_SECONDS 0.2

/* If the file shrinks or cannot be read, this is abandoned at the access that fails. So it must
 * hold no lock and own no memory while it reads `data`, and no other thread may read that. */
typedef twite_status tw_window_user(void *context, const char *data);

/* Maps a part of a seekable file, and calls `use` with it. A file that cannot be mapped is no
 * error: `use` is then not called. It has to catch SIGBUS, so only a program can supply one. */
typedef twite_status tw_window_mapper(const tw_input_file *file, uint64_t offset, size_t bytes,
                                      tw_window_user *use, void *context);

/* An engine may take only some of the coarse channels, from `first` on. */
typedef struct tw_coarse_cut {
    bool is_cut;
    size_t first;
} tw_coarse_cut;

/* The caller sets the first five, and the rest to zeros. */
typedef struct tw_feed {
    tw_reader *reader;
    twite_engine *const *engines;
    size_t count;
    tw_window_mapper *map;     /* Or NULL. */
    const tw_coarse_cut *cuts; /* For each engine. */

    uint64_t steps; /* Fed so far. */
    bool ended, retuned;

    twite_engine_info info; /* Of the first engine. */
    uint64_t piece;         /* The most steps to take at once. */
    double mapping_credit;  /* Seconds. */
    uint64_t window_first;
    size_t push_steps, window_steps, pushed_steps;
    double pushing_seconds;
    /* Error messages belong to a thread, so the first fetch to fail leaves its own here. */
    _Atomic twite_status fetch_status;
    char message[2 * TW_NOTE_BYTES];
} tw_feed;

/* Feeds up to `steps`, for TW_ADVANCE_SECONDS, or until the samples end, are retuned or are
 * cancelled. Then it flushes the engines. TWITE_ERROR_STOPPED means that a sink stopped one. */
twite_status tw_feed_advance(tw_feed *self, uint64_t steps);

#endif
