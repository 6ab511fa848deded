/* The cells of a log's line, and the numbers and times in them, whatever the locale. */
#ifndef TW_FORMATS_LOG_CELLS_H
#define TW_FORMATS_LOG_CELLS_H

#include <stdbool.h>
#include <stddef.h>

#include "formats/utc.h"

enum { TW_MOST_CELLS = 256 };

typedef struct tw_cells {
    size_t count;
    const char *list[TW_MOST_CELLS];
} tw_cells;

/* Cuts the line up in place, and strips the cells of blanks and quotes. A space as the separator is
 * any run of blanks, but for one before a bracket or between a date and its time. */
void tw_split_cells(char *line, char separator, tw_cells *cells);

/* Whether the cell is empty, or says that there is no value. */
bool tw_cell_is_blank(const char *cell);

typedef enum tw_decimal_mark {
    TW_MARK_NONE,
    TW_MARK_POINT,
    TW_MARK_COMMA,
    TW_MARK_COMMA_OR_THOUSANDS /* As in 1,234, which is read as if it were a decimal comma. */
} tw_decimal_mark;

/* Good to a few units in the last place. */
bool tw_cell_number(const char *cell, double *value, tw_decimal_mark *mark);

/* h:mm:ss[.fraction], with or without AM or PM, or mm:ss.fraction. Only after a date or before AM
 * or PM is it plain that two fields are h:mm. */
bool tw_cell_clock(const char *cell, bool follows_date, double *seconds);

/* Whether a clock is of the form mm:ss.fraction. */
bool tw_cell_lacks_hours(const char *clock);

/* A day's number if the day is written before the month, and if after; NaN where that cannot be. */
typedef struct tw_log_date {
    double days[2];
} tw_log_date;

/* Y-M-D, D.M.Y, D/M/Y or M/D/Y. Returns what follows it and its blanks, or NULL. */
const char *tw_cell_date(const char *cell, tw_log_date *date);

/* ISO 8601, or that with the date as YYYY/MM/DD. A date alone is not one. */
bool tw_cell_instant(const char *cell, tw_utc *instant);

#endif
