/* The smooth part of a spectrum. */
#ifndef TW_IO_FIT_BANDPASS_H
#define TW_IO_FIT_BANDPASS_H

#include "io/fit/polynomial.h"

/* Replaces levels, best in dB, by a curve that follows the band but passes under a line of up to
 * about a tenth of its width. It is for pictures. Where nothing is known, it gives NaN. */
void tw_smooth_bandpass(double *levels, size_t count);

/* Fits a baseline, of the degree that it has, away from the line. Unless `line` is NULL, that is
 * the values from its first number up to its second. `*share` gets how much of the band was left
 * out. False if too little is left. */
bool tw_fit_baseline(tw_polynomial *baseline, const double *values, size_t count,
                     const size_t *line, double *share);

#endif
