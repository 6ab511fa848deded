#include "app/energy/log/heading.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { MOST_OBJECTIONS = 100 };

static void split_copy(const char *line, char separator, char copy[TW_KEPT_LINE_BYTES],
                       tw_cells *cells) {
    snprintf(copy, TW_KEPT_LINE_BYTES, "%s", line);
    tw_split_cells(copy, separator, cells);
}

static bool starts_as_number(const char *text) {
    return isdigit((unsigned char)text[strspn(text, "\"+-.")]);
}

/* A number may have a unit after it, as nvidia-smi's "25.10 W" and "30 %" have. */
static bool is_value(const char *cell) {
    const char *rest = tw_cell_number(cell, &(double){0});
    return (rest && *rest == ' ' && !strpbrk(rest, TW_DIGITS ",;")) ||
           tw_cell_time(NULL, cell, &(tw_log_time){0});
}

/* The separator that leaves the fewest cells that start as a number and are none, or 0 if none
 * gives `needed` cells that start so. A line end stands for the separator of a single column. */
static char separator_of(const char *line, size_t needed, bool may_be_comma) {
    char best = 0;
    size_t fewest_broken = SIZE_MAX;
    for (const char *separator = may_be_comma ? "\t;,| \n" : "\t;| \n"; *separator; separator++) {
        char copy[TW_KEPT_LINE_BYTES];
        tw_cells cells;
        split_copy(line, *separator, copy, &cells);
        size_t numbers = 0;
        size_t broken = 0;
        for (size_t i = 0; i < cells.count; i++) {
            const char *cell = cells.list[i];
            numbers += starts_as_number(cell);
            broken += starts_as_number(cell) && (!is_value(cell) || cell[strlen(cell) - 1] == ',');
        }
        /* A sentence with a few numbers in it is no row. */
        bool is_row = numbers >= needed && (cells.count > 1 || *separator == '\n') &&
                      (*separator != ' ' || 2 * numbers > cells.count);
        if (is_row && broken < fewest_broken) {
            best = *separator;
            fewest_broken = broken;
        }
    }
    return best;
}

/* Whether the line is a row of units, which then complete the meanings of the names. */
static bool add_units(tw_log_names *names, const char *line, char separator) {
    char copy[TW_KEPT_LINE_BYTES];
    tw_cells cells;
    split_copy(line + strspn(line, "#%"), separator, copy, &cells);
    size_t units = 0;
    for (size_t i = 0; i < cells.count; i++) {
        bool is_unit = tw_meaning_of_unit(cells.list[i]).quantity != TW_QUANTITIES;
        if (!is_unit && tw_meaning_of_name(cells.list[i]).quantity != TW_QUANTITIES)
            return false;
        units += is_unit;
    }
    for (size_t i = 0; names && i < tw_min(cells.count, names->cells.count); i++) {
        tw_meaning unit = tw_meaning_of_unit(cells.list[i]);
        tw_meaning *name = &names->meanings[i];
        if (unit.quantity == TW_QUANTITIES)
            continue;
        /* A name that is only a unit, as that of channel "A" is, gives way to the real one. */
        if (name->quantity == TW_QUANTITIES || tw_meaning_of_unit(names->cells.list[i]).unit != 0)
            *name = (tw_meaning){unit.quantity, 0, name->rank > 0, name->is_mains};
        if (name->quantity == unit.quantity && name->unit == 0)
            *name = (tw_meaning){unit.quantity, unit.unit, name->rank + (name->rank > 1),
                                 name->is_mains};
    }
    return units > 0;
}

/* Whether the line can be the names of the columns. `units` is the line below, or empty. */
static bool read_names(tw_log_names *names, char *copy, const char *line, const char *units,
                       const tw_log_columns *columns, const tw_log_hints *hints) {
    const tw_cells *cells = &names->cells;
    const char *start = line + strspn(line, "#%");
    char separator = columns->separator;
    split_copy(start, separator, copy, &names->cells);
    /* A tab after the sign of a comment ends no cell, unless the rows have one for it. */
    if (start > line && *start == '\t' && cells->count > columns->count)
        split_copy(start + 1, separator, copy, &names->cells);
    /* numpy.savetxt writes the names as it is given them, whatever parts the numbers. */
    if ((separator == ' ' || cells->count == 1) && cells->count != columns->count) {
        separator = strchr(line, ',') ? ',' : ' ';
        split_copy(start, separator, copy, &names->cells);
        if (cells->count != columns->count)
            return false;
    }
    for (size_t i = 0; i < cells->count; i++) {
        if (tw_cell_time(NULL, cells->list[i], &(tw_log_time){0}))
            return false;
        names->meanings[i] = tw_meaning_of_name(cells->list[i]);
        /* PowerSensor3 gives no units, and means SI. */
        if (strstr(line, "marker") && strstr(line, "dt_micro"))
            names->meanings[i].unit = 1;
    }
    add_units(names, units, separator);
    for (size_t i = 0; i < cells->count; i++) {
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            if (names->meanings[i].quantity == quantity ||
                tw_column_is_called(cells->list[i], hints->columns[quantity]))
                return true;
        }
    }
    return false;
}

/* Returns the number of the nearest line above that has names, or 0. A row of units serves only if
 * the line above it does not. */
static uint64_t find_names(tw_log_heading *heading, tw_log_names *names, char *copy,
                           tw_log_columns *columns, const tw_log_hints *hints) {
    const char *units = "";
    size_t oldest = heading->count - tw_min(heading->count, TW_KEPT_LINES);
    for (size_t i = heading->count; i-- > oldest;) {
        const char *line = heading->lines[i % TW_KEPT_LINES].text;
        size_t above = (i - 1) % TW_KEPT_LINES;
        bool is_units = i > oldest && add_units(NULL, line, columns->separator) &&
                        read_names(names, copy, heading->lines[above].text, line, columns, hints) &&
                        names->cells.count >= columns->count;
        if (is_units || read_names(names, copy, line, units, columns, hints)) {
            heading->rows_passed -= heading->lines[i % TW_KEPT_LINES].titles;
            return heading->lines[is_units ? above : i % TW_KEPT_LINES].number;
        }
        units = line;
    }
    names->cells.count = 0;
    return 0;
}

static twite_status try_as_first_row(tw_log_heading *heading, const char *line, uint64_t number,
                                     const tw_log_hints *hints, tw_log_columns *columns,
                                     bool *found) {
    bool may_be_comma = !hints->decimal_comma || hints->rate == 0 || strchr(line, '"');
    *columns = (tw_log_columns){.separator = separator_of(line, 2, may_be_comma)};
    /* A title may hold one number, but seldom starts with it. */
    bool has_one_number = !columns->separator && starts_as_number(line);
    if (has_one_number)
        columns->separator = separator_of(line, 1, may_be_comma);
    if (!columns->separator || *line == '#')
        return TWITE_OK;
    char copies[2][TW_KEPT_LINE_BYTES];
    tw_cells row;
    tw_log_names names;
    split_copy(line, columns->separator, copies[0], &row);
    columns->count = row.count;
    heading->rows_passed = heading->plain_rows + heading->doubtful_rows;
    uint64_t names_line = find_names(heading, &names, copies[1], columns, hints);
    columns->named = names.cells.count;
    if (has_one_number && hints->rate == 0 && (row.count == 1 || row.count != columns->named))
        return TWITE_OK;
    twite_status status = tw_choose_columns(&names, &row, hints, columns);
    *found = status == TWITE_OK;
    /* A row without a time cannot show the form of the times, and is left out. */
    size_t time = columns->index[TW_TIME];
    if (*found || (time != TW_NO_COLUMN && (time >= row.count || tw_cell_is_blank(row.list[time]))))
        return TWITE_OK;
    if (names_line || heading->objections == 0) {
        heading->status = status;
        snprintf(heading->objection, sizeof heading->objection, "line %" PRIu64 ": %s",
                 names_line && status == TWITE_ERROR_ARGUMENT ? names_line : number,
                 twite_error_message());
    }
    /* An instrument's settings, such as "Range,300,20", look like a row, so more lines are tried.
     */
    bool is_certain = names_line && starts_as_number(line) && row.count > 1;
    return ++heading->objections < MOST_OBJECTIONS && !is_certain ? TWITE_OK
                                                                  : tw_heading_refuse(heading);
}

twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns, bool *found) {
    *found = false;
    line += strspn(line, " ");
    TW_TRY(try_as_first_row(heading, line, number, hints, columns, found));
    if (*found || !line[strspn(line, TW_CELL_BORDERS)])
        return TWITE_OK;
    if (tw_line_is_all_numbers(line) && separator_of(line, 2, true)) {
        heading->plain_rows++;
        return TWITE_OK;
    }
    heading->doubtful_rows +=
        strcasestr(line, "n/a") ||
        (*line != '#' && (strpbrk(line, TW_DIGITS) || strcasestr(line, "nan")));
    size_t place = heading->count++ % TW_KEPT_LINES;
    snprintf(heading->lines[place].text, TW_KEPT_LINE_BYTES, "%s", line);
    heading->lines[place].number = number;
    heading->lines[place].titles = heading->doubtful_rows;
    return TWITE_OK;
}

twite_status tw_heading_refuse(const tw_log_heading *heading) {
    if (heading->objections)
        return TW_FAIL(heading->status, "%s", heading->objection);
    return TW_FAIL(TWITE_ERROR_DATA, "has no rows with a time and a power, current or energy (a "
                                     "log of values alone needs --rate)");
}
