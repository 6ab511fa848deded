#include "formats/log/heading.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { MOST_NAMELESS_ROWS = 100 };

static const char separators[] = "\t;,| ";

static void split(tw_log_line *copy, const char *line, char separator) {
    snprintf(copy->text, sizeof copy->text, "%s", line);
    tw_split_cells(copy->text, separator, &copy->cells);
}

static size_t count_values(const tw_cells *cells) {
    size_t count = 0;
    tw_time_form form = TW_TIME_NUMBER;
    for (size_t i = 0; i < cells->count; i++)
        count += tw_cell_time_form(cells->list[i], &form);
    return count;
}

/* As nvidia-smi's "25.10 W" or "30 %". */
static bool is_amount(const char *cell) {
    size_t length = strspn(cell, "0123456789.");
    return length > 0 && cell[length] == ' ' && !strpbrk(cell + length, "0123456789,;");
}

/* The separator that leaves the fewest cells that start like a number and are none, or 0 if the
 * line is no row of values. */
static char separator_of(const char *line, size_t fewest_values) {
    char best = 0;
    size_t fewest_broken = SIZE_MAX;
    for (const char *separator = separators; *separator; separator++) {
        tw_log_line split_line;
        split(&split_line, line, *separator);
        const tw_cells *cells = &split_line.cells;
        size_t values = 0;
        size_t broken = cells->count == 1 && strpbrk(line, ",;");
        size_t words = 0;
        for (size_t i = 0; i < cells->count; i++) {
            tw_time_form form = TW_TIME_NUMBER;
            bool is_value = tw_cell_time_form(cells->list[i], &form);
            size_t length = strlen(cells->list[i]);
            /* A date that is not understood makes a row too, if one that will be refused. */
            is_value = is_value || fnmatch("[0-9]*/*/* *:*[0-9Mm]", cells->list[i], 0) == 0;
            is_value = is_value || (cells->count > 1 && is_amount(cells->list[i]));
            values += is_value;
            words += !is_value && length > 0;
            broken += length > 0 && (is_value ? cells->list[i][length - 1] == ','
                                              : isdigit((unsigned char)*cells->list[i]) != 0);
        }
        bool is_row = values >= fewest_values && (*separator != ' ' || words < values);
        if (is_row && broken < fewest_broken) {
            best = *separator;
            fewest_broken = broken;
        }
    }
    return best;
}

static bool is_units_row(const tw_cells *cells) {
    size_t units = 0;
    for (size_t i = 0; i < cells->count; i++) {
        bool is_unit = tw_meaning_of_unit(cells->list[i]).unit != 0;
        if (!is_unit && tw_meaning_of_name(cells->list[i]).quantity != TW_QUANTITIES)
            return false;
        units += is_unit;
    }
    return units > 0;
}

static void add_units(tw_log_header *self, const tw_cells *units) {
    for (size_t i = 0; i < tw_min(units->count, self->names.cells.count); i++) {
        tw_meaning unit = tw_meaning_of_unit(units->list[i]);
        tw_meaning *meaning = &self->meanings[i];
        if (meaning->quantity == TW_QUANTITIES || (unit.unit != 0 && meaning->rank == unit.rank))
            *meaning = unit;
        else if (meaning->quantity == unit.quantity && meaning->unit == 0)
            *meaning = (tw_meaning){unit.quantity, unit.unit, meaning->rank + unit.rank};
    }
}

/* Whether kept line `place` can be the names of `count` columns. */
static bool read_names(tw_log_header *self, const tw_log_heading *heading, size_t place,
                       char separator, size_t count, const tw_log_hints *hints) {
    const char *line = heading->lines[place % TW_KEPT_LINES];
    const tw_cells *names = &self->names.cells;
    const char *start = line + strspn(line, "#%");
    split(&self->names, start, separator);
    /* A tab after the sign of a comment ends no cell, unless the rows have one for it. */
    if (start > line && *start == '\t' && names->count > count)
        split(&self->names, start + 1, separator);
    if (names->count < tw_min(count, 2) || count_values(names) > 0 ||
        (separator == ' ' && names->count != count))
        return false;
    /* PowerSensor3 gives no units, and means SI. */
    bool is_powersensor = strstr(line, "marker") && strstr(line, "dt_micro");
    for (size_t i = 0; i < names->count; i++) {
        self->meanings[i] = tw_meaning_of_name(names->list[i]);
        if (is_powersensor)
            self->meanings[i].unit = 1;
    }
    if (place + 1 < heading->count) {
        tw_log_line units;
        line = heading->lines[(place + 1) % TW_KEPT_LINES];
        split(&units, line + strspn(line, "#%"), separator);
        if (is_units_row(&units.cells))
            add_units(self, &units.cells);
    }
    self->line = heading->numbers[place % TW_KEPT_LINES];
    for (size_t i = 0; i < names->count; i++) {
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            if (self->meanings[i].quantity == quantity ||
                (hints->columns[quantity] &&
                 tw_column_is_called(names->list[i], hints->columns[quantity])))
                return true;
        }
    }
    return false;
}

/* The nearest line above that has names. A row of units serves only if there is no other. */
static bool find_names(tw_log_header *self, const tw_log_heading *heading, char separator,
                       size_t count, const tw_log_hints *hints) {
    const char tries[] = {separator, ',', ';', '\t', ' '};
    for (size_t back = 1; back <= tw_min(heading->count, TW_KEPT_LINES); back++) {
        size_t place = heading->count - back;
        for (size_t i = 0; i < sizeof tries; i++) {
            if (!read_names(self, heading, place, tries[i], count, hints) ||
                (i > 0 && self->names.cells.count != count))
                continue;
            size_t cells = self->names.cells.count;
            if (is_units_row(&self->names.cells) && back < tw_min(heading->count, TW_KEPT_LINES) &&
                read_names(self, heading, place - 1, tries[i], count, hints) &&
                self->names.cells.count == cells)
                return true;
            return read_names(self, heading, place, tries[i], count, hints);
        }
    }
    self->names.cells.count = 0;
    return false;
}

twite_status tw_heading_refuse(const tw_log_heading *heading) {
    if (*heading->objection)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s", heading->objection);
    if (heading->nameless_rows == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "has no rows with a time and a power or current (a log of "
                                         "values alone needs --rate)");
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "line %" PRIu64 ": nothing above it says what the columns hold; give "
                   "--time-column, and --power-column or --current-column",
                   heading->first_nameless);
}

/* Whether some cell starts as a number does, or says that it has none. */
static bool may_be_row(const char *line) {
    if (*line == '#' && strncmp(line, "#N/A", 4) != 0)
        return false;
    for (const char *next = line; *next; next += strcspn(next, separators)) {
        next += strspn(next, "\"\t;,| +-.");
        char word[8];
        snprintf(word, sizeof word, "%.*s", (int)strcspn(next, "\"\t;,| "), next);
        if (isdigit((unsigned char)*word) || (*word && tw_cell_is_blank(word)))
            return true;
    }
    return false;
}

static void count_passed_line(tw_log_heading *heading, const char *line) {
    if (!may_be_row(line))
        return;
    char separator = separator_of(line, 2);
    tw_log_line row;
    if (separator)
        split(&row, line, separator);
    if (separator && count_values(&row.cells) == row.cells.count)
        heading->plain_rows++;
    else
        heading->doubtful_rows++;
}

/* `names_line` is the number of the line that has the names, if any has. */
static uint64_t count_rows_passed(const tw_log_heading *heading, uint64_t names_line,
                                  char separator) {
    uint64_t titles = 0;
    bool follows_names = false;
    for (size_t i = heading->count - tw_min(heading->count, TW_KEPT_LINES); i < heading->count;
         i++) {
        size_t place = i % TW_KEPT_LINES;
        tw_log_line kept;
        split(&kept, heading->lines[place], separator);
        bool is_names = heading->numbers[place] == names_line;
        if (is_names || (follows_names && is_units_row(&kept.cells)))
            titles = heading->doubtful_through[place];
        follows_names = is_names;
    }
    return heading->plain_rows + heading->doubtful_rows - titles;
}

static twite_status try_as_first_row(tw_log_heading *heading, const char *line, uint64_t number,
                                     const tw_log_hints *hints, tw_log_columns *columns,
                                     bool *found) {
    /* A title may hold one number, but does not start with it. */
    bool starts_as_row = isdigit((unsigned char)line[strspn(line, "\"+-")]);
    char separator = (char)(*line == '#' ? 0 : separator_of(line, 2));
    bool has_one_value = !separator && starts_as_row;
    if (has_one_value)
        separator = separator_of(line, 1);
    if (!separator && !starts_as_row) {
        size_t place = heading->count++ % TW_KEPT_LINES;
        snprintf(heading->lines[place], TW_KEPT_LINE_BYTES, "%s", line);
        heading->numbers[place] = number;
    }
    if (!separator)
        return TWITE_OK;

    tw_log_line first;
    tw_log_header names = {0};
    split(&first, line, separator);
    size_t index = 0;
    bool has_names = find_names(&names, heading, separator, first.cells.count, hints);
    /* A row of one cell shows no separator, so the names above it may not have been split. */
    const tw_cells *named = &names.names.cells;
    bool fits_names = has_names && named->count == first.cells.count &&
                      (named->count > 1 || !strpbrk(named->list[0], ",;|"));
    if (has_one_value && hints->rate == 0 && !fits_names)
        return TWITE_OK;
    if (!has_names) {
        names.line = number;
        heading->nameless_rows++;
        if (!heading->first_nameless)
            heading->first_nameless = number;
        if (!tw_is_column_number(hints->columns[TW_POWER], &index) &&
            !tw_is_column_number(hints->columns[TW_CURRENT], &index))
            return heading->nameless_rows < MOST_NAMELESS_ROWS ? TWITE_OK
                                                               : tw_heading_refuse(heading);
    }
    *columns = (tw_log_columns){.separator = separator,
                                .count = first.cells.count,
                                .named = names.names.cells.count,
                                .index = {TW_NO_COLUMN, TW_NO_COLUMN, TW_NO_COLUMN, TW_NO_COLUMN}};
    twite_status status = tw_choose_columns(&names, &first.cells, number, hints, columns, found);
    if (*found)
        heading->rows_passed = count_rows_passed(heading, names.line, separator);
    if (status != TWITE_ERROR_ARGUMENT || starts_as_row)
        return status;
    /* An instrument's settings, such as "Range,300,20", look like a row under the line before. */
    snprintf(heading->objection, sizeof heading->objection, "%s", twite_error_message());
    return ++heading->nameless_rows < MOST_NAMELESS_ROWS ? TWITE_OK : status;
}

twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns, bool *found) {
    *found = false;
    line += strspn(line, " ");
    if (!line[strspn(line, "\"\t;,| ")])
        return TWITE_OK;
    size_t place = heading->count % TW_KEPT_LINES;
    TW_TRY(try_as_first_row(heading, line, number, hints, columns, found));
    if (!*found)
        count_passed_line(heading, line);
    if (heading->numbers[place] == number)
        heading->doubtful_through[place] = heading->doubtful_rows;
    return TWITE_OK;
}
