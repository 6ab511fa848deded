/* The middle of some numbers. */
#ifndef TW_CORE_MEDIAN_H
#define TW_CORE_MEDIAN_H

#include <stdlib.h>

static inline int tw_by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts them. There is one or more. */
static inline double tw_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, tw_by_value);
    return values[count / 2];
}

#endif
