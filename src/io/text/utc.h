/* Instants in UTC, with leap seconds, good to about 10 ps. */
#ifndef TW_IO_TEXT_UTC_H
#define TW_IO_TEXT_UTC_H

#include <stdbool.h>

#include "twite/io.h"

typedef twite_time tw_utc;

enum { TW_UTC_TEXT_BYTES = TWITE_TIME_TEXT_BYTES };

/* YYYY-MM-DD, then optionally 'T', ' ', '-' or '_' and hh:mm[:ss[.fraction]], then optionally 'Z',
 * "UTC" or an offset such as +02:00. ISO 8601's form without separators is read too. */
bool tw_utc_parse(const char *text, tw_utc *instant);

/* A decimal MJD, with all its digits. */
bool tw_utc_parse_mjd(const char *text, tw_utc *instant);

/* From seconds since 1970 that leave out leap seconds, 0 or more. */
bool tw_utc_from_unix(double seconds, tw_utc *instant);

/* By the computer's clock. */
tw_utc tw_utc_now(void);

/* Adds elapsed SI seconds. False if that leaves the years 1858 to 9999. */
bool tw_utc_add(tw_utc *instant, double seconds);

/* Elapsed SI seconds. */
double tw_utc_seconds_between(tw_utc from, tw_utc to);

/* As 2022-01-17T07:02:23.638315000Z, with `decimals` from 1 to 9. Returns `text`. */
char *tw_utc_format(tw_utc instant, int decimals, char text[TW_UTC_TEXT_BYTES]);

static inline double tw_utc_mjd(tw_utc instant) {
    return instant.day + instant.fraction;
}

#endif
