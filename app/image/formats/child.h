/* Makes calls in a copy of this process, for a library that a damaged file can crash. */
#ifndef TW_APP_IMAGE_FORMATS_CHILD_H
#define TW_APP_IMAGE_FORMATS_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "twite/core.h"

/* All that it changes, but for the answer and the offsets of open files, stays in the child. */
typedef void tw_child_fn(void *context, size_t question);

/* The caller sets the first five. All zeros is a child that can be stopped. */
typedef struct tw_child {
    tw_child_fn *call;
    void *context;
    void *answer; /* What a call leaves here is copied to the same place in this process. */
    size_t answer_bytes;
    size_t memory; /* The most that the child may add to what it starts with, or 0 for any. */

    pid_t id;
    int socket;
} tw_child;

/* `name` is the file's, for the message. */
twite_status tw_child_start(tw_child *child, const char *name);

/* False if the child has died. The answer has one byte at least. */
bool tw_child_ask(const tw_child *child, size_t question);

void tw_child_stop(tw_child *child);

#endif
