/* The spectrometer's operator where it has a dispersion.
 *
 * A transform's frames are summed into cells: one for its part of each integration that it touches.
 * A cell is laid out as the partial of a plain unit, so the same combiner makes the spectra.
 */
#ifndef TW_RADIO_POWER_DEDISPERSED_H
#define TW_RADIO_POWER_DEDISPERSED_H

#include "radio/power/spectrometer.h"

/* In place of tw_spectrometer_plan(). */
twite_status tw_dedispersed_plan(twite_spectrometer *self);

#endif
