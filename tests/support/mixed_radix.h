/* A plain transform of any length. It shares no code with Twite. */
#ifndef TEST_SUPPORT_MIXED_RADIX_H
#define TEST_SUPPORT_MIXED_RADIX_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

/* exp(-2 pi i power / order) for every power below `order`, rounded from long double. The caller
 * frees them. */
double complex *reference_roots(size_t order);

/* Transforms one axis of a packed array of `count` values, in place and unscaled. The axis has
 * `length` values that are `step` apart. Its time grows with the sum of the prime factors. */
void reference_axis(double complex *values, size_t count, size_t length, size_t step, bool inverse);

#endif
