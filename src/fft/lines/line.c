#include "fft/lines/line.h"

const tw_line *tw_plan_line(tw_planner *planner, tw_line_problem problem) {
    if (problem.kind)
        return tw_plan_real_to_real(planner, problem);
    /* The quickest first. The last takes any length. */
    static tw_line_strategy *const complex[] = {
        tw_plan_by_residues, tw_plan_tiny,     tw_plan_direct,    tw_plan_three_pass,
        tw_plan_six_step,    tw_plan_one_lane, tw_plan_bluestein, NULL};
    static tw_line_strategy *const real[] = {tw_plan_by_residues,
                                             tw_plan_tiny,
                                             tw_plan_even_real,
                                             tw_plan_odd_inverse,
                                             tw_plan_six_step,
                                             tw_plan_real_as_complex,
                                             NULL};
    tw_line_strategy *const *strategies = problem.real ? real : complex;
    const tw_line *line = NULL;
    for (size_t i = 0; strategies[i] && !line && !planner->arena->failed; i++)
        line = strategies[i](planner, problem);
    return line;
}

const tw_line *tw_plan_inner_line(tw_planner *planner, tw_line_problem problem) {
    planner->depth++;
    const tw_line *line = tw_plan_line(planner, problem);
    planner->depth--;
    return line;
}
