/* From the blocks of a GUPPI RAW file to planes. */
#ifndef TW_FORMATS_RADIO_GUPPI_FETCH_H
#define TW_FORMATS_RADIO_GUPPI_FETCH_H

#include "formats/radio/guppi_blocks.h"

/* The format's `fetch`. It reads only the channels that are asked for. */
twite_status tw_guppi_fetch(const tw_radio_file *file, const twite_planes *planes);

#endif
