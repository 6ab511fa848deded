/* Puts the frames of a VDIF file in order of time. */
#ifndef TW_FORMATS_RADIO_VDIF_ORDER_H
#define TW_FORMATS_RADIO_VDIF_ORDER_H

#include "formats/radio/vdif_frame.h"

/* It follows the survey. */
twite_status tw_vdif_start_order(tw_radio_file *file);

/* The format's `next`. It leaves the frames of the stretch in the table and the input's buffer. */
twite_status tw_vdif_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);

#endif
