/* What libtwite-fits.so offers. It alone links cfitsio, and it calls nothing of Twite's. */
#ifndef TW_IO_CONTAINER_FITS_H
#define TW_IO_CONTAINER_FITS_H

#include "twite/io.h"

typedef struct tw_psrfits_header {
    const twite_axes *axes; /* They outlast the file. Profiles make it one of fold mode. */
    size_t bits, row_spectra;
    double start_seconds; /* Into the day. */
    const char *date, *polarisation, *software;
} tw_psrfits_header;

typedef struct tw_psrfits_row {
    double seconds;
    double offset; /* From the start, of its middle or its epoch. */
    double period;
    size_t spectra; /* That are not padding. */
    float *weights, *offsets, *scales;
    void *codes; /* Packed bytes, or int16_t in fold mode. */
} tw_psrfits_row;

/* The calls return NULL, or the cause of their failure. A file must be closed even then. */
typedef struct tw_fits_module {
    /* `path` is a FITS file with nothing in it. */
    const char *(*create)(const char *path, const tw_psrfits_header *header, void **file);
    /* The row can be read from then on. */
    const char *(*write_row)(void *file, const tw_psrfits_row *row);
    const char *(*close)(void *file);
} tw_fits_module;

#define TW_FITS_ENTRY "twite_fits_module_1"

#endif
