/* Estimates the noise that a fixed-point transform has added to a spectrum. */
#ifndef TW_IO_RUN_FIXED_NOISE_H
#define TW_IO_RUN_FIXED_NOISE_H

#include "unpack/shape.h"

/* It starts as all zeros. */
typedef struct tw_fixed_noise {
    /* Over the floor, which is the median channel, in the worst transform that was looked at. It
     * may be several times too low. */
    double share;
    float checked_peak;
} tw_fixed_noise;

/* The spectrum starts with the powers of `planes` transforms. A NaN counts as no power. */
void tw_fixed_noise_add(tw_fixed_noise *self, const tw_frame_shape *shape,
                        const twite_spectrum *spectrum, size_t planes);

#endif
