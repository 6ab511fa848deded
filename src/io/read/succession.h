/* How the files of a recording follow on: split off the one before, or with a header of their own.
 */
#ifndef TW_IO_READ_SUCCESSION_H
#define TW_IO_READ_SUCCESSION_H

#include "io/read/radio_file.h"

/* Where a file, with any that were split from it, lies in the whole recording, in time steps. */
typedef struct tw_file_span {
    tw_paths paths;
    uint64_t first, steps;
} tw_file_span;

/* Gives each span a file and those after it that have no header. There is room for one for each
 * path. Of several paths, none may be a pipe. */
twite_status tw_group_split_files(tw_paths paths, const tw_reading *reading, tw_file_span *spans,
                                  size_t *count);

/* Fails, and says why, unless one follows on. `*distance` is the time steps from the start of
 * `before` to that of `after`. Both have known lengths, and samples that can be read. */
twite_status tw_check_succession(const tw_radio_file *before, const tw_radio_file *after,
                                 uint64_t *distance);

/* What keeps two recordings from being parts of one, as "sample rate"; or NULL. Their streams are
 * not compared. */
const char *tw_recordings_differ(const tw_recording *a, const tw_recording *b, bool may_retune);

#endif
