#include "support/mixed_radix.h"

#include <math.h>
#include <stdlib.h>

#include "support/reference.h"

double complex *reference_roots(size_t order) {
    double complex *roots = must_allocate(order, sizeof *roots);
    /* Products of two short tables, since sinl() is slow. */
    size_t fine_count = 1 + (size_t)sqrt((double)order);
    long double complex *fine = must_allocate(fine_count, sizeof *fine);
    long double complex unit = -2 * acosl(-1) / (long double)order * (long double complex)I;
    for (size_t i = 0; i < fine_count; i++)
        fine[i] = cexpl(unit * (long double)i);
    for (size_t first = 0; first < order; first += fine_count) {
        long double complex coarse = cexpl(unit * (long double)first);
        for (size_t i = 0; i < fine_count && first + i < order; i++)
            roots[first + i] = (double complex)(coarse * fine[i]);
    }
    free(fine);
    return roots;
}

/* `from` holds `radix * runs` interleaved spectra of `done` bins, each of every so many samples.
 * Joins them into `runs` spectra of `radix * done` bins. */
static void join(const double complex *from, double complex *to, size_t radix, size_t done,
                 size_t runs, const double complex *roots) {
    size_t length = radix * done * runs;
    for (size_t bin = 0; bin < radix * done; bin++) {
        const double complex *parts = from + bin % done * radix * runs;
        for (size_t run = 0; run < runs; run++) {
            long double complex sum = parts[run];
            for (size_t part = 1, power = 0; part < radix; part++) {
                power += bin * runs;
                power -= power >= length ? length : 0;
                sum += parts[part * runs + run] * roots[power];
            }
            to[bin * runs + run] = (double complex)sum;
        }
    }
}

void reference_axis(double complex *values, size_t count, size_t length, size_t step,
                    bool inverse) {
    double complex *roots = reference_roots(length);
    double complex *lines = must_allocate(2 * length, sizeof *lines);
    for (size_t i = 0; inverse && i < length; i++)
        roots[i] = conj(roots[i]);
    for (size_t line = 0; line * length < count; line++) {
        double complex *first = values + line / step * step * length + line % step;
        double complex *from = lines;
        for (size_t i = 0; i < length; i++)
            from[i] = first[i * step];
        for (size_t radix = 2, done = 1; done < length; done *= radix) {
            while (length / done % radix != 0)
                radix++;
            double complex *to = from == lines ? lines + length : lines;
            join(from, to, radix, done, length / done / radix, roots);
            from = to;
        }
        for (size_t i = 0; i < length; i++)
            first[i * step] = from[i];
    }
    free(lines);
    free(roots);
}
