/* Chooses the radices of a column, by a model of what its stages cost. */
#ifndef TW_FFT_RADICES_H
#define TW_FFT_RADICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "fft/kernels/kernels.h"

enum { TW_MAX_RADICES = 24 };

typedef struct tw_radices {
    size_t count;
    size_t radix[TW_MAX_RADICES]; /* The entry's first. */
    size_t cost;                  /* About the vector operations for each point. */
} tw_radices;

/* Whether no prime factor is above `largest`. */
bool tw_is_smooth(size_t length, size_t largest);

/* `length` is below 2^32, with no prime factor above TW_DFT_MAX_PRIME. With `exits`, the last
 * radix is one that has an exit kernel. */
tw_radices tw_choose_radices(const tw_dft_kernels *kernels, size_t length, bool exits);

/* For each butterfly of the entry of a column of `length` points, the point from which it writes.
 * `places` starts as zeros. */
void tw_reverse_digits(uint32_t *places, const tw_radices *radices, size_t length);

#endif
