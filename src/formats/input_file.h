/* Bytes from a file, a pipe or a device. Errors name the file. */
#ifndef TW_FORMATS_INPUT_FILE_H
#define TW_FORMATS_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "twite/core.h"

typedef struct tw_input_file {
    const char *name; /* For messages. */
    int descriptor;
    struct stat identity;
    bool seekable;
    uint64_t origin; /* Where a seekable file stood when it was opened. Offsets count from there. */
    uint64_t size;   /* Of a seekable file. */
    /* Bytes that were read in order and not yet consumed, with a NUL after them. */
    char *buffer;
    size_t buffered, capacity;
    uint64_t position; /* The offset of the first of them. */
    bool ended;
    struct tw_input_file *sequel; /* Or NULL. */
} tw_input_file;

/* For messages. */
const char *tw_input_name(const char *path);

/* "-" is standard input. The file must be closed even on failure. */
twite_status tw_input_open(tw_input_file *file, const char *path);

/* The same, but it does not wait for a FIFO's writer or a serial line's carrier. */
twite_status tw_input_open_at_once(tw_input_file *file, const char *path);

void tw_input_close(tw_input_file *file);

/* Makes a seekable file end after `size` bytes, of which none has been consumed. What is buffered
 * after them then comes from the seekable file at `path`. */
twite_status tw_input_add_sequel(tw_input_file *file, uint64_t size, const char *path);

/* Reads until `bytes` are buffered or the input ends. Fails if it is interrupted. */
twite_status tw_input_peek(tw_input_file *file, size_t bytes);

/* Buffers whatever comes within a tenth of a second, up to `bytes` in all. */
twite_status tw_input_read_some(tw_input_file *file, size_t bytes);

void tw_input_consume(tw_input_file *file, size_t bytes);

/* As tw_input_read_some(), for the bytes from `offset` on. In a pipe that is not before the buffer,
 * which stays empty until the pipe has come so far. */
twite_status tw_input_read_from(tw_input_file *file, uint64_t offset, size_t bytes);

/* Reads exactly these bytes, which are buffered or in a seekable file. Threads may call it at once.
 */
twite_status tw_input_read_at(const tw_input_file *file, uint64_t offset, size_t bytes, void *to);

/* The same, but buffered bytes are not copied: `*data` points to them, or to `room`. */
twite_status tw_input_view(const tw_input_file *file, uint64_t offset, size_t bytes, char *room,
                           const char **data);

#endif
