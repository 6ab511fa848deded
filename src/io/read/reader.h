/* Reads a recording in any format: one file, or several that follow on, whole or in part. */
#ifndef TW_IO_READ_READER_H
#define TW_IO_READ_READER_H

#include "core/error.h"
#include "io/read/dropouts.h"
#include "io/read/succession.h"

typedef struct tw_reader_request {
    const char *const *paths;
    size_t path_count;
    tw_reading reading;
    double skip, duration; /* Seconds; 0 for no limit. */
} tw_reader_request;

/* It must stay in place. */
typedef struct tw_reader {
    const char *name; /* Of the first file. */
    /* Of what is handed over: the selected streams, from the first step or the latest retune. */
    tw_recording recording;
    tw_streams streams; /* Their ids. */
    uint64_t steps;     /* In all, or TWITE_UNKNOWN_STEPS. */
    size_t retunes;     /* No more than this many will come. */
    tw_claims claims;
    tw_radio_file file; /* The open one. */
    tw_dropouts dropouts;

    const tw_reader_request *request;
    tw_reading later_reading;
    tw_notes *notes;
    tw_file_span *spans;
    size_t span_count;
    tw_utc stated_start;   /* Of the first of several files, by its header, */
    bool has_stated_start; /* if that has one. */
    size_t index;
    uint64_t first, position, end; /* Of the part that is read, among the steps of all files. */
    bool has_moved;
    bool must_buffer; /* The caller may set it, as a file's. */
    tw_stretch latest;
    tw_arena arena;
} tw_reader;

/* A single file whose samples cannot be read still opens, and says why in `file.unsupported`. The
 * reader must be closed even on failure. */
twite_status tw_reader_open(tw_reader *reader, const tw_reader_request *request, tw_notes *notes);
void tw_reader_close(tw_reader *reader);

/* Whether it can be opened again, which a pipe cannot. */
bool tw_reader_can_repeat(const tw_reader *reader);

/* Goes back to the first step, by opening the files again if it has moved. */
twite_status tw_reader_rewind(tw_reader *reader);

/* Fails if the samples cannot be read. The calls after it need samples that can. */
twite_status tw_reader_check_supported(const tw_reader *reader);

/* The next stretch, as radio_file.h describes it. A retune has changed the reader's recording. */
twite_status tw_reader_next(tw_reader *reader, uint64_t most, tw_stretch *stretch);

/* Passes over steps. The next stretch tells of a retune among them. */
static inline void tw_reader_pass(tw_reader *reader, uint64_t steps) {
    reader->has_moved |= steps > 0;
    reader->position += steps;
}

static inline twite_status tw_reader_fetch(const tw_reader *reader, const twite_planes *planes) {
    TW_TRY(reader->file.format->fetch(&reader->file, planes));
    return tw_dropouts_report(&reader->dropouts, &reader->file, &reader->latest, planes);
}

/* Whether a fetch may lose one stream for long while another goes on. */
static inline bool tw_reader_loses_streams(const tw_reader *reader) {
    return reader->file.loses_streams || reader->dropouts.parts_streams;
}

#endif
