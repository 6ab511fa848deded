/* Compiled once per instruction set. */
#include "image/kernels/separable.h"

#include "image/kernels/byte_blurs.h"

/* Vectors of floats that go through the taps together. */
enum { FLOAT_GROUP = 4 };

/* The weights multiply differences from the middle, so a constant comes out exactly. */
INLINE void blur_floats(tw_separable_span span, bool down) {
    const float *weights = span.weights;
    size_t reach = span.taps / 2;
    char *result = down ? span.sums : span.result;
    span.first = down ? span.first : 0;
    for (size_t x = span.first; x < span.first + span.count; x += (size_t)FLOAT_GROUP * LANES) {
        const char *middle = (down ? span.rows[reach] : span.sums) + x * sizeof(float);
        tw_prefetch_pixels(down ? span.newest : result,
                           down ? span.source_ahead + (ptrdiff_t)(x * sizeof(float))
                                : span.result_ahead,
                           FLOAT_GROUP * sizeof(vec));
        vec middles[FLOAT_GROUP];
        vec sums[FLOAT_GROUP];
        UNROLL
        for (size_t i = 0; i < FLOAT_GROUP; i++) {
            middles[i] = vec_read(middle + i * sizeof(vec));
            sums[i] = vec_set(0);
        }
        for (size_t tap = 0; tap < reach; tap++) {
            size_t apart = (reach - tap) * span.channels * sizeof(float);
            const char *before = down ? span.rows[tap] + x * sizeof(float) : middle - apart;
            const char *after =
                down ? span.rows[2 * reach - tap] + x * sizeof(float) : middle + apart;
            UNROLL
            for (size_t i = 0; i < FLOAT_GROUP; i++) {
                vec both = vec_read(before + i * sizeof(vec)) + vec_read(after + i * sizeof(vec));
                sums[i] =
                    vec_fma(vec_fnma(middles[i], vec_set(2), both), vec_set(weights[tap]), sums[i]);
            }
        }
        UNROLL
        for (size_t i = 0; i < FLOAT_GROUP; i++, result += sizeof(vec))
            vec_write(result, middles[i] + sums[i]);
    }
}

static void blur_floats_down(const tw_separable_span *span) {
    blur_floats(*span, true);
}

static void blur_floats_along(const tw_separable_span *span) {
    blur_floats(*span, false);
}

INLINE void gradient(tw_separable_span span, tw_gradient_result result) {
    size_t apart = span.channels * sizeof(float);
    const char *rows[] = {span.rows[0], span.rows[1], span.rows[2]};
    for (size_t x = 0; x < span.count; x += LANES) {
        vec differences[3];
        vec smoothed[3];
        UNROLL
        for (size_t i = 0; i < 3; i++) {
            const char *middle = rows[i] + (span.first + x) * sizeof(float);
            vec left = vec_read(middle - apart);
            vec right = vec_read(middle + apart);
            differences[i] = right - left;
            smoothed[i] = vec_fma(vec_read(middle), vec_set(2), left + right);
        }
        vec gx = vec_fma(differences[1], vec_set(2), differences[0] + differences[2]);
        vec gy = vec_sub(smoothed[2], smoothed[0]);
        vec wanted = result == TW_GRADIENT_X ? gx : gy;
        if (result == TW_GRADIENT_L1)
            wanted = vec_abs(gx) + vec_abs(gy);
        if (result == TW_GRADIENT_L2)
            wanted = vec_sqrt(vec_fma(gx, gx, gy * gy));
        vec_write(span.result + x * sizeof(float), wanted);
    }
}

#define DEFINE_GRADIENT(name, result)                                                              \
    static void name(const tw_separable_span *span) {                                              \
        gradient(*span, result);                                                                   \
    }

DEFINE_GRADIENT(gradient_x, TW_GRADIENT_X)
DEFINE_GRADIENT(gradient_y, TW_GRADIENT_Y)
DEFINE_GRADIENT(gradient_l1, TW_GRADIENT_L1)
DEFINE_GRADIENT(gradient_l2, TW_GRADIENT_L2)

INLINE void add_products(vec *sums, const char *gradients, vec weight, bool weighs, bool first) {
    vec gx = vec_pin(vec_read(gradients));
    vec gy = vec_pin(vec_read(gradients + sizeof(vec)));
    vec left[] = {weighs ? vec_mul(gx, weight) : gx, weighs ? vec_mul(gy, weight) : gy};
    UNROLL
    for (size_t i = 0; i < 3; i++)
        sums[i] =
            first ? vec_mul(left[i / 2], i ? gy : gx) : vec_fma(left[i / 2], i ? gy : gx, sums[i]);
}

static void sum_tensor(const tw_separable_span *given) {
    tw_separable_span span = *given;
    const float *weights = span.weights;
    for (size_t x = span.first; x < span.first + span.count; x += LANES, span.sums += sizeof(vec)) {
        vec sums[3] = {0};
        for (size_t tap = 0; tap < span.taps; tap++)
            add_products(sums, span.rows[tap] + 2 * x * sizeof(float), vec_set(weights[tap]), true,
                         false);
        UNROLL
        for (size_t i = 0; i < 3; i++)
            vec_write(span.sums + i * span.plane_bytes, sums[i]);
    }
}

INLINE vec score(twite_corner_measure measure, vec xx, vec xy, vec yy, float k) {
    vec trace = xx + yy;
    vec determinant = vec_fms(xx, yy, xy * xy);
    if (measure == TWITE_CORNER_HARRIS)
        return vec_fnma(trace * vec_set(k), trace, determinant);
    if (measure == TWITE_CORNER_NOBLE)
        return (vec)((vec_bits)(determinant / trace) & (vec_bits)(trace != vec_set(0)));
    vec half = (xx - yy) * vec_set(0.5F);
    return vec_fms(trace, vec_set(0.5F), vec_sqrt(vec_fma(half, half, xy * xy)));
}

INLINE void measure_any(tw_separable_span span, twite_corner_measure measure) {
    const float *weights = span.weights;
    const char *first = span.sums - span.taps / 2 * sizeof(float);
    for (size_t at = 0; at < span.count * sizeof(float); at += sizeof(vec)) {
        tw_prefetch_pixels(span.result + at, span.result_ahead, 1);
        vec totals[3] = {0};
        for (size_t tap = 0; tap < span.taps; tap++) {
            UNROLL
            for (size_t i = 0; i < 3; i++)
                totals[i] =
                    vec_fma(vec_read(first + i * span.plane_bytes + at + tap * sizeof(float)),
                            vec_set(weights[tap]), totals[i]);
        }
        vec_write(span.result + at, score(measure, totals[0], totals[1], totals[2], span.k));
    }
}

typedef struct tensor {
    vec parts[3];
} tensor;

INLINE tensor sum_three_rows(const char *const *rows, ptrdiff_t x) {
    tensor sums = {0};
    UNROLL
    for (size_t i = 0; i < 3; i++)
        add_products(sums.parts, rows[i] + 2 * x * (ptrdiff_t)sizeof(float), vec_set(1), false,
                     i == 0);
    return sums;
}

INLINE tensor sum_along(tensor *carry, tensor own, tensor after) {
    UNROLL
    for (size_t i = 0; i < 3; i++)
        own.parts[i] = vec_sum_of_three(&carry->parts[i], own.parts[i], after.parts[i]);
    return own;
}

/* The three parts of the loop are a vector apart, so that none waits for another. */
INLINE void measure_box_3(tw_separable_span span, twite_corner_measure measure) {
    const char *rows[] = {span.rows[0], span.rows[1], span.rows[2]};
    ptrdiff_t x = (ptrdiff_t)span.first;
    tensor carry = {0};
    tensor leading = sum_three_rows(rows, x);
    tensor current = sum_three_rows(rows, x + LANES);
    sum_along(&carry, sum_three_rows(rows, x - LANES), leading);
    tensor total = sum_along(&carry, leading, current);
    tensor after = sum_three_rows(rows, x += (ptrdiff_t)2 * LANES);
    UNROLL_TWICE
    for (size_t at = 0; at < span.count * sizeof(float); at += sizeof(vec)) {
        tw_prefetch_pixels(span.result + at, span.result_ahead, 1);
        vec_write(span.result + at,
                  score(measure, total.parts[0], total.parts[1], total.parts[2], span.k));
        total = sum_along(&carry, current, after);
        current = after;
        after = sum_three_rows(rows, x += LANES);
    }
}

#define DEFINE_MEASURE(name, measure)                                                              \
    static void name##_any(const tw_separable_span *span) {                                        \
        measure_any(*span, measure);                                                               \
    }                                                                                              \
    static void name##_box_3(const tw_separable_span *span) {                                      \
        measure_box_3(*span, measure);                                                             \
    }

DEFINE_MEASURE(harris, TWITE_CORNER_HARRIS)
DEFINE_MEASURE(eigen, TWITE_CORNER_EIGEN)
DEFINE_MEASURE(noble, TWITE_CORNER_NOBLE)

const tw_separable_kernels ISA_NAME(tw_separable_kernels) = {
    .lanes = LANES,
    .blur_bytes = {blur_bytes_down, blur_bytes_along},
    .blur_floats = {blur_floats_down, blur_floats_along},
    .tensor = sum_tensor,
    .measure = {harris_any, eigen_any, noble_any},
    .measure_box_3 = {harris_box_3, eigen_box_3, noble_box_3},
    .flat_bytes_down = flat_bytes_down,
    .channels_along = channels_along,
    .short_blurs = {{down_3, along_3}, {down_5, along_5}, {down_7, along_7}},
    .gradient = {gradient_x, gradient_y, gradient_l1, gradient_l2},
};
