/* Numbers as people write them. Each parser takes the whole text, or returns false. */
#ifndef TW_IO_TEXT_NUMBER_H
#define TW_IO_TEXT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* A finite decimal number, with or without an exponent. */
bool tw_parse_decimal(const char *text, double *value);

/* These take an SI prefix, and a unit, in any letter case. "m" is mega but for times. */
bool tw_parse_hertz(const char *text, double *hertz);     /* 1G, 800MHz, 2.4 MS/s */
bool tw_parse_seconds(const char *text, double *seconds); /* 0.5, 10ms, 64us, 2min */
bool tw_parse_count(const char *text, uint64_t *count);   /* 8, 8.0, 1e6, 1G, 256Ki */

/* With a prefix from k up, and perhaps `unit`: 2.4G, 64KiB. */
bool tw_parse_amount(const char *text, const char *unit, double *amount);

/* In a header: no prefix or unit, but the exponent may follow a D, as Fortran and FITS have it. */
bool tw_parse_header_number(const char *text, double *value);
bool tw_parse_header_count(const char *text, uint64_t *count);

/* Degrees or hours as [-]d:m:s, with colons or spaces, or as one decimal number. */
bool tw_parse_sexagesimal(const char *text, double *value);

/* Text that lasts to the end of the statement that asks for it. */
typedef struct tw_phrase {
    char text[64];
} tw_phrase;

/* As "1.42 GHz", to `digits` significant digits. */
tw_phrase tw_with_prefix(double value, int digits, const char *unit);

#endif
