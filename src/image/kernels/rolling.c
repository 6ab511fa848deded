/* Compiled once per instruction set. */
#include "image/kernels/rolling.h"

#include "simd/pixels.h"

/* tan 22.5 degrees times 2^15, as OpenCV has it. */
enum { TANGENT = 13573 };

/* Does the pixels of one vector of bytes, or of floats. */
typedef void step_fn(tw_rolling_operator kind, const tw_rolling_span *span);

INLINE void roll(step_fn *step, tw_rolling_operator kind, bool from_bytes, tw_rolling_span span) {
    size_t pixel_bytes = from_bytes ? 1 : sizeof(float);
    size_t pixels = VECTOR_BYTES / pixel_bytes;
    size_t result_bytes = tw_rolling_result_bytes(kind, from_bytes);
    for (; span.count > 0; span.count -= TW_BLOCK) {
        tw_prefetch_pixels(span.below, span.source_ahead, TW_BLOCK * pixel_bytes);
        tw_prefetch_pixels(span.result, span.result_ahead, TW_BLOCK * result_bytes);
        UNROLL_TWICE
        for (size_t i = 0; i < TW_BLOCK; i += pixels) {
            step(kind, &span);
            span.below += VECTOR_BYTES;
            span.above += pixels * tw_rolling_kept_bytes(kind, from_bytes);
            span.middle += pixels * tw_rolling_kept_bytes(kind, from_bytes);
            span.result += pixels * result_bytes;
        }
    }
}

/* The weights (1 2 1) down a column, which also moves the kept rows on. */
INLINE qvec q_smooth_down(const tw_rolling_span *span, size_t index, qvec below) {
    qvec middle = q_pin(q_read(span->middle + index * sizeof(qvec)));
    qvec sum = q_add(q_add(q_read(span->above + index * sizeof(qvec)), middle), middle);
    q_write(span->above + index * sizeof(qvec), below);
    return q_add(sum, below);
}

INLINE vec smooth_down(const tw_rolling_span *span, vec below) {
    vec sum = vec_fma(vec_read(span->middle), vec_set(2), vec_read(span->above) + below);
    vec_write(span->above, below);
    return sum;
}

/* Even and odd pixels are in vectors of their own, so nothing is shuffled. */
INLINE void blur_bytes(tw_rolling_operator kind, const tw_rolling_span *span) {
    (void)kind;
    qvec inner = q_pair_sums(q_read(span->below));
    qvec left = q_pair_sums(q_read(span->below - 1));
    qvec right = q_pair_sums(q_read(span->below + 1));
    qvec even = q_mul(q_smooth_down(span, 0, q_add(inner, left)), q_set(32768 / 16));
    qvec odd = q_mul(q_smooth_down(span, 1, q_add(inner, right)), q_set(32768 / 16));
    q_write(span->result, even | (qvec)((qbits)odd << 8));
}

INLINE vec smooth_along(const char *pixels) {
    return vec_fma(vec_read(pixels), vec_set(2),
                   vec_read(pixels - sizeof(float)) + vec_read(pixels + sizeof(float)));
}

INLINE void blur_floats(tw_rolling_operator kind, const tw_rolling_span *span) {
    (void)kind;
    vec_write(span->result, smooth_down(span, smooth_along(span->below)) * vec_set(1.0F / 16));
}

/* The signs of `steep` and `vertical` say whether the gradient is beyond 22.5 and 67.5 degrees. */
INLINE qvec q_sector(qvec gx, qvec gy) {
    qvec x = q_magnitude(gx);
    qvec y = q_magnitude(gy);
    qvec steep = q_mul_high(x, q_set(2 * TANGENT)) - y;
    qvec vertical = steep + x + x;
    qbits diagonal = (qbits)(steep & ~vertical) >> 15;
    qbits odd = (qbits)(vertical | (steep & (gx ^ gy))) >> 15;
    return (qvec)(diagonal + diagonal + odd);
}

INLINE vec directed(vec gx, vec gy, vec magnitude) {
    vec slack = vec_fms(vec_abs(gx), vec_set(TANGENT / 32768.0F), vec_abs(gy));
    unsigned_words steep = (unsigned_words)slack;
    unsigned_words vertical = (unsigned_words)vec_fma(vec_abs(gx), vec_set(2), slack);
    unsigned_words diagonal = (steep & ~vertical) >> 31;
    unsigned_words odd = (vertical | (steep & ((unsigned_words)gx ^ (unsigned_words)gy))) >> 31;
    unsigned_words bits = ((unsigned_words)magnitude & ~3U) + diagonal + diagonal + odd;
    return (vec)(bits & (unsigned_words)(magnitude >= vec_set(0)));
}

INLINE void put_from_floats(tw_rolling_operator kind, char *result, vec gx, vec gy, float scale) {
    if (kind == TW_ROLLING_GRADIENTS || kind == TW_ROLLING_DIRECTED_L2) {
        gx *= vec_set(scale);
        gy *= vec_set(scale);
    }
    vec l1 = vec_abs(gx) + vec_abs(gy);
    vec squared = gx * gx + gy * gy;
    vec_write(result, kind == TW_ROLLING_GRADIENT_Y    ? gy
                      : kind == TW_ROLLING_L1          ? l1
                      : kind == TW_ROLLING_L2          ? vec_sqrt(squared)
                      : kind == TW_ROLLING_DIRECTED_L1 ? directed(gx, gy, l1)
                      : kind == TW_ROLLING_DIRECTED_L2 ? directed(gx, gy, squared)
                                                       : gx);
    if (kind == TW_ROLLING_GRADIENTS)
        vec_write(result + sizeof(vec), gy);
}

/* A row keeps a vector of its differences, then one of its smoothed pixels. */
INLINE void differentiate_floats(tw_rolling_operator kind, const tw_rolling_span *span) {
    vec smoothed = smooth_along(span->below);
    vec gx = smooth_down(span, vec_read(span->below + sizeof(float)) -
                                   vec_read(span->below - sizeof(float)));
    vec gy = smoothed - vec_read(span->above + sizeof(vec));
    vec_write(span->above + sizeof(vec), smoothed);
    put_from_floats(kind, span->result, gx, gy, span->scale);
}

INLINE void put_from_bytes(tw_rolling_operator kind, char *result, qvec gx, qvec gy, float scale) {
    size_t result_bytes = tw_rolling_result_bytes(kind, true);
    qvec l1 = q_magnitude(gx) + q_magnitude(gy);
    if (result_bytes == sizeof(int16_t)) {
        q_write(result, kind == TW_ROLLING_GRADIENT_X   ? gx
                        : kind == TW_ROLLING_GRADIENT_Y ? gy
                        : kind == TW_ROLLING_L1         ? l1
                                                        : l1 * 4 + q_sector(gx, gy));
        return;
    }
    if (kind == TW_ROLLING_DIRECTED_L2) {
        qvec pairs[] = {gx + gx, gy + gy};
        qvec sectors[] = {q_sector(gx, gy), q_set(0)};
        q_weave(&pairs[0], &pairs[1]);
        q_weave(&sectors[0], &sectors[1]);
        UNROLL
        for (size_t i = 0; i < 2; i++)
            pairs[i] = (qvec)q_dot_pairs(pairs[i], pairs[i]) | sectors[i];
        q_order_cells(pairs);
        q_write(result, pairs[0]);
        q_write(result + sizeof(qvec), pairs[1]);
        return;
    }
    UNROLL
    for (size_t half = 0; half < 2; half++)
        put_from_floats(kind, result + half * LANES * result_bytes,
                        vec_load_i16((const char *)&gx + half * LANES * sizeof(int16_t)),
                        vec_load_i16((const char *)&gy + half * LANES * sizeof(int16_t)), scale);
}

INLINE void differentiate_bytes(tw_rolling_operator kind, const tw_rolling_span *span) {
    qvec norms[2];
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        qvec left = q_read_u8(span->below + half * Q_LANES - 1);
        qvec centre = q_read_u8(span->below + half * Q_LANES);
        qvec right = q_read_u8(span->below + half * Q_LANES + 1);
        qvec smoothed = q_add(q_add(left, centre), q_add(centre, right));
        qvec gx = q_smooth_down(span, 2 * half, right - left);
        char *kept = span->above + (2 * half + 1) * sizeof(qvec);
        qvec gy = q_sub(smoothed, q_read(kept));
        q_write(kept, smoothed);
        norms[half] = q_add(q_magnitude(gx), q_magnitude(gy));
        if (kind != TW_ROLLING_SATURATED_L1)
            put_from_bytes(kind,
                           span->result + half * Q_LANES * tw_rolling_result_bytes(kind, true), gx,
                           gy, span->scale);
    }
    if (kind == TW_ROLLING_SATURATED_L1)
        q_write(span->result, q_pack_bytes(norms[0], norms[1]));
}

#define DEFINE_ONE(name, step, kind, from_bytes)                                                   \
    static void name(const tw_rolling_span *span) {                                                \
        roll(step, TW_ROLLING_##kind, from_bytes, *span);                                          \
    }
#define DEFINE_BOTH(name, step, kind)                                                              \
    DEFINE_ONE(name##_u8, step##_bytes, kind, true)                                                \
    DEFINE_ONE(name##_f32, step##_floats, kind, false)

DEFINE_BOTH(gaussian, blur, GAUSSIAN)
DEFINE_BOTH(gradient_x, differentiate, GRADIENT_X)
DEFINE_BOTH(gradient_y, differentiate, GRADIENT_Y)
DEFINE_BOTH(l1, differentiate, L1)
DEFINE_ONE(saturated_l1_u8, differentiate_bytes, SATURATED_L1, true)
DEFINE_BOTH(l2, differentiate, L2)
DEFINE_BOTH(gradients, differentiate, GRADIENTS)
DEFINE_BOTH(directed_l1, differentiate, DIRECTED_L1)
DEFINE_BOTH(directed_l2, differentiate, DIRECTED_L2)

const tw_rolling_kernels ISA_NAME(tw_rolling_kernels) = {
    {gaussian_u8, gradient_x_u8, gradient_y_u8, l1_u8, saturated_l1_u8, l2_u8, gradients_u8,
     directed_l1_u8, directed_l2_u8},
    {gaussian_f32, gradient_x_f32, gradient_y_f32, l1_f32, NULL, l2_f32, gradients_f32,
     directed_l1_f32, directed_l2_f32}};
