/* Finds a log's first row, and the names among the lines above it. */
#ifndef TW_APP_ENERGY_LOG_HEADING_H
#define TW_APP_ENERGY_LOG_HEADING_H

#include "app/energy/log/columns.h"

enum { TW_KEPT_LINES = 16, TW_KEPT_LINE_BYTES = 8192 };

/* The latest lines of text above the first row. All zeros is a start. */
typedef struct tw_log_heading {
    struct {
        char text[TW_KEPT_LINE_BYTES];
        uint64_t number;
        uint64_t titles; /* `doubtful_rows` just after this line. */
    } lines[TW_KEPT_LINES];
    size_t count;
    /* Lines of nothing but numbers are rows wherever they stand. Other lines with a number in them
     * are doubtful: they are rows if they come below the names, and titles if above. */
    uint64_t plain_rows, doubtful_rows;
    uint64_t rows_passed; /* Above the first row, once that is found. */
    size_t objections;    /* Lines that looked like rows, but whose columns could not be chosen. */
    twite_status status;  /* The latest of those failures, with its message. */
    char objection[512];
} tw_log_heading;

/* Takes each line in turn, until it has `*found` that this one is the first row. Messages do not
 * name the file. */
twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns, bool *found);

/* The failure of a log in which no row was found. */
twite_status tw_heading_refuse(const tw_log_heading *heading);

#endif
