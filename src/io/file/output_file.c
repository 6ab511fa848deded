#include "io/file/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"

enum { BUFFER_BYTES = 2 << 20 };

/* After an interrupt, a reader that takes nothing for this long is given up on. */
enum { PATIENCE_MILLISECONDS = 1000 };

static twite_status failed(const tw_output_file *file, const char *action) {
    if (errno == EPIPE)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot write: the reader closed the pipe", file->name);
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot %s: %s", file->name, action, strerror(errno));
}

static twite_status exists(const char *path) {
    return TW_FAIL(TWITE_ERROR_IO, "%s: already exists; give `force` to replace it", path);
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool tw_output_is_standard(const char *path) {
    struct stat named;
    struct stat standard;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            same_file(&named, &standard) && (!S_ISCHR(named.st_mode) || isatty(STDOUT_FILENO)));
}

bool tw_output_is_direct(const char *path) {
    struct stat target;
    return tw_output_is_standard(path) ||
           (stat(path, &target) == 0 && !S_ISREG(target.st_mode) && !S_ISDIR(target.st_mode));
}

static twite_status check_not_in_use(const char *name, const struct stat *target,
                                     tw_output_rules rules) {
    bool holds_data = S_ISREG(target->st_mode) || S_ISBLK(target->st_mode);
    const tw_claim *claim =
        holds_data && rules.claims ? tw_claims_find(rules.claims, target) : NULL;
    if (!claim)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s", name,
                   claim->output ? "is named for two outputs"
                                 : "is the input; name another output");
}

twite_status tw_output_check_replaceable(const char *path, tw_output_rules rules) {
    struct stat target;
    if (stat(path, &target) != 0)
        return TWITE_OK;
    if (S_ISDIR(target.st_mode))
        return TW_FAIL(TWITE_ERROR_IO, "%s: is a directory; name a file", path);
    TW_TRY(check_not_in_use(path, &target, rules));
    return rules.force ? TWITE_OK : exists(path);
}

static twite_status open_direct(tw_output_file *file, const char *path) {
    bool standard = tw_output_is_standard(path);
    file->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                : open(path, O_WRONLY | O_CLOEXEC);
    struct stat target;
    if (file->descriptor < 0 || fstat(file->descriptor, &target) != 0)
        return failed(file, "open");
    bool appends = fcntl(file->descriptor, F_GETFL) & O_APPEND;
    file->seekable = !appends && lseek(file->descriptor, 0, SEEK_CUR) == 0;
    return check_not_in_use(file->name, &target, file->rules);
}

static twite_status create_part(tw_output_file *file, const char *part_path) {
    tw_output_rules rules = file->rules;
    /* One that exists is in use, or holds what a failed run saved, or is empty. */
    struct stat old;
    if (stat(part_path, &old) == 0)
        TW_TRY(check_not_in_use(file->name, &old, rules));
    bool found = lstat(part_path, &old) == 0;
    bool empty = found && S_ISREG(old.st_mode) && old.st_size == 0;
    rules.force |= empty || file->is_side_file;
    TW_TRY(tw_output_check_replaceable(part_path, rules));
    found &= rules.force;
    file->inherited =
        found && S_ISREG(old.st_mode) && old.st_nlink == 1 && access(part_path, W_OK) == 0;
    if (found && !file->inherited)
        unlink(part_path);
    file->descriptor =
        open(part_path, O_WRONLY | O_CLOEXEC | (file->inherited ? 0 : O_CREAT | O_EXCL), 0666);
    if (file->descriptor < 0)
        return failed(file, "create");
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return TW_FAIL(TWITE_ERROR_IO, "%s: another run is writing it; name another output",
                       file->name);
    file->inherited &= !empty;
    return TWITE_OK;
}

static twite_status open_part(tw_output_file *file, const char *path) {
    TW_TRY(tw_output_check_replaceable(path, file->rules));
    struct stat link;
    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode)) {
        file->path = realpath(path, NULL);
        if (!file->path && !file->rules.force)
            return exists(path);
    }
    if (!file->path)
        file->path = strdup(path);
    char *part_path = NULL;
    if (!file->path || asprintf(&part_path, "%s.part", file->path) < 0)
        return TW_OUT_OF_MEMORY();
    twite_status status = create_part(file, part_path);
    if (status == TWITE_OK)
        file->part_path = part_path;
    else
        free(part_path);
    file->seekable = true;
    return status;
}

static twite_status open_output(tw_output_file *file, const char *path) {
    if (!*path)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the output's name is empty");
    file->name = strdup(strcmp(path, "-") == 0 ? "standard output" : path);
    if (!file->name)
        return TW_OUT_OF_MEMORY();
    TW_TRY(tw_output_is_direct(path) ? open_direct(file, path) : open_part(file, path));
    struct stat opened;
    if (file->rules.claims && fstat(file->descriptor, &opened) == 0)
        TW_TRY(tw_claims_add(file->rules.claims, &opened, true));
    file->filling = malloc(BUFFER_BYTES);
    file->leaving = malloc(BUFFER_BYTES);
    return file->filling && file->leaving ? TWITE_OK : TW_OUT_OF_MEMORY();
}

twite_status tw_output_open(tw_output_file *file, const char *path, tw_output_rules rules) {
    *file = (tw_output_file){.descriptor = -1, .rules = rules};
    return open_output(file, path);
}

twite_status tw_output_open_side(tw_output_file *file, const char *path, tw_output_rules rules) {
    *file = (tw_output_file){.descriptor = -1, .rules = rules, .is_side_file = true};
    return open_output(file, path);
}

twite_status tw_output_refuse_terminal(const tw_output_file *file) {
    if (isatty(file->descriptor))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is a terminal; redirect it, or name a file with `output`", file->name);
    return TWITE_OK;
}

/* Returns 0 or an errno value. */
static int write_all(tw_output_file *file, const char *data, size_t bytes) {
    struct pollfd writable = {.fd = file->descriptor, .events = POLLOUT};
    for (size_t done = 0; done < bytes;) {
        size_t piece = bytes - done;
        if (!file->seekable && tw_cancelled()) {
            /* No further signal may come to end a write that blocks, so make none that can. */
            if (poll(&writable, 1, PATIENCE_MILLISECONDS) == 0)
                return EINTR;
            piece = tw_min(piece, PIPE_BUF);
        }
        ssize_t count = write(file->descriptor, data + done, piece);
        if (count >= 0) {
            done += (size_t)count;
            file->written += (uint64_t)count;
        } else if (errno == EAGAIN) {
            poll(&writable, 1, PATIENCE_MILLISECONDS);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void write_leaving(void *argument, size_t worker) {
    (void)worker;
    tw_output_file *file = argument;
    file->error = write_all(file, file->leaving, file->leaving_bytes);
}

/* Waits for the write in flight, and makes the filled buffer the next to leave. */
static int swap_buffers(tw_output_file *file) {
    if (file->pool)
        tw_pool_wait(file->pool, &file->task);
    char *emptied = file->leaving;
    file->leaving = file->filling;
    file->leaving_bytes = file->filled;
    file->filling = emptied;
    file->filled = 0;
    return file->error;
}

/* Returns when nothing is waiting or being written. */
static int drain(tw_output_file *file) {
    if (swap_buffers(file) == 0)
        write_leaving(file, 0);
    return file->error;
}

static int send_full_buffer(tw_output_file *file) {
    /* A write that may stall stays on this thread, which is the one that signals wake. */
    if (!file->seekable || (!file->pool && tw_pool_create(2, &file->pool) != TWITE_OK))
        return drain(file);
    int error = swap_buffers(file);
    file->task = (tw_task){.run = write_leaving, .argument = file};
    if (error == 0)
        tw_pool_submit(file->pool, &file->task);
    return error;
}

static twite_status checked(const tw_output_file *file, int error) {
    if (error == EINTR)
        return TW_FAIL(TWITE_ERROR_IO, "%s: interrupted while its reader took nothing", file->name);
    errno = error;
    return error ? failed(file, "write") : TWITE_OK;
}

twite_status tw_output_flush(tw_output_file *file) {
    TW_TRY(checked(file, drain(file)));
    if (!file->rewound || file->size == 0)
        return TWITE_OK;
    file->rewound = false;
    return ftruncate(file->descriptor, (off_t)file->size) == 0 ? TWITE_OK : failed(file, "write");
}

twite_status tw_output_rewind(tw_output_file *file) {
    TW_TRY(tw_output_flush(file));
    file->rewound |= file->size > 0;
    file->size = file->written = 0;
    return lseek(file->descriptor, 0, SEEK_SET) == 0 ? TWITE_OK : failed(file, "write");
}

static twite_status make_room(tw_output_file *file, size_t bytes) {
    if (file->inherited && ftruncate(file->descriptor, 0) != 0)
        return failed(file, "write");
    file->inherited = false;
    file->size += bytes;
    return TWITE_OK;
}

twite_status tw_output_write(tw_output_file *file, const void *data, size_t bytes) {
    TW_TRY(make_room(file, bytes));
    for (size_t done = 0; done < bytes;) {
        size_t piece = tw_min(bytes - done, BUFFER_BYTES - file->filled);
        memcpy(file->filling + file->filled, (const char *)data + done, piece);
        file->filled += piece;
        done += piece;
        if (file->filled == BUFFER_BYTES)
            TW_TRY(checked(file, send_full_buffer(file)));
    }
    return TWITE_OK;
}

twite_status tw_output_write_through(tw_output_file *file, const void *data, size_t bytes) {
    TW_TRY(make_room(file, bytes));
    if (drain(file) == 0)
        file->error = write_all(file, data, bytes);
    return checked(file, file->error);
}

uint64_t tw_output_salvage(tw_output_file *file) {
    drain(file);
    return file->written;
}

twite_status tw_output_patch(tw_output_file *file, uint64_t offset, const void *data,
                             size_t bytes) {
    ssize_t count = pwrite(file->descriptor, data, bytes, (off_t)offset);
    if (count >= 0 && (size_t)count < bytes)
        errno = ENOSPC;
    return count == (ssize_t)bytes ? TWITE_OK : failed(file, "write");
}

twite_status tw_output_set_header(tw_output_file *file, const void *header, size_t bytes) {
    if (file->size == 0)
        return tw_output_write(file, header, bytes);
    return file->seekable ? tw_output_patch(file, 0, header, bytes) : TWITE_OK;
}

twite_status tw_output_cut(tw_output_file *file, uint64_t bytes) {
    TW_TRY(tw_output_flush(file));
    return ftruncate(file->descriptor, (off_t)bytes) == 0 || errno == EINVAL
               ? TWITE_OK
               : failed(file, "write");
}

static twite_status rename_part(const tw_output_file *file) {
    if (!file->rules.force) {
        if (renameat2(AT_FDCWD, file->part_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
            return TWITE_OK;
        /* Some file systems lack the flag. */
        if (errno == EEXIST || access(file->path, F_OK) == 0)
            return exists(file->name);
    }
    return rename(file->part_path, file->path) == 0 ? TWITE_OK : failed(file, "rename");
}

twite_status tw_output_commit(tw_output_file *file) {
    TW_TRY(tw_output_flush(file));
    /* A network file system may report a full disk only on a close. */
    int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) != 0 && errno != EINTR)
        return failed(file, "write");
    if (!file->part_path)
        return TWITE_OK;
    TW_TRY(rename_part(file));
    free(file->part_path);
    file->part_path = NULL;
    return TWITE_OK;
}

void tw_output_keep_part(tw_output_file *file, uint64_t bytes) {
    if (!file->part_path)
        return;
    if (ftruncate(file->descriptor, (off_t)bytes) == 0)
        tw_set_message("%s; what was complete is in %s", twite_error_message(), file->part_path);
    free(file->part_path);
    file->part_path = NULL;
}

void tw_output_close(tw_output_file *file) {
    tw_pool_destroy(file->pool);
    free(file->filling);
    free(file->leaving);
    struct stat opened;
    if (file->part_path && file->rules.claims && fstat(file->descriptor, &opened) == 0)
        tw_claims_remove(file->rules.claims, &opened);
    if (file->part_path && !file->inherited)
        unlink(file->part_path);
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    free(file->name);
    free(file->path);
    free(file->part_path);
    *file = (tw_output_file){0};
}
