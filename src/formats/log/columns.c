#include "formats/log/columns.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"
#include "formats/text.h"

enum { MOST_NAMELESS_ROWS = 100 };

static const char separators[] = "\t;,| ";

/* A copy of a line, in cells. */
typedef struct row {
    char text[TW_KEPT_LINE_BYTES];
    tw_cells cells;
} row;

typedef struct header {
    uint64_t line; /* Of the names, or else of the first row. */
    row names;
    tw_meaning meanings[TW_MOST_CELLS];
} header;

static void split(row *copy, const char *line, char separator) {
    snprintf(copy->text, sizeof copy->text, "%s", line);
    tw_split_cells(copy->text, separator, &copy->cells);
}

static bool is_time(const char *cell, tw_time_form *form) {
    double value = 0;
    tw_decimal_mark mark = TW_MARK_NONE;
    tw_utc instant;
    *form = tw_cell_number(cell, &value, &mark) ? TW_TIME_NUMBER
            : tw_cell_clock(cell, &value)       ? TW_TIME_CLOCK
                                                : TW_TIME_INSTANT;
    return *form != TW_TIME_INSTANT || tw_cell_instant(cell, &instant);
}

static size_t count_values(const tw_cells *cells) {
    size_t count = 0;
    tw_time_form form = TW_TIME_NUMBER;
    for (size_t i = 0; i < cells->count; i++)
        count += is_time(cells->list[i], &form);
    return count;
}

/* The separator that leaves the fewest cells that start like a number and are none, or 0 if the
 * line is no row of values. */
static char separator_of(const char *line, size_t fewest_values) {
    char best = 0;
    size_t fewest_broken = SIZE_MAX;
    for (const char *separator = separators; *separator; separator++) {
        row split_line;
        split(&split_line, line, *separator);
        const tw_cells *cells = &split_line.cells;
        size_t values = 0;
        size_t broken = cells->count == 1 && strpbrk(line, ",;");
        size_t words = 0;
        for (size_t i = 0; i < cells->count; i++) {
            tw_time_form form = TW_TIME_NUMBER;
            bool is_value = is_time(cells->list[i], &form);
            size_t length = strlen(cells->list[i]);
            /* A date with slashes and a time makes a row too, if one that will be refused. */
            is_value = is_value || fnmatch("[0-9]*/*/* *:*[0-9Mm]", cells->list[i], 0) == 0;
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

static bool is_column_number(const char *text, size_t *index) {
    uint64_t number = 0;
    bool is_number =
        text && tw_parse_count(text, &number) && number >= 1 && number <= TW_MOST_CELLS;
    *index = (size_t)number - 1;
    return is_number;
}

/* A unit in brackets after the name need not be typed. */
static bool is_called(const char *name, const char *given) {
    size_t length = strlen(given);
    if (strncasecmp(name, given, length) != 0)
        return false;
    name += length + (name[length] == ' ');
    return !*name || *name == '(' || *name == '[';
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

static void add_units(header *self, const tw_cells *units) {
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
static bool read_names(header *self, const tw_log_heading *heading, size_t place, char separator,
                       size_t count, const tw_log_hints *hints) {
    const char *line = heading->lines[place % TW_KEPT_LINES];
    const tw_cells *names = &self->names.cells;
    split(&self->names, line + strspn(line, "#%"), separator);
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
        row units;
        line = heading->lines[(place + 1) % TW_KEPT_LINES];
        split(&units, line + strspn(line, "#%"), separator);
        if (is_units_row(&units.cells))
            add_units(self, &units.cells);
    }
    self->line = heading->numbers[place % TW_KEPT_LINES];
    for (size_t i = 0; i < names->count; i++) {
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            if (self->meanings[i].quantity == quantity ||
                (hints->columns[quantity] && is_called(names->list[i], hints->columns[quantity])))
                return true;
        }
    }
    return false;
}

/* The nearest line above that has names. A row of units serves only if there is no other. */
static bool find_names(header *self, const tw_log_heading *heading, char separator, size_t count,
                       const tw_log_hints *hints) {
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

static twite_status given_column(const header *self, tw_quantity quantity, const char *given,
                                 size_t count, size_t *index) {
    const tw_cells *names = &self->names.cells;
    if (is_column_number(given, index) && *index < count)
        return TWITE_OK;
    size_t matches = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (is_called(names->list[i], given)) {
            *index = i;
            matches++;
        }
    }
    if (matches == 1)
        return TWITE_OK;
    return TW_FAIL(
        TWITE_ERROR_ARGUMENT,
        "line %" PRIu64 " has %s column '%.60s'; give --%s-column a number from 1 to %zu",
        self->line, matches ? "more than one" : "no", given, tw_quantity_names[quantity], count);
}

/* It is no failure if there is none. */
static twite_status choose_column(const header *self, const tw_log_hints *hints,
                                  tw_quantity quantity, tw_log_columns *columns) {
    size_t *index = &columns->index[quantity];
    if (hints->columns[quantity])
        return given_column(self, quantity, hints->columns[quantity], columns->count, index);
    const tw_cells *names = &self->names.cells;
    size_t rival = TW_NO_COLUMN;
    for (size_t i = 0; i < names->count; i++) {
        if (self->meanings[i].quantity != quantity)
            continue;
        if (*index == TW_NO_COLUMN || self->meanings[i].rank > self->meanings[*index].rank) {
            *index = i;
            rival = TW_NO_COLUMN;
        } else if (self->meanings[i].rank == self->meanings[*index].rank) {
            rival = i;
        }
    }
    if (rival == TW_NO_COLUMN)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "line %" PRIu64 ": the %s could be '%.60s' or '%.60s'; choose with --%s-column",
                   self->line, tw_quantity_names[quantity], names->list[*index], names->list[rival],
                   tw_quantity_names[quantity]);
}

static twite_status lacks(const header *self, const char *what, const char *flags) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "line %" PRIu64 " names no column of %s; give %s",
                   self->line, what, flags);
}

static twite_status choose_columns(const header *self, const tw_log_hints *hints,
                                   tw_log_columns *columns) {
    const size_t *index = columns->index;
    if (hints->rate == 0)
        TW_TRY(choose_column(self, hints, TW_TIME, columns));
    if (hints->rate == 0 && index[TW_TIME] == TW_NO_COLUMN)
        return lacks(self, "times", "--time-column or --rate");
    bool wants_current =
        hints->volts != 0 || hints->columns[TW_CURRENT] || hints->columns[TW_VOLTAGE];
    if (!wants_current)
        TW_TRY(choose_column(self, hints, TW_POWER, columns));
    if (index[TW_POWER] != TW_NO_COLUMN)
        return TWITE_OK;
    TW_TRY(choose_column(self, hints, TW_CURRENT, columns));
    if (index[TW_CURRENT] == TW_NO_COLUMN)
        return wants_current
                   ? lacks(self, "current", "--current-column, or no --volts")
                   : lacks(self, "power or current", "--power-column or --current-column");
    if (hints->volts == 0)
        TW_TRY(choose_column(self, hints, TW_VOLTAGE, columns));
    if (hints->volts == 0 && index[TW_VOLTAGE] == TW_NO_COLUMN)
        return lacks(self, "voltage for its current", "--volts or --voltage-column");
    return TWITE_OK;
}

static twite_status choose_unit(const header *self, const tw_log_hints *hints, tw_quantity quantity,
                                tw_log_columns *columns) {
    static const char *const examples[] = {"s or ms", "W or mW", "A or mA", "V or mV"};
    size_t index = columns->index[quantity];
    bool is_named = index < self->names.cells.count;
    char *name = columns->names[quantity];
    if (is_named)
        tw_clean_text(name, sizeof columns->names[0], self->names.cells.list[index]);
    else
        snprintf(name, sizeof columns->names[0], "column %zu", index + 1);
    for (tw_quantity other = TW_TIME; other < quantity; other++) {
        if (columns->index[other] == index)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "'%s' cannot be both %s and %s; give --%s-column",
                           name, tw_quantity_names[other], tw_quantity_names[quantity],
                           tw_quantity_names[hints->columns[other] ? quantity : other]);
    }
    double *unit = &columns->unit[quantity];
    *unit = hints->units[quantity];
    if (*unit == 0 && is_named && self->meanings[index].quantity == quantity)
        *unit = self->meanings[index].unit;
    if (*unit != 0 || (quantity == TW_TIME && columns->time_form != TW_TIME_NUMBER))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "line %" PRIu64 ": '%s' has no unit that is known; give --%s-unit, as %s",
                   self->line, name, tw_quantity_names[quantity], examples[quantity]);
}

static twite_status settle(const header *self, const tw_cells *first, uint64_t number,
                           const tw_log_hints *hints, tw_log_columns *columns, bool *found) {
    TW_TRY(choose_columns(self, hints, columns));
    size_t time = columns->index[TW_TIME];
    if (time != TW_NO_COLUMN && (time >= first->count || tw_cell_is_blank(first->list[time])))
        return TWITE_OK;
    if (time != TW_NO_COLUMN && !is_time(first->list[time], &columns->time_form))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "line %" PRIu64 ": '%.60s' is not a number, h:mm:ss or an ISO 8601 time; "
                       "give another --time-column, or --rate",
                       number, first->list[time]);
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        if (columns->index[quantity] != TW_NO_COLUMN)
            TW_TRY(choose_unit(self, hints, quantity, columns));
    }
    *found = true;
    return TWITE_OK;
}

twite_status tw_heading_refuse(const tw_log_heading *heading) {
    if (heading->nameless_rows == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "has no rows with a time and a power or current (a log of "
                                         "values alone needs --rate)");
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "line %" PRIu64 ": nothing above it says what the columns hold; give "
                   "--time-column, and --power-column or --current-column",
                   heading->first_nameless);
}

twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns, bool *found) {
    *found = false;
    line += strspn(line, " ");
    if (!line[strspn(line, "\"\t;,| ")])
        return TWITE_OK;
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

    row first;
    header names = {0};
    split(&first, line, separator);
    size_t index = 0;
    bool has_names = find_names(&names, heading, separator, first.cells.count, hints);
    if (has_one_value && hints->rate == 0 &&
        (!has_names || names.names.cells.count != first.cells.count))
        return TWITE_OK;
    if (!has_names) {
        names.line = number;
        if (heading->nameless_rows++ == 0)
            heading->first_nameless = number;
        if (!is_column_number(hints->columns[TW_POWER], &index) &&
            !is_column_number(hints->columns[TW_CURRENT], &index))
            return heading->nameless_rows < MOST_NAMELESS_ROWS ? TWITE_OK
                                                               : tw_heading_refuse(heading);
    }
    *columns = (tw_log_columns){.separator = separator,
                                .count = first.cells.count,
                                .named = names.names.cells.count,
                                .index = {TW_NO_COLUMN, TW_NO_COLUMN, TW_NO_COLUMN, TW_NO_COLUMN}};
    return settle(&names, &first.cells, number, hints, columns, found);
}
