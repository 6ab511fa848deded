/* Empties a fast pipe on a thread of its own. Linux copies a pipe a page at a time, which would
 * take a third of the time of the thread that computes. */
#ifndef TW_IO_FILE_READ_AHEAD_H
#define TW_IO_FILE_READ_AHEAD_H

#include <stddef.h>

typedef struct tw_read_ahead tw_read_ahead;

/* NULL if there is no second CPU, thread or memory for it. */
tw_read_ahead *tw_read_ahead_create(int descriptor);

/* Takes NULL. What has been read and not taken is dropped. */
void tw_read_ahead_destroy(tw_read_ahead *self);

/* Gives up to `most` bytes. After 0 the pipe is not being read, so the caller may wait for it and
 * read it, and so meets its end and its errors. */
size_t tw_read_ahead_take(tw_read_ahead *self, char *to, size_t most);

/* After a take: reads whatever the pipe has now, unless earlier bytes have not been taken. */
void tw_read_ahead_resume(tw_read_ahead *self);

#endif
