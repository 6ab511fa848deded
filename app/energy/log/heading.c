#include "app/energy/log/heading.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"
#include "io/text/text.h"

enum { MOST_OBJECTIONS = 100, LINE_BYTES = TW_LONGEST_LINE + 1 };

/* A line that is tried as the first row, with the names that stand above it. */
typedef struct attempt {
    const tw_log_hints *hints;
    tw_log_columns *columns;
    tw_cells row, names; /* A log without a row of names has no cells in `names`. */
    tw_meaning meanings[TW_MOST_CELLS];
    char *names_text; /* Room for the line that `names` is cut from. */
    uint64_t titles;  /* Doubtful rows that stand above the names, and so are no rows. */
} attempt;

/* A hint gives a column by its number or by its name. `given` may be NULL. */
static size_t column_of_number(const char *given) {
    uint64_t number = 0;
    bool is_number =
        given && tw_parse_count(given, &number) && number >= 1 && number <= TW_MOST_CELLS;
    return is_number ? (size_t)number - 1 : TW_NO_COLUMN;
}

/* A unit in brackets after the name need not be typed. */
static bool is_called(const char *name, const char *given) {
    if (!given || strncasecmp(name, given, strlen(given)) != 0)
        return false;
    name += strlen(given);
    return strchr("([", name[*name == ' ']) != NULL;
}

/* It is no failure if no flag asks for the quantity and no column has it. */
static twite_status choose(const attempt *self, tw_quantity quantity) {
    const char *given = self->hints->columns[quantity];
    const char *word = tw_quantity_names[quantity];
    size_t *best = &self->columns->index[quantity];
    if (column_of_number(given) < self->columns->count) {
        *best = column_of_number(given);
        return TWITE_OK;
    }
    const tw_meaning *meanings = self->meanings;
    bool fits[TW_MOST_CELLS];
    for (size_t i = 0; i < self->names.count; i++) {
        fits[i] = given ? is_called(self->names.list[i], given)
                        : meanings[i].quantity == quantity && meanings[i].rank > 0;
        if (fits[i] && (*best == TW_NO_COLUMN || meanings[i].rank > meanings[*best].rank))
            *best = i;
    }
    for (size_t i = 0; i < self->names.count; i++) {
        if (fits[i] && i != *best && (given || meanings[i].rank == meanings[*best].rank))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "the %s could be '%.60s' or '%.60s'; give --%s-column %zu or %zu", word,
                           self->names.list[*best], self->names.list[i], word, *best + 1, i + 1);
    }
    if (given && *best == TW_NO_COLUMN)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "there is no column '%.60s'; give --%s-column a number from 1 to %zu", given,
                       word, self->columns->count);
    return TWITE_OK;
}

static twite_status lacks(const char *what, const char *flags) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "no column is named as %s; give %s", what, flags);
}

/* Unless a flag says otherwise, power comes before current, and current before energy. */
static twite_status choose_readings(const attempt *self) {
    const tw_log_hints *hints = self->hints;
    const size_t *index = self->columns->index;
    if (hints->columns[TW_ENERGY])
        return choose(self, TW_ENERGY);
    bool wants_current =
        hints->volts != 0 || hints->columns[TW_CURRENT] || hints->columns[TW_VOLTAGE];
    if (!wants_current)
        TW_TRY(choose(self, TW_POWER));
    if (index[TW_POWER] != TW_NO_COLUMN)
        return TWITE_OK;
    TW_TRY(choose(self, TW_CURRENT));
    if (index[TW_CURRENT] == TW_NO_COLUMN && wants_current)
        return lacks("current", "--current-column, or no --volts");
    if (index[TW_CURRENT] == TW_NO_COLUMN) {
        TW_TRY(choose(self, TW_ENERGY));
        return index[TW_ENERGY] != TW_NO_COLUMN
                   ? TWITE_OK
                   : lacks("power, current or energy",
                           "--power-column, --current-column or --energy-column");
    }
    for (size_t i = 0; i < self->names.count && !wants_current; i++) {
        if (self->meanings[i].is_mains)
            return lacks(
                "real power, which on AC is not current times voltage",
                "--power-column or --energy-column, or --current-column for the apparent power");
    }
    if (hints->volts == 0)
        TW_TRY(choose(self, TW_VOLTAGE));
    return hints->volts != 0 || index[TW_VOLTAGE] != TW_NO_COLUMN
               ? TWITE_OK
               : lacks("the current's voltage", "--volts or --voltage-column");
}

static twite_status choose_unit(const attempt *self, tw_quantity quantity) {
    static const char *const examples[] = {"s or ms", "W or mW", "A or mA", "V or mV", "J or Wh"};
    tw_log_columns *columns = self->columns;
    size_t index = columns->index[quantity];
    char *name = columns->names[quantity];
    double *unit = &columns->unit[quantity];
    *unit = self->hints->units[quantity];
    snprintf(name, sizeof columns->names[0], "column %zu", index + 1);
    if (index < self->names.count)
        tw_clean_text(name, sizeof columns->names[0], self->names.list[index]);
    if (*unit == 0 && index < self->names.count && self->meanings[index].quantity == quantity)
        *unit = self->meanings[index].unit;
    for (tw_quantity other = TW_TIME; other < quantity; other++) {
        if (columns->index[other] == index)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "'%s' cannot be both %s and %s; give --%s-column",
                           name, tw_quantity_names[other], tw_quantity_names[quantity],
                           tw_quantity_names[self->hints->columns[other] ? quantity : other]);
    }
    if (*unit != 0 || (quantity == TW_TIME && columns->first_time.form != TW_TIME_NUMBER))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "'%s' has no unit that is known; give --%s-unit, as %s",
                   name, tw_quantity_names[quantity], examples[quantity]);
}

static twite_status choose_time_form(const attempt *self) {
    tw_log_columns *columns = self->columns;
    size_t index = columns->index[TW_TIME];
    const char *cell = index < self->row.count ? self->row.list[index] : "";
    const char *date = index > 0 && *cell ? self->row.list[index - 1] : "";
    /* A stopwatch does not start again when the date changes. */
    bool is_stopwatch = index < self->names.count && strcasestr(self->names.list[index], "elapsed");
    columns->has_date =
        !is_stopwatch && strpbrk(date, "-./") && tw_cell_time(date, cell, &columns->first_time);
    if (columns->has_date || tw_cell_time(NULL, cell, &columns->first_time))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "'%.60s' is not a number, h:mm:ss or a date with a time; give another "
                   "--time-column, or --rate",
                   cell);
}

/* Sets the index, name and unit of each column that is needed. Messages name no file or line. */
static twite_status choose_columns(const attempt *self) {
    static const char *const labels[] = {"name",   "index",   "gpu",        "rail", "sensor",
                                         "device", "channel", "pci.bus_id", "uuid", NULL};
    tw_log_columns *columns = self->columns;
    columns->label = TW_NO_COLUMN;
    int likeliest = -1; /* The later a label is in that list, the likelier it is to name a meter. */
    for (size_t i = 0; i < self->names.count; i++) {
        if (tw_find_word(labels, self->names.list[i]) > likeliest) {
            likeliest = tw_find_word(labels, self->names.list[i]);
            columns->label = i;
        }
    }
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        columns->index[quantity] = TW_NO_COLUMN;
    bool has_times = self->hints->rate == 0;
    if (has_times)
        TW_TRY(choose(self, TW_TIME));
    if (has_times && columns->index[TW_TIME] == TW_NO_COLUMN)
        return lacks("the time", "--time-column or --rate");
    TW_TRY(choose_readings(self));
    if (has_times)
        TW_TRY(choose_time_form(self));
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        if (columns->index[quantity] != TW_NO_COLUMN)
            TW_TRY(choose_unit(self, quantity));
    }
    return TWITE_OK;
}

static void split_copy(const char *line, char separator, char copy[LINE_BYTES], tw_cells *cells) {
    snprintf(copy, LINE_BYTES, "%s", line);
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
        char copy[LINE_BYTES];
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

/* Whether the line is a row of units, which then complete the meanings of `self`, unless that is
 * NULL. */
static bool add_units(attempt *self, const char *line, char separator) {
    char copy[LINE_BYTES];
    tw_cells cells;
    split_copy(line + strspn(line, "#%"), separator, copy, &cells);
    size_t units = 0;
    for (size_t i = 0; i < cells.count; i++) {
        bool is_unit = tw_meaning_of_unit(cells.list[i]).quantity != TW_QUANTITIES;
        if (!is_unit && tw_meaning_of_name(cells.list[i]).quantity != TW_QUANTITIES)
            return false;
        units += is_unit;
    }
    for (size_t i = 0; self && i < tw_min(cells.count, self->names.count); i++) {
        tw_meaning unit = tw_meaning_of_unit(cells.list[i]);
        tw_meaning *name = &self->meanings[i];
        if (unit.quantity == TW_QUANTITIES)
            continue;
        /* A name that is only a unit, as that of channel "A" is, gives way to the real one. */
        if (name->quantity == TW_QUANTITIES || tw_meaning_of_unit(self->names.list[i]).unit != 0)
            *name = (tw_meaning){unit.quantity, 0, name->rank > 0, name->is_mains};
        if (name->quantity == unit.quantity && name->unit == 0)
            *name = (tw_meaning){unit.quantity, unit.unit, name->rank + (name->rank > 1),
                                 name->is_mains};
    }
    return units > 0;
}

/* Whether the line can be the names of the columns. `units` is the line below, or empty. */
static bool read_names(attempt *self, const char *line, const char *units) {
    const tw_log_columns *columns = self->columns;
    tw_cells *cells = &self->names;
    const char *start = line + strspn(line, "#%");
    char separator = columns->separator;
    split_copy(start, separator, self->names_text, cells);
    /* A tab after the sign of a comment ends no cell, unless the rows have one for it. */
    if (start > line && *start == '\t' && cells->count > columns->count)
        split_copy(start + 1, separator, self->names_text, cells);
    /* numpy.savetxt writes the names as it is given them, whatever parts the numbers. */
    if ((separator == ' ' || cells->count == 1) && cells->count != columns->count) {
        separator = strchr(line, ',') ? ',' : ' ';
        split_copy(start, separator, self->names_text, cells);
        if (cells->count != columns->count)
            return false;
    }
    for (size_t i = 0; i < cells->count; i++) {
        if (tw_cell_time(NULL, cells->list[i], &(tw_log_time){0}))
            return false;
        self->meanings[i] = tw_meaning_of_name(cells->list[i]);
        /* PowerSensor3 gives no units, and means SI. */
        if (strstr(line, "marker") && strstr(line, "dt_micro"))
            self->meanings[i].unit = 1;
    }
    add_units(self, units, separator);
    for (size_t i = 0; i < cells->count; i++) {
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            if (self->meanings[i].quantity == quantity ||
                is_called(cells->list[i], self->hints->columns[quantity]))
                return true;
        }
    }
    return false;
}

/* Returns the number of the nearest line above that has names, or 0. A row of units serves only if
 * the line above it does not. */
static uint64_t find_names(attempt *self, const tw_log_heading *heading) {
    const char *units = "";
    size_t oldest = heading->count - tw_min(heading->count, TW_KEPT_LINES);
    for (size_t i = heading->count; i-- > oldest;) {
        const char *line = heading->lines[i % TW_KEPT_LINES].text;
        size_t above = (i - 1) % TW_KEPT_LINES;
        bool is_units = i > oldest && add_units(NULL, line, self->columns->separator) &&
                        read_names(self, heading->lines[above].text, line) &&
                        self->names.count >= self->columns->count;
        if (is_units || read_names(self, line, units)) {
            self->titles = heading->lines[i % TW_KEPT_LINES].titles;
            return heading->lines[is_units ? above : i % TW_KEPT_LINES].number;
        }
        units = line;
    }
    self->names.count = 0;
    return 0;
}

static twite_status try_as_first_row(tw_log_heading *heading, const char *line, uint64_t number,
                                     const tw_log_hints *hints, tw_log_columns *columns) {
    bool may_be_comma = !hints->decimal_comma || hints->rate == 0 || strchr(line, '"');
    *columns = (tw_log_columns){.separator = separator_of(line, 2, may_be_comma)};
    /* A title may hold one number, but seldom starts with it. */
    bool has_one_number = !columns->separator && starts_as_number(line);
    if (has_one_number)
        columns->separator = separator_of(line, 1, may_be_comma);
    if (!columns->separator || *line == '#')
        return TWITE_OK;
    char row_text[LINE_BYTES];
    char names_text[LINE_BYTES];
    attempt self = {hints, columns, .names_text = names_text};
    split_copy(line, columns->separator, row_text, &self.row);
    columns->count = self.row.count;
    uint64_t names_line = find_names(&self, heading);
    columns->named = self.names.count;
    if (has_one_number && hints->rate == 0 &&
        (columns->count == 1 || columns->count != columns->named))
        return TWITE_OK;
    twite_status status = choose_columns(&self);
    if (status == TWITE_OK) {
        heading->first_line = number;
        heading->early_rows = heading->plain_rows + heading->doubtful_rows - self.titles;
        return TWITE_OK;
    }
    /* A row without a time cannot show the form of the times, and is left out. */
    size_t time = columns->index[TW_TIME];
    if (time != TW_NO_COLUMN && (time >= columns->count || tw_cell_is_blank(self.row.list[time])))
        return TWITE_OK;
    if (names_line || heading->objections == 0) {
        heading->status = status;
        snprintf(heading->objection, sizeof heading->objection, "line %" PRIu64 ": %s",
                 names_line && status == TWITE_ERROR_ARGUMENT ? names_line : number,
                 twite_error_message());
    }
    /* An instrument's settings, such as "Range,300,20", look like a row, so more lines are tried.
     */
    bool is_certain = names_line && starts_as_number(line) && columns->count > 1;
    return ++heading->objections < MOST_OBJECTIONS && !is_certain ? TWITE_OK
                                                                  : tw_heading_refuse(heading);
}

twite_status tw_heading_add(tw_log_heading *heading, const char *line, uint64_t number,
                            const tw_log_hints *hints, tw_log_columns *columns) {
    line += strspn(line, " ");
    TW_TRY(try_as_first_row(heading, line, number, hints, columns));
    if (heading->first_line || !line[strspn(line, TW_CELL_BORDERS)])
        return TWITE_OK;
    if (tw_line_is_all_numbers(line) && separator_of(line, 2, true)) {
        heading->plain_rows++;
        return TWITE_OK;
    }
    heading->doubtful_rows +=
        strcasestr(line, "n/a") ||
        (*line != '#' && (strpbrk(line, TW_DIGITS) || strcasestr(line, "nan")));
    char *kept = strdup(line);
    if (!kept)
        return TW_OUT_OF_MEMORY();
    size_t place = heading->count++ % TW_KEPT_LINES;
    free(heading->lines[place].text);
    heading->lines[place].text = kept;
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

void tw_heading_free(tw_log_heading *heading) {
    for (size_t i = 0; i < TW_KEPT_LINES; i++)
        free(heading->lines[i].text);
}
