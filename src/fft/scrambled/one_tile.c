/* A folded frame of real floats that is so short that its entry is one butterfly. The outputs are
 * turned in the registers, and are then all that the exit takes. */
#include "core/error.h"
#include "fft/scrambled/methods.h"

bool tw_one_tile_takes(const tw_scrambled *plan) {
    size_t lanes = plan->kernels->lanes;
    return plan->kernels->real_tile && plan->real && plan->is_folded &&
           plan->length == 2 * lanes * lanes;
}

twite_status tw_one_tile_init(tw_scrambled *plan, tw_arena *arena, const tw_roots *roots) {
    size_t lanes = plan->kernels->lanes;
    plan->legs = 2 * lanes;
    plan->row_blocks = plan->butterflies = 1;
    plan->scratch_size = tw_fft_offset(plan->kernels, lanes);
    TW_TRY(tw_scrambled_init_columns(plan, arena, roots, NULL));
    uint32_t *bins = plan->first.bins = tw_arena_array(arena, lanes, sizeof *bins);
    float *point = plan->twists = tw_arena_array(arena, plan->scratch_size, sizeof(float));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (uint32_t lane = 0; lane < lanes; lane++)
        bins[lane] = lane ? lane : 1;
    for (size_t leg = 1; leg < lanes; leg++)
        point = tw_scrambled_put_twist(point, plan, roots, bins, 0, leg);
    return TWITE_OK;
}

void tw_one_tile_run(const tw_scrambled *plan, const tw_scrambled_frame *frame, float *scratch,
                     tw_prefetch *prefetch) {
    plan->kernels->real_tile((const float *)(const void *)frame->samples, scratch, frame->folded);
    frame->exit(scratch, 1, plan->twists, frame->exit_context, 0, prefetch);
}
