#include "io/text/number.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/text/text.h"

typedef struct scale {
    const char *name;
    double factor;
} scale;

static const scale large_prefixes[] = {
    {"", 1},        {"k", 1e3},     {"M", 1e6},     {"G", 1e9},     {"T", 1e12},
    {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {NULL, 0}};

/* The text after the number, or NULL. strtod() alone would also take hexadecimal, inf and nan. */
static const char *read_decimal(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    bool decimal = (size_t)(end - text) <= strspn(text, " +-.0123456789eE");
    return end > text && decimal && isfinite(*value) ? end : NULL;
}

static bool parse_scaled(const char *text, const scale *prefixes, const char *const *units,
                         double *value) {
    const char *suffix = read_decimal(text, value);
    if (!suffix)
        return false;
    suffix += strspn(suffix, " ");
    for (const scale *prefix = prefixes; prefix->name; prefix++) {
        size_t length = strlen(prefix->name);
        if (strncasecmp(suffix, prefix->name, length) == 0 &&
            tw_find_word(units, suffix + length) >= 0) {
            *value *= prefix->factor;
            return isfinite(*value);
        }
    }
    return false;
}

bool tw_parse_decimal(const char *text, double *value) {
    const char *end = read_decimal(text, value);
    return end && *end == '\0';
}

bool tw_parse_hertz(const char *text, double *hertz) {
    static const char *const units[] = {"", "Hz", "S/s", "sps", NULL};
    return parse_scaled(text, large_prefixes, units, hertz);
}

bool tw_parse_amount(const char *text, const char *unit, double *amount) {
    return parse_scaled(text, large_prefixes, (const char *const[]){"", unit, NULL}, amount);
}

bool tw_parse_seconds(const char *text, double *seconds) {
    static const scale prefixes[] = {{"", 1},          {"k", 1e3},       {"m", 1e-3}, {"u", 1e-6},
                                     {"\u00b5", 1e-6}, {"\u03bc", 1e-6}, {"n", 1e-9}, {NULL, 0}};
    static const scale long_units[] = {{"min", 60}, {"h", 3600}, {NULL, 0}};
    return parse_scaled(text, prefixes, (const char *const[]){"", "s", "sec", NULL}, seconds) ||
           parse_scaled(text, long_units, (const char *const[]){"", NULL}, seconds);
}

bool tw_parse_count(const char *text, uint64_t *count) {
    /* Plain digits keep all 64 bits. */
    if (*text && text[strspn(text, "0123456789")] == '\0') {
        errno = 0;
        *count = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double value = 0;
    if (!parse_scaled(text, large_prefixes, (const char *const[]){"", NULL}, &value))
        return false;
    double whole = round(value);
    if (value < 0 || whole >= 0x1p64 || fabs(value - whole) > 0x1p-50 * whole)
        return false;
    *count = (uint64_t)whole;
    return true;
}

enum { HEADER_NUMBER_BYTES = 256 };

/* Empty if the text is too long. */
static const char *with_e_exponent(const char *text, char copy[HEADER_NUMBER_BYTES]) {
    if (snprintf(copy, HEADER_NUMBER_BYTES, "%s", text) >= HEADER_NUMBER_BYTES)
        return "";
    char *exponent = strpbrk(copy, "dD");
    if (exponent)
        *exponent = 'e';
    return copy;
}

bool tw_parse_header_number(const char *text, double *value) {
    char copy[HEADER_NUMBER_BYTES];
    return tw_parse_decimal(with_e_exponent(text, copy), value);
}

bool tw_parse_header_count(const char *text, uint64_t *count) {
    char copy[HEADER_NUMBER_BYTES];
    double value = 0;
    return tw_parse_header_number(text, &value) &&
           tw_parse_count(with_e_exponent(text, copy), count);
}

bool tw_parse_sexagesimal(const char *text, double *value) {
    /* The sign belongs to the whole, also where the first field is zero. */
    double unit = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    *value = 0;
    for (int field = 0; field < 3; field++) {
        double part = 0;
        text = read_decimal(text, &part);
        if (!text || signbit(part) || (field > 0 && part > 60))
            return false;
        *value += part * unit;
        if (*text == '\0')
            return true;
        if (*text != ':' && *text != ' ')
            return false;
        text++;
        unit /= 60;
    }
    return false;
}

tw_phrase tw_with_prefix(double value, int digits, const char *unit) {
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T"};
    /* Seconds take no prefix above 1, and frequencies none above mega, as astronomers give them. */
    double most = strcmp(unit, "s") == 0 ? 0 : strcmp(unit, "Hz") == 0 ? 2 : 4;
    double thousands = value == 0 ? 0 : fmin(fmax(floor(log10(fabs(value)) / 3 + 1e-12), -3), most);
    tw_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*g %s%s", digits, value / pow(1000, thousands),
             prefixes[(int)thousands + 3], unit);
    return phrase;
}
