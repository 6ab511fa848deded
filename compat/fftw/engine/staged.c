#include "engine/staged.h"

#include "engine/copy.h"

typedef struct tw_fftw_staged {
    tw_fftw_copy gather, scatter;
} tw_fftw_staged;

bool tw_fftw_staged_plan(tw_fftw_plan *plan) {
    const tw_fftw_problem *problem = &plan->problem;
    tw_fftw_staged *staged = plan->staged = tw_arena_array(&plan->arena, 1, sizeof *staged);
    if (!staged)
        return false;
    tw_fftw_side complex_side = problem->type == TW_FFTW_C2R ? TW_FFTW_INPUT : TW_FFTW_OUTPUT;
    ptrdiff_t row =
        problem->rank ? 2 * tw_fftw_stored_length(problem, problem->rank - 1, complex_side) : 2;
    tw_fftw_copy_init_packed(&staged->gather, problem, TW_FFTW_INPUT, row);
    plan->lanes.buffer_bytes =
        tw_fftw_copy_init_packed(&staged->scatter, problem, TW_FFTW_OUTPUT, row);
    if (problem->rank == problem->loop_rank)
        return true;

    size_t shape[TW_FFTW_MAX_RANK + 1];
    for (size_t i = 0; i < problem->rank; i++)
        shape[i] = (size_t)problem->dimensions[i].length;
    twite_fft_options options = {.rank = problem->rank,
                                 .shape = shape,
                                 .batch_rank = problem->loop_rank,
                                 .precision = problem->precision,
                                 .real = problem->type != TW_FFTW_C2C,
                                 .inverse = problem->type == TW_FFTW_C2R,
                                 .in_place = 1};
    return tw_fftw_lanes_add(&plan->lanes, options);
}

bool tw_fftw_staged_run(const tw_fftw_plan *plan, tw_fftw_lane *lane,
                        const tw_fftw_arrays *arrays) {
    tw_fftw_type type = plan->problem.type;
    if (type == TW_FFTW_R2C)
        tw_fftw_copy_run(&plan->staged->gather, arrays->input[0], lane->buffer);
    else
        tw_fftw_copy_join(&plan->staged->gather, arrays->input, lane->buffer);
    if (plan->lanes.transform_count &&
        twite_fft_execute(plan->lanes.transforms[0], lane->workspaces[0], lane->buffer,
                          lane->buffer) != TWITE_OK)
        return false;
    if (type == TW_FFTW_C2R)
        tw_fftw_copy_run(&plan->staged->scatter, lane->buffer, arrays->output[0]);
    else
        tw_fftw_copy_separate(&plan->staged->scatter, lane->buffer, arrays->output);
    return true;
}
