/* Turns an array round. */
#ifndef TW_CORE_REVERSE_H
#define TW_CORE_REVERSE_H

#include <stddef.h>

static inline void tw_reverse(float *values, size_t count) {
    float *restrict low = values;
    float *restrict high = values + count - count / 2;
    for (size_t i = 0; i < count / 2; i++) {
        float held = low[i];
        low[i] = high[count / 2 - 1 - i];
        high[count / 2 - 1 - i] = held;
    }
}

#endif
