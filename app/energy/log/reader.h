/* An external meter's log, as times and watts or joules. Errors name the file and the line. */
#ifndef TW_APP_ENERGY_LOG_READER_H
#define TW_APP_ENERGY_LOG_READER_H

#include <termios.h>

#include "app/energy/log/heading.h"
#include "io/file/input_file.h"
#include "io/text/text.h"

/* Times never fall, and dates and clock times count from the first row. `reading` is in watts, or,
 * if tw_log_counts_energy(), in joules since the first row. */
typedef void tw_log_sink(void *context, double seconds, double reading);

/* The lengths of a number's parts. "-12.50e-03" has 2, 3 and 4 characters in them. */
typedef struct tw_number_shape {
    size_t whole, fraction, rest;
    bool is_padded; /* The fraction ends in a zero. */
} tw_number_shape;

/* All zeros is a log that can be closed. */
typedef struct tw_log {
    tw_input_file file;
    struct termios serial_settings; /* As they were found. */
    bool is_serial, after_return;
    size_t next_line;  /* Where the next line begins in the file's buffer. */
    uint64_t line;     /* The number of the latest line, from 1. */
    bool unterminated; /* The latest line is the last, and has no line ending. */

    tw_log_hints hints;
    bool is_live; /* Set by a caller who cannot mend the log: damaged rows are then left out. */
    tw_log_heading heading;
    tw_log_columns columns;
    uint64_t rows, empty_rows, damaged_rows;
    /* These are numbers of lines that messages name, or 0. */
    uint64_t cut_line, torn_line, short_line, doubtful_line, mingled_line;
    char damage[256];     /* What was wrong with the first damaged row, and on which line. */
    char mark;            /* The decimal mark, once a number has shown one. */
    bool is_mark_certain; /* It is not while the only commas are such as that of 1,234. */
    double seconds, first_count, count; /* The latest time, and the counter's first and latest. */
    double second_count;                /* Its first value that is not 0, */
    uint64_t rising_rows;               /* and the rows up to that. */
    double clock_shift;                 /* From the time of day to the time since the first row. */
    tw_log_time time;                   /* The latest clock and date, or the first instant. */
    char first_label[64];
    bool label_differs;                       /* The latest row has another label than the first. */
    uint64_t first_label_rows, label_returns; /* Rows with that label, and those after another. */
    /* How rows have ended: the least of each part, but the latest row's `whole`. */
    tw_number_shape ending;
    size_t fewest_cells, longest_fraction;
} tw_log;

/* It reads a file, a FIFO or a serial device in fixed memory, and does not wait for a FIFO's
 * writer. The log must be closed even on failure. */
twite_status tw_log_open(tw_log *log, const char *path, const tw_log_hints *hints);
void tw_log_close(tw_log *log);

/* Passes on the rows that come within a tenth of a second. Lines end in LF, CRLF or CR. */
twite_status tw_log_read_some(tw_log *log, tw_log_sink *sink, void *context);

/* After the last read: fails if the rows cannot be trusted, and notes what was left out. */
twite_status tw_log_conclude(const tw_log *log, tw_notes *notes);

static inline bool tw_log_ended(const tw_log *log) {
    return log->file.ended;
}

static inline bool tw_log_counts_energy(const tw_log *log) {
    return log->columns.index[TW_ENERGY] != TW_NO_COLUMN;
}

static inline uint64_t tw_log_rows_left_out(const tw_log *log) {
    return log->heading.early_rows + log->empty_rows + log->damaged_rows + !!log->torn_line +
           !!log->cut_line;
}

#endif
