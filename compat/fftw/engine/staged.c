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
    tw_fftw_side wider = problem->type == TW_FFTW_C2R ? TW_FFTW_INPUT : TW_FFTW_OUTPUT;
    ptrdiff_t row = tw_fftw_parts(problem->type, wider) *
                    (problem->rank ? tw_fftw_stored_length(problem, problem->rank - 1, wider) : 1);
    tw_fftw_copy_init_packed(&staged->gather, problem, TW_FFTW_INPUT, row);
    plan->lanes.buffer_bytes =
        tw_fftw_copy_init_packed(&staged->scatter, problem, TW_FFTW_OUTPUT, row);
    return problem->rank == problem->loop_rank ||
           tw_fftw_lanes_plan(&plan->lanes, problem, (twite_fft_options){.in_place = 1});
}

bool tw_fftw_staged_run(const tw_fftw_plan *plan, tw_fftw_lane *lane,
                        const tw_fftw_arrays *arrays) {
    tw_fftw_type type = plan->problem.type;
    if (tw_fftw_parts(type, TW_FFTW_INPUT) == 1)
        tw_fftw_copy_run(&plan->staged->gather, arrays->input[0], lane->buffer);
    else
        tw_fftw_copy_join(&plan->staged->gather, arrays->input, lane->buffer);
    if (plan->lanes.transform && twite_fft_execute(plan->lanes.transform, lane->workspace,
                                                   lane->buffer, lane->buffer) != TWITE_OK)
        return false;
    if (tw_fftw_parts(type, TW_FFTW_OUTPUT) == 1)
        tw_fftw_copy_run(&plan->staged->scatter, lane->buffer, arrays->output[0]);
    else
        tw_fftw_copy_separate(&plan->staged->scatter, lane->buffer, arrays->output);
    return true;
}
