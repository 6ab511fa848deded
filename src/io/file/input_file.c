#include "io/file/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/cpus.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/pool.h"
#include "io/file/scope.h"

enum { WAIT_MILLISECONDS = 100, LEAST_GROWTH_BYTES = 1 << 20, SEARCH_BYTES = 64 << 10 };

/* Well below the usual limit of 1024 descriptors. */
enum { MOST_OPEN_SEQUELS = 128 };

/* The most that Linux gives without privileges. With the default of 64 kB, the writer would stand
 * still during each long transform. */
enum { PIPE_BYTES = 1 << 20 };

/* Empties a fast pipe on a thread of its own. Linux copies a pipe a page at a time, which would
 * take a third of the time of the thread that computes. */
typedef struct tw_read_ahead {
    int descriptor;
    tw_pool *pool;
    tw_task task;
    /* The task's while it runs. */
    size_t filled, taken;
    char buffer[PIPE_BYTES / 2];
} tw_read_ahead;

static twite_status failed(const char *name, const char *action) {
    char cause[128];
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot %s: %s", name, action,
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
        return failed(file->name, "open");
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

void tw_input_close(tw_input_file *file) {
    if (file->ahead)
        tw_pool_destroy(file->ahead->pool);
    free(file->ahead);
    if (file->decoder.close)
        file->decoder.close(file->decoder.context);
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    for (size_t i = 0; i < tw_min(file->sequel_count, MOST_OPEN_SEQUELS); i++)
        close(file->sequels[i].descriptor);
    free(file->sequels);
    free(file->buffer);
    *file = (tw_input_file){0};
}

twite_status tw_input_append(tw_input_file *file, const char *path, struct stat *identity) {
    tw_input_sequel *longer = reallocarray(file->sequels, file->sequel_count + 1, sizeof *longer);
    if (!longer)
        return TW_OUT_OF_MEMORY();
    file->sequels = longer;
    tw_input_file next;
    twite_status status = tw_input_open_at_once(&next, path);
    if (status == TWITE_OK) {
        bool stays_open = file->sequel_count < MOST_OPEN_SEQUELS;
        longer[file->sequel_count++] =
            (tw_input_sequel){path, stays_open ? next.descriptor : -1, file->size, next.size};
        file->size += next.size;
        *identity = next.identity;
        next.descriptor = stays_open ? -1 : next.descriptor;
    }
    tw_input_close(&next);
    return status;
}

void tw_input_decode(tw_input_file *file, tw_input_decoder decoder, uint64_t size) {
    tw_input_consume(file, file->buffered);
    file->decoder = decoder;
    file->size = size;
    file->position = 0;
    file->seekable = file->ended = false;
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

/* Whatever comes within the wait. */
static twite_status read_descriptor(tw_input_file *file, char *to, size_t most, size_t *count) {
    struct pollfd readable = {.fd = file->descriptor, .events = POLLIN};
    double began = tw_clock();
    int ready = poll(&readable, 1, WAIT_MILLISECONDS);
    file->waited_seconds += tw_clock() - began;
    if (ready <= 0)
        return TWITE_OK;
    ssize_t result = read(file->descriptor, to, most);
    if (result < 0)
        return errno == EINTR || errno == EAGAIN ? TWITE_OK : failed(file->name, "read");
    *count = (size_t)result;
    file->ended = result == 0;
    return TWITE_OK;
}

/* It never waits for the writer, so that a wait for the task is short. */
static void fill_ahead(void *argument, size_t worker) {
    (void)worker;
    tw_read_ahead *self = argument;
    struct pollfd readable = {.fd = self->descriptor, .events = POLLIN};
    ssize_t count =
        poll(&readable, 1, 0) > 0 ? read(self->descriptor, self->buffer, sizeof self->buffer) : 0;
    self->filled = count > 0 ? (size_t)count : 0;
    self->taken = 0;
}

/* NULL if there is no second CPU, thread or memory for it. */
static tw_read_ahead *start_reading_ahead(int descriptor) {
    tw_read_ahead *self = tw_cpus_allowed() > 1 ? calloc(1, sizeof *self) : NULL;
    if (!self || tw_pool_create(2, &self->pool) != TWITE_OK) {
        free(self);
        return NULL;
    }
    self->descriptor = descriptor;
    self->task = (tw_task){.run = fill_ahead, .argument = self};
    return self;
}

/* Only a pipe that has much waiting is worth a thread. That stands still once it has nothing to
 * give, so this one may then wait for the pipe, and meets its end and its errors. */
static twite_status read_pipe(tw_input_file *file, char *to, size_t most, size_t *count) {
    tw_read_ahead *ahead = file->ahead;
    if (ahead) {
        tw_pool_wait(ahead->pool, &ahead->task);
        *count = tw_min(ahead->filled - ahead->taken, most);
        memcpy(to, ahead->buffer + ahead->taken, *count);
        ahead->taken += *count;
    }
    if (*count == 0)
        TW_TRY(read_descriptor(file, to, most, count));
    if (!ahead && *count >= PIPE_BYTES / 4) {
        ahead = file->ahead = start_reading_ahead(file->descriptor);
        file->may_read_ahead = ahead != NULL;
    }
    if (ahead && !file->ended && !tw_cancelled() && ahead->taken == ahead->filled) {
        tw_pool_spread(ahead->pool);
        tw_pool_submit(ahead->pool, &ahead->task);
    }
    return TWITE_OK;
}

twite_status tw_input_read_some(tw_input_file *file, size_t bytes) {
    TW_TRY(reserve(file, bytes));
    if (file->ended || file->buffered >= bytes)
        return TWITE_OK;
    char *to = file->buffer + file->buffered;
    size_t most = bytes - file->buffered;
    size_t count = 0;
    if (file->decoder.read) {
        TW_TRY(file->decoder.read(file->decoder.context, to, most, &count));
        file->ended = count == 0;
    } else if (file->sequel_count > 0) {
        uint64_t offset = file->position + file->buffered;
        count = offset < file->size ? tw_at_most(most, file->size - offset) : 0;
        TW_TRY(tw_input_read_at(file, offset, count, to));
        file->ended = count == 0;
    } else if (file->may_read_ahead && S_ISFIFO(file->identity.st_mode)) {
        TW_TRY(read_pipe(file, to, most, &count));
    } else {
        TW_TRY(read_descriptor(file, to, most, &count));
    }
    file->buffered += count;
    file->buffer[file->buffered] = '\0';
    return TWITE_OK;
}

twite_status tw_input_peek(tw_input_file *file, size_t bytes) {
    while (file->buffered < bytes && !file->ended) {
        if (tw_cancelled())
            return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before any samples", file->name);
        TW_TRY(tw_input_read_some(file, bytes));
    }
    return TWITE_OK;
}

twite_status tw_input_reach(tw_input_file *file, uint64_t end, bool wait, tw_arrival *state) {
    while (tw_input_known_end(file) < end && !file->seekable && !file->ended) {
        size_t room = tw_max(file->capacity - 1, 2 * file->buffered + LEAST_GROWTH_BYTES);
        size_t bytes = tw_at_most(room, end - file->position);
        TW_TRY(wait ? tw_input_peek(file, bytes) : tw_input_read_some(file, bytes));
        if (!wait)
            break;
    }
    *state = tw_input_known_end(file) >= end ? TW_HERE
             : file->seekable || file->ended ? TW_ABSENT
                                             : TW_AWAITED;
    return TWITE_OK;
}

twite_status tw_input_find(const tw_input_file *file, uint64_t from, uint64_t end, const char *mark,
                           size_t mark_bytes, uint64_t *found) {
    char room[SEARCH_BYTES];
    uint64_t known = tw_input_known_end(file);
    for (*found = end; from < end && from + mark_bytes <= known;
         from += sizeof room - mark_bytes + 1) {
        if (tw_cancelled())
            return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted", file->name);
        size_t bytes = tw_at_most(sizeof room, known - from);
        const char *piece = NULL;
        TW_TRY(tw_input_view(file, from, bytes, room, &piece));
        const char *hit = memmem(piece, bytes, mark, mark_bytes);
        if (hit) {
            *found = from + tw_at_most((size_t)(hit - piece), end - from);
            break;
        }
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
            return failed(file->name, "read");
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

/* The part of a seekable file that holds the byte at `*offset`, which becomes the place in it. Its
 * size counts from there. */
static tw_input_sequel part_at(const tw_input_file *file, uint64_t *offset) {
    size_t before = 0;
    for (size_t end = file->sequel_count; before < end;) {
        size_t middle = (before + end) / 2;
        if (file->sequels[middle].start <= *offset)
            before = middle + 1;
        else
            end = middle;
    }
    tw_input_sequel part = before > 0 ? file->sequels[before - 1]
                                      : (tw_input_sequel){.name = file->name, file->descriptor};
    part.size = before < file->sequel_count ? file->sequels[before].start - *offset : UINT64_MAX;
    *offset = before > 0 ? *offset - part.start : *offset + file->origin;
    return part;
}

int tw_input_locate(const tw_input_file *file, uint64_t *offset, size_t bytes) {
    tw_input_sequel part = part_at(file, offset);
    return bytes <= part.size ? part.descriptor : -1;
}

twite_status tw_input_read_at(const tw_input_file *file, uint64_t offset, size_t bytes, void *to) {
    const char *held = buffered_bytes(file, offset, bytes);
    if (held) {
        memcpy(to, held, bytes);
        return TWITE_OK;
    }
    for (size_t done = 0; done < bytes;) {
        uint64_t place = offset + done;
        tw_input_sequel part = part_at(file, &place);
        int descriptor =
            part.descriptor >= 0 ? part.descriptor : open(part.name, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            return failed(part.name, "open");
        ssize_t count =
            pread(descriptor, (char *)to + done, tw_at_most(bytes - done, part.size), (off_t)place);
        twite_status status = count < 0 && errno != EINTR ? failed(part.name, "read") : TWITE_OK;
        if (part.descriptor < 0)
            close(descriptor);
        TW_TRY(status);
        if (count == 0)
            return TW_FAIL(TWITE_ERROR_IO, "%s: the file shrank while it was being read",
                           part.name);
        done += count > 0 ? (size_t)count : 0;
    }
    return TWITE_OK;
}
