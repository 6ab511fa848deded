/* Estimates the noise that a fixed-point transform has added to a spectrum. */
#ifndef TW_IO_RUN_FIXED_NOISE_H
#define TW_IO_RUN_FIXED_NOISE_H

#include "unpack/shape.h"

/* Over the floor, which is the median channel, in the worst of `planes` transforms' powers. It may
 * be several times too low. A NaN counts as no power. */
double tw_fixed_noise_share(const tw_frame_shape *shape, const float *powers, size_t planes);

float tw_highest_power(const float *powers, size_t count);

#endif
