/* Powers as integers: in 8 bits with one gain that the user gives, or in 2 to 16 with a scale for
 * each channel. */
#ifndef TW_IO_WRITE_BYTE_POWERS_H
#define TW_IO_WRITE_BYTE_POWERS_H

#include "io/write/writer.h"

/* Each takes a row in the file's order, and writes it now or later. `marked` has NaN where `filled`
 * has a stand-in. They count the values that clip, and the powers that underflow: those whose noise
 * is under half a step. */

/* A power becomes gain x value, and a signed product 128 + gain x value / 2. */
twite_status tw_write_at_gain(tw_spectra_writer *writer, const float *filled);

/* A code stands for offset + scale x code. The side file, if it is open, gets a row of spectrum,
 * product, channel, offset and scale whenever those of a channel are set. */
twite_status tw_write_scaled(tw_spectra_writer *writer, const float *marked, const float *filled);

/* Writes the rows that tw_write_scaled() holds back, and frees its memory. */
twite_status tw_finish_scaled(tw_spectra_writer *writer);

/* Makes the side file's header count its rows. */
twite_status tw_count_scales(tw_spectra_writer *writer);

#endif
