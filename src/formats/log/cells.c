#include "formats/log/cells.h"

#include <erfa.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/integer.h"
#include "formats/text.h"

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_padding(char character, char separator) {
    return character == ' ' || (character == '\t' && separator != '\t');
}

/* Takes the quotes off a cell that starts with one. Returns what follows the closing one. */
static char *unquote(char *cell) {
    char *to = cell;
    char *from = cell + 1;
    for (; *from && (*from != '"' || *++from == '"'); from++)
        *to++ = *from;
    *to = '\0';
    return from;
}

static char *end_of_word(const char *word, char *next) {
    while (*next && !is_padding(*next, ' '))
        next++;
    if (*next != ' ')
        return next;
    bool is_date = next - word == 10 && (word[4] == '-' || word[4] == '/' || word[5] == '.');
    bool goes_on = next[1] == '(' || next[1] == '[' ||
                   (is_date && is_digit(next[1]) && is_digit(next[2]) && next[3] == ':');
    return goes_on ? next + 1 + strcspn(next + 1, " \t") : next;
}

void tw_split_cells(char *line, char separator, tw_cells *cells) {
    cells->count = 0;
    for (char *next = line; cells->count < TW_MOST_CELLS; next++) {
        while (is_padding(*next, separator))
            next++;
        if (separator == ' ' && !*next)
            return;
        char *cell = next;
        cells->list[cells->count++] = cell;
        char *rest = *cell == '"' ? unquote(cell) : cell;
        next = separator == ' ' ? end_of_word(cell, rest) : strchrnul(rest, separator);
        bool is_last = !*next;
        char *end = next;
        while (end > rest && is_padding(end[-1], separator))
            end--;
        *end = '\0';
        if (is_last)
            return;
    }
}

bool tw_cell_is_blank(const char *cell) {
    static const char *const words[] = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", NULL};
    return tw_find_word(words, cell) >= 0;
}

typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* Digits that do not fit only count places. Returns how many there were. */
static inline size_t take_digits(const char **text, decimal *number, bool are_fraction) {
    const char *start = *text;
    const char *next = start;
    uint64_t digits = number->digits;
    for (; is_digit(*next) && digits < UINT64_MAX / 10 - 1; next++)
        digits = 10 * digits + (uint64_t)(*next - '0');
    const char *unfitting = next;
    while (is_digit(*next))
        next++;
    number->digits = digits;
    number->exponent += (int)(are_fraction ? start - unfitting : next - unfitting);
    *text = next;
    return (size_t)(next - start);
}

static bool take_minus(const char **text) {
    bool minus = **text == '-';
    *text += minus || **text == '+';
    return minus;
}

static inline double value_of(decimal number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    size_t places = (size_t)(number.exponent < 0 ? -number.exponent : number.exponent);
    double power = places < TW_COUNT(powers) ? powers[places] : pow(10, (double)places);
    return number.exponent < 0 ? (double)number.digits / power : (double)number.digits * power;
}

bool tw_cell_number(const char *cell, double *value, tw_decimal_mark *mark) {
    decimal number = {0};
    bool negative = take_minus(&cell);
    bool may_be_thousands = *cell != '0';
    size_t whole = take_digits(&cell, &number, false);
    size_t fraction = 0;
    *mark = *cell == '.' ? TW_MARK_POINT : *cell == ',' ? TW_MARK_COMMA : TW_MARK_NONE;
    if (*mark != TW_MARK_NONE) {
        cell++;
        fraction = take_digits(&cell, &number, true);
    }
    if (*mark == TW_MARK_COMMA && may_be_thousands && whole > 0 && whole <= 3 && fraction == 3 &&
        !*cell)
        *mark = TW_MARK_COMMA_OR_THOUSANDS;
    if (*cell == 'e' || *cell == 'E') {
        cell++;
        decimal exponent = {0};
        int sign = take_minus(&cell) ? -1 : 1;
        if (take_digits(&cell, &exponent, false) == 0 || exponent.digits > 999)
            return false;
        number.exponent += sign * (int)exponent.digits;
    }
    *value = (negative ? -1 : 1) * value_of(number);
    return whole + fraction > 0 && !*cell && isfinite(*value);
}

bool tw_cell_clock(const char *cell, bool follows_date, double *seconds) {
    enum { NOON = 12 * 3600 };
    int fields = 0;
    for (*seconds = 0; fields == 0 || (fields < 3 && *cell == ':'); fields++) {
        cell += fields > 0;
        decimal field = {0};
        size_t length = take_digits(&cell, &field, false);
        if (length == 0 || length > 4 || (fields > 0 && field.digits > 60))
            return false;
        *seconds = 60 * *seconds + (double)field.digits;
    }
    decimal fraction = {0};
    bool has_fraction = *cell == '.' || *cell == ',';
    cell += has_fraction;
    if (has_fraction && take_digits(&cell, &fraction, true) == 0)
        return false;
    *seconds += value_of(fraction);
    cell += *cell == ' ';
    int half = tw_find_word((const char *const[]){"am", "pm", NULL}, cell);
    bool lacks_seconds = fields == 2 && !has_fraction;
    if (lacks_seconds)
        *seconds *= 60;
    if (half >= 0)
        *seconds = fmod(*seconds, NOON) + half * NOON;
    return (half >= 0 || !*cell) && fields >= 2 && (!lacks_seconds || follows_date || half >= 0);
}

bool tw_cell_lacks_hours(const char *clock) {
    return strchr(clock, ':') == strrchr(clock, ':') && strpbrk(clock, ".,");
}

static double day_number(int year, int month, int day) {
    double origin = 0;
    double days = 0;
    return eraCal2jd(year, month, day, &origin, &days) == 0 ? days : NAN;
}

const char *tw_cell_date(const char *cell, tw_log_date *date) {
    char mark = cell[strspn(cell, "0123456789")];
    int fields[3];
    if (!mark || !strchr("-./", mark))
        return NULL;
    for (size_t i = 0; i < TW_COUNT(fields); i++) {
        if (i > 0 && *cell++ != mark)
            return NULL;
        decimal field = {0};
        size_t length = take_digits(&cell, &field, false);
        if (length == 0 || length > 4)
            return NULL;
        fields[i] = (int)field.digits;
    }
    int year = fields[2] + (fields[2] < 100 ? 2000 : 0);
    if (fields[0] > 31)
        *date = (tw_log_date){{NAN, day_number(fields[0], fields[1], fields[2])}};
    else
        *date = (tw_log_date){{day_number(year, fields[1], fields[0]),
                               mark == '.' ? NAN : day_number(year, fields[0], fields[1])}};
    return isnan(date->days[0]) && isnan(date->days[1]) ? NULL : cell + strspn(cell, ", ");
}

bool tw_cell_instant(const char *cell, tw_utc *instant) {
    char iso[TW_UTC_TEXT_BYTES];
    if (!strchr(cell, ':') || strlen(cell) >= sizeof iso)
        return false;
    memcpy(iso, cell, strlen(cell) + 1);
    for (char *next = iso; (next = strpbrk(next, "/,"));)
        *next = *next == '/' ? '-' : '.';
    return tw_utc_parse(iso, instant);
}
