#include "app/energy/log/cells.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "core/integer.h"
#include "io/text/number.h"
#include "io/text/text.h"

enum { HOUR_SECONDS = 3600, DAY_SECONDS = 86400, LONGEST_VALUE = 127 };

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
    next += strcspn(next, " \t");
    bool goes_on =
        *next == ' ' &&
        (next[1] == '(' || next[1] == '[' ||
         (next - word == 10 && fnmatch("[0-9]*[-/.]??[-/.]*[0-9] [0-9][0-9]:*", word, 0) == 0));
    return goes_on ? next + 1 + strcspn(next + 1, " \t") : next;
}

void tw_split_cells(char *line, char separator, tw_cells *cells) {
    const char *padding = separator == '\t' ? " " : " \t";
    bool is_last = false;
    for (cells->count = 0; !is_last && cells->count < TW_MOST_CELLS;) {
        char *cell = line + strspn(line, padding);
        if (separator == ' ' && !*cell)
            return;
        cells->list[cells->count++] = cell;
        char *rest = *cell == '"' ? unquote(cell) : cell;
        char *end = separator == ' ' ? end_of_word(cell, rest) : strchrnul(rest, separator);
        is_last = !*end;
        line = end + 1;
        while (end > rest && strchr(padding, end[-1]))
            end--;
        *end = '\0';
    }
}

bool tw_line_is_all_numbers(const char *line) {
    return strpbrk(line, TW_DIGITS) && !line[strspn(line, TW_DIGITS "+-.:/eE" TW_CELL_BORDERS)];
}

bool tw_cell_is_blank(const char *cell) {
    static const char *const words[] = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", NULL};
    return tw_find_word(words, cell) >= 0;
}

const char *tw_cell_number(const char *cell, double *value) {
    char number[LONGEST_VALUE + 1];
    size_t length = tw_min(strspn(cell, TW_DIGITS "+-.,eE"), LONGEST_VALUE);
    for (size_t i = 0; i < length; i++)
        number[i] = (char)(cell[i] == ',' ? '.' : cell[i]);
    number[length] = '\0';
    /* These bounds are far beyond any log, and keep products and quotients of values finite. */
    if (!tw_parse_decimal(number, value) || fabs(*value) > 1e30)
        return NULL;
    *value = fabs(*value) < 1e-30 ? 0 : *value;
    return cell + length;
}

/* Reads h:mm:ss[.fraction] or mm:ss.fraction, or h:mm where a date, AM or PM shows that to be
 * meant. strptime() would take neither a fraction nor a stopwatch's hours past 23. */
static bool read_clock(const char *text, tw_log_time *time) {
    int fields = 0;
    bool has_fraction = false;
    do {
        const char *start = text + (fields > 0);
        double field = 0;
        text = tw_cell_number(start, &field);
        if (!text || has_fraction || *start == '-' || (fields > 0 && field >= 61))
            return false;
        has_fraction = start + strspn(start, TW_DIGITS) < text;
        time->seconds = 60 * time->seconds + field;
    } while (++fields < 3 && *text == ':');
    int half = tw_find_word((const char *const[]){"am", "pm", NULL}, text + (*text == ' '));
    bool is_time_of_day = time->form == TW_TIME_DATED_CLOCK || half >= 0;
    time->lap = fields == 2 && has_fraction ? HOUR_SECONDS : DAY_SECONDS;
    time->seconds *= fields == 2 && !has_fraction ? 60 : 1;
    if (half >= 0)
        time->seconds = fmod(time->seconds, 12 * HOUR_SECONDS) + half * 12 * HOUR_SECONDS;
    return (half >= 0 || !*text) &&
           (fields == 3 || (fields == 2 && has_fraction != is_time_of_day));
}

/* Returns what follows the date, or NULL if there is none. */
static const char *read_date(const char *text, double days[TW_DATE_ORDERS]) {
    /* %C%y is a year of four digits, where %Y may have two. */
    static const char *const formats[] = {"%C%y-%m-%d", "%C%y/%m/%d", "%C%y.%m.%d", "%d.%m.%Y",
                                          "%d/%m/%Y",   "%d-%m-%Y",   "%m/%d/%Y",   "%m-%d-%Y",
                                          "%y/%m/%d",   "%y-%m-%d",   "%y.%m.%d"};
    const char *rest = NULL;
    days[0] = days[1] = days[2] = NAN;
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        struct tm date = {0};
        const char *end = strptime(text, formats[i], &date);
        int day_of_month = date.tm_mday;
        date.tm_year += date.tm_year + 1900 < 100 ? 2000 : 0;
        double seconds = end ? (double)timegm(&date) : 0;
        /* timegm() moves a day that its month lacks into the next month. */
        if (end && strspn(end, TW_DIGITS) == 0 && date.tm_mday == day_of_month) {
            days[formats[i][1] == 'y' ? 2 : formats[i][1] == 'm'] = seconds / DAY_SECONDS;
            rest = end + strspn(end, "T, ");
        }
    }
    return rest;
}

bool tw_cell_time(const char *date, const char *cell, tw_log_time *time) {
    char text[LONGEST_VALUE + 1];
    *time = (tw_log_time){.form = TW_TIME_NUMBER};
    const char *rest = date ? NULL : tw_cell_number(cell, &(double){0});
    if (!strchr(cell, ':'))
        return rest && !*rest;
    if (snprintf(text, sizeof text, "%s%s%s", date ? date : "", date ? " " : "", cell) >
        LONGEST_VALUE)
        return false;
    time->form = TW_TIME_INSTANT;
    if (tw_utc_parse(text, &time->instant))
        return true;
    time->form = date || !rest || *rest != ':' ? TW_TIME_DATED_CLOCK : TW_TIME_CLOCK;
    const char *clock = time->form == TW_TIME_CLOCK ? text : read_date(text, time->days);
    return clock && read_clock(clock, time);
}
