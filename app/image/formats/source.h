/* A cursor in the bytes of an image file. It never waits for more of a pipe than it is asked for,
 * so a frame can be done before the next one comes. Errors name the file. */
#ifndef TW_APP_IMAGE_FORMATS_SOURCE_H
#define TW_APP_IMAGE_FORMATS_SOURCE_H

#include "io/file/input_file.h"

typedef struct tw_source {
    tw_input_file file;
    size_t used; /* Of the file's buffer. */
} tw_source;

static inline size_t tw_source_ready(const tw_source *source) {
    return source->file.buffered - source->used;
}

static inline const char *tw_source_next(const tw_source *source) {
    return source->file.buffer + source->used;
}

static inline uint64_t tw_source_offset(const tw_source *source) {
    return source->file.position + source->used;
}

/* Makes `bytes` ready, which are few, or as many as the file still has. */
twite_status tw_source_peek(tw_source *source, size_t bytes);

/* Makes one byte ready at least; the end of the file is an error. */
twite_status tw_source_need(tw_source *source);

twite_status tw_source_read(tw_source *source, void *to, size_t bytes);

/* In a seekable file. */
twite_status tw_source_seek(tw_source *source, uint64_t offset);

/* Fails if the file is seen to have fewer than `bytes` in all. */
twite_status tw_source_check_size(const tw_source *source, uint64_t bytes);

/* For a library that seeks in the descriptor itself: a pipe is first copied to a temporary file.
 * Nothing has been read but by peeks. */
twite_status tw_source_make_seekable(tw_source *source);

#endif
