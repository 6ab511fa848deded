/* What FBH5 shares with a SIGPROC filterbank. */
#ifndef TW_IO_WRITE_SIGPROC_H
#define TW_IO_WRITE_SIGPROC_H

#include "io/write/writer.h"

/* PRESTO reads a string into 80 bytes, its NUL included. */
enum { TW_SIGPROC_NAME_BYTES = 80 };

/* Readers decode ASCII alone. Returns `ascii`. */
const char *tw_sigproc_name(char ascii[TW_SIGPROC_NAME_BYTES], const char *name);

/* Makes a spectrum's frequency fall. Returns `row`. */
const float *tw_reverse_channels(const twite_axes *axes, const float *restrict values,
                                 float *restrict row);

#endif
