#include "app/energy/log/columns.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/text/number.h"
#include "io/text/text.h"

size_t tw_column_of_number(const char *given) {
    uint64_t number = 0;
    bool is_number =
        given && tw_parse_count(given, &number) && number >= 1 && number <= TW_MOST_CELLS;
    return is_number ? (size_t)number - 1 : TW_NO_COLUMN;
}

/* A unit in brackets after the name need not be typed. */
bool tw_column_is_called(const char *name, const char *given) {
    if (!given || strncasecmp(name, given, strlen(given)) != 0)
        return false;
    name += strlen(given);
    return strchr("([", name[*name == ' ']) != NULL;
}

/* It is no failure if no flag asks for the quantity and no column has it. */
static twite_status choose(const tw_log_names *names, const tw_log_hints *hints,
                           tw_quantity quantity, tw_log_columns *columns) {
    const char *given = hints->columns[quantity];
    const char *word = tw_quantity_names[quantity];
    size_t *best = &columns->index[quantity];
    if (tw_column_of_number(given) < columns->count) {
        *best = tw_column_of_number(given);
        return TWITE_OK;
    }
    const tw_meaning *meanings = names->meanings;
    bool fits[TW_MOST_CELLS];
    for (size_t i = 0; i < names->cells.count; i++) {
        fits[i] = given ? tw_column_is_called(names->cells.list[i], given)
                        : meanings[i].quantity == quantity && meanings[i].rank > 0;
        if (fits[i] && (*best == TW_NO_COLUMN || meanings[i].rank > meanings[*best].rank))
            *best = i;
    }
    for (size_t i = 0; i < names->cells.count; i++) {
        if (fits[i] && i != *best && (given || meanings[i].rank == meanings[*best].rank))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "the %s could be '%.60s' or '%.60s'; give --%s-column %zu or %zu", word,
                           names->cells.list[*best], names->cells.list[i], word, *best + 1, i + 1);
    }
    if (given && *best == TW_NO_COLUMN)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "there is no column '%.60s'; give --%s-column a number from 1 to %zu", given,
                       word, columns->count);
    return TWITE_OK;
}

static twite_status lacks(const char *what, const char *flags) {
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "no column is named as %s; give %s", what, flags);
}

/* Unless a flag says otherwise, power comes before current, and current before energy. */
static twite_status choose_readings(const tw_log_names *names, const tw_log_hints *hints,
                                    tw_log_columns *columns) {
    const size_t *index = columns->index;
    if (hints->columns[TW_ENERGY])
        return choose(names, hints, TW_ENERGY, columns);
    bool wants_current =
        hints->volts != 0 || hints->columns[TW_CURRENT] || hints->columns[TW_VOLTAGE];
    if (!wants_current)
        TW_TRY(choose(names, hints, TW_POWER, columns));
    if (index[TW_POWER] != TW_NO_COLUMN)
        return TWITE_OK;
    TW_TRY(choose(names, hints, TW_CURRENT, columns));
    if (index[TW_CURRENT] == TW_NO_COLUMN && wants_current)
        return lacks("current", "--current-column, or no --volts");
    if (index[TW_CURRENT] == TW_NO_COLUMN) {
        TW_TRY(choose(names, hints, TW_ENERGY, columns));
        return index[TW_ENERGY] != TW_NO_COLUMN
                   ? TWITE_OK
                   : lacks("power, current or energy",
                           "--power-column, --current-column or --energy-column");
    }
    for (size_t i = 0; i < names->cells.count && !wants_current; i++) {
        if (names->meanings[i].is_mains)
            return lacks(
                "real power, which on AC is not current times voltage",
                "--power-column or --energy-column, or --current-column for the apparent power");
    }
    if (hints->volts == 0)
        TW_TRY(choose(names, hints, TW_VOLTAGE, columns));
    return hints->volts != 0 || index[TW_VOLTAGE] != TW_NO_COLUMN
               ? TWITE_OK
               : lacks("the current's voltage", "--volts or --voltage-column");
}

static twite_status choose_unit(const tw_log_names *names, const tw_log_hints *hints,
                                tw_quantity quantity, tw_log_columns *columns) {
    static const char *const examples[] = {"s or ms", "W or mW", "A or mA", "V or mV", "J or Wh"};
    size_t index = columns->index[quantity];
    char *name = columns->names[quantity];
    double *unit = &columns->unit[quantity];
    *unit = hints->units[quantity];
    snprintf(name, sizeof columns->names[0], "column %zu", index + 1);
    if (index < names->cells.count)
        tw_clean_text(name, sizeof columns->names[0], names->cells.list[index]);
    if (*unit == 0 && index < names->cells.count && names->meanings[index].quantity == quantity)
        *unit = names->meanings[index].unit;
    for (tw_quantity other = TW_TIME; other < quantity; other++) {
        if (columns->index[other] == index)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "'%s' cannot be both %s and %s; give --%s-column",
                           name, tw_quantity_names[other], tw_quantity_names[quantity],
                           tw_quantity_names[hints->columns[other] ? quantity : other]);
    }
    if (*unit != 0 || (quantity == TW_TIME && columns->first_time.form != TW_TIME_NUMBER))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "'%s' has no unit that is known; give --%s-unit, as %s",
                   name, tw_quantity_names[quantity], examples[quantity]);
}

static twite_status choose_time_form(const tw_log_names *names, const tw_cells *row,
                                     tw_log_columns *columns) {
    size_t index = columns->index[TW_TIME];
    const char *cell = index < row->count ? row->list[index] : "";
    const char *date = index > 0 && *cell ? row->list[index - 1] : "";
    /* A stopwatch does not start again when the date changes. */
    bool is_stopwatch =
        index < names->cells.count && strcasestr(names->cells.list[index], "elapsed");
    columns->has_date =
        !is_stopwatch && strpbrk(date, "-./") && tw_cell_time(date, cell, &columns->first_time);
    if (columns->has_date || tw_cell_time(NULL, cell, &columns->first_time))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "'%.60s' is not a number, h:mm:ss or a date with a time; give another "
                   "--time-column, or --rate",
                   cell);
}

twite_status tw_choose_columns(const tw_log_names *names, const tw_cells *first_row,
                               const tw_log_hints *hints, tw_log_columns *columns) {
    static const char *const labels[] = {"name",   "index",   "gpu",        "rail", "sensor",
                                         "device", "channel", "pci.bus_id", "uuid", NULL};
    columns->label = TW_NO_COLUMN;
    int likeliest = -1; /* The later a label is in that list, the likelier it is to name a meter. */
    for (size_t i = 0; i < names->cells.count; i++) {
        if (tw_find_word(labels, names->cells.list[i]) > likeliest) {
            likeliest = tw_find_word(labels, names->cells.list[i]);
            columns->label = i;
        }
    }
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++)
        columns->index[quantity] = TW_NO_COLUMN;
    if (hints->rate == 0)
        TW_TRY(choose(names, hints, TW_TIME, columns));
    if (hints->rate == 0 && columns->index[TW_TIME] == TW_NO_COLUMN)
        return lacks("the time", "--time-column or --rate");
    TW_TRY(choose_readings(names, hints, columns));
    if (hints->rate == 0)
        TW_TRY(choose_time_form(names, first_row, columns));
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        if (columns->index[quantity] != TW_NO_COLUMN)
            TW_TRY(choose_unit(names, hints, quantity, columns));
    }
    return TWITE_OK;
}
