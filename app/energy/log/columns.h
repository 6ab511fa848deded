/* Chooses the columns of a log to read, and their units. */
#ifndef TW_APP_ENERGY_LOG_COLUMNS_H
#define TW_APP_ENERGY_LOG_COLUMNS_H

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
    uint64_t baud;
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

/* A log without a row of names has no cells here. */
typedef struct tw_log_names {
    tw_cells cells;
    tw_meaning meanings[TW_MOST_CELLS];
} tw_log_names;

/* The two ways in which a hint can give a column. `given` may be NULL. */
size_t tw_column_of_number(const char *given);
bool tw_column_is_called(const char *name, const char *given);

/* Sets the index, name and unit of each column that is needed. Messages name no file or line. */
twite_status tw_choose_columns(const tw_log_names *names, const tw_cells *first_row,
                               const tw_log_hints *hints, tw_log_columns *columns);

#endif
