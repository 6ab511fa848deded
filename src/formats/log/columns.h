/* Finds a log's first row, and which of its columns hold what. */
#ifndef TW_FORMATS_LOG_COLUMNS_H
#define TW_FORMATS_LOG_COLUMNS_H

#include <stdint.h>

#include "formats/log/cells.h"
#include "formats/log/names.h"
#include "twite/core.h"

/* What flags say of a log. All zeros leaves it to the log. */
typedef struct tw_log_hints {
    const char *columns[TW_QUANTITIES]; /* Each a name, or a number from 1. */
    double units[TW_QUANTITIES];
    double volts;
    double rate; /* Rows a second, in place of a column of times. */
    bool decimal_comma;
    uint64_t baud;
} tw_log_hints;

#define TW_NO_COLUMN SIZE_MAX

typedef enum tw_time_form { TW_TIME_NUMBER, TW_TIME_CLOCK, TW_TIME_INSTANT } tw_time_form;

typedef struct tw_log_columns {
    char separator;
    size_t count, named;         /* Cells in the first row, and in the row of names. */
    size_t index[TW_QUANTITIES]; /* TW_NO_COLUMN for what is not needed. */
    double unit[TW_QUANTITIES];
    char names[TW_QUANTITIES][64];
    tw_time_form time_form;
} tw_log_columns;

enum { TW_KEPT_LINES = 16, TW_KEPT_LINE_BYTES = 8192 };

/* The latest lines of text above the first row. All zeros is a start. */
typedef struct tw_log_heading {
    size_t count;
    char lines[TW_KEPT_LINES][TW_KEPT_LINE_BYTES];
    uint64_t numbers[TW_KEPT_LINES];
    size_t nameless_rows; /* Lines of numbers that had no names above them. */
    uint64_t first_nameless;
} tw_log_heading;

/* Takes each line in turn, until it has `*found` that this one is the first row. Messages do not
 * name the file. */
twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns, bool *found);

/* The failure of a log in which no row was found. */
twite_status tw_heading_refuse(const tw_log_heading *heading);

#endif
