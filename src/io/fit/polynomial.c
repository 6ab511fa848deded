#include "io/fit/polynomial.h"

#include <math.h>

#include "core/median.h"

enum { TERMS = TW_MOST_DEGREE + 1 };

static void legendre(double place, size_t degree, double values[TERMS]) {
    values[0] = 1;
    values[1] = place;
    for (size_t n = 2; n <= degree; n++)
        values[n] =
            ((double)(2 * n - 1) * place * values[n - 1] - (double)(n - 1) * values[n - 2]) /
            (double)n;
}

double tw_polynomial_at(const tw_polynomial *self, double place) {
    double basis[TERMS];
    double sum = 0;
    legendre(place, self->degree, basis);
    for (size_t n = 0; n <= self->degree; n++)
        sum += self->terms[n] * basis[n];
    return sum;
}

/* Each row ends with its right-hand side. The matrix is positive definite, so it needs no pivots.
 */
static bool solve(double rows[TERMS][TERMS + 1], size_t count, double *unknowns) {
    double least = 1e-13 * rows[0][0];
    for (size_t pivot = 0; pivot < count; pivot++) {
        if (!(rows[pivot][pivot] > least))
            return false;
        for (size_t row = 0; row < count; row++) {
            double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (size_t column = pivot; column <= count; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    }
    for (size_t row = 0; row < count; row++)
        unknowns[row] = rows[row][count] / rows[row][row];
    return true;
}

bool tw_fit_polynomial(tw_polynomial *self, const double *values, const double *weights,
                       size_t count) {
    size_t terms = self->degree + 1;
    double rows[TERMS][TERMS + 1] = {{0}};
    for (size_t i = 0; i < count; i++) {
        double basis[TERMS + 1];
        legendre(tw_fitted_place(i, count), self->degree, basis);
        basis[terms] = values[i];
        for (size_t row = 0; row < terms && isfinite(values[i]); row++) {
            for (size_t column = 0; column <= terms; column++)
                rows[row][column] += weights[i] * basis[row] * basis[column];
        }
    }
    return solve(rows, terms, self->terms);
}

/* Tukey's biweight, with a reach that closes in as the scatter about the fit falls. */
bool tw_fit_robustly(tw_polynomial *self, const double *values, const double *weights,
                     size_t count) {
    enum { ROUNDS = 12 };
    const double reach = 3;
    double own[TW_MOST_FITTED];
    double errors[TW_MOST_FITTED];
    if (!tw_fit_polynomial(self, values, weights, count))
        return false;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            errors[i] = values[i] - tw_polynomial_at(self, tw_fitted_place(i, count));
            own[i] = weights[i] > 0 ? errors[i] : (double)NAN;
        }
        double limit = reach * tw_robust_sigma(own, count);
        for (size_t i = 0; i < count; i++)
            own[i] =
                fabs(errors[i]) < limit ? weights[i] * pow(1 - pow(errors[i] / limit, 2), 2) : 0;
        if (!tw_fit_polynomial(self, values, own, count))
            break;
    }
    return true;
}

double tw_finite_median(double *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            values[kept++] = values[i];
    }
    return kept ? tw_median(values, kept) : (double)NAN;
}

double tw_robust_sigma(double *deviations, size_t count) {
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs(deviations[i]);
    return 1.4826 * tw_finite_median(deviations, count);
}

void tw_bin_values(const double *values, size_t count, double *bins, size_t bin_count) {
    for (size_t bin = 0, i = 0; bin < bin_count; bin++) {
        double sum = 0;
        double kept = 0;
        for (size_t end = (size_t)((double)(bin + 1) * (double)count / (double)bin_count + 0.5);
             i < end; i++) {
            sum += isfinite(values[i]) ? values[i] : 0;
            kept += isfinite(values[i]) ? 1 : 0;
        }
        bins[bin] = kept > 0 ? sum / kept : (double)NAN;
    }
}
