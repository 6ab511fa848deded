/* An external meter's log, as times and watts. Errors name the file and the line. */
#ifndef TW_FORMATS_LOG_READER_H
#define TW_FORMATS_LOG_READER_H

#include "formats/log/heading.h"
#include "formats/log/lines.h"
#include "formats/log/torn.h"
#include "formats/text.h"

/* Times never fall. Dates and clock times count from the first row. */
typedef void tw_log_sink(void *context, double seconds, double watts);

/* All zeros is a log that can be closed. */
typedef struct tw_log {
    tw_lines lines;
    tw_log_hints hints;
    bool is_live; /* Set by a caller who cannot mend the log: damaged rows are then left out. */
    tw_log_heading *heading; /* NULL once the columns are known. */
    tw_log_columns columns;
    uint64_t rows, empty_rows, damaged_rows;
    uint64_t first_damaged, torn_line, doubtful_line, mingled_line; /* Numbers of lines, or 0. */
    char damage[256];
    tw_decimal_mark mark;
    double seconds;     /* Of the latest row. */
    double clock_shift; /* From the time of day to the time since the first row. */
    tw_utc first_instant;
    tw_log_date date; /* Of the latest row that had a time. */
    char first_label[64];
    bool label_differs;                       /* The latest row has another label than the first. */
    uint64_t first_label_rows, label_returns; /* Rows with that label, and those after another. */
    tw_row_endings endings;
    uint64_t short_line; /* The last line, if it was kept though it may be torn; or 0. */
    uint64_t first_line, early_rows; /* Where reading began, and the rows left out above that. */
    bool joined_midway;              /* A device's first line was left out, as it may be a part. */
} tw_log;

/* The log must be closed even on failure. */
twite_status tw_log_open(tw_log *log, const char *path, const tw_log_hints *hints);
void tw_log_close(tw_log *log);

/* Passes on the rows that come within a tenth of a second. */
twite_status tw_log_read_some(tw_log *log, tw_log_sink *sink, void *context);

static inline bool tw_log_ended(const tw_log *log) {
    return log->lines.file.ended;
}

static inline uint64_t tw_log_rows_left_out(const tw_log *log) {
    return log->early_rows + log->empty_rows + log->damaged_rows + (log->torn_line ? 1 : 0) +
           (log->joined_midway ? 1 : 0);
}

/* After the last read: fails if there were no rows, and notes what was left out. */
twite_status tw_log_conclude(const tw_log *log, tw_notes *notes);

#endif
