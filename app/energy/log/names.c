#include "app/energy/log/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/integer.h"
#include "io/text/text.h"

enum { WORD_BYTES = 32, HOUR_SECONDS = 3600, TOP_TIME_RANK = 5 };

#define IS_AMONG(word, ...) (tw_find_word((const char *const[]){__VA_ARGS__, NULL}, word) >= 0)

const char *const tw_quantity_names[] = {"time", "power", "current", "voltage", "energy"};

/* Of several columns of time, a later keyword wins, except that the last two are equals. */
static const char *const keywords[TW_QUANTITIES][7] = {
    {"date", "t", "datetime", "timestamp", "time", "elapsed"},
    {"p", "pwr", "power"},
    {"i", "curr", "current"},
    {"u", "voltage"},
    {"energy"}};

static const struct {
    const char *words[6];
    tw_quantity quantity;
    double factor;
} units[] = {{{"s", "sec", "secs", "second", "seconds"}, TW_TIME, 1},
             {{"min", "minute", "minutes"}, TW_TIME, 60},
             {{"h", "hr", "hour", "hours"}, TW_TIME, HOUR_SECONDS},
             {{"w", "watt", "watts"}, TW_POWER, 1},
             {{"a", "amp", "amps", "ampere", "amperes"}, TW_CURRENT, 1},
             {{"v", "volt", "volts"}, TW_VOLTAGE, 1},
             {{"j", "joule", "joules", "ws"}, TW_ENERGY, 1},
             {{"wh", "whr", "watthour", "watthours"}, TW_ENERGY, HOUR_SECONDS}};

/* The micro sign has two bytes in UTF-8 and one in Latin-1, and the Greek letter is used too. */
static const struct {
    const char *name;
    double factor;
} prefixes[] = {{"", 1},         {"m", 1e-3},    {"milli", 1e-3},  {"u", 1e-6},
                {"micro", 1e-6}, {"\xB5", 1e-6}, {"\u00B5", 1e-6}, {"\u03BC", 1e-6},
                {"n", 1e-9},     {"nano", 1e-9}, {"k", 1e3},       {"kilo", 1e3}};

static tw_meaning unit_of_word(const char *word) {
    for (size_t i = 0; i < TW_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i].name);
        for (size_t k = 0; k < TW_COUNT(units) && strncasecmp(word, prefixes[i].name, length) == 0;
             k++) {
            /* Nobody logs megawatts, so M is milli. But "MJ" and "MWh" could be either. */
            bool is_doubtful = units[k].quantity == TW_ENERGY && length == 1 && *word == 'M';
            if (tw_find_word(units[k].words, word + length) >= 0)
                return (tw_meaning){units[k].quantity,
                                    .unit = is_doubtful ? 0 : prefixes[i].factor * units[k].factor};
        }
    }
    return (tw_meaning){.quantity = TW_QUANTITIES};
}

/* Any byte beyond ASCII counts, and so does the '?' that is left of a lost one. A prefix that
 * is not understood then spoils its unit, so that "?A" is never taken for amperes. */
static bool is_letter(char character) {
    return isalpha((unsigned char)character) || (unsigned char)character >= 0x80 ||
           character == '?';
}

/* Copies the next run of letters, but only the keyword of one such as "powerW". Returns where it
 * starts, or NULL at the end. */
static const char *take_word(const char **text, char word[WORD_BYTES]) {
    const char *start = *text;
    while (*start && !is_letter(*start))
        start++;
    size_t length = 0;
    while (is_letter(start[length]))
        length++;
    snprintf(word, WORD_BYTES, "%.*s", (int)length, start);
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        for (const char *const *keyword = keywords[quantity]; *keyword; keyword++) {
            size_t own = strlen(*keyword);
            if (own > 1 && strncasecmp(word, *keyword, own) == 0 &&
                unit_of_word(word + own).quantity == quantity)
                word[length = own] = '\0';
        }
    }
    *text = start + length;
    return length ? start : NULL;
}

static bool is_aside(const char *word) {
    return IS_AMONG(word, "limit", "set", "setpoint", "setting", "offset", "range", "max",
                    "maximum", "min", "minimum", "peak");
}

/* Gives the name's quantity and unit. Of several keywords the unit says which is meant, as in
 * "Current power (W)". The rank is the keyword's place in its list, from 1. */
static tw_meaning identify(const char *name) {
    tw_meaning found[TW_QUANTITIES + 1] = {0}; /* Each quantity's best keyword and last unit. */
    tw_quantity named = TW_QUANTITIES;
    tw_quantity measured = TW_QUANTITIES;
    char word[WORD_BYTES];
    char joined[3 * WORD_BYTES] = "";
    for (const char *start, *rest = name; (start = take_word(&rest, word));) {
        /* A unit can be in several words, as in "milli amps" or "kW h". */
        size_t before = strlen(joined);
        snprintf(joined + before, WORD_BYTES, "%s", word);
        bool is_joined = before > 0 && unit_of_word(joined).quantity != TW_QUANTITIES;
        if (!is_joined)
            snprintf(joined, WORD_BYTES, "%s", word);
        tw_meaning unit = unit_of_word(joined);
        found[unit.quantity].unit = unit.unit;
        /* "Channel A", "Temperature min" and the connector "J1" have no unit in them. */
        bool is_label = (start > name && start[-1] == ' ' && (!word[1] || is_aside(word))) ||
                        (IS_AMONG(word, "j") && isdigit((unsigned char)*rest));
        if (unit.quantity != TW_QUANTITIES &&
            (!is_label || (is_joined && unit.quantity == TW_ENERGY)))
            measured = unit.quantity;
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            int rank = 1 + tw_find_word(keywords[quantity], word);
            if (rank > 0 && (named == TW_QUANTITIES || (word[1] && quantity == TW_TIME)))
                named = quantity;
            found[quantity].rank = rank > found[quantity].rank ? rank : found[quantity].rank;
            if (rank > 0)
                *joined = '\0'; /* The U of "U/V" is no prefix. */
        }
    }
    /* People mix up two of the words, as in "Power used (kWh)" and "Energy meter (W)". */
    if (named == TW_QUANTITIES || found[measured].rank || measured == TW_ENERGY ||
        (named == TW_ENERGY && measured == TW_POWER))
        named = measured;
    return (tw_meaning){named, found[named].unit, .rank = found[named].rank};
}

tw_meaning tw_meaning_of_name(const char *name) {
    tw_meaning meaning = identify(name);
    bool is_bare = !strpbrk(name, "0123456789");
    bool is_total = false;
    bool is_ruled_out = false;
    bool follows_amperes = false;
    char word[WORD_BYTES];
    while (take_word(&name, word)) {
        /* A quantity's letter may come first, as in "Vset". With an hour, amperes are a charge. */
        const char *stem = word + (strchr("iuvpIUVP", *word) != NULL);
        meaning.is_mains |= IS_AMONG(word, "factor", "pf", "apparent", "reactive");
        is_ruled_out |= meaning.is_mains || is_aside(word) || is_aside(stem) ||
                        (meaning.quantity == TW_VOLTAGE && IS_AMONG(stem, "shunt")) ||
                        (follows_amperes && unit_of_word(word).unit == HOUR_SECONDS);
        follows_amperes = unit_of_word(word).quantity == TW_CURRENT;
        is_total |= IS_AMONG(word, "total");
        is_bare &= identify(word).quantity == meaning.quantity;
    }
    /* A total outranks a bare "Power", and that outranks "GPU power", which may be one of several.
     */
    int standing = is_total ? 2 : is_bare;
    if (meaning.quantity == TW_TIME)
        standing = meaning.rank < TOP_TIME_RANK ? meaning.rank : TOP_TIME_RANK;
    meaning.rank = is_ruled_out && meaning.quantity != TW_TIME
                       ? 0
                       : 1 + 2 * standing + (standing > 0 && meaning.unit != 0);
    return meaning;
}

tw_meaning tw_meaning_of_unit(const char *text) {
    char word[WORD_BYTES];
    char more[WORD_BYTES];
    bool is_alone =
        !strpbrk(text, "0123456789") && take_word(&text, word) && !take_word(&text, more);
    return unit_of_word(is_alone ? word : "");
}
