/* A recording as the public calls hold it. */
#ifndef TW_IO_PUBLIC_RECORDING_H
#define TW_IO_PUBLIC_RECORDING_H

#include "core/watch.h"
#include "io/read/reader.h"

struct twite_recording {
    tw_reader reader;
    tw_reader_request request;
    twite_recording_options options;
    tw_watch watch;
    tw_notes notes;
    tw_arena arena;
    bool has_run; /* A run exists, and moves the reader as it pleases. */
};

/* As twite_recording_open(). Unless `format` is NULL, it gives the samples, from a copy of `state`,
 * and the one path is only a name. */
twite_status tw_recording_open(tw_paths paths, const twite_recording_options *options,
                               const tw_radio_format *format, const void *state, size_t state_bytes,
                               twite_recording **opened);

/* Refuses NULL, a recording whose samples cannot be read, and one that a run is using. */
twite_status tw_recording_check_free(const twite_recording *recording);

#endif
