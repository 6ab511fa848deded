/* Compiled once per instruction set. The steps of each operator, for the templates of roll.h and
 * roll_groups.h. */
#include "image/kernels/rolling.h"

#include "image/kernels/roll_groups.h"

/* tan 22.5 degrees times 2^15, as OpenCV has it. */
enum { TANGENT = 13573 };

/* The weights (1 2 1) down a column, which also moves the kept rows on. */
INLINE qvec q_smooth_down(const tw_rolling_span *span, size_t index, qvec below) {
    qvec middle = q_read(span->middle + index * sizeof(qvec));
    qvec upper = q_add(q_read(span->above + index * sizeof(qvec)), middle);
    q_write(span->above + index * sizeof(qvec), below);
    return q_add(upper, q_add(middle, below));
}

/* Even and odd pixels are in vectors of their own, so nothing is shuffled. */
INLINE halfway read_blur_bytes(tw_rolling_operator kind, const tw_rolling_span *span,
                               halfway before) {
    (void)kind, (void)before;
    qvec inner = q_pair_sums(q_read(span->below), 1);
    qvec left = q_pair_sums(q_read(span->below - 1), 1);
    qvec right = q_pair_sums(q_read(span->below + 1), 1);
    qvec even = q_smooth_down(span, 0, q_add(inner, left));
    return (halfway){{even, q_smooth_down(span, 1, q_add(inner, right))}};
}

INLINE void write_blur_bytes(tw_rolling_operator kind, halfway held, char *result,
                             const tw_rolling_span *span) {
    (void)kind, (void)span;
    qvec sixteenth = q_set(32768 / 16);
    q_write(result,
            q_mul(held.parts[0], sixteenth) | (qvec)((qbits)q_mul(held.parts[1], sixteenth) << 8));
}

INLINE vec smooth(vec before, vec middle, vec after) {
    return vec_fma(middle, vec_set(2), before + after);
}

INLINE vec pixels_from(const char *row, ptrdiff_t x) {
    return vec_read(row + x * (ptrdiff_t)sizeof(float));
}

INLINE halfway read_blur_floats(tw_rolling_operator kind, const tw_rolling_span *span,
                                halfway before) {
    (void)kind, (void)before;
    vec below =
        smooth(pixels_from(span->below, -1), vec_read(span->below), pixels_from(span->below, 1));
    vec sum = smooth(vec_read(span->above), vec_read(span->middle), below);
    vec_write(span->above, below);
    return (halfway){{(qvec)sum}};
}

INLINE void write_blur_floats(tw_rolling_operator kind, halfway held, char *result,
                              const tw_rolling_span *span) {
    (void)kind, (void)span;
    vec_write(result, (vec)held.parts[0] * vec_set(1.0F / 16));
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
    vec squared = vec_fma(gx, gx, gy * gy);
    vec_write(result, kind == TW_ROLLING_GRADIENT_Y    ? gy
                      : kind == TW_ROLLING_L1          ? l1
                      : kind == TW_ROLLING_L2          ? vec_sqrt(squared)
                      : kind == TW_ROLLING_DIRECTED_L1 ? directed(gx, gy, l1)
                      : kind == TW_ROLLING_DIRECTED_L2 ? directed(gx, gy, squared)
                                                       : gx);
    if (kind == TW_ROLLING_GRADIENTS)
        vec_write(result + sizeof(vec), gy);
}

/* A step takes the columns right of its pixels, and has the others from the step before, so few
 * loads cross a cache line. A row keeps its own pixels, after a vector for the step before the
 * first. */
INLINE halfway read_gradients_floats(tw_rolling_operator kind, const tw_rolling_span *span,
                                     halfway before) {
    (void)kind;
    vec below = vec_pin(pixels_from(span->below, 1));
    vec above = vec_pin(pixels_from(span->above, LANES));
    vec smoothed = smooth(above, pixels_from(span->middle, LANES), below);
    vec rise = below - above;
    vec_write(span->above + sizeof(vec), below);
    vec gx = smoothed - vec_lagging((vec)before.parts[2], smoothed, 2);
    vec gy = smooth(vec_lagging((vec)before.parts[3], rise, 2),
                    vec_lagging((vec)before.parts[3], rise, 1), rise);
    return (halfway){{(qvec)gx, (qvec)gy, (qvec)smoothed, (qvec)rise}};
}

INLINE void write_gradients_floats(tw_rolling_operator kind, halfway held, char *result,
                                   const tw_rolling_span *span) {
    put_from_floats(kind, result, (vec)held.parts[0], (vec)held.parts[1], span->scale);
}

INLINE void put_from_bytes(tw_rolling_operator kind, char *result, qvec gx, qvec gy, float scale) {
    size_t result_bytes = tw_rolling_result_bytes(kind, true);
    if (result_bytes == sizeof(int16_t)) {
        q_write(result, kind == TW_ROLLING_GRADIENT_X   ? gx
                        : kind == TW_ROLLING_GRADIENT_Y ? gy
                                                        : q_magnitude(gx) + q_magnitude(gy));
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

/* A row keeps a vector of its differences, then one of its smoothed pixels. */
INLINE halfway read_gradients_bytes(tw_rolling_operator kind, const tw_rolling_span *span,
                                    halfway before) {
    (void)kind, (void)before;
    halfway gradients;
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        qvec left = q_read_u8(span->below + half * Q_LANES - 1);
        qvec centre = q_read_u8(span->below + half * Q_LANES);
        qvec right = q_read_u8(span->below + half * Q_LANES + 1);
        qvec smoothed = q_add(q_add(left, centre), q_add(centre, right));
        gradients.parts[2 * half] = q_smooth_down(span, 2 * half, right - left);
        char *kept = span->above + (2 * half + 1) * sizeof(qvec);
        gradients.parts[2 * half + 1] = q_sub(smoothed, q_read(kept));
        q_write(kept, smoothed);
    }
    return gradients;
}

INLINE void write_gradients_bytes(tw_rolling_operator kind, halfway held, char *result,
                                  const tw_rolling_span *span) {
    UNROLL
    for (size_t half = 0; half < 2; half++)
        put_from_bytes(kind, result + half * Q_LANES * tw_rolling_result_bytes(kind, true),
                       held.parts[2 * half], held.parts[2 * half + 1], span->scale);
}

/* The differences of the 2 x 2 sums along a pixel's two diagonals are gx + gy and gx - gy, halved.
 * The greater one gives the L1 norm, and the sectors are those of gx and gy, turned by 45 degrees.
 * TANGENT is as good as exact for gradients of bytes, so they are the same sectors. */
INLINE qvec norm_of_diagonals(qvec falling, qvec rising, bool with_sector) {
    qvec sizes[] = {q_magnitude(falling), q_magnitude(rising)};
    qvec norm = q_max_unsigned(sizes[0], sizes[1]);
    if (!with_sector)
        return q_min_unsigned(norm, q_set(UINT8_MAX));
    qvec straight =
        (q_mul_high(norm, q_set(2 * TANGENT)) - q_min_unsigned(sizes[0], sizes[1])) >> 15;
    qbits odd = (qbits)q_blend(straight, falling ^ rising, sizes[0] - sizes[1]) >> 15;
    return norm | (~straight & TW_SECTOR_DIAGONAL) | (qvec)odd;
}

/* A row keeps the sums of its pixels' pairs: left of the even pixels, between them and the odd
 * ones, and right of those. Their weight gives the norm its scale. */
INLINE halfway read_diagonals_bytes(tw_rolling_operator kind, const tw_rolling_span *span,
                                    halfway before) {
    (void)before;
    qvec upper[3];
    qvec lower[3];
    UNROLL
    for (size_t i = 0; i < 3; i++) {
        qvec pairs =
            q_pair_sums(q_read(span->below + i - 1), kind == TW_ROLLING_DIRECTED_L1 ? 8 : 2);
        qvec middle = q_read(span->middle + i * sizeof(qvec));
        upper[i] = q_add(q_read(span->above + i * sizeof(qvec)), middle);
        lower[i] = q_add(middle, pairs);
        q_write(span->above + i * sizeof(qvec), pairs);
    }
    return (halfway){
        {lower[1] - upper[0], upper[1] - lower[0], lower[2] - upper[1], upper[2] - lower[1]}};
}

INLINE void write_diagonals_bytes(tw_rolling_operator kind, halfway held, char *result,
                                  const tw_rolling_span *span) {
    bool with_sector = kind == TW_ROLLING_DIRECTED_L1;
    qvec norms[] = {norm_of_diagonals(held.parts[0], held.parts[1], with_sector),
                    norm_of_diagonals(held.parts[2], held.parts[3], with_sector)};
    if (!with_sector) {
        q_write(result, norms[0] | (qvec)((qbits)norms[1] << 8));
        return;
    }
    q_write(result, norms[1]);
    q_write(result + tw_round_up(span->width, TW_BLOCK), norms[0]);
}

#define DEFINE(name, kind, byte_step, float_step)                                                  \
    static void name##_u8(const tw_rolling_span *span) {                                           \
        roll(read_##byte_step##_bytes, write_##byte_step##_bytes, kind, true, span);               \
    }                                                                                              \
    static void name##_f32(const tw_rolling_span *span) {                                          \
        roll(read_##float_step##_floats, write_##float_step##_floats, kind, false, span);          \
    }

#define DEFINE_GROUPS(name, kind, steps, from_bytes, rows)                                         \
    enum { name##_rows = (rows) };                                                                 \
    INLINE roller name##_roller(bool streams) {                                                    \
        return (roller){read_##steps, write_##steps, kind, from_bytes, rows, streams};             \
    }                                                                                              \
    __attribute__((noinline)) static void name##_stretch(const tw_rolling_span *span,              \
                                                         halfway *before) {                        \
        roll_stretch(name##_roller(false), span, before);                                          \
    }                                                                                              \
    __attribute__((noinline)) static void name##_stream(const tw_rolling_span *span,               \
                                                        halfway *before) {                         \
        roll_stretch(name##_roller(VECTOR_STREAMS), span, before);                                 \
    }                                                                                              \
    static void name##_groups(const tw_rolling_span *span) {                                       \
        roll_groups(name##_roller(false), name##_stretch, name##_stretch, span);                   \
    }                                                                                              \
    static void name##_streamed(const tw_rolling_span *span) {                                     \
        roll_groups(name##_roller(VECTOR_STREAMS), name##_stream, name##_stretch, span);           \
    }
#define GROUPS(name)                                                                               \
    {                                                                                              \
        name##_rows, {                                                                             \
            name##_groups, name##_streamed                                                         \
        }                                                                                          \
    }

DEFINE(gaussian, TW_ROLLING_GAUSSIAN, blur, blur)
DEFINE(gradient_x, TW_ROLLING_GRADIENT_X, gradients, gradients)
DEFINE(gradient_y, TW_ROLLING_GRADIENT_Y, gradients, gradients)
DEFINE(l1, TW_ROLLING_L1, gradients, gradients)
DEFINE(l2, TW_ROLLING_L2, gradients, gradients)
DEFINE(gradients, TW_ROLLING_GRADIENTS, gradients, gradients)
DEFINE(directed_l1, TW_ROLLING_DIRECTED_L1, diagonals, gradients)
DEFINE(directed_l2, TW_ROLLING_DIRECTED_L2, gradients, gradients)

static void saturated_l1_u8(const tw_rolling_span *span) {
    roll(read_diagonals_bytes, write_diagonals_bytes, TW_ROLLING_SATURATED_L1, true, span);
}

DEFINE_GROUPS(gaussian_u8, TW_ROLLING_GAUSSIAN, blur_bytes, true, 4)
DEFINE_GROUPS(saturated_l1_u8, TW_ROLLING_SATURATED_L1, diagonals_bytes, true, 4)
DEFINE_GROUPS(gaussian_f32, TW_ROLLING_GAUSSIAN, blur_floats, false, 2)
DEFINE_GROUPS(l1_f32, TW_ROLLING_L1, gradients_floats, false, 2)
DEFINE_GROUPS(l2_f32, TW_ROLLING_L2, gradients_floats, false, 2)

const tw_rolling_kernels ISA_NAME(tw_rolling_kernels) = {
    {gaussian_u8, gradient_x_u8, gradient_y_u8, l1_u8, saturated_l1_u8, l2_u8, gradients_u8,
     directed_l1_u8, directed_l2_u8},
    {gaussian_f32, gradient_x_f32, gradient_y_f32, l1_f32, NULL, l2_f32, gradients_f32,
     directed_l1_f32, directed_l2_f32},
    {[TW_ROLLING_GAUSSIAN] = GROUPS(gaussian_u8),
     [TW_ROLLING_SATURATED_L1] = GROUPS(saturated_l1_u8)},
    {[TW_ROLLING_GAUSSIAN] = GROUPS(gaussian_f32),
     [TW_ROLLING_L1] = GROUPS(l1_f32),
     [TW_ROLLING_L2] = GROUPS(l2_f32)}};
