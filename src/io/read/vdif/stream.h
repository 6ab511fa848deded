/* Feeds the packets of a VDIF file or pipe to their reassembly. */
#ifndef TW_IO_READ_VDIF_STREAM_H
#define TW_IO_READ_VDIF_STREAM_H

#include "io/read/vdif/file.h"

/* It follows the survey. */
twite_status tw_vdif_start_stream(tw_radio_file *file);

/* The format's `next`. It leaves the stretch's packets in the input's buffer, where their positions
 * are offsets. */
twite_status tw_vdif_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

#endif
