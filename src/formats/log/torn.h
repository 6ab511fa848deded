/* Judges whether a last line that has no line ending was cut short. Editors and many programs leave
 * that ending out, so a line is torn only if the rows above show that its writer would have gone
 * on. */
#ifndef TW_FORMATS_LOG_TORN_H
#define TW_FORMATS_LOG_TORN_H

#include "formats/log/columns.h"

/* The lengths of a number's parts. "-12.50e-03" has 2, 3 and 4 characters in them. */
typedef struct tw_number_shape {
    size_t whole;    /* The digits before the decimal mark. */
    size_t fraction; /* The mark and the digits after it. */
    size_t rest;     /* An exponent, a unit, or the minutes and seconds of a clock. */
} tw_number_shape;

/* How the rows so far have ended. All zeros is a start. */
typedef struct tw_row_endings {
    uint64_t rows;
    size_t fewest_cells;
    tw_number_shape shortest; /* The least of each part, over the rows' last cells. */
    size_t latest_whole;
    size_t longest_fraction;
    size_t padded_fraction; /* The longest fraction that ended in a zero. */
} tw_row_endings;

void tw_row_endings_add(tw_row_endings *endings, const tw_cells *row);

typedef enum tw_last_line { TW_LINE_WHOLE, TW_LINE_MAY_BE_TORN, TW_LINE_TORN } tw_last_line;

tw_last_line tw_judge_last_line(const tw_row_endings *endings, const tw_log_columns *columns,
                                const tw_cells *line);

#endif
