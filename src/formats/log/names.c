#include "formats/log/names.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "core/integer.h"
#include "formats/text.h"

enum { WORD_BYTES = 32, UNIT_RANK = 1, TOTAL_RANK = 16, HOUR_SECONDS = 3600 };

const char *const tw_quantity_names[] = {"time", "power", "current", "voltage"};

static const tw_meaning nothing = {TW_QUANTITIES, 0, 0};

/* Of two that start alike, the longer comes first. */
static const struct {
    const char *word;
    tw_quantity quantity;
    int rank;
} keywords[] = {{"timestamp", TW_TIME, 6},  {"datetime", TW_TIME, 6}, {"date", TW_TIME, 2},
                {"time", TW_TIME, 8},       {"elapsed", TW_TIME, 8},  {"t", TW_TIME, 4},
                {"power", TW_POWER, 4},     {"pwr", TW_POWER, 4},     {"p", TW_POWER, 2},
                {"current", TW_CURRENT, 4}, {"curr", TW_CURRENT, 4},  {"i", TW_CURRENT, 2},
                {"voltage", TW_VOLTAGE, 4}, {"u", TW_VOLTAGE, 2}};

/* Nobody logs megawatts, so M is milli too. */
static const struct {
    const char *name;
    double factor;
} prefixes[] = {{"", 1},     {"m", 1e-3},    {"milli", 1e-3}, {"u", 1e-6},  {"micro", 1e-6},
                {"n", 1e-9}, {"nano", 1e-9}, {"k", 1e3},      {"kilo", 1e3}};

static const char *const unit_words[TW_QUANTITIES][6] = {
    [TW_TIME] = {"s", "sec", "secs", "second", "seconds"},
    [TW_POWER] = {"w", "watt", "watts"},
    [TW_CURRENT] = {"a", "amp", "amps", "ampere", "amperes"},
    [TW_VOLTAGE] = {"v", "volt", "volts"}};

static tw_meaning unit_of_word(const char *word) {
    if (tw_find_word((const char *const[]){"min", "minute", "minutes", NULL}, word) >= 0)
        return (tw_meaning){TW_TIME, 60, UNIT_RANK};
    if (tw_find_word((const char *const[]){"h", "hour", "hours", NULL}, word) >= 0)
        return (tw_meaning){TW_TIME, HOUR_SECONDS, UNIT_RANK};
    for (size_t i = 0; i < TW_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i].name);
        if (strncmp(word, prefixes[i].name, length) != 0)
            continue;
        for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
            if (tw_find_word(unit_words[quantity], word + length) >= 0)
                return (tw_meaning){quantity, prefixes[i].factor, UNIT_RANK};
        }
    }
    return nothing;
}

/* The micro sign in UTF-8 or Latin-1, or the Greek letter. */
static size_t length_of_micro(const char *text) {
    if (strncmp(text, "\xC2\xB5", 2) == 0 || strncmp(text, "\xCE\xBC", 2) == 0)
        return 2;
    return *text == '\xB5';
}

static bool is_letter(const char *text) {
    return isalpha((unsigned char)*text) || length_of_micro(text);
}

/* Copies the next run of letters in lower case. Returns where it starts, or NULL at the end. */
static const char *take_word(const char **text, char word[WORD_BYTES]) {
    while (**text && !is_letter(*text))
        ++*text;
    const char *start = *text;
    size_t length = 0;
    while (is_letter(*text)) {
        size_t micro = length_of_micro(*text);
        if (length < WORD_BYTES - 1)
            word[length++] = (char)(micro ? 'u' : tolower((unsigned char)**text));
        *text += micro ? micro : 1;
    }
    word[length] = '\0';
    return length ? start : NULL;
}

/* A unit may follow a whole keyword at once, as in "powerW". */
static tw_meaning keyword_of_word(const char *word) {
    for (size_t i = 0; i < TW_COUNT(keywords); i++) {
        size_t length = strlen(keywords[i].word);
        if (strncmp(word, keywords[i].word, length) != 0)
            continue;
        tw_meaning unit = length > 1 ? unit_of_word(word + length) : nothing;
        if (!word[length] || unit.quantity == keywords[i].quantity)
            return (tw_meaning){keywords[i].quantity, unit.unit, keywords[i].rank};
    }
    return nothing;
}

/* A prefix can stand apart from its unit, as in "milli amps" or "m A". */
static tw_meaning unit_after(const char *previous, const char *word) {
    tw_meaning unit = unit_of_word(word);
    for (size_t i = 0; unit.unit == 1 && i < TW_COUNT(prefixes); i++) {
        if (strcmp(previous, prefixes[i].name) == 0)
            unit.unit = prefixes[i].factor;
    }
    return unit;
}

tw_meaning tw_meaning_of_name(const char *name) {
    tw_meaning named = nothing;
    tw_meaning measured = nothing;
    double units[TW_QUANTITIES + 1] = {0};
    int ranks[TW_QUANTITIES + 1] = {0};
    int bonus = 0;
    char word[WORD_BYTES];
    char previous[WORD_BYTES] = "";
    const char *rest = name;
    for (const char *start; (start = take_word(&rest, word));) {
        tw_meaning keyword = keyword_of_word(word);
        tw_meaning unit = keyword.unit != 0 ? keyword : unit_after(previous, word);
        if (keyword.rank > named.rank)
            named = keyword;
        if (keyword.rank > ranks[keyword.quantity])
            ranks[keyword.quantity] = keyword.rank;
        if (unit.unit != 0)
            units[unit.quantity] = unit.unit;
        /* The A of "Channel A" is no unit, and neither is the min of "Temperature min". */
        bool stands_apart = start > name && start[-1] == ' ';
        if (unit.unit != 0 && !(stands_apart && (!word[1] || strcmp(word, "min") == 0)))
            measured = unit;
        if (strcmp(word, "total") == 0)
            bonus = TOTAL_RANK;
        /* The U of "U/V" is no prefix. */
        snprintf(previous, sizeof previous, "%s",
                 keyword.rank && tolower((unsigned char)*start) == 'u' ? "" : word);
    }
    /* The unit says which keyword is meant, as in "Current power (W)". */
    if (ranks[measured.quantity])
        named = (tw_meaning){measured.quantity, 0, ranks[measured.quantity]};
    tw_meaning meaning = named.rank ? named : (tw_meaning){measured.quantity, 0, 0};
    meaning.unit = units[meaning.quantity];
    meaning.rank += bonus + (meaning.unit != 0 ? UNIT_RANK : 0);
    return meaning;
}

/* A quantity's letter may come first, as in "Vset". */
static bool is_among(const char *const *words, const char *word) {
    return tw_find_word(words, word) >= 0 ||
           (strchr("iuvp", *word) && tw_find_word(words, word + 1) >= 0);
}

tw_role tw_role_of_name(const char *name, tw_quantity quantity) {
    static const char *const of_mains[] = {"factor", "pf", "apparent", "reactive", NULL};
    static const char *const asides[] = {"limit",  "set",     "setpoint", "setting",
                                         "offset", "range",   "max",      "maximum",
                                         "min",    "minimum", "peak",     NULL};
    static const char *const shunt[] = {"shunt", NULL};
    bool is_bare = !strpbrk(name, "0123456789");
    bool is_total = false;
    bool is_aside = false;
    bool follows_unit = false;
    char word[WORD_BYTES];
    while (take_word(&name, word)) {
        tw_meaning unit = unit_of_word(word);
        if (tw_find_word(of_mains, word) >= 0)
            return TW_ROLE_MAINS;
        is_aside = is_aside || is_among(asides, word) ||
                   (quantity == TW_VOLTAGE && is_among(shunt, word)) ||
                   (follows_unit && unit.unit == HOUR_SECONDS);
        follows_unit = unit.quantity == quantity;
        is_total = is_total || strcmp(word, "total") == 0;
        is_bare = is_bare && (follows_unit || keyword_of_word(word).quantity == quantity);
    }
    return is_aside ? TW_ROLE_ASIDE : is_total || is_bare ? TW_ROLE_WHOLE : TW_ROLE_PART;
}

tw_meaning tw_meaning_of_unit(const char *text) {
    char word[WORD_BYTES];
    char more[WORD_BYTES];
    bool has_digits = strpbrk(text, "0123456789");
    return !has_digits && take_word(&text, word) && !take_word(&text, more) ? unit_of_word(word)
                                                                            : nothing;
}
