/* What the files of libtwite-fits.so share. */
#ifndef TW_IO_CONTAINER_FITS_MODULE_H
#define TW_IO_CONTAINER_FITS_MODULE_H

#include <stdbool.h>

#include "io/container/fits.h"

/* NULL for a status of 0. The text lasts until the thread's next call. */
const char *tw_fits_cause(int status);

#endif
