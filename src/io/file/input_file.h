/* Bytes from a file, a pipe or a device. Errors name the file. */
#ifndef TW_IO_FILE_INPUT_FILE_H
#define TW_IO_FILE_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "twite/core.h"

/* A file that goes on where the one before it ends. */
typedef struct tw_input_sequel {
    const char *name;
    int descriptor;       /* Or -1: of very many files, the later ones are opened for each read. */
    uint64_t start, size; /* In the whole. */
} tw_input_sequel;

/* Gives bytes in place of a descriptor, as from an archive. */
typedef struct tw_input_decoder {
    /* At the end, `*count` is 0. */
    twite_status (*read)(void *context, char *to, size_t most, size_t *count);
    void (*close)(void *context);
    void *context;
} tw_input_decoder;

typedef struct tw_input_file {
    const char *name; /* For messages. */
    int descriptor;
    struct stat identity;
    bool seekable;
    uint64_t origin; /* Where a seekable file stood when it was opened. Offsets count from there. */
    uint64_t size;   /* Of a seekable file with its sequels, or of what a decoder gives. */
    /* Bytes that were read in order and not yet consumed, with a NUL after them. */
    char *buffer;
    size_t buffered, capacity;
    uint64_t position; /* The offset of the first of them. */
    bool ended;
    double waited_seconds; /* For its bytes to come, in all. */
    tw_input_sequel *sequels;
    size_t sequel_count;
    tw_input_decoder decoder; /* Or all zeros. */
    /* The caller sets it if nothing else looks at the descriptor. A fast pipe is then read ahead.
     */
    bool may_read_ahead;
    struct tw_read_ahead *ahead; /* Or NULL. */
} tw_input_file;

/* For messages. */
const char *tw_input_name(const char *path);

/* "-" is standard input. The file must be closed even on failure. */
twite_status tw_input_open(tw_input_file *file, const char *path);

/* The same, but it does not wait for a FIFO's writer or a serial line's carrier. */
twite_status tw_input_open_at_once(tw_input_file *file, const char *path);

void tw_input_close(tw_input_file *file);

/* Makes a seekable file, of which nothing has been read, go on with the one at `path`. That must
 * last as long as the file. */
twite_status tw_input_append(tw_input_file *file, const char *path, struct stat *identity);

/* Makes the file a pipe of the `size` bytes that the decoder gives, and takes that over. */
void tw_input_decode(tw_input_file *file, tw_input_decoder decoder, uint64_t size);

/* Reads until `bytes` are buffered or the input ends. Fails if it is interrupted. */
twite_status tw_input_peek(tw_input_file *file, size_t bytes);

/* Buffers whatever comes within a tenth of a second, up to `bytes` in all. */
twite_status tw_input_read_some(tw_input_file *file, size_t bytes);

typedef enum tw_arrival { TW_HERE, TW_AWAITED, TW_ABSENT } tw_arrival;

/* How far the input is known to go. */
static inline uint64_t tw_input_known_end(const tw_input_file *file) {
    return file->seekable ? file->size : file->position + file->buffered;
}

/* Whether the bytes before `end` can be read. A pipe's buffer grows with what comes, not with what
 * a header promises. Unless it is to `wait`, it reads a pipe only as tw_input_read_some() does. */
twite_status tw_input_reach(tw_input_file *file, uint64_t end, bool wait, tw_arrival *state);

/* The first place from `from` up to `end` where the mark starts, or `end`. In a pipe, it looks only
 * at what is buffered. */
twite_status tw_input_find(const tw_input_file *file, uint64_t from, uint64_t end, const char *mark,
                           size_t mark_bytes, uint64_t *found);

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

/* The descriptor of the seekable file that holds all these bytes, or -1. It makes `*offset` their
 * place in that file. */
int tw_input_locate(const tw_input_file *file, uint64_t *offset, size_t bytes);

#endif
