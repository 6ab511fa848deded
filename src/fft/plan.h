/* A plan: a sweep for each transformed dimension. */
#ifndef TW_FFT_PLAN_H
#define TW_FFT_PLAN_H

#include "fft/layout.h"
#include "fft/q15/batch.h"
#include "fft/sweep.h"

struct twite_fft_plan {
    const tw_line *only_line;   /* Where one line is all there is to do. */
    tw_line_kernel only_kernel; /* And that line's. */
    tw_span input_span, output_span;
    tw_scratch_sizes sizes;
    const char *not_in_place;
    tw_q15_batch *fixed; /* Or NULL. A plan that has it has no sweeps. */
    size_t sweep_count;
    tw_sweep *sweeps;
    /* A real inverse in several dimensions does all but its last sweep in so much of the stack,
     * which spares its input. */
    size_t middle_bytes;
    size_t useful_threads;
    const char *text;
    tw_arena arena;
};

/* `plan` is all zeros. Its arena is to be freed even on failure. */
twite_status tw_fft_plan_init(twite_fft_plan *plan, const tw_fft_layout *layout, tw_isa isa);

void tw_fft_plan_run(const twite_fft_plan *plan, const char *input, char *output,
                     const tw_scratch *scratch);

#endif
