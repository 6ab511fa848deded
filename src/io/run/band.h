/* The part of a recording's band that an output keeps. Its engine takes only the coarse channels
 * that the part touches, and the rest is cut from each spectrum. */
#ifndef TW_IO_RUN_BAND_H
#define TW_IO_RUN_BAND_H

#include "io/run/output.h"

/* Sets the output's `recording`, `coarse`, `kept` and `is_cut`, for the reader's tuning. */
twite_status tw_choose_band(tw_output *self);

/* Sets the frequencies of the channels that are kept. */
void tw_set_frequencies(const tw_output *self, twite_axes *axes);

/* Copies the kept channels of `rows` whole rows, whose values have so many bytes. If all are kept,
 * it returns `values` and copies nothing. */
const void *tw_cut_band(const tw_output *self, const void *values, size_t rows, size_t value_bytes,
                        void *room);

#endif
