/* Multiplies two polynomials by convolving their coefficients through real transforms. */
#include <complex.h>
#include <stdio.h>
#include <twite/fft.h>

enum { LENGTH = 6, BINS = LENGTH / 2 + 1 };

/* A real program would keep its plans and workspace for many calls. */
static twite_status transform(int inverse, size_t batch, const void *input, void *output) {
    twite_fft_options options = {.size = sizeof options,
                                 .length = LENGTH,
                                 .batch = batch,
                                 .precision = TWITE_F64,
                                 .real = 1,
                                 .inverse = inverse};
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    twite_status status = twite_fft_plan_create(&options, &plan);
    if (status == TWITE_OK)
        status = twite_fft_workspace_create(plan, 1, &workspace);
    if (status == TWITE_OK)
        status = twite_fft_execute(plan, workspace, input, output);
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);
    return status;
}

int main(void) {
    const double factors[2][LENGTH] = {{1, 2, 1}, {1, 3, 3, 1}};
    double complex bins[2][BINS];
    double product[LENGTH];
    twite_status status = transform(0, 2, factors, bins);
    for (int i = 0; i < BINS && status == TWITE_OK; i++)
        bins[0][i] *= bins[1][i];
    if (status != TWITE_OK || transform(1, 1, bins[0], product) != TWITE_OK) {
        fprintf(stderr, "%s\n", twite_error_message());
        return 1;
    }
    for (int i = 0; i < LENGTH; i++)
        printf("%.0f%c", product[i], i + 1 < LENGTH ? ' ' : '\n');
    return 0;
}
