/* From the blocks of a GUPPI RAW file to planes. */
#ifndef TW_IO_READ_GUPPI_FETCH_H
#define TW_IO_READ_GUPPI_FETCH_H

#include "io/read/guppi/blocks.h"

/* The format's `fetch`. It reads only the channels that are asked for. */
twite_status tw_guppi_fetch(const tw_radio_file *file, const twite_planes *planes);

#endif
