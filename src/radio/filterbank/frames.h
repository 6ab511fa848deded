/* The options and limits of frames, which every operator with a filter bank shares. */
#ifndef TW_RADIO_FILTERBANK_FRAMES_H
#define TW_RADIO_FILTERBANK_FRAMES_H

#include "stream/geometry.h"

/* Checks all options but those of detection, and fills in their defaults but for the threads. The
 * geometry still lacks the size of its units. */
twite_status tw_settle_frames(twite_spectrometer_options *options, tw_geometry *geometry);

#endif
