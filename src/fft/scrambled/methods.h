/* The ways through a scrambled transform, and what they share. */
#ifndef TW_FFT_SCRAMBLED_METHODS_H
#define TW_FFT_SCRAMBLED_METHODS_H

#include "fft/radices.h"
#include "fft/scrambled/plan.h"

/* Each gets a plan that has its kernels and its problem. */
typedef bool tw_method_takes(const tw_scrambled *plan);
typedef twite_status tw_method_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots);

tw_method_takes tw_depth_first_takes, tw_two_pass_takes, tw_one_tile_takes, tw_mixed_takes;
tw_method_init tw_depth_first_init, tw_two_pass_init, tw_one_tile_init, tw_mixed_init;
tw_scrambled_run_fn tw_depth_first_run, tw_two_pass_run, tw_one_tile_run, tw_mixed_run;

/* Half the length, if it is real. */
static inline size_t tw_scrambled_points(const tw_scrambled *plan) {
    return plan->real ? plan->length / 2 : plan->length;
}

/* The entry, as the first stage of its column. */
static inline tw_column_start tw_scrambled_start(const tw_scrambled *plan) {
    return plan->real ? (tw_column_start){plan->legs, 1, (plan->legs - 1) / 2, NULL}
                      : (tw_column_start){plan->legs, 0, plan->legs, NULL};
}

/* Where to prefetch while the results from `first` on are made; or 0. */
static inline uintptr_t tw_scrambled_wanted(const tw_scrambled *plan,
                                            const tw_scrambled_frame *frame, size_t first) {
    enum { AHEAD_BYTES = 4096 };
    return frame->exit_points
               ? (uintptr_t)(frame->exit_points + first * tw_fft_point_size(plan->kernels)) +
                     AHEAD_BYTES
               : 0;
}

/* For a plan that has its legs, and whose rows are `lanes` samples long. */
twite_status tw_scrambled_init_columns(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots,
                                       tw_radix_chooser *next_radix);

/* These write a point of roots of the plan's length, and return the next. The first has the powers
 * `first`, `first` + `step` and so on. The second has `column` times each of `bins` less `least`.
 */
float *tw_scrambled_put_roots(float *point, const tw_scrambled *plan, const tw_roots *roots,
                              uint64_t first, uint64_t step);
float *tw_scrambled_put_twist(float *point, const tw_scrambled *plan, const tw_roots *roots,
                              const uint32_t *bins, uint32_t least, size_t column);

/* Fills the exit's table for so many points, with the part of their bins that is the same in every
 * leaf of `period` points. */
void tw_scrambled_put_twists(tw_scrambled *plan, const tw_roots *roots, size_t points,
                             size_t period);

#endif
