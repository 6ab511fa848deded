/* The kernel checker: compares every entry of the kernel tables with a plain reference, for the
 * instruction set that TWITE_ISA names. It prints TAP, a line for each entry. */
#ifndef TEST_KERNELS_CHECK_H
#define TEST_KERNELS_CHECK_H

#include "fft/scrambled/kernels.h"
#include "support/reference.h"

typedef void any_kernel(void);

/* Prints the verdict, and marks `kernel`, unless it is NULL, as checked. */
void report(bool passed, any_kernel *kernel, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails unless every function from `first` to `end`, a stretch of a table, has been checked. */
void report_coverage(const char *table, const void *first, const void *end);

/* Zeroed memory that lasts until the next report. It ends `slack` bytes before a page that may not
 * be touched or, with AT_START, starts right after one. */
#define AT_START SIZE_MAX
void *guarded(size_t bytes, size_t slack);

/* Random floats that end at a guard page, and a copy of any. */
float *random_floats(size_t count);
float *copy_of(const float *floats, size_t count);

/* One lane of a point, as fft/scrambled/kernels.h lays it out. */
static inline double complex lane_of(const tw_scrambled_kernels *kernels, const float *point,
                                     size_t lane) {
    return (double)point[lane] + (double)point[kernels->lanes + lane] * (double complex)I;
}

/* The floats that `points` points span, with the padding between runs but none after the last. */
static inline size_t span_of(const tw_scrambled_kernels *kernels, size_t points) {
    return tw_fft_offset(kernels, points - 1) + 2 * kernels->lanes;
}

/* The DFT of one lane of `radix` points that are `leg` floats apart. `twiddles`, unless NULL, has
 * one for each leg from 1 up: a point if `per_lane`, else a number. */
void reference_butterfly(const tw_scrambled_kernels *kernels, double complex *outputs,
                         const float *first, size_t leg, size_t radix, size_t lane,
                         const float *twiddles, bool per_lane);

/* Goes between runs that are wholly transposed and those that leaves write, either way. */
void swap_quarters(const tw_scrambled_kernels *kernels, float *runs, size_t count);

enum { MOST_LEGS = 32 };

void check_chain_kernels(tw_isa isa);
void check_convert_kernels(tw_isa isa);
void check_dedisperse_kernels(tw_isa isa);
void check_dft_kernels(tw_isa isa);
void check_expand_kernels(tw_isa isa);
void check_fixed_links(tw_isa isa);
void check_image_kernels(tw_isa isa);
void check_q15_kernels(void);
void check_scrambled_kernels(tw_isa isa);
void check_spectrometer_kernels(tw_isa isa);
void check_filter_kernels(tw_isa isa);
void check_separate_kernels(tw_isa isa);
void check_power_plans(tw_isa isa);
void check_store_kernels(tw_isa isa);

#endif
