/* The cells of a log's line, and the numbers and times in them. */
#ifndef TW_APP_ENERGY_LOG_CELLS_H
#define TW_APP_ENERGY_LOG_CELLS_H

#include <stddef.h>

#include "io/text/utc.h"

enum { TW_MOST_CELLS = 256 };

#define TW_DIGITS "0123456789"
#define TW_CELL_BORDERS "\"\t;,| "

typedef struct tw_cells {
    size_t count;
    const char *list[TW_MOST_CELLS];
} tw_cells;

/* Cuts the line up in place, and strips the cells of blanks and quotes. A space as the separator is
 * any run of blanks, but for one before a bracket or between a date and its time. */
void tw_split_cells(char *line, char separator, tw_cells *cells);

/* Whether the line has a digit, and nothing but what numbers, times and separators are made of. */
bool tw_line_is_all_numbers(const char *line);

/* Whether the cell is empty, or says that there is no value. */
bool tw_cell_is_blank(const char *cell);

/* Reads the number that starts a cell, with a decimal point or comma. Returns the rest, or NULL. */
const char *tw_cell_number(const char *cell, double *value);

/* A date may have the day, the month or a year of two digits first. */
enum { TW_DATE_ORDERS = 3 };

typedef struct tw_log_time {
    enum { TW_TIME_NUMBER, TW_TIME_INSTANT, TW_TIME_CLOCK, TW_TIME_DATED_CLOCK } form;
    tw_utc instant;      /* For ISO 8601. The fields below are for the two forms with a clock. */
    double seconds, lap; /* The clock's reading, and the seconds after which it starts again. */
    double days[TW_DATE_ORDERS]; /* The date as each order reads it, or NaN. */
} tw_log_time;

/* `date` is another cell that holds the date, or NULL. Of a number it gives only the form. */
bool tw_cell_time(const char *date, const char *cell, tw_log_time *time);

#endif
