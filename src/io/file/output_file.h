/* An output that never looks whole before it is.
 *
 * A file is written as NAME.part and renamed by the commit. Standard output, devices and FIFOs
 * are written directly. Errors name the file.
 *
 * Writes are buffered, and a file's are made by a thread of their own, so that a slow disk does not
 * hold up the caller. A failure shows at the latest in the next flush, and nothing is written after
 * it. */
#ifndef TW_IO_FILE_OUTPUT_FILE_H
#define TW_IO_FILE_OUTPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/pool.h"
#include "io/file/claims.h"

/* An existing file is replaced only with `force`, and the job's other files never. */
typedef struct tw_output_rules {
    bool force;
    tw_claims *claims; /* Or NULL. An output adds itself, and must be closed before they go. */
} tw_output_rules;

/* All zeros is an output that is not open. An open one must stay in place. */
typedef struct tw_output_file {
    char *name;      /* For messages. */
    char *path;      /* With links resolved. */
    char *part_path; /* NULL where the output is written directly, or has been committed. */
    int descriptor;
    tw_output_rules rules;
    bool inherited; /* NAME.part is an earlier run's, and is left alone until there is data. */
    bool is_side_file;
    bool seekable; /* Otherwise it may be a pipe, whose reader never takes what is written. */
    bool rewound;  /* The file may be longer than `size`. */
    uint64_t size; /* Bytes given so far. */

    char *filling, *leaving; /* Two buffers, which take turns. */
    size_t filled;
    tw_pool *pool; /* Made when a buffer first fills. */
    tw_task task;
    /* The task's while it runs. */
    size_t leaving_bytes;
    uint64_t written;
    int error; /* An errno value; EINTR if the reader took nothing after an interrupt. */
} tw_output_file;

/* Whether the path is "-" or another name of standard output. */
bool tw_output_is_standard(const char *path);

/* Whether the path is standard output, a device or a FIFO. */
bool tw_output_is_direct(const char *path);

/* Fails as opening a file of this name would, if it exists. */
twite_status tw_output_check_replaceable(const char *path, tw_output_rules rules);

/* The output must be closed even on failure. */
twite_status tw_output_open(tw_output_file *file, const char *path, tw_output_rules rules);

/* For a file that describes another output. Its NAME.part is worth nothing alone, so an earlier one
 * does not block it. */
twite_status tw_output_open_side(tw_output_file *file, const char *path, tw_output_rules rules);

/* For an output that is not text. */
twite_status tw_output_refuse_terminal(const tw_output_file *file);

twite_status tw_output_write(tw_output_file *file, const void *data, size_t bytes);
twite_status tw_output_flush(tw_output_file *file);

/* A write and a flush without the copy, for large pieces. */
twite_status tw_output_write_through(tw_output_file *file, const void *data, size_t bytes);

/* Replaces bytes that have been flushed, in a seekable output. */
twite_status tw_output_patch(tw_output_file *file, uint64_t offset, const void *data, size_t bytes);

/* Starts an empty output with this header. A seekable one that has been flushed gets it in place of
 * the one that it has, and any other stays as it is. */
twite_status tw_output_set_header(tw_output_file *file, const void *header, size_t bytes);

/* Flushes a seekable output, and drops what follows `bytes`. A device cannot be cut. */
twite_status tw_output_cut(tw_output_file *file, uint64_t bytes);

/* Starts a NAME.part anew. The old bytes stay until they are written over, or the next flush. */
twite_status tw_output_rewind(tw_output_file *file);

/* Flushes, and gives the file its name. */
twite_status tw_output_commit(tw_output_file *file);

/* Closes, and removes NAME.part if there was no commit. */
void tw_output_close(tw_output_file *file);

/* Flushes what it can after a failure, and returns the bytes that did reach the file. It leaves the
 * error message alone. */
uint64_t tw_output_salvage(tw_output_file *file);

/* Lets the first `bytes` of NAME.part outlive the close, and adds that to the error message. */
void tw_output_keep_part(tw_output_file *file, uint64_t bytes);

#endif
