/* A look at an integration of all frames before it ends. */
#ifndef TW_RADIO_POWER_PREVIEW_H
#define TW_RADIO_POWER_PREVIEW_H

#include "twite/spectrometer.h"

/* Gives `sink` the mean so far, if there is a frame, and changes no result. It follows a flush, or
 * a failure of the source or the device. */
twite_status tw_spectrometer_preview(const twite_spectrometer *self, twite_spectrum_sink *sink,
                                     void *context);

#endif
