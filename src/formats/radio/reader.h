/* Reads a recording in any format. Samples are handed over still packed. */
#ifndef TW_FORMATS_RADIO_READER_H
#define TW_FORMATS_RADIO_READER_H

#include "formats/mapped_window.h"
#include "formats/radio/recording.h"
#include "formats/text.h"

typedef struct tw_reader {
    tw_input_file file;
    const struct tw_radio_format *format;
    const char *format_origin; /* What told the format. */
    tw_recording recording;
    tw_notes *notes;
    /* Why the samples cannot be read although the header can; or empty. The recording may then
     * lack a dtype. */
    char unsupported[TW_NOTE_BYTES];
    uint64_t header_bytes;
    uint64_t promised_bytes; /* What the header says the file has, with or without itself; or 0. */
    uint64_t streamed_bytes; /* Of samples, so far. */
    size_t handed_bytes;
} tw_reader;

/* Enough of a file to recognise it. */
enum { TW_PROBE_BYTES = 4096 };

typedef struct tw_radio_format {
    const char *name; /* Also its extension. */
    /* `head` is the file's first bytes, with a NUL after them. NULL if nothing gives it away. */
    bool (*recognise)(const char *head, size_t bytes);
    /* Fills in the recording and the sizes, and leaves the header in the file's buffer. */
    twite_status (*read_header)(tw_reader *reader);
} tw_radio_format;

extern const tw_radio_format tw_dada_format, tw_raw_format;

/* `given` holds the flags' values, and `format_name` may be NULL. The reader must be closed even
 * on failure. */
twite_status tw_reader_open(tw_reader *reader, const char *path, const char *format_name,
                            const tw_recording *given, tw_notes *notes);
void tw_reader_close(tw_reader *reader);

/* The calls from here on need samples that can be read. */

/* A seekable file: its whole time steps, and a way for several threads to read any of them. */
uint64_t tw_reader_steps(const tw_reader *reader);
twite_status tw_reader_read_at(const tw_reader *reader, uint64_t first, size_t count,
                               void *samples);

/* The same steps in place, as tw_with_mapped_window() gives them. */
twite_status tw_reader_map(const tw_reader *reader, uint64_t first, size_t count,
                           tw_window_user *use, void *context);

/* Any file: the next time steps, valid until the next call. There are none if none came for a
 * moment, or if the reader has ended. */
twite_status tw_reader_next(tw_reader *reader, const void **samples, size_t *count);
bool tw_reader_ended(const tw_reader *reader);

/* For a pipe, call these once the reader has ended. */
bool tw_reader_is_short(const tw_reader *reader); /* Of what its header says. */
void tw_reader_note_cut(const tw_reader *reader);

#endif
