/* Compiled once per instruction set. */
#include "radio/filterbank/store_kernels.h"

#include <stdbool.h>
#include <string.h>

#include "core/integer.h"
#include "simd/narrow.h"
#include "simd/shuffles.h"

/* A step fills one vector with bytes. It adds at most 2 to each 16-bit count of clipped values. */
enum { STEP_VECTORS = 4, STEP = STEP_VECTORS * PAIRS, COUNTED_STEPS = 1 << 14 };

_Static_assert((int)STEP <= (int)TW_STORE_STEP, "the scales would end inside a step");

typedef struct variant {
    bool fixed, bytes, reversed;
} variant;

INLINE size_t bin_bytes(variant is) {
    return 2 * (is.fixed ? sizeof(int16_t) : sizeof(float));
}

INLINE size_t value_bytes(variant is) {
    return 2 * (is.bytes ? sizeof(int8_t) : sizeof(float));
}

INLINE qbits count_clipped(qvec rounded) {
    return (qbits)q_min_unsigned((qvec)((qbits)q_magnitude(rounded) >> 7), q_set(1));
}

INLINE qbits store_step(variant is, const char *bins, const float *scales, char *output) {
    vec values[STEP_VECTORS];
    UNROLL
    for (size_t i = 0; i < STEP_VECTORS; i++) {
        const char *from = bins + i * PAIRS * bin_bytes(is);
        vec x = vec_mul(is.fixed ? vec_load_i16(from) : vec_load_f32(from),
                        vec_read(scales + i * LANES));
        values[is.reversed ? STEP_VECTORS - 1 - i : i] = is.reversed ? pairs_reverse(x) : x;
    }
    if (!is.bytes) {
        UNROLL
        for (size_t i = 0; i < STEP_VECTORS; i++)
            vec_write(output + i * sizeof(vec), values[i]);
        return (qbits){0};
    }
    qvec low = q_round(values[0], values[1]);
    qvec high = q_round(values[2], values[3]);
    q_write(output, q_narrow(low, high));
    return count_clipped(low) + count_clipped(high);
}

INLINE size_t sum_of_lanes(qbits counts) {
    uint16_t lanes[Q_LANES];
    memcpy(lanes, &counts, sizeof lanes);
    uint32_t sum = 0;
    for (size_t i = 0; i < Q_LANES; i++)
        sum += lanes[i];
    return sum;
}

INLINE size_t store(variant is, tw_bin_sweep sweep, char *output) {
    const char *bins = sweep.bins + sweep.first * bin_bytes(is);
    size_t whole = sweep.count - sweep.count % STEP;
    size_t clipped = 0;
    for (size_t i = 0; i < whole;) {
        qbits counts = {0};
        for (size_t end = tw_min(whole, i + (size_t)COUNTED_STEPS * STEP); i < end; i += STEP)
            counts +=
                store_step(is, bins + i * bin_bytes(is),
                           sweep.scales + 2 * ((sweep.first + i) & (sweep.period - 1)),
                           output + (is.reversed ? sweep.count - STEP - i : i) * value_bytes(is));
        clipped += sum_of_lanes(counts);
    }
    size_t rest = sweep.count - whole;
    if (rest == 0)
        return clipped;
    /* A last step that overlapped the one before would count values twice. Zeros never clip. */
    char padded[STEP_VECTORS * sizeof(vec)] = {0};
    char stored[STEP_VECTORS * sizeof(vec)];
    memcpy(padded, bins + whole * bin_bytes(is), rest * bin_bytes(is));
    qbits counts = store_step(
        is, padded, sweep.scales + 2 * ((sweep.first + whole) & (sweep.period - 1)), stored);
    memcpy(output + (is.reversed ? 0 : whole) * value_bytes(is),
           stored + (is.reversed ? STEP - rest : 0) * value_bytes(is), rest * value_bytes(is));
    return clipped + sum_of_lanes(counts);
}

#define DEFINE_STORES(name, fixed, bytes)                                                          \
    static size_t name(const tw_bin_sweep *sweep, char *output) {                                  \
        return store((variant){fixed, bytes, false}, *sweep, output);                              \
    }                                                                                              \
    static size_t name##_reversed(const tw_bin_sweep *sweep, char *output) {                       \
        return store((variant){fixed, bytes, true}, *sweep, output);                               \
    }

DEFINE_STORES(floats_to_floats, false, false)
DEFINE_STORES(floats_to_bytes, false, true)
DEFINE_STORES(fixed_to_floats, true, false)
DEFINE_STORES(fixed_to_bytes, true, true)

const tw_store_kernels ISA_NAME(tw_store_kernels) = {
    .store = {
        {{floats_to_floats, floats_to_floats_reversed},
         {floats_to_bytes, floats_to_bytes_reversed}},
        {{fixed_to_floats, fixed_to_floats_reversed}, {fixed_to_bytes, fixed_to_bytes_reversed}}}};
