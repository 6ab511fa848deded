/* Finds a log's first row and the names above it, and chooses the columns to read by them. */
#ifndef TW_APP_ENERGY_LOG_HEADING_H
#define TW_APP_ENERGY_LOG_HEADING_H

#include <stdint.h>

#include "app/energy/log/cells.h"
#include "app/energy/log/names.h"
#include "twite/core.h"

/* What flags say of a log. All zeros leaves it to the log. */
typedef struct tw_log_hints {
    const char *columns[TW_QUANTITIES]; /* Each a name, or a number from 1. */
    double units[TW_QUANTITIES];
    double volts;
    double rate; /* Rows a second, in place of a column of times. */
    bool decimal_comma;
    uint64_t baud; /* A serial device's speed, or 0 to leave that. */
} tw_log_hints;

#define TW_NO_COLUMN SIZE_MAX

typedef struct tw_log_columns {
    char separator;
    size_t count, named;         /* Cells in the first row, and in the row of names. */
    size_t index[TW_QUANTITIES]; /* TW_NO_COLUMN for what is not needed. */
    size_t label; /* The column that may say which meter a row is of, or TW_NO_COLUMN. */
    double unit[TW_QUANTITIES];
    char names[TW_QUANTITIES][64];
    tw_log_time first_time;
    bool has_date; /* In the column before that of a clock. */
} tw_log_columns;

enum { TW_KEPT_LINES = 16, TW_LONGEST_LINE = 1 << 16 };

/* The latest lines of text above the first row. All zeros is a start, and it must be freed. */
typedef struct tw_log_heading {
    struct {
        char *text;
        uint64_t number;
        uint64_t titles; /* `doubtful_rows` just after this line. */
    } lines[TW_KEPT_LINES];
    size_t count;
    /* Lines of nothing but numbers are rows wherever they stand. Other lines with a number in them
     * are doubtful: they are rows if they come below the names, and titles if above. */
    uint64_t plain_rows, doubtful_rows;
    uint64_t first_line, early_rows; /* The first row's line and the rows above it, or 0 so far. */
    size_t objections;   /* Lines that looked like rows, but whose columns could not be chosen. */
    twite_status status; /* The latest of those failures, with its message. */
    char objection[512];
} tw_log_heading;

/* Takes each line in turn, until it sets `first_line` because this one is the first row. Messages
 * do not name the file. */
twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns);

/* The failure of a log in which no row was found. */
twite_status tw_heading_refuse(const tw_log_heading *heading);

void tw_heading_free(tw_log_heading *heading);

#endif
