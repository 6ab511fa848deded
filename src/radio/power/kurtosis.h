/* Flags interference by its spectral kurtosis.
 *
 * An integration is one test. But one burst, or a slow drift in gain, would then cost an
 * integration of all frames the whole observation. So that one is also tested in parts, and falls
 * back on the mean of the parts that pass.
 */
#ifndef TW_RADIO_POWER_KURTOSIS_H
#define TW_RADIO_POWER_KURTOSIS_H

#include "radio/power/backend.h"

/* The estimator of Nita and Gary, which is 1 for Gaussian noise, for sums of so many frames. */
typedef struct tw_kurtosis_test {
    double frames;
    double spread; /* Its standard deviation; infinite if the frames are too few. */
} tw_kurtosis_test;

tw_kurtosis_test tw_kurtosis_test_of(double frames);

/* By a channel's sums of powers and of their squares. */
bool tw_kurtosis_flags(const tw_layout *layout, tw_kurtosis_test test, size_t channel, double sum,
                       double squares);

/* The state of the tests in parts is this many doubles, all zeros at the start. 0 if there are no
 * such tests. */
size_t tw_partwise_size(const tw_backend *backend);

/* Takes a unit's first `frames` frames, and leaves it as it is. */
void tw_partwise_add(const tw_backend *backend, double *state, const tw_sums *unit, size_t frames);

/* `means` are those of the whole integration, with NaN for the `flagged` ones. Where that is much
 * of the band, they become the means of the parts that pass. It starts the state anew. */
void tw_partwise_finish(const tw_backend *backend, double *state, const uint64_t *valid_frames,
                        size_t flagged, float *means);

#endif
