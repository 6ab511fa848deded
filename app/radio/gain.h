/* Chooses the gain that fits complex spectra into 8 bits. */
#ifndef TW_APP_RADIO_GAIN_H
#define TW_APP_RADIO_GAIN_H

#include "radio/voltage/channelizer.h"

/* Whether a row of `channels` pairs is lost or all zeros, and so is stored alike at any gain. */
bool tw_row_is_blank(const float *row, size_t channels);

/* From rows that a channelizer with these options made at a gain of 1. Blank ones are left out; if
 * they all are, the gain is 1. */
twite_status tw_choose_gain(const tw_channelizer_options *options, const float *rows, size_t count,
                            double *gain);

#endif
