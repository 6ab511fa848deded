/* The lines of a file, a FIFO or a serial device, in fixed memory. They end in LF, CRLF or CR. */
#ifndef TW_APP_ENERGY_LOG_LINES_H
#define TW_APP_ENERGY_LOG_LINES_H

#include <termios.h>

#include "io/file/input_file.h"

enum { TW_LONGEST_LINE = 1 << 16 };

/* All zeros is a source that can be closed. */
typedef struct tw_lines {
    tw_input_file file;
    struct termios serial_settings; /* As they were found. */
    bool is_serial, after_return;
    size_t start;      /* Where the next line begins in the file's buffer. */
    uint64_t number;   /* Of the latest line, from 1. */
    bool unterminated; /* The latest line is the last, and has no line ending. */
} tw_lines;

/* Does not wait for a FIFO's writer. `baud` is a serial device's speed, or 0 to leave that. The
 * source must be closed even on failure. */
twite_status tw_lines_open(tw_lines *lines, const char *path, uint64_t baud);
void tw_lines_close(tw_lines *lines);

/* Takes in what comes within a tenth of a second. Lines handed out before become invalid. */
twite_status tw_lines_fill(tw_lines *lines);

/* The next whole line that has been taken in, which the caller may change; or NULL. */
char *tw_lines_next(tw_lines *lines);

#endif
