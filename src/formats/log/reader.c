#include "formats/log/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* Lines of text may end a log, as totals or a closing remark do. More are a change of format. */
enum { LONGEST_FOOTER = 12, HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

/* Far beyond any log, and small enough that sums of their products stay finite. */
static const double largest_value = 1e30;

typedef enum verdict { GOOD, EMPTY, DAMAGED } verdict;

twite_status tw_log_open(tw_log *log, const char *path, const tw_log_hints *hints) {
    *log = (tw_log){.hints = *hints,
                    .heading = calloc(1, sizeof *log->heading),
                    .mark = hints->decimal_comma ? TW_MARK_COMMA : TW_MARK_NONE};
    if (!log->heading)
        return TW_OUT_OF_MEMORY();
    return tw_lines_open(&log->lines, path, hints->baud);
}

void tw_log_close(tw_log *log) {
    tw_lines_close(&log->lines);
    free(log->heading);
    log->heading = NULL;
}

static verdict damaged(tw_log *log, const char *cell, const char *fault) {
    if (log->damaged_rows == 0)
        snprintf(log->damage, sizeof log->damage, "'%.60s' %s", cell, fault);
    return DAMAGED;
}

/* nvidia-smi repeats the column's unit in each cell. */
__attribute__((cold)) static bool is_number_with_unit(const tw_log *log, tw_quantity quantity,
                                                      const char *cell, double *value,
                                                      tw_decimal_mark *mark) {
    char number[64];
    size_t length = strspn(cell, "0123456789+-.,eE");
    snprintf(number, sizeof number, "%.*s", (int)length, cell);
    tw_meaning unit = tw_meaning_of_unit(cell + length);
    return unit.quantity == quantity && unit.unit == log->columns.unit[quantity] &&
           length < sizeof number && tw_cell_number(number, value, mark);
}

/* A log that mixes points and commas uses one of them for thousands. */
static inline verdict read_number(tw_log *log, tw_quantity quantity, const char *cell,
                                  double *value) {
    tw_decimal_mark mark = TW_MARK_NONE;
    bool is_number = tw_cell_number(cell, value, &mark) ||
                     is_number_with_unit(log, quantity, cell, value, &mark);
    if (!is_number || fabs(*value) > largest_value)
        return tw_cell_is_blank(cell) ? EMPTY : damaged(log, cell, "is not a plain number");
    if (mark == TW_MARK_NONE || mark == log->mark)
        return GOOD;
    if (log->mark != TW_MARK_NONE && (mark == TW_MARK_POINT) != (log->mark == TW_MARK_POINT))
        return damaged(log, cell,
                       "has another decimal mark than the numbers before it; save the log without "
                       "thousands separators");
    if (log->mark == TW_MARK_NONE)
        log->doubtful_line = log->lines.number;
    if (log->mark != TW_MARK_COMMA)
        log->mark = mark;
    return GOOD;
}

/* Whether the day or the month comes first matters only when the date changes. Where both can still
 * be, the other would make months of a step of days. */
static double days_passed(tw_log_date before, tw_log_date *now) {
    double steps[2];
    for (size_t i = 0; i < 2; i++) {
        steps[i] = now->days[i] - before.days[i];
        if (isnan(steps[i]))
            now->days[i] = NAN;
    }
    return steps[0] >= 0 && steps[1] >= 0 ? fmin(steps[0], steps[1]) : fmax(steps[0], steps[1]);
}

/* `dated` is NULL for a log without dates. */
static bool read_clock(tw_log *log, const char *dated, const char *clock, double *seconds) {
    tw_log_date date = {0};
    const char *after_date = dated ? tw_cell_date(dated, &date) : clock;
    clock = dated == clock ? after_date : clock;
    if (!after_date || !tw_cell_clock(clock, dated != NULL, seconds))
        return false;
    double days = log->rows > 0 ? days_passed(log->date, &date) : 0;
    if (isnan(days))
        return false;
    double lap = tw_cell_lacks_hours(clock) ? HOUR_SECONDS : DAY_SECONDS;
    if (log->rows == 0)
        log->clock_shift = -*seconds;
    else if (dated)
        log->clock_shift += days * DAY_SECONDS;
    else if (*seconds + log->clock_shift < log->seconds - lap / 2)
        log->clock_shift += lap;
    log->date = date;
    *seconds += log->clock_shift;
    return true;
}

static verdict read_time(tw_log *log, const tw_cells *cells, const char *cell, double *seconds) {
    tw_utc instant;
    if (log->columns.time_form == TW_TIME_NUMBER) {
        verdict result = read_number(log, TW_TIME, cell, seconds);
        *seconds *= log->columns.unit[TW_TIME];
        return result;
    }
    if (log->columns.time_form == TW_TIME_INSTANT && tw_cell_instant(cell, &instant)) {
        if (log->rows == 0)
            log->first_instant = instant;
        *seconds = tw_utc_seconds_between(log->first_instant, instant);
        return GOOD;
    }
    if (tw_cell_is_blank(cell))
        return EMPTY;
    const char *dated = log->columns.time_form == TW_TIME_DATED ? cell : NULL;
    if (log->columns.has_date)
        dated = cells->list[log->columns.index[TW_TIME] - 1];
    if (log->columns.time_form != TW_TIME_INSTANT && read_clock(log, dated, cell, seconds))
        return GOOD;
    return damaged(log, cell, "is not a time like those above");
}

/* A row that is left out took its time too. Without names, the early ones may have been titles. */
static uint64_t rows_before(const tw_log *log) {
    return (log->columns.named ? log->early_rows : 0) + log->rows + log->empty_rows +
           log->damaged_rows;
}

static verdict read_row(tw_log *log, const tw_cells *cells, double *seconds, double *watts) {
    const tw_log_columns *columns = &log->columns;
    /* Cells would then be taken from the wrong columns. */
    bool shifted = columns->separator == ' ' && cells->count != columns->count;
    for (size_t i = columns->named ? columns->named : columns->count; i < cells->count; i++) {
        tw_decimal_mark mark = TW_MARK_NONE;
        shifted = shifted || tw_cell_number(cells->list[i], watts, &mark);
    }
    if (shifted)
        return damaged(log, cells->list[0], "starts a row whose cells do not match the columns");
    *watts = log->hints.volts != 0 ? log->hints.volts : 1;
    if (log->hints.rate != 0)
        *seconds = (double)rows_before(log) / log->hints.rate;
    verdict result = GOOD;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES && result != DAMAGED;
         quantity++) {
        size_t index = columns->index[quantity];
        if (index == TW_NO_COLUMN)
            continue;
        const char *cell = index < cells->count ? cells->list[index] : "";
        double value = 0;
        verdict own = quantity == TW_TIME ? read_time(log, cells, cell, seconds)
                                          : read_number(log, quantity, cell, &value);
        if (quantity != TW_TIME)
            *watts *= value * columns->unit[quantity];
        result = own > result ? own : result;
    }
    return result;
}

static bool repeats_names(const tw_log *log, const tw_cells *cells) {
    tw_quantity quantity = log->columns.index[TW_POWER] != TW_NO_COLUMN ? TW_POWER : TW_CURRENT;
    size_t index = log->columns.index[quantity];
    char name[sizeof log->columns.names[0]];
    return index < cells->count && strcmp(tw_clean_text(name, sizeof name, cells->list[index]),
                                          log->columns.names[quantity]) == 0;
}

static twite_status refuse_damage(const tw_log *log) {
    return TW_FAIL(TWITE_ERROR_DATA, "line %" PRIu64 ": %s", log->first_damaged, log->damage);
}

static bool is_blank_or_comment(const char *line) {
    if (*line >= '0' && *line <= '9')
        return false;
    return !line[strspn(line, "\"\t;,| ")] || (*line == '#' && strncmp(line, "#N/A", 4) != 0);
}

/* A count of rows never comes back to where it began, as the names of meters in turn do. */
static void watch_label(tw_log *log, const char *label) {
    if (log->rows == 0)
        snprintf(log->first_label, sizeof log->first_label, "%s", label);
    bool is_first = strncmp(label, log->first_label, sizeof log->first_label - 1) == 0;
    if (is_first && log->label_differs && log->label_returns++ == 0)
        log->mingled_line = log->lines.number;
    log->first_label_rows += is_first;
    log->label_differs = !is_first;
}

/* The names of a run's phases come back too, and so does a count that wraps, but far more rarely.
 */
static bool meters_take_turns(const tw_log *log) {
    enum { MOST_METERS = 16 };
    return log->label_returns >= 2 && 10 * (log->label_returns + 1) >= 9 * log->first_label_rows &&
           (log->label_returns + 1) * MOST_METERS >= log->rows;
}

static twite_status take_row(tw_log *log, char *line, tw_log_sink *sink, void *context) {
    tw_cells cells;
    if (is_blank_or_comment(line))
        return TWITE_OK;
    tw_split_cells(line, log->columns.separator, &cells);
    tw_last_line ending = log->lines.unterminated
                              ? tw_judge_last_line(&log->endings, &log->columns, &cells)
                              : TW_LINE_WHOLE;
    if (ending == TW_LINE_TORN) {
        log->torn_line = log->lines.number;
        return TWITE_OK;
    }
    double seconds = 0;
    double watts = 0;
    verdict result = read_row(log, &cells, &seconds, &watts);
    if (result == DAMAGED && repeats_names(log, &cells))
        return TWITE_OK;
    log->empty_rows += result == EMPTY;
    if (result == DAMAGED && log->damaged_rows++ == 0)
        log->first_damaged = log->lines.number;
    if (log->damaged_rows && !log->is_live &&
        (result == GOOD || log->damaged_rows > LONGEST_FOOTER))
        return refuse_damage(log);
    if (result != GOOD)
        return TWITE_OK;
    bool runs_backwards = log->rows > 0 && seconds < log->seconds;
    /* A time in the last column that has lost its end is too early. */
    if (runs_backwards && log->lines.unterminated &&
        log->columns.index[TW_TIME] == cells.count - 1) {
        log->torn_line = log->lines.number;
        return TWITE_OK;
    }
    if (runs_backwards)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "line %" PRIu64 ": time runs backwards, from %.15g s to %.15g s; split the "
                       "log there, or sort it",
                       log->lines.number, log->seconds, seconds);
    if (log->columns.label < cells.count)
        watch_label(log, cells.list[log->columns.label]);
    if (ending == TW_LINE_MAY_BE_TORN)
        log->short_line = log->lines.number;
    tw_row_endings_add(&log->endings, &cells);
    log->seconds = seconds;
    log->rows++;
    sink(context, seconds, watts);
    return TWITE_OK;
}

static twite_status take_line(tw_log *log, char *line, tw_log_sink *sink, void *context) {
    if (log->heading) {
        /* A device may have been in the middle of a line. */
        bool may_be_cut = log->lines.is_serial && log->lines.number == 1 &&
                          !line[strspn(line, "0123456789+-.:eE\t;,| ")];
        bool found = false;
        if (may_be_cut)
            log->joined_midway = !is_blank_or_comment(line);
        else
            TW_TRY(tw_heading_add(log->heading, line, log->lines.number, &log->hints, &log->columns,
                                  &found));
        if (!found)
            return TWITE_OK;
        log->early_rows = log->heading->rows_passed;
        log->first_line = log->lines.number;
        free(log->heading);
        log->heading = NULL;
    }
    return take_row(log, line, sink, context);
}

static twite_status with_name(const tw_log *log, twite_status status) {
    return TW_FAIL(status, "%s: %s", log->lines.file.name, twite_error_message());
}

twite_status tw_log_read_some(tw_log *log, tw_log_sink *sink, void *context) {
    TW_TRY(tw_lines_fill(&log->lines));
    for (char *line; (line = tw_lines_next(&log->lines));) {
        twite_status status = take_line(log, line, sink, context);
        if (status != TWITE_OK)
            return with_name(log, status);
    }
    return TWITE_OK;
}

twite_status tw_log_conclude(const tw_log *log, tw_notes *notes) {
    const char *name = log->lines.file.name;
    if (log->heading)
        return with_name(log, tw_heading_refuse(log->heading));
    if (log->damaged_rows && log->rows < 2)
        return with_name(log, refuse_damage(log));
    /* Semicolons are used just because commas are decimal. */
    if (log->mark == TW_MARK_COMMA_OR_THOUSANDS && log->columns.separator != ';')
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: line %" PRIu64 ": the comma could mark decimals or thousands; give "
                       "--decimal-comma, or save the log without thousands separators",
                       name, log->doubtful_line);
    if (meters_take_turns(log))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: by line %" PRIu64 ", column %zu shows several meters in turn; keep the "
                       "rows of one, as nvidia-smi does with -i",
                       name, log->mingled_line, log->columns.label + 1);
    if (log->mingled_line)
        tw_note(notes,
                "%s: by line %" PRIu64 ", column %zu shows several meters in turn; they are not "
                "added, so keep the rows of one",
                name, log->mingled_line, log->columns.label + 1);
    if (log->joined_midway)
        tw_note(notes, "%s: left out line 1, since the device may have been in the middle of it",
                name);
    if (log->early_rows)
        tw_note(notes,
                "%s: left out %" PRIu64 " row%s above line %" PRIu64
                ", for lack of a time, a value or the columns' names",
                name, log->early_rows, log->early_rows == 1 ? "" : "s", log->first_line);
    if (log->damaged_rows)
        tw_note(notes, "%s: left out %" PRIu64 " line%s, from line %" PRIu64 ", where %s", name,
                log->damaged_rows, log->damaged_rows == 1 ? "" : "s", log->first_damaged,
                log->damage);
    if (log->empty_rows)
        tw_note(notes, "%s: left out %" PRIu64 " row%s with an empty cell", name, log->empty_rows,
                log->empty_rows == 1 ? "" : "s");
    if (log->torn_line)
        tw_note(notes, "%s: left out the last line, %" PRIu64 ", which is cut short", name,
                log->torn_line);
    if (log->short_line)
        tw_note(notes,
                "%s: kept the last line, %" PRIu64 ", though it has no ending and fewer digits "
                "than any row above; remove it if it was cut short",
                name, log->short_line);
    return TWITE_OK;
}
