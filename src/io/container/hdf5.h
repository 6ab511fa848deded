/* What libtwite-hdf5.so offers for writing. It alone links libhdf5, and it calls nothing of
 * Twite's.
 */
#ifndef TW_IO_CONTAINER_HDF5_H
#define TW_IO_CONTAINER_HDF5_H

#include "twite/io.h"

/* One of SIGPROC's keywords. */
typedef struct tw_hdf5_attribute {
    const char *name;
    const char *text; /* Or NULL, for the number. */
    double number;
    int is_integer;
} tw_hdf5_attribute;

typedef struct tw_fbh5_header {
    size_t products, channels;
    size_t chunk_spectra, chunk_channels;
    const tw_hdf5_attribute *attributes;
    size_t attribute_count;
} tw_fbh5_header;

/* The calls return NULL, or the cause of their failure. A file must be closed even then. */
typedef struct tw_hdf5_module {
    /* It replaces what the file holds. */
    const char *(*create)(const char *path, const tw_fbh5_header *header, void **file);
    /* The spectra can be read from then on. */
    const char *(*append)(void *file, const float *values, size_t spectra);
    const char *(*close)(void *file);
} tw_hdf5_module;

#define TW_HDF5_ENTRY "twite_hdf5_module_1"

#endif
