#include "formats/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/interrupt.h"

enum { WAIT_MILLISECONDS = 100 };

/* The most that Linux gives without privileges. With the default of 64 kB, the writer would stand
 * still during each long transform. */
enum { PIPE_BYTES = 1 << 20 };

static twite_status failed(const tw_input_file *file, const char *action) {
    char cause[128];
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot %s: %s", file->name, action,
                   strerror_r(errno, cause, sizeof cause));
}

const char *tw_input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static twite_status open_with(tw_input_file *file, const char *path, int flags) {
    bool standard = strcmp(path, "-") == 0;
    *file = (tw_input_file){.name = tw_input_name(path)};
    file->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                : open(path, O_RDONLY | O_CLOEXEC | flags);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->identity) != 0)
        return failed(file, "open");
    if (isatty(file->descriptor) && standard)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "standard input is a terminal; pipe samples into it");
    off_t origin = lseek(file->descriptor, 0, SEEK_CUR);
    if (S_ISREG(file->identity.st_mode) && origin >= 0 && file->identity.st_size > origin) {
        file->seekable = true;
        file->origin = (uint64_t)origin;
        file->size = (uint64_t)(file->identity.st_size - origin);
        posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    } else if (S_ISFIFO(file->identity.st_mode) &&
               fcntl(file->descriptor, F_GETPIPE_SZ) < PIPE_BYTES) {
        fcntl(file->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    }
    return TWITE_OK;
}

twite_status tw_input_open(tw_input_file *file, const char *path) {
    return open_with(file, path, 0);
}

twite_status tw_input_open_at_once(tw_input_file *file, const char *path) {
    return open_with(file, path, O_NONBLOCK | O_NOCTTY);
}

static void close_descriptor(const tw_input_file *file) {
    if (file && file->name && file->descriptor >= 0)
        close(file->descriptor);
}

void tw_input_close(tw_input_file *file) {
    close_descriptor(file);
    close_descriptor(file->sequel);
    free(file->sequel);
    free(file->buffer);
    *file = (tw_input_file){0};
}

twite_status tw_input_add_sequel(tw_input_file *file, uint64_t size, const char *path) {
    file->sequel = calloc(1, sizeof *file->sequel);
    if (!file->sequel)
        return TW_OUT_OF_MEMORY();
    file->size = size;
    file->ended = false;
    if (file->buffered > size) {
        file->buffered = (size_t)size;
        file->buffer[size] = '\0';
    }
    return tw_input_open_at_once(file->sequel, path);
}

static twite_status reserve(tw_input_file *file, size_t bytes) {
    if (file->capacity > bytes)
        return TWITE_OK;
    char *larger = realloc(file->buffer, bytes + 1);
    if (!larger)
        return TW_OUT_OF_MEMORY();
    larger[file->buffered] = '\0';
    file->buffer = larger;
    file->capacity = bytes + 1;
    return TWITE_OK;
}

twite_status tw_input_read_some(tw_input_file *file, size_t bytes) {
    TW_TRY(reserve(file, bytes));
    struct pollfd readable = {.fd = file->descriptor, .events = POLLIN};
    if (file->ended || file->buffered >= bytes || poll(&readable, 1, WAIT_MILLISECONDS) <= 0)
        return TWITE_OK;
    uint64_t offset = file->position + file->buffered;
    size_t wanted = bytes - file->buffered;
    char *to = file->buffer + file->buffered;
    const tw_input_file *from = file->sequel && offset >= file->size ? file->sequel : file;
    if (file->sequel && from == file)
        wanted = tw_at_most(wanted, file->size - offset);
    ssize_t count = from == file ? read(from->descriptor, to, wanted)
                                 : pread(from->descriptor, to, wanted,
                                         (off_t)(from->origin + offset - file->size));
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ? TWITE_OK : failed(from, "read");
    file->ended = count == 0;
    file->buffered += (size_t)count;
    file->buffer[file->buffered] = '\0';
    return TWITE_OK;
}

twite_status tw_input_peek(tw_input_file *file, size_t bytes) {
    while (file->buffered < bytes && !file->ended) {
        if (tw_interrupted())
            return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before any samples", file->name);
        TW_TRY(tw_input_read_some(file, bytes));
    }
    return TWITE_OK;
}

void tw_input_consume(tw_input_file *file, size_t bytes) {
    if (bytes == 0)
        return;
    file->position += bytes;
    file->buffered -= bytes;
    memmove(file->buffer, file->buffer + bytes, file->buffered + 1);
}

twite_status tw_input_read_from(tw_input_file *file, uint64_t offset, size_t bytes) {
    if (file->seekable && (offset < file->position || offset - file->position > file->buffered)) {
        tw_input_consume(file, file->buffered);
        if (lseek(file->descriptor, (off_t)(file->origin + offset), SEEK_SET) < 0)
            return failed(file, "read");
        file->position = offset;
        file->ended = false;
    }
    tw_input_consume(file, tw_at_most(file->buffered, offset - file->position));
    TW_TRY(tw_input_read_some(file, bytes));
    tw_input_consume(file, tw_at_most(file->buffered, offset - file->position));
    return TWITE_OK;
}

/* NULL unless they are all buffered. */
static const char *buffered_bytes(const tw_input_file *file, uint64_t offset, size_t bytes) {
    bool held = offset >= file->position && bytes <= file->buffered &&
                offset - file->position <= file->buffered - bytes;
    return held ? file->buffer + (offset - file->position) : NULL;
}

twite_status tw_input_view(const tw_input_file *file, uint64_t offset, size_t bytes, char *room,
                           const char **data) {
    *data = buffered_bytes(file, offset, bytes);
    if (*data)
        return TWITE_OK;
    *data = room;
    return tw_input_read_at(file, offset, bytes, room);
}

twite_status tw_input_read_at(const tw_input_file *file, uint64_t offset, size_t bytes, void *to) {
    const char *held = buffered_bytes(file, offset, bytes);
    if (held) {
        memcpy(to, held, bytes);
        return TWITE_OK;
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pread(file->descriptor, (char *)to + done, bytes - done,
                              (off_t)(file->origin + offset + done));
        if (count == 0)
            return TW_FAIL(TWITE_ERROR_IO, "%s: the file shrank while it was being read",
                           file->name);
        if (count < 0 && errno != EINTR)
            return failed(file, "read");
        done += count > 0 ? (size_t)count : 0;
    }
    return TWITE_OK;
}
