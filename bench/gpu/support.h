/* What the check and the race share. A failure says why, and ends the process. */
#ifndef TW_BENCH_GPU_SUPPORT_H
#define TW_BENCH_GPU_SUPPORT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "twite/core.h"

static inline void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static inline void must(twite_status status) {
    if (status != TWITE_OK) {
        fprintf(stderr, "%s\n", twite_error_message());
        exit(1);
    }
}

static inline void *zeros(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory, "memory");
    return memory;
}

/* The sum of four uniform numbers, with a mean of 0 and a standard deviation of 18. */
static inline int8_t next_noise(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    uint64_t sum = (state >> 59) + (state >> 54 & 31) + (state >> 49 & 31) + (state >> 44 & 31);
    return (int8_t)((int)sum - 62);
}

#endif
