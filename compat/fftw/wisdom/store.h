/* Twite has no use for wisdom, but programs export theirs over the file that they imported. So what
 * is imported is kept and given back. Nothing else is ever written: FFTW accepts only wisdom that
 * bears the signature of its own build. */
#ifndef TW_FFTW_WISDOM_STORE_H
#define TW_FFTW_WISDOM_STORE_H

#include <stdbool.h>

#include "twite/fft.h"
#include "wisdom/text.h"

/* In rising order of how likely it is that an export overwrites it. */
typedef enum tw_wisdom_origin {
    TW_WISDOM_FROM_SYSTEM,
    TW_WISDOM_FROM_STRING,
    TW_WISDOM_FROM_STREAM
} tw_wisdom_origin;

/* Blank input succeeds, since that is what we export when we hold nothing. */
bool tw_wisdom_import(twite_precision precision, tw_wisdom_reader *read, void *source,
                      tw_wisdom_origin origin);

/* The wisdom of one build, that of the last import of the highest origin, or "". The
 * caller frees it. NULL if memory ran out. */
char *tw_wisdom_export(twite_precision precision);

/* Adds to the wisdom in a file, and never takes any away. False if ours could not be saved. */
bool tw_wisdom_export_to_path(twite_precision precision, const char *path);

void tw_wisdom_forget(twite_precision precision);

/* A tw_wisdom_reader for a FILE. */
int tw_wisdom_read_file(void *file);

#endif
