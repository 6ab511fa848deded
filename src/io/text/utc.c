#include "io/text/utc.h"

#include <ctype.h>
#include <erfa.h>
#include <erfam.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "io/text/number.h"
#include "io/text/text.h"

static const double mjd_of_year_10000 = 2973484;

/* ERFA returns 1 for a year past its table of leap seconds, which is no reason to refuse it. */
static bool accepted(int erfa_status) {
    return erfa_status == 0 || erfa_status == 1;
}

static bool from_julian(double whole, double part, tw_utc *instant) {
    double days = floor(part);
    *instant = (tw_utc){whole - ERFA_DJM0 + days, part - days};
    return instant->day >= 0 && instant->day < mjd_of_year_10000;
}

static bool take_digits(const char **text, int fewest, int most, int *value) {
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)**text); count++, (*text)++)
        *value = *value * 10 + (**text - '0');
    return count >= fewest;
}

static bool take_one_of(const char **text, const char *characters) {
    bool found = **text && strchr(characters, **text);
    *text += found;
    return found;
}

/* Two digits, or one after a separator. */
static bool take_field(const char **text, const char *separators, int *value) {
    return take_digits(text, take_one_of(text, separators) ? 1 : 2, 2, value);
}

static double take_fraction(const char **text) {
    double fraction = 0;
    double place = 1;
    for (; isdigit((unsigned char)**text); (*text)++) {
        place /= 10;
        fraction += (**text - '0') * place;
    }
    return fraction;
}

static bool take_clock(const char **text, int *hour, int *minute, double *second) {
    if (!take_digits(text, 1, 2, hour) || !take_field(text, ":", minute))
        return false;
    int whole = 0;
    if (**text != ':' && !isdigit((unsigned char)**text))
        return true;
    if (!take_field(text, ":", &whole))
        return false;
    *second = whole + (take_one_of(text, ".,") ? take_fraction(text) : 0);
    return *hour < 24 && *minute < 60;
}

static bool parse_zone(const char *text, int *minutes_east) {
    text += strspn(text, " ");
    if (tw_find_word((const char *const[]){"", "Z", "UTC", "UT", "GMT", NULL}, text) >= 0)
        return true;
    int sign = *text == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(&text, "+-") || !take_digits(&text, 2, 2, &hours) ||
        (*text && !take_field(&text, ":", &minutes)))
        return false;
    /* Python's isoformat() + "Z" gives both, for a time that knows its zone. */
    if (hours == 0 && minutes == 0)
        take_one_of(&text, "Z");
    *minutes_east = sign * (60 * hours + minutes);
    return *text == '\0' && hours < 24 && minutes < 60;
}

bool tw_utc_parse(const char *text, tw_utc *instant) {
    enum { DAY_MINUTES = 24 * 60 };
    int year = 0;
    int month = 0;
    int day = 0;
    int hour = 0;
    int minute = 0;
    int minutes_east = 0;
    double second = 0;
    if (!take_digits(&text, 4, 4, &year) || !take_field(&text, "-/", &month) ||
        !take_field(&text, "-/", &day))
        return false;
    if (take_one_of(&text, "Tt -_") && !take_clock(&text, &hour, &minute, &second))
        return false;
    double whole = 0;
    double part = 0;
    if (hour >= 24 || minute >= 60 || !parse_zone(text, &minutes_east) ||
        eraCal2jd(year, month, day, &whole, &part) != 0)
        return false;

    /* A zone shifts the clock, not elapsed time: a leap second stays second 60. */
    int minutes = 60 * hour + minute - minutes_east + DAY_MINUTES;
    int days_later = minutes / DAY_MINUTES - 1;
    minutes %= DAY_MINUTES;
    return eraJd2cal(whole, part + days_later, &year, &month, &day, &part) == 0 &&
           accepted(eraDtf2d("UTC", year, month, day, minutes / 60, minutes % 60, second, &whole,
                             &part)) &&
           from_julian(whole, part, instant);
}

bool tw_utc_parse_mjd(const char *text, tw_utc *instant) {
    double mjd = 0;
    if (!tw_parse_decimal(text, &mjd))
        return false;
    int day = 0;
    if (take_digits(&text, 1, 7, &day) && take_one_of(&text, ".")) {
        double fraction = take_fraction(&text);
        if (*text == '\0')
            return from_julian(ERFA_DJM0 + day, fraction, instant);
    }
    return from_julian(ERFA_DJM0, mjd, instant);
}

bool tw_utc_add(tw_utc *instant, double seconds) {
    double whole = 0;
    double part = 0;
    double days = trunc(seconds / ERFA_DAYSEC);
    return fabs(days) < mjd_of_year_10000 &&
           accepted(eraUtctai(ERFA_DJM0 + instant->day, instant->fraction, &whole, &part)) &&
           accepted(eraTaiutc(whole + days, part + (seconds - days * ERFA_DAYSEC) / ERFA_DAYSEC,
                              &whole, &part)) &&
           from_julian(whole, part, instant);
}

double tw_utc_seconds_between(tw_utc from, tw_utc to) {
    double wholes[2] = {0, 0};
    double parts[2] = {0, 0};
    eraUtctai(ERFA_DJM0 + from.day, from.fraction, &wholes[0], &parts[0]);
    eraUtctai(ERFA_DJM0 + to.day, to.fraction, &wholes[1], &parts[1]);
    return (wholes[1] - wholes[0] + (parts[1] - parts[0])) * ERFA_DAYSEC;
}

char *tw_utc_format(tw_utc instant, int decimals, char text[TW_UTC_TEXT_BYTES]) {
    int year = 0;
    int month = 0;
    int day = 0;
    int clock[4] = {0};
    eraD2dtf("UTC", decimals, ERFA_DJM0 + instant.day, instant.fraction, &year, &month, &day,
             clock);
    snprintf(text, TW_UTC_TEXT_BYTES, "%04d-%02d-%02dT%02d:%02d:%02d.%0*dZ", year, month, day,
             clock[0], clock[1], clock[2], decimals, clock[3]);
    return text;
}

bool tw_utc_from_unix(double seconds, tw_utc *instant) {
    enum { MJD_OF_1970 = 40587, UNIX_DAY_SECONDS = 86400 };
    *instant = (tw_utc){.day = MJD_OF_1970 + floor(seconds / UNIX_DAY_SECONDS)};
    return seconds < 1e11 && tw_utc_add(instant, fmod(seconds, UNIX_DAY_SECONDS));
}

tw_utc tw_utc_now(void) {
    struct timespec now;
    tw_utc instant;
    clock_gettime(CLOCK_REALTIME, &now);
    tw_utc_from_unix((double)now.tv_sec + 1e-9 * (double)now.tv_nsec, &instant);
    return instant;
}
