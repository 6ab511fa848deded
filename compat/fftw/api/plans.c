/* What can be done with a plan. */
#include <math.h>
#include <stdlib.h>

#include "api/api.h"
#include "engine/describe.h"
#include "engine/execute.h"
#include "engine/planning.h"

void FFTW(execute)(tw_fftw_plan *plan) {
    tw_fftw_check_plan(plan);
    const tw_fftw_arrays *arrays = &plan->problem.arrays;
    if (plan->problem.split)
        tw_fftw_execute_split(plan, arrays);
    else
        tw_fftw_execute(plan, arrays->input[0], arrays->output[0]);
}

void FFTW(execute_dft)(tw_fftw_plan *plan, void *input, void *output) {
    tw_fftw_execute(plan, input, output);
}

void FFTW(execute_dft_r2c)(tw_fftw_plan *plan, void *input, void *output) {
    tw_fftw_execute(plan, input, output);
}

void FFTW(execute_dft_c2r)(tw_fftw_plan *plan, void *input, void *output) {
    tw_fftw_execute(plan, input, output);
}

void FFTW(execute_r2r)(tw_fftw_plan *plan, void *input, void *output) {
    tw_fftw_execute(plan, input, output);
}

void FFTW(execute_split_dft)(tw_fftw_plan *plan, void *real_input, void *imaginary_input,
                             void *real_output, void *imaginary_output) {
    tw_fftw_execute_split(
        plan, &(tw_fftw_arrays){{real_input, imaginary_input}, {real_output, imaginary_output}});
}

void FFTW(execute_split_dft_r2c)(tw_fftw_plan *plan, void *input, void *real_output,
                                 void *imaginary_output) {
    tw_fftw_execute_split(plan, &(tw_fftw_arrays){{input}, {real_output, imaginary_output}});
}

void FFTW(execute_split_dft_c2r)(tw_fftw_plan *plan, void *real_input, void *imaginary_input,
                                 void *output) {
    tw_fftw_execute_split(plan, &(tw_fftw_arrays){{real_input, imaginary_input}, {output}});
}

/* Nothing that a program can see of a plan ever changes, so a copy is one more share in it. */
tw_fftw_plan *FFTW(copy_plan)(tw_fftw_plan *plan) {
    if (plan) {
        tw_fftw_check_plan(plan);
        atomic_fetch_add(&plan->owners, 1);
    }
    return plan;
}

void FFTW(destroy_plan)(tw_fftw_plan *plan) {
    tw_fftw_plan_release(plan);
}

/* An estimate, shared out as in a radix-2 butterfly: 6 additions and 4 multiplications. */
void FFTW(flops)(const tw_fftw_plan *plan, double *adds, double *multiplies, double *fused) {
    double operations = round(tw_fftw_estimate_operations(plan));
    *adds = round(0.6 * operations);
    *multiplies = operations - *adds;
    *fused = 0;
}

double FFTW(cost)(const tw_fftw_plan *plan) {
    return tw_fftw_estimate_operations(plan);
}

double FFTW(estimate_cost)(const tw_fftw_plan *plan) {
    return tw_fftw_estimate_operations(plan);
}

void FFTW(fprint_plan)(const tw_fftw_plan *plan, FILE *file) {
    tw_fftw_describe(plan, file);
}

void FFTW(print_plan)(const tw_fftw_plan *plan) {
    tw_fftw_describe(plan, stdout);
}

char *FFTW(sprint_plan)(const tw_fftw_plan *plan) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file)
        return NULL;
    tw_fftw_describe(plan, file);
    if (fclose(file) == 0)
        return text;
    free(text);
    return NULL;
}
