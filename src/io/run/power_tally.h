/* Counts what was lost or flagged in the spectra of one tuning, and says what the user should know.
 */
#ifndef TW_IO_RUN_POWER_TALLY_H
#define TW_IO_RUN_POWER_TALLY_H

#include "io/run/output.h"
#include "io/write/gap_filler.h"

/* It starts as all zeros. */
typedef struct tw_power_tally {
    uint64_t lost_frames, flags_raised;
    uint64_t valid_frames[TW_MOST_STREAMS]; /* Each summed over the coarse channels. */
    uint64_t gapped_spectra;                /* Those in which some input had no valid frame. */
    double fixed_noise_share;               /* The highest that was seen. */
    float checked_peak;
} tw_power_tally;

/* The share of the inputs' frames that were valid. */
float tw_weight_of(const twite_spectrum *spectrum);

/* It also tells the output whether there has been a valid frame. */
void tw_power_tally_add(tw_power_tally *self, tw_output *output, const twite_spectrum *spectrum);

/* As an output kind's `conclude`. */
void tw_power_tally_conclude(const tw_power_tally *self, const tw_output *output,
                             const tw_gap_filler *filler, twite_result *result, const char *name);

#endif
