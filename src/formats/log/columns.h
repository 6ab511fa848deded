/* Chooses the columns of a log to read, and their units. */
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

typedef enum tw_time_form {
    TW_TIME_NUMBER,
    TW_TIME_CLOCK,
    TW_TIME_INSTANT,
    TW_TIME_DATED /* A date that is not ISO 8601's, and a clock. */
} tw_time_form;

typedef struct tw_log_columns {
    char separator;
    size_t count, named;         /* Cells in the first row, and in the row of names. */
    size_t index[TW_QUANTITIES]; /* TW_NO_COLUMN for what is not needed. */
    size_t label; /* The column that may say which meter a row is of, or TW_NO_COLUMN. */
    double unit[TW_QUANTITIES];
    char names[TW_QUANTITIES][64];
    tw_time_form time_form;
    bool has_date; /* In the column before that of a clock. */
} tw_log_columns;

enum { TW_KEPT_LINE_BYTES = 8192 };

/* A copy of a line, in cells. */
typedef struct tw_log_line {
    char text[TW_KEPT_LINE_BYTES];
    tw_cells cells;
} tw_log_line;

typedef struct tw_log_header {
    uint64_t line;     /* Of the names, or else of the first row. */
    tw_log_line names; /* It has no cells if the log has no names. */
    tw_meaning meanings[TW_MOST_CELLS];
} tw_log_header;

/* Whether the cell can be a time, as any number can. */
bool tw_cell_time_form(const char *cell, tw_time_form *form);

/* The two ways in which a hint can give a column. `text` may be NULL. */
bool tw_is_column_number(const char *text, size_t *index);
bool tw_column_is_called(const char *name, const char *given);

/* Completes `columns`, which has its separator and counts, from the row on line `number`. It leaves
 * `*found` alone if that has no time to judge by. */
twite_status tw_choose_columns(const tw_log_header *self, const tw_cells *first, uint64_t number,
                               const tw_log_hints *hints, tw_log_columns *columns, bool *found);

#endif
