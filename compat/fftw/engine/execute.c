#include "engine/execute.h"

#include "engine/describe.h"
#include "engine/planning.h"
#include "engine/staged.h"

static inline void begin(tw_fftw_plan *plan) {
    tw_fftw_check_plan(plan);
    if (atomic_load_explicit(&plan->trace_execution, memory_order_relaxed))
        tw_fftw_trace_execution(plan);
}

/* False, with nothing written, if Twite refuses these arrays. */
static inline bool run_direct(tw_fftw_plan *plan, const void *input, void *output) {
    tw_fftw_lane *lane = tw_fftw_lanes_take(&plan->lanes);
    twite_status status = twite_fft_execute(plan->lanes.transform, lane->workspace, input, output);
    tw_fftw_lane_release(lane);
    return status == TWITE_OK;
}

/* `arrays` has both parts of every complex array. */
static void run_indirect(tw_fftw_plan *plan, const tw_fftw_arrays *arrays) {
    if (plan->route == TW_FFTW_NOTHING)
        return;
    tw_fftw_plan *temporary = NULL;
    if (plan->route == TW_FFTW_DIRECT && plan->fallback) {
        plan = plan->fallback;
    } else if (plan->route == TW_FFTW_DIRECT) {
        /* Only arrays that break FFTW's rules come here, but some programs get away with that. */
        plan = temporary = tw_fftw_plan_create_staged(&plan->problem);
        if (!plan)
            tw_fftw_die(twite_error_message());
    }
    tw_fftw_lane *lane = tw_fftw_lanes_take(&plan->lanes);
    if (!tw_fftw_staged_run(plan, lane, arrays))
        tw_fftw_die(twite_error_message());
    tw_fftw_lane_release(lane);
    tw_fftw_plan_release(temporary);
}

static __attribute__((noinline)) void run_interleaved(tw_fftw_plan *plan, char *input,
                                                      char *output) {
    if (plan->route == TW_FFTW_NOTHING)
        return;
    if (!input || !output)
        tw_fftw_die("a plan was executed on a NULL array");
    size_t size = tw_fftw_number_size(&plan->problem);
    size_t real = plan->problem.backward ? size : 0;
    size_t imaginary = size - real;
    run_indirect(plan, &(tw_fftw_arrays){{input + real, input + imaginary},
                                         {output + real, output + imaginary}});
}

void tw_fftw_execute(tw_fftw_plan *plan, void *input, void *output) {
    begin(plan);
    if (plan->route != TW_FFTW_DIRECT || !run_direct(plan, input, output))
        run_interleaved(plan, input, output);
}

void tw_fftw_execute_split(tw_fftw_plan *plan, const tw_fftw_arrays *arrays) {
    begin(plan);
    tw_fftw_arrays joined = *arrays;
    if (plan->route != TW_FFTW_DIRECT || !tw_fftw_join_parts(&plan->problem, &joined) ||
        !run_direct(plan, joined.input[0], joined.output[0]))
        run_indirect(plan, arrays);
}
