/* How a module reads a file of spectra. */
#ifndef TW_IO_CONTAINER_READING_H
#define TW_IO_CONTAINER_READING_H

#include <stdbool.h>

#include "twite/io.h"

enum { TW_STORED_TEXT_BYTES = 256 };

/* What a header says. It starts as NaN for each real number, and as zeros otherwise. */
typedef struct tw_stored_spectra {
    uint64_t spectra, products, channels, fine_channels;
    double first_megahertz, step_megahertz; /* In the file's order. */
    double mjd, later_seconds;              /* The start is their sum. */
    double time_step;
    double ra_hours, dec_degrees;
    double dm, reference_megahertz; /* The second is 0 if they are aligned to some unknown one. */
    bool is_barycentric, has_bare_integers;
    size_t telescope_id;
    char telescope[TW_STORED_TEXT_BYTES], source[TW_STORED_TEXT_BYTES], input[TW_STORED_TEXT_BYTES];
    char ra[TW_STORED_TEXT_BYTES], dec[TW_STORED_TEXT_BYTES]; /* In place of the numbers. */
    char polarisation[TW_STORED_TEXT_BYTES];                  /* As PSRFITS names it. */
} tw_stored_spectra;

/* Channels count in the file's order. */
typedef struct tw_stored_part {
    uint64_t first;
    size_t count, first_channel, channels;
} tw_stored_part;

/* The first two return NULL, or the cause of their failure. A file must be closed even then. */
typedef struct tw_reading_module {
    const char *(*open)(const char *path, tw_stored_spectra *found, void **file);
    /* By time, product and channel. The part lies within the file. */
    const char *(*read)(void *file, tw_stored_part part, float *values);
    void (*close)(void *file);
} tw_reading_module;

#define TW_READING_ENTRY "twite_reading_module_1"

#endif
