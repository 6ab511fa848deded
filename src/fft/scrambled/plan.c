#include "fft/scrambled/methods.h"

bool tw_scrambled_takes(const tw_scrambled_kernels *kernels, size_t length, bool real) {
    return length >> real >= TW_SCRAMBLED_FEW_GROUPS * kernels->radix * kernels->radix;
}

twite_status tw_scrambled_init(tw_scrambled *plan, tw_arena *arena,
                               const tw_scrambled_kernels *kernels, const tw_roots *roots,
                               size_t length, bool real) {
    *plan = (tw_scrambled){.kernels = kernels, .length = length, .real = real};
    return (tw_depth_first_takes(plan) ? tw_depth_first_init : tw_two_pass_init)(plan, arena,
                                                                                 roots);
}

size_t tw_scrambled_window_start(const tw_scrambled *plan, size_t index) {
    size_t butterflies = plan->first.group_length;
    size_t legs = tw_scrambled_legs(plan);
    size_t row = index % legs * butterflies + index / legs % butterflies;
    return row * plan->columns + index / plan->rows * plan->kernels->lanes;
}

void tw_scrambled_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch) {
    tw_prefetch prefetch =
        tw_prefetch_over(frame->upcoming, frame->upcoming_bytes, plan->butterflies);
    (plan->leaf_points ? tw_depth_first_run : tw_two_pass_run)(plan, frame, scratch, &prefetch);
}
