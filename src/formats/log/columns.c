#include "formats/log/columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"
#include "formats/text.h"

bool tw_cell_time_form(const char *cell, tw_time_form *form) {
    double value = 0;
    tw_decimal_mark mark = TW_MARK_NONE;
    tw_utc instant;
    tw_log_date date;
    *form = tw_cell_number(cell, &value, &mark)  ? TW_TIME_NUMBER
            : tw_cell_clock(cell, false, &value) ? TW_TIME_CLOCK
            : tw_cell_instant(cell, &instant)    ? TW_TIME_INSTANT
                                                 : TW_TIME_DATED;
    const char *clock = tw_cell_date(cell, &date);
    return *form != TW_TIME_DATED || (clock && tw_cell_clock(clock, true, &value));
}

bool tw_is_column_number(const char *text, size_t *index) {
    uint64_t number = 0;
    bool is_number =
        text && tw_parse_count(text, &number) && number >= 1 && number <= TW_MOST_CELLS;
    *index = (size_t)number - 1;
    return is_number;
}

/* A unit in brackets after the name need not be typed. */
bool tw_column_is_called(const char *name, const char *given) {
    size_t length = strlen(given);
    if (strncasecmp(name, given, length) != 0)
        return false;
    name += length + (name[length] == ' ');
    return !*name || *name == '(' || *name == '[';
}

static twite_status given_column(const tw_log_header *self, tw_quantity quantity, const char *given,
                                 size_t count, size_t *index) {
    const tw_cells *names = &self->names.cells;
    if (tw_is_column_number(given, index) && *index < count)
        return TWITE_OK;
    size_t matches = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (tw_column_is_called(names->list[i], given)) {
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

/* Of times, any will do, so the rank alone decides. */
static tw_role role_of(const tw_log_header *self, size_t index, tw_quantity quantity) {
    return quantity == TW_TIME ? TW_ROLE_WHOLE
                               : tw_role_of_name(self->names.cells.list[index], quantity);
}

static bool is_candidate(const tw_log_header *self, size_t index, tw_quantity quantity) {
    return self->meanings[index].quantity == quantity &&
           role_of(self, index, quantity) < TW_ROLE_ASIDE;
}

/* It is no failure if there is none. */
static twite_status choose_column(const tw_log_header *self, const tw_log_hints *hints,
                                  tw_quantity quantity, tw_log_columns *columns) {
    size_t *index = &columns->index[quantity];
    if (hints->columns[quantity])
        return given_column(self, quantity, hints->columns[quantity], columns->count, index);
    const tw_cells *names = &self->names.cells;
    const tw_meaning *meanings = self->meanings;
    for (size_t i = 0; i < names->count; i++) {
        if (is_candidate(self, i, quantity) &&
            (*index == TW_NO_COLUMN || meanings[i].rank > meanings[*index].rank))
            *index = i;
    }
    size_t rival = TW_NO_COLUMN;
    for (size_t i = 0; i < names->count; i++) {
        /* "GPU power (W)" is no likelier to be the whole than "CPU (W)" is. */
        if (i != *index && is_candidate(self, i, quantity) &&
            (meanings[i].rank == meanings[*index].rank ||
             (meanings[i].unit != 0 && role_of(self, *index, quantity) == TW_ROLE_PART)))
            rival = i;
    }
    if (rival == TW_NO_COLUMN)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "line %" PRIu64 ": the %s could be '%.60s' or '%.60s'; choose with --%s-column",
                   self->line, tw_quantity_names[quantity], names->list[*index], names->list[rival],
                   tw_quantity_names[quantity]);
}

static twite_status lacks(const tw_log_header *self, const char *what, const char *flags) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "line %" PRIu64 " names no column of %s; give %s",
                   self->line, what, flags);
}

static twite_status choose_columns(const tw_log_header *self, const tw_log_hints *hints,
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
    for (size_t i = 0; i < self->names.cells.count && !wants_current; i++) {
        if (role_of(self, i, TW_POWER) == TW_ROLE_MAINS)
            return lacks(self, "real power, which on AC is not current times voltage",
                         "--power-column, or --current-column for the apparent power");
    }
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

static twite_status choose_unit(const tw_log_header *self, const tw_log_hints *hints,
                                tw_quantity quantity, tw_log_columns *columns) {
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

static size_t find_label(const tw_cells *names) {
    static const char *const labels[] = {"uuid", "pci.bus_id", "channel", "device", "sensor",
                                         "rail", "gpu",        "index",   "name"};
    for (size_t label = 0; label < TW_COUNT(labels); label++) {
        for (size_t i = 0; i < names->count; i++) {
            if (strcasecmp(names->list[i], labels[label]) == 0)
                return i;
        }
    }
    return TW_NO_COLUMN;
}

/* A stopwatch does not start again when the date changes, and mm:ss.f does so every hour. */
static bool is_clock_after_date(const tw_log_header *self, const tw_cells *first, size_t index) {
    const char *name = index < self->names.cells.count ? self->names.cells.list[index] : "";
    const char *clock = first->list[index];
    tw_log_date date;
    const char *rest = index > 0 ? tw_cell_date(first->list[index - 1], &date) : NULL;
    return rest && !*rest && !strcasestr(name, "elapsed") && !tw_cell_lacks_hours(clock) &&
           tw_cell_clock(clock, true, &(double){0});
}

twite_status tw_choose_columns(const tw_log_header *self, const tw_cells *first, uint64_t number,
                               const tw_log_hints *hints, tw_log_columns *columns, bool *found) {
    TW_TRY(choose_columns(self, hints, columns));
    size_t time = columns->index[TW_TIME];
    if (time != TW_NO_COLUMN && (time >= first->count || tw_cell_is_blank(first->list[time])))
        return TWITE_OK;
    columns->has_date = time != TW_NO_COLUMN && is_clock_after_date(self, first, time);
    if (columns->has_date)
        columns->time_form = TW_TIME_CLOCK;
    else if (time != TW_NO_COLUMN && !tw_cell_time_form(first->list[time], &columns->time_form))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "line %" PRIu64 ": '%.60s' is not a number, h:mm:ss or a date with a time; "
                       "give another --time-column, or --rate",
                       number, first->list[time]);
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        if (columns->index[quantity] != TW_NO_COLUMN)
            TW_TRY(choose_unit(self, hints, quantity, columns));
    }
    columns->label = find_label(&self->names.cells);
    *found = true;
    return TWITE_OK;
}
