/* One dimension of a plan: a pass, and the loops and threads that take it over the whole array. */
#ifndef TW_FFT_SWEEP_H
#define TW_FFT_SWEEP_H

#include "fft/passes/pass.h"

typedef struct tw_sweep {
    const tw_pass *pass;
    size_t loop_count;
    tw_axis *loops; /* Around the dimension across, from the innermost. */
    size_t items;   /* Pieces of the pass, over all loops. */
    bool shared;    /* Whether threads may take an item each. */
} tw_sweep;

/* Transforms along axes[along]. The others have the lengths of the complex array. Raises `sizes` to
 * what the sweep needs. */
twite_status tw_sweep_init(tw_sweep *sweep, tw_planner *planner, tw_line_problem line,
                           const tw_axis *axes, size_t rank, size_t along, tw_scratch_sizes *sizes);

/* The line that is the whole sweep, or NULL. */
const tw_line *tw_sweep_only_line(const tw_sweep *sweep);

void tw_sweep_run(const tw_sweep *sweep, const char *input, char *output,
                  const tw_scratch *scratch);

#endif
