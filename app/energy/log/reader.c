#include "app/energy/log/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* Lines of text may end a log, as totals or a closing remark do. More are a change of format. */
enum { LONGEST_FOOTER = 12, MOST_METERS = 16, MOST_FIRST_RISE = 100, DAY_SECONDS = 86400 };

/* A writer that drops closing zeros shortens one number in ten, so this many fractions of one
 * length are chance in only one log of 200. */
enum { CONVINCING_ROWS = 50 };

typedef enum verdict { GOOD, EMPTY, DAMAGED } verdict;

twite_status tw_log_open(tw_log *log, const char *path, const tw_log_hints *hints) {
    *log = (tw_log){.hints = *hints,
                    .mark = hints->decimal_comma ? ',' : '\0',
                    .is_mark_certain = hints->decimal_comma};
    uint64_t baud = hints->baud;
    TW_TRY(tw_input_open_at_once(&log->file, path));
    const tw_input_file *file = &log->file;
    log->is_serial = tcgetattr(file->descriptor, &log->serial_settings) == 0;
    if (!log->is_serial)
        return baud ? TW_FAIL(TWITE_ERROR_ARGUMENT, "--baud: %s is not a serial device", file->name)
                    : TWITE_OK;
    /* As it is, the device would get its own lines echoed back. */
    struct termios raw = log->serial_settings;
    cfmakeraw(&raw);
    raw.c_cflag |= CLOCAL | CREAD;
    if (baud && (baud > UINT32_MAX || cfsetspeed(&raw, (speed_t)baud) != 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--baud: %" PRIu64 " is not a standard speed, such as 115200", baud);
    if (tcsetattr(file->descriptor, TCSANOW, &raw) != 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot set it up: %s", file->name, strerror(errno));
    return TWITE_OK;
}

void tw_log_close(tw_log *log) {
    if (log->is_serial)
        tcsetattr(log->file.descriptor, TCSANOW, &log->serial_settings);
    tw_input_close(&log->file);
    tw_heading_free(&log->heading);
}

/* Takes in what comes within a tenth of a second. Lines handed out before become invalid. */
static twite_status fill(tw_log *log) {
    tw_input_file *file = &log->file;
    tw_input_consume(file, log->next_line);
    log->next_line = 0;
    if (file->buffered > TW_LONGEST_LINE)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: line %" PRIu64 " is longer than %d bytes; a log is text, a row a line",
                       file->name, log->line + 1, TW_LONGEST_LINE);
    twite_status status = tw_input_read_some(file, 2 * (size_t)TW_LONGEST_LINE);
    /* That is how a serial device ends when it is unplugged. */
    if (status == TWITE_ERROR_IO && log->is_serial)
        file->ended = true;
    else
        TW_TRY(status);
    /* A power cut can leave NULs, which would hide the rest of their line. */
    for (char *next = file->buffer; (next += strlen(next)) < file->buffer + file->buffered;)
        *next = '?';
    return TWITE_OK;
}

/* The next whole line that has been taken in, which the caller may change; or NULL. */
static char *next_line(tw_log *log) {
    char *line = log->file.buffer + log->next_line;
    if (log->after_return && *line == '\n') {
        log->after_return = false;
        log->next_line++;
        line++;
    }
    size_t length = strcspn(line, "\r\n");
    if (!*line || (!line[length] && !log->file.ended))
        return NULL;
    log->unterminated = !line[length];
    log->after_return = line[length] == '\r';
    line[length] = '\0';
    log->next_line += length + !log->unterminated;
    log->line++;
    return line;
}

static verdict damaged(tw_log *log, const char *cell, const char *fault) {
    if (log->damaged_rows == 0)
        snprintf(log->damage, sizeof log->damage, "line %" PRIu64 ": '%.60s' %s", log->line, cell,
                 fault);
    return DAMAGED;
}

static tw_number_shape shape_of(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    size_t whole = strspn(cell, TW_DIGITS);
    size_t fraction =
        cell[whole] == '.' || cell[whole] == ',' ? 1 + strspn(cell + whole + 1, TW_DIGITS) : 0;
    cell += whole + fraction;
    return (tw_number_shape){whole, fraction, strlen(cell), fraction > 0 && cell[-1] == '0'};
}

static verdict read_number(tw_log *log, tw_quantity quantity, const char *cell, double *value) {
    const char *rest = tw_cell_number(cell, value);
    /* nvidia-smi repeats the column's unit in each cell. */
    tw_meaning unit = rest && *rest ? tw_meaning_of_unit(rest) : (tw_meaning){0};
    if (!rest || (*rest && (unit.quantity != quantity || unit.unit != log->columns.unit[quantity])))
        return tw_cell_is_blank(cell)
                   ? EMPTY
                   : damaged(log, cell, "is not a plain number; correct or remove the row");
    const char *mark = strpbrk(cell, ".,");
    if (!mark || mark >= rest)
        return GOOD;
    /* A log that mixes points and commas uses one of them for thousands. */
    if (log->mark && *mark != log->mark)
        return damaged(log, cell,
                       "has another decimal mark than the numbers before it; save the log without "
                       "thousands separators");
    if (!log->mark)
        log->doubtful_line = log->line;
    log->mark = *mark;
    /* Semicolons are used just because commas are decimal. */
    log->is_mark_certain |= *mark == '.' || log->columns.separator == ';' || rest - mark != 4 ||
                            shape_of(cell).whole > 3 || fabs(*value) < 1;
    return GOOD;
}

static verdict read_time(tw_log *log, const char *date, const char *cell, double *seconds) {
    tw_log_time now;
    if (tw_cell_is_blank(cell))
        return EMPTY;
    bool is_time = tw_cell_time(date, cell, &now) && now.form == log->columns.first_time.form;
    if (log->rows == 0) {
        log->time = now;
        log->clock_shift = -now.seconds;
    }
    /* The order of a date matters only when it changes. Where several can still be, a wrong one
     * would make months or years of a step of days. */
    double steps[TW_DATE_ORDERS];
    double days = NAN;
    for (size_t i = 0; i < TW_DATE_ORDERS; i++) {
        steps[i] = now.days[i] - log->time.days[i];
        days = isnan(days) || fabs(steps[i] - 0.1) < fabs(days - 0.1) ? steps[i] : days;
    }
    if (!is_time || isnan(days))
        return damaged(log, cell, "is not a time like those above; correct or remove the row");
    if (now.form == TW_TIME_INSTANT) {
        *seconds = tw_utc_seconds_between(log->time.instant, now.instant);
        return GOOD;
    }
    for (size_t i = 0; i < TW_DATE_ORDERS; i++)
        log->time.days[i] = isnan(steps[i]) ? NAN : now.days[i];
    log->clock_shift += days * DAY_SECONDS;
    if (now.form == TW_TIME_CLOCK && now.seconds + log->clock_shift < log->seconds - now.lap / 2)
        log->clock_shift += now.lap;
    *seconds = now.seconds + log->clock_shift;
    return GOOD;
}

/* Gives the time in seconds, and each other value in its column's own unit. */
static verdict read_row(tw_log *log, const tw_cells *cells, double values[TW_QUANTITIES]) {
    const tw_log_columns *columns = &log->columns;
    bool is_shifted = columns->separator == ' ' && cells->count != columns->count;
    for (size_t i = columns->named ? columns->named : columns->count; i < cells->count; i++)
        is_shifted |= tw_cell_number(cells->list[i], &(double){0}) != NULL;
    if (is_shifted)
        return damaged(log, cells->list[0],
                       "starts a row whose cells do not match the columns; save the log without "
                       "thousands separators, and with a name for each column");
    verdict result = GOOD;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES && result != DAMAGED;
         quantity++) {
        size_t index = columns->index[quantity];
        const char *cell = index < cells->count ? cells->list[index] : "";
        verdict own = GOOD;
        if (quantity == TW_TIME && columns->first_time.form != TW_TIME_NUMBER)
            own = read_time(log, columns->has_date && *cell ? cells->list[index - 1] : NULL, cell,
                            &values[TW_TIME]);
        else if (index != TW_NO_COLUMN)
            own = read_number(log, quantity, cell, &values[quantity]);
        result = own > result ? own : result;
    }
    /* A row that is left out took its time too. Without names, early ones may have been titles. */
    uint64_t rows = (columns->named ? log->heading.early_rows : 0) + log->rows + log->empty_rows +
                    log->damaged_rows;
    if (log->hints.rate != 0)
        values[TW_TIME] = (double)rows / log->hints.rate;
    else if (columns->first_time.form == TW_TIME_NUMBER)
        values[TW_TIME] *= columns->unit[TW_TIME];
    return result;
}

/* Editors and many programs leave out the last line's ending, so such a line is torn only if the
 * rows above show that its writer would have gone on. */
static bool is_torn(tw_log *log, const tw_cells *cells) {
    size_t needed = 0;
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        needed = tw_max(needed, log->columns.index[quantity] + 1); /* TW_NO_COLUMN wraps to 0. */
    if (cells->count != needed)
        return cells->count < (log->columns.separator == ' ' ? log->columns.count : needed);
    tw_number_shape last = shape_of(cells->list[needed - 1]);
    const tw_number_shape *usual = &log->ending;
    /* "4.0" shows a writer that never leaves the fraction out, and "4.50" one that never shortens
     * it. */
    bool is_fixed = usual->is_padded || last.fraction == 1 ||
                    (usual->fraction == log->longest_fraction && log->rows >= CONVINCING_ROWS);
    for (size_t i = 0; i < cells->count && last.fraction == 0; i++)
        is_fixed |= shape_of(cells->list[i]).is_padded;
    bool lacks_digit = last.fraction + last.rest == 0 && last.whole < usual->whole;
    /* To lose both its fraction and a digit is too much for chance. */
    if (last.whole + last.fraction + last.rest == 0 || cells->count < log->fewest_cells ||
        last.rest < usual->rest || (is_fixed && last.fraction < usual->fraction) ||
        (lacks_digit && log->longest_fraction > 0))
        return true;
    log->short_line = lacks_digit ? log->line : 0;
    return false;
}

/* Keeps what is_torn() and tw_log_conclude() need to know of the rows. */
static void remember_row(tw_log *log, const tw_cells *cells) {
    tw_number_shape last = shape_of(cells->list[cells->count - 1]);
    tw_number_shape usual = log->rows ? log->ending : last;
    log->ending =
        (tw_number_shape){last.whole, tw_min(usual.fraction, last.fraction),
                          tw_min(usual.rest, last.rest), usual.is_padded || last.is_padded};
    log->longest_fraction = tw_max(log->longest_fraction, last.fraction);
    log->fewest_cells = log->rows ? tw_min(log->fewest_cells, cells->count) : cells->count;
    /* A count of rows never comes back to where it began, as the names of meters in turn do. */
    const char *label =
        log->columns.label < cells->count ? cells->list[log->columns.label] : log->first_label;
    if (log->rows == 0 && label != log->first_label)
        snprintf(log->first_label, sizeof log->first_label, "%s", label);
    bool is_first = strncmp(label, log->first_label, sizeof log->first_label - 1) == 0;
    if (is_first && log->label_differs && log->label_returns++ == 0)
        log->mingled_line = log->line;
    log->first_label_rows += is_first;
    log->label_differs = !is_first;
}

/* A line that has a time is a row, even where it stands among the closing lines of text. */
static bool is_no_footer(const tw_log *log, const tw_cells *cells) {
    size_t time = log->hints.rate != 0 ? 0 : log->columns.index[TW_TIME];
    return !log->unterminated && time < cells->count &&
           tw_cell_time(NULL, cells->list[time], &(tw_log_time){0});
}

static twite_status take_row(tw_log *log, char *line, tw_log_sink *sink, void *context) {
    const tw_log_columns *columns = &log->columns;
    if (!line[strspn(line, TW_CELL_BORDERS)] || (*line == '#' && strncmp(line, "#N/A", 4) != 0))
        return TWITE_OK;
    tw_cells cells;
    tw_split_cells(line, columns->separator, &cells);
    if (log->unterminated && is_torn(log, &cells)) {
        log->torn_line = log->line;
        return TWITE_OK;
    }
    double values[TW_QUANTITIES] = {0};
    verdict result = read_row(log, &cells, values);
    tw_quantity read = tw_log_counts_energy(log)   ? TW_ENERGY
                       : *columns->names[TW_POWER] ? TW_POWER
                                                   : TW_CURRENT;
    char name[sizeof columns->names[0]];
    /* A logger that starts again writes the names again. */
    if (result == DAMAGED && columns->index[read] < cells.count &&
        strcmp(tw_clean_text(name, sizeof name, cells.list[columns->index[read]]),
               columns->names[read]) == 0)
        return TWITE_OK;
    log->empty_rows += result == EMPTY;
    log->damaged_rows += result == DAMAGED;
    if (log->damaged_rows && !log->is_live &&
        (result == GOOD || log->damaged_rows > LONGEST_FOOTER || is_no_footer(log, &cells)))
        return TW_FAIL(TWITE_ERROR_DATA, "%s", log->damage);
    if (result != GOOD)
        return TWITE_OK;
    tw_quantity falling = values[TW_TIME] < log->seconds ? TW_TIME : TW_ENERGY;
    if (log->rows > 0 && (falling == TW_TIME || values[TW_ENERGY] < log->count)) {
        /* A number in the last column that has lost its end is too small. */
        if (log->unterminated && columns->index[falling] == cells.count - 1 &&
            (falling == TW_TIME || log->short_line)) {
            log->torn_line = log->line;
            return TWITE_OK;
        }
        if (falling == TW_TIME)
            return TW_FAIL(
                TWITE_ERROR_DATA,
                "line %" PRIu64
                ": time runs backwards, from %.15g s to %.15g s; split the log there, or sort it",
                log->line, log->seconds, values[TW_TIME]);
        return TW_FAIL(TWITE_ERROR_DATA,
                       "line %" PRIu64
                       ": '%s' falls from %.15g to %.15g; split the log where a counter wraps or "
                       "is reset, or give a column of cumulative energy",
                       log->line, columns->names[TW_ENERGY], log->count, values[TW_ENERGY]);
    }
    remember_row(log, &cells);
    log->seconds = values[TW_TIME];
    log->count = values[TW_ENERGY];
    if (log->rows++ == 0)
        log->first_count = log->count;
    if (log->second_count == 0) {
        log->second_count = log->count;
        log->rising_rows = log->rows;
    }
    double reading = (values[read] - log->first_count) * columns->unit[read];
    if (read == TW_CURRENT)
        reading *= log->hints.volts != 0 ? log->hints.volts
                                         : values[TW_VOLTAGE] * columns->unit[TW_VOLTAGE];
    sink(context, log->seconds, reading);
    return TWITE_OK;
}

static twite_status take_line(tw_log *log, char *line, tw_log_sink *sink, void *context) {
    if (log->line == 1) {
        if (strncmp(line, "\xFF\xFE", 2) == 0 || strncmp(line, "\xFE\xFF", 2) == 0)
            return TW_FAIL(TWITE_ERROR_DATA, "line 1 is in UTF-16; save the log as UTF-8");
        line += strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; /* A byte-order mark. */
        /* A device may have been in the middle of a row. */
        log->cut_line = log->is_serial && tw_line_is_all_numbers(line);
        if (log->cut_line)
            return TWITE_OK;
    }
    if (!log->heading.first_line)
        TW_TRY(tw_heading_add(&log->heading, line, log->line, &log->hints, &log->columns));
    return log->heading.first_line ? take_row(log, line, sink, context) : TWITE_OK;
}

static twite_status with_name(const tw_log *log, twite_status status) {
    return status == TWITE_OK ? status
                              : TW_FAIL(status, "%s: %s", log->file.name, twite_error_message());
}

twite_status tw_log_read_some(tw_log *log, tw_log_sink *sink, void *context) {
    TW_TRY(fill(log));
    for (char *line; (line = next_line(log));)
        TW_TRY(with_name(log, take_line(log, line, sink, context)));
    return TWITE_OK;
}

static twite_status check_whole(const tw_log *log) {
    if (!log->heading.first_line)
        return tw_heading_refuse(&log->heading);
    if (log->damaged_rows && log->rows < 2)
        return TW_FAIL(TWITE_ERROR_DATA, "%s", log->damage);
    if (log->mark && !log->is_mark_certain)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "line %" PRIu64 ": the comma could mark decimals or thousands; give "
                       "--decimal-comma, or save the log without thousands separators",
                       log->doubtful_line);
    if (tw_log_counts_energy(log) && log->rows > 1 && log->count == log->first_count)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "'%s' never rises from its value on line %" PRIu64
                       "; measure for longer, or give a column of cumulative energy",
                       log->columns.names[TW_ENERGY], log->heading.first_line);
    /* A logger may write 0 until it has first read a counter that has long been running. */
    if (log->first_count == 0 && log->rows > log->rising_rows && log->count > log->second_count &&
        log->second_count / (double)log->rising_rows > MOST_FIRST_RISE *
                                                           (log->count - log->second_count) /
                                                           (double)(log->rows - log->rising_rows))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "'%s' leaps from 0 on line %" PRIu64 " to %.15g, far more than it rises "
                       "afterwards; remove the rows of 0",
                       log->columns.names[TW_ENERGY], log->heading.first_line, log->second_count);
    /* The names of a run's phases come back too, and so does a count that wraps, but more rarely.
     */
    uint64_t turns = log->label_returns + 1;
    if (turns > 2 && 10 * turns >= 9 * log->first_label_rows && turns * MOST_METERS >= log->rows)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "by line %" PRIu64 ", column %zu shows several meters in turn; keep the "
                       "rows of one, as nvidia-smi does with -i",
                       log->mingled_line, log->columns.label + 1);
    return TWITE_OK;
}

twite_status tw_log_conclude(const tw_log *log, tw_notes *notes) {
    TW_TRY(with_name(log, check_whole(log)));
    const char *name = log->file.name;
    if (log->mingled_line)
        tw_note(notes,
                "%s: by line %" PRIu64 ", column %zu shows several meters in turn; they are not "
                "added, so keep the rows of one",
                name, log->mingled_line, log->columns.label + 1);
    if (log->cut_line)
        tw_note(notes, "%s: left out line 1, since the device may have been in the middle of it",
                name);
    if (log->heading.early_rows)
        tw_note(notes,
                "%s: left out %" PRIu64 " row%s above line %" PRIu64
                ", for lack of a time, a value or the columns' names",
                name, log->heading.early_rows, log->heading.early_rows == 1 ? "" : "s",
                log->heading.first_line);
    if (log->damaged_rows)
        tw_note(notes, "%s: left out %" PRIu64 " line%s, from %s", name, log->damaged_rows,
                log->damaged_rows == 1 ? "" : "s", log->damage);
    if (log->empty_rows)
        tw_note(notes, "%s: left out %" PRIu64 " row%s with an empty cell", name, log->empty_rows,
                log->empty_rows == 1 ? "" : "s");
    if (log->torn_line)
        tw_note(notes, "%s: left out the last line, %" PRIu64 ", which is cut short", name,
                log->torn_line);
    else if (log->short_line)
        tw_note(notes,
                "%s: kept the last line, %" PRIu64 ", though it has no ending and fewer digits "
                "than the row above; remove it if it was cut short",
                name, log->short_line);
    return TWITE_OK;
}
