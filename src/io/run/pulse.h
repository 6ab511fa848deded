/* What is done to folded profiles: aligning their channels, and finding the pulse in their sum. */
#ifndef TW_IO_RUN_PULSE_H
#define TW_IO_RUN_PULSE_H

#include "core/memory.h"
#include "twite/fft.h"
#include "twite/io.h"

/* Turns profiles by any fraction of a bin, through their harmonics. All zeros can be freed. */
typedef struct tw_rotator {
    size_t bins;
    twite_fft_plan *plans[2]; /* Forward, and back. */
    twite_fft_workspace *workspaces[2];
    float *harmonics;
} tw_rotator;

twite_status tw_rotator_init(tw_rotator *self, size_t bins);
void tw_rotator_free(tw_rotator *self);

/* Of the bins that are not NaN; 0 if there is none. */
double tw_mean_of_profile(const float *profile, size_t bins);

/* `filled` gets the profile with its mean for each NaN. `advanced` gets it so many turns earlier,
 * with NaN for the nearest bin to each that was NaN. */
void tw_advance_profile(const tw_rotator *self, const float *profile, double turns, float *filled,
                        float *advanced);

/* Adds a channel of a block to `sums`, as its total power over its mean, less 1. So the bandpass
 * does not weigh the channels. Each bin is multiplied by the frames that the channel has, which it
 * returns. A channel that lacks over a quarter of its bins is left out. */
double tw_add_relative_profile(const twite_axes *axes, const twite_block *block, size_t channel,
                               double *sums);

/* Sets the result's `snr`, `peak_phase` and `width`. The profile is a sum of relative ones, and
 * `weight` is their frames over the streams in each. `room` has as many doubles as the profile. */
void tw_find_pulse(const double *profile, size_t bins, double weight, double *room,
                   twite_result *result);

#endif
