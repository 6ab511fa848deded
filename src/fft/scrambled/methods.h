/* The ways through a scrambled transform. An init completes a plan that has its kernels, its length
 * and whether it is real. */
#ifndef TW_FFT_SCRAMBLED_METHODS_H
#define TW_FFT_SCRAMBLED_METHODS_H

#include "fft/scrambled/plan.h"

twite_status tw_two_pass_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots);
void tw_two_pass_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                     tw_prefetch *prefetch);

bool tw_depth_first_takes(const tw_scrambled *plan);
twite_status tw_depth_first_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots);
void tw_depth_first_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                        tw_prefetch *prefetch);

/* Half the length, if it is real. */
static inline size_t tw_scrambled_points(const tw_scrambled *plan) {
    return plan->real ? plan->length / 2 : plan->length;
}

/* The entry, as the first stage of its column. */
static inline tw_column_start tw_scrambled_start(const tw_scrambled *plan) {
    size_t groups = plan->entry_groups;
    return plan->real ? (tw_column_start){2 * groups, 1, groups - 1, NULL}
                      : (tw_column_start){groups, 0, groups, NULL};
}

#endif
