/* Polynomials that are fitted to a few values, whose places are spread evenly from -1 to 1. A value
 * that is not finite is left out. */
#ifndef TW_IO_FIT_POLYNOMIAL_H
#define TW_IO_FIT_POLYNOMIAL_H

#include <stdbool.h>
#include <stddef.h>

enum { TW_MOST_DEGREE = 10, TW_MOST_FITTED = 256 };

/* Its terms are Legendre's polynomials, which keep the fit well conditioned. */
typedef struct tw_polynomial {
    size_t degree;
    double terms[TW_MOST_DEGREE + 1];
} tw_polynomial;

/* The middle of one of so many equal parts. */
static inline double tw_fitted_place(size_t index, size_t count) {
    return (2 * (double)index + 1) / (double)count - 1;
}

double tw_polynomial_at(const tw_polynomial *self, double place);

/* By least squares, for the degree that it has. False if too few values have a weight. */
bool tw_fit_polynomial(tw_polynomial *self, const double *values, const double *weights,
                       size_t count);

/* The same for up to TW_MOST_FITTED values, of which a line or an edge is left out. */
bool tw_fit_robustly(tw_polynomial *self, const double *values, const double *weights,
                     size_t count);

/* The median of those that are finite, or NaN. It reorders and overwrites them. */
double tw_finite_median(double *values, size_t count);

/* The standard deviation of noise, from the median of the magnitudes. Likewise. */
double tw_robust_sigma(double *deviations, size_t count);

/* The means of `count` values in so many equal parts, each of those that are finite. */
void tw_bin_values(const double *values, size_t count, double *bins, size_t bin_count);

#endif
