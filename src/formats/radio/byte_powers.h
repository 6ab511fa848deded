/* Powers in 8 bits, with one gain for a whole file. */
#ifndef TW_FORMATS_RADIO_BYTE_POWERS_H
#define TW_FORMATS_RADIO_BYTE_POWERS_H

#include "formats/radio/spectra.h"

/* Rounds the writer's row, which has no NaN, into its bytes, and counts those that saturate. A
 * power becomes gain x value, and a signed product 128 + gain x value / 2. A gain of 0 is replaced
 * by one that suits the first row with any power. */
twite_status tw_round_powers(tw_spectra_writer *writer);

#endif
