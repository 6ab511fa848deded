#include "engine/planning.h"

#include "engine/staged.h"

static tw_fftw_plan *allocate(const tw_fftw_problem *problem) {
    tw_arena arena = {0};
    tw_fftw_plan *plan = tw_arena_array(&arena, 1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->arena = arena;
    plan->mark = TW_FFTW_MARK;
    plan->owners = 1;
    plan->problem = *problem;
    return plan;
}

static void destroy(tw_fftw_plan *plan) {
    while (plan) {
        tw_fftw_plan *fallback = plan->fallback;
        tw_arena arena = plan->arena;
        tw_fftw_lanes_close(&plan->lanes);
        tw_arena_free(&arena);
        plan = fallback;
    }
}

/* Restates split arrays that lie side by side as interleaved ones. Swapping the parts of both
 * arrays turns the forward transform into the backward one. */
static void find_interleaving(tw_fftw_problem *problem) {
    tw_fftw_arrays joined = problem->arrays;
    problem->backward =
        problem->type == TW_FFTW_C2C && (uintptr_t)joined.input[1] < (uintptr_t)joined.input[0];
    if (tw_fftw_join_parts(problem, &joined)) {
        problem->arrays = joined;
        problem->split = false;
    } else {
        problem->backward = false;
    }
}

/* False if Twite cannot work on the caller's arrays. */
static bool plan_direct(tw_fftw_plan *plan) {
    const tw_fftw_problem *problem = &plan->problem;
    bool in_place = problem->arrays.input[0] == problem->arrays.output[0];
    if (problem->split || problem->rank == problem->loop_rank ||
        (!in_place && tw_fftw_ranges_overlap(problem)))
        return false;
    ptrdiff_t strides[2][TW_FFTW_MAX_RANK + 1];
    for (size_t i = 0; i < problem->rank; i++) {
        for (tw_fftw_side side = TW_FFTW_INPUT; side <= TW_FFTW_OUTPUT; side++) {
            ptrdiff_t stride = tw_fftw_stride(&problem->dimensions[i], side);
            ptrdiff_t parts = tw_fftw_parts(problem->type, side);
            if (stride % parts)
                return false;
            strides[side][i] = stride / parts;
        }
    }
    return tw_fftw_lanes_plan(&plan->lanes, problem,
                              (twite_fft_options){.input_strides = strides[TW_FFTW_INPUT],
                                                  .output_strides = strides[TW_FFTW_OUTPUT],
                                                  .inverse = problem->backward,
                                                  .in_place = in_place});
}

/* FFTW's rules let new arrays lie in each other's gaps, which Twite refuses. */
static bool may_need_fallback(const tw_fftw_problem *problem) {
    return problem->arrays.input[0] != problem->arrays.output[0] &&
           (tw_fftw_has_gaps(problem, TW_FFTW_INPUT) || tw_fftw_has_gaps(problem, TW_FFTW_OUTPUT));
}

static bool choose_route(tw_fftw_plan *plan) {
    tw_fftw_problem *problem = &plan->problem;
    if (problem->empty) {
        plan->route = TW_FFTW_NOTHING;
        return true;
    }
    bool was_split = problem->split;
    if (was_split)
        find_interleaving(problem);
    if (!plan_direct(plan)) {
        plan->route = TW_FFTW_STAGED;
        return tw_fftw_staged_plan(plan);
    }
    plan->route = TW_FFTW_DIRECT;
    if (!was_split && !may_need_fallback(problem))
        return true;
    plan->fallback = tw_fftw_plan_create_staged(problem);
    return plan->fallback != NULL;
}

tw_fftw_plan *tw_fftw_plan_create(const tw_fftw_problem *problem, size_t threads) {
    tw_fftw_plan *plan = allocate(problem);
    if (plan && choose_route(plan) && tw_fftw_lanes_open(&plan->lanes, threads))
        return plan;
    destroy(plan);
    return NULL;
}

tw_fftw_plan *tw_fftw_plan_create_staged(const tw_fftw_problem *problem) {
    tw_fftw_plan *plan = allocate(problem);
    if (plan && tw_fftw_staged_plan(plan) && tw_fftw_lanes_open(&plan->lanes, 1)) {
        plan->route = TW_FFTW_STAGED;
        return plan;
    }
    destroy(plan);
    return NULL;
}

void tw_fftw_plan_release(tw_fftw_plan *plan) {
    if (!plan)
        return;
    tw_fftw_check_plan(plan);
    if (atomic_fetch_sub(&plan->owners, 1) == 1)
        destroy(plan);
}
