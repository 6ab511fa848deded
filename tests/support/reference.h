/* Plain double-precision references, and seeded inputs for them. They share no code with Twite. */
#ifndef TEST_SUPPORT_REFERENCE_H
#define TEST_SUPPORT_REFERENCE_H

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

#include "unpack/shape.h"

/* Aborts where memory runs out. Zeroed. */
void *must_allocate(size_t count, size_t size);

void seed_random(uint64_t seed);
size_t random_below(size_t limit);
float random_float(void); /* From -1 to 1. */

size_t number_bytes(twite_sample_type type);

/* Any value of the type, the two extremes more often than others. */
void fill_random(void *numbers, size_t count, twite_sample_type type);
double number_at(const void *numbers, size_t index, twite_sample_type type);

/* exp(-2 pi i power / order) */
double complex root_of_unity(size_t power, size_t order);

/* In place; it takes the square of `length` unless that is a power of two. */
void reference_dft(double complex *values, size_t length);

/* Of time step `index` of a frame, and the sum of their squares. */
double reference_weight(const tw_frame_shape *shape, size_t index);
double reference_energy(const tw_frame_shape *shape);

/* Adds |X|^2 of one frame to `powers`, in rising frequency. Samples are `stride` samples apart. */
void add_reference_powers(double *powers, const void *samples, size_t stride,
                          const tw_frame_shape *shape);

/* The bound on a relative L2 error after a float transform of `length` points: rounding errors add
 * up as a random walk over its levels, and a power has twice an amplitude's error. */
double float_tolerance(size_t length);

/* Sums the squares for a relative L2 error. All zeros is empty. */
typedef struct error_sum {
    double error, norm;
} error_sum;

void add_error(error_sum *sum, double complex actual, double complex expected);

/* False for a NaN, and where nothing but zeros was compared. */
bool error_within(error_sum sum, double tolerance);

#endif
