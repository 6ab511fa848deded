/* Small arithmetic on sizes. */
#ifndef TW_CORE_INTEGER_H
#define TW_CORE_INTEGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t tw_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t tw_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* The lesser of a size and a count that may not fit size_t. */
static inline size_t tw_at_most(size_t size, uint64_t limit) {
    return size < limit ? size : (size_t)limit;
}

static inline size_t tw_clamp(size_t value, size_t low, size_t high) {
    return tw_min(tw_max(value, low), high);
}

static inline size_t tw_divide_up(size_t value, size_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline size_t tw_round_up(size_t value, size_t multiple) {
    return tw_divide_up(value, multiple) * multiple;
}

static inline bool tw_is_power_of_two(size_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

/* Rounds down. `value` is not zero. */
static inline unsigned tw_log2(size_t value) {
    return 63U - (unsigned)__builtin_clzll(value);
}

/* For a power of two. On AMD's CPUs it is several times quicker than tw_log2(). */
static inline unsigned tw_exact_log2(size_t power) {
    return (unsigned)__builtin_ctzll(power);
}

/* The product, or SIZE_MAX where it overflows: a size that every allocator refuses. */
static inline size_t tw_saturating_product(size_t a, size_t b) {
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t tw_saturating_sum(size_t a, size_t b) {
    size_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

#endif
