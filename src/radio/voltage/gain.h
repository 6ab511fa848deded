/* Chooses the gain that fits complex spectra into 8 bits. */
#ifndef TW_RADIO_VOLTAGE_GAIN_H
#define TW_RADIO_VOLTAGE_GAIN_H

#include "radio/voltage/rows.h"

/* Magnitudes are binned by the upper bits of their floats, less the sign: to 0.8% or better. */
enum { TW_DROPPED_BITS = 16, TW_MAGNITUDE_BINS = 1 << (31 - TW_DROPPED_BITS) };

typedef struct tw_magnitudes {
    size_t count;
    double total_power, peak_power;
    uint32_t bins[TW_MAGNITUDE_BINS];
} tw_magnitudes;

/* From rows of floats at a gain of 1. Blank ones are left out; if they all are, the gain is 1.
 * `seen` is room for the work. */
double tw_choose_gain(tw_magnitudes *seen, const tw_frame_shape *shape, double sample_scale,
                      const float *rows, size_t count);

#endif
