/* Adds up a log's energy over a run and the idle time before: rows of power by the trapezoid rule,
 * and rows of cumulative energy by their differences. */
#ifndef TW_APP_ENERGY_INTEGRAL_H
#define TW_APP_ENERGY_INTEGRAL_H

#include <stdbool.h>
#include <stdint.h>

#include "app/energy/power_trace.h"

/* `from` and `to` may be infinite, and may be moved to the latest row's time or later. */
typedef struct tw_span {
    double from, to;
    double seconds, joules; /* Of the part that rows have covered. */
} tw_span;

/* Rows that share a time. */
typedef struct tw_instant_rows {
    double time;
    double count;
    double first, last, sum; /* Of their readings. */
} tw_instant_rows;

/* The time from one instant of a log to the next. */
typedef struct tw_log_step {
    double from;
    double seconds_per_row, seconds_in_run;
} tw_log_step;

enum { TW_OPENING_STEPS = 16 };

/* Zeros are a start, once the spans are set. */
typedef struct tw_integral {
    tw_span idle, run;
    bool is_counter;       /* Readings are cumulative joules, and not watts. */
    tw_power_trace *trace; /* Or NULL. It gets both spans. */
    tw_instant_rows previous, latest;
    double first_time;
    /* The first steps wait here until there are enough to tell what is usual. */
    tw_log_step opening[TW_OPENING_STEPS];
    size_t opening_count;
    double usual_step; /* Between rows. It is 0 while the first steps wait. */
    uint64_t gaps;     /* In the run: steps of over ten times the usual, which a line bridges. */
    double gap_seconds, first_gap;
} tw_integral;

/* Times must not fall. */
void tw_integral_add(tw_integral *integral, double time, double reading);

/* Takes in the latest rows, which wait for others of their time. No more may follow. */
void tw_integral_finish(tw_integral *integral);

#endif
