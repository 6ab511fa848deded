/* Arrays in the precision and the layouts of fft/kernels/kernels.h. */
#ifndef TEST_KERNELS_DFT_H
#define TEST_KERNELS_DFT_H

#include <string.h>

#include "core/integer.h"
#include "fft/kernels/kernels.h"
#include "kernels/check.h"

typedef const tw_dft_kernels *dft_table;

static inline double scalar_at(dft_table kernels, const void *array, size_t index) {
    float narrow = 0;
    double wide = 0;
    bool is_float = kernels->scalar_bytes == sizeof narrow;
    memcpy(is_float ? (void *)&narrow : (void *)&wide,
           (const char *)array + index * kernels->scalar_bytes, kernels->scalar_bytes);
    return is_float ? (double)narrow : wide;
}

static inline double complex pair_at(dft_table kernels, const void *pairs, size_t index) {
    return scalar_at(kernels, pairs, 2 * index) +
           scalar_at(kernels, pairs, 2 * index + 1) * (double complex)I;
}

static inline double complex lane_at(dft_table kernels, const void *points, size_t index,
                                     size_t lane) {
    return scalar_at(kernels, points, 2 * index * kernels->lanes + lane) +
           scalar_at(kernels, points, (2 * index + 1) * kernels->lanes + lane) * (double complex)I;
}

/* Random pairs, placed as guarded() does. */
static inline char *random_pairs(dft_table kernels, size_t count, size_t slack) {
    char *pairs = guarded(count * tw_dft_pair_bytes(kernels), slack);
    for (size_t i = 0; i < 2 * count; i++) {
        float narrow = random_float();
        double wide = (double)narrow + (double)random_float() * 0x1p-25;
        memcpy(pairs + i * kernels->scalar_bytes,
               kernels->scalar_bytes == sizeof narrow ? (void *)&narrow : (void *)&wide,
               kernels->scalar_bytes);
    }
    return pairs;
}

static inline char *random_points(dft_table kernels, size_t count) {
    return random_pairs(kernels, count * kernels->lanes, 0);
}

static inline double complex swapped_if(bool swapped, double complex x) {
    return swapped ? cimag(x) + creal(x) * (double complex)I : x;
}

/* The reference is itself in double, and its roots are off by a few units. */
static inline bool close_enough(dft_table kernels, error_sum sum, size_t length) {
    return error_within(sum, float_tolerance(length) * (kernels->scalar_bytes == 4 ? 1 : 0x1p-28));
}

static inline const char *precision_of(dft_table kernels) {
    return kernels->scalar_bytes == sizeof(float) ? "float" : "double";
}

void check_dft_stages(dft_table kernels);
void check_dft_plans(dft_table kernels);

#endif
