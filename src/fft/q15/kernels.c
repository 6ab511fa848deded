/* Compiled once for each instruction set. */
#include "fft/q15/kernels.h"

#include "fft/q15/entries.h"
#include "fft/q15/turn.h"

#define DEFINE_FIRST(name, type, windowed, inverse)                                                \
    static void name(const tw_q15_column *column, const tw_q15_rows *rows, const char *window,     \
                     char *points, tw_q15_levels levels) {                                         \
        if (windowed)                                                                              \
            windowed_template(type, column, rows, window, points, levels);                         \
        else                                                                                       \
            first_template(type, inverse, column, rows, points, levels);                           \
    }

DEFINE_FIRST(first_i8, TWITE_SAMPLE_I8, false, false)
DEFINE_FIRST(first_u8, TWITE_SAMPLE_U8, false, false)
DEFINE_FIRST(first_i16, TWITE_SAMPLE_I16, false, false)
DEFINE_FIRST(windowed_i8, TWITE_SAMPLE_I8, true, false)
DEFINE_FIRST(windowed_u8, TWITE_SAMPLE_U8, true, false)
DEFINE_FIRST(windowed_i16, TWITE_SAMPLE_I16, true, false)
DEFINE_FIRST(inverse_i8, TWITE_SAMPLE_I8, false, true)
DEFINE_FIRST(inverse_i16, TWITE_SAMPLE_I16, false, true)

static void exit_to_rows(const char *points, size_t count, bool swapped, char *rows, size_t pitch) {
    for (size_t i = 0; i < count; i++)
        write_pairs(rows + i * pitch, read_point_swapped_if(swapped, points + i * Q_POINT_BYTES));
}

static void measure(const char *rows, size_t count, size_t pitch, tw_q15_levels levels) {
    qvec peak = peak_of_rows(TWITE_SAMPLE_I16, rows, count, pitch);
    qvec needed = q_add(q_read(levels.exponents), shift_for_peak(peak, TANGLE_ROOM, 15).bits);
    q_write(levels.needed, silent_where_zero(peak, needed));
}

INLINE qpoint shift_point(qpoint x, const tw_q15_shifts *shifts, bool inverse) {
    qvec down = q_read(shifts->down);
    if (!inverse)
        return point_scale(x, down);
    qvec up = q_read(shifts->up);
    qvec even_bit = q_read(shifts->even_bit);
    return (qpoint){shift_evenly(x.re, up, down, even_bit), shift_evenly(x.im, up, down, even_bit)};
}

/* With `turned`, the weight is taken times -i. */
INLINE void untangle_points(qpoint *bin, qpoint *image, const tw_q15_mirror *mirror, qpoint weight,
                            bool turned, bool inverse) {
    qpoint a = shift_point(*bin, &mirror->bins, inverse);
    qpoint b = shift_point(*image, &mirror->images, inverse);
    qpoint even = {q_add(a.re, b.re), q_sub(a.im, b.im)};
    qpoint odd = point_mul(turned ? (qpoint){q_add(a.im, b.im), q_sub(b.re, a.re)}
                                  : (qpoint){q_sub(a.re, b.re), q_add(a.im, b.im)},
                           weight);
    *bin = point_add(even, odd);
    *image = (qpoint){q_sub(even.re, odd.re), q_sub(odd.im, even.im)};
}

INLINE qpoint reverse_point(qpoint x) {
    return (qpoint){q_reverse(x.re), q_reverse(x.im)};
}

INLINE void untangle_template(bool inverse, char *bins, char *images, const tw_q15_mirror *mirror,
                              size_t count, tw_q15_twiddle far) {
    for (; count > 0; count--, mirror++, bins += Q_POINT_BYTES) {
        images -= Q_POINT_BYTES;
        qpoint bin = read_pairs(bins);
        qpoint image = reverse_point(read_pairs(images));
        untangle_points(&bin, &image, mirror,
                        twiddle_mul(read_point(mirror->near), set_twiddle(&far)), false, inverse);
        write_pairs(images, reverse_point(image));
        write_pairs(bins, bin);
    }
}

static void untangle(char *bins, char *images_end, const tw_q15_mirror *mirrors, size_t count,
                     tw_q15_twiddle far) {
    untangle_template(false, bins, images_end, mirrors, count, far);
}

static void tangle(char *bins, char *images_end, const tw_q15_mirror *mirrors, size_t count,
                   tw_q15_twiddle far) {
    untangle_template(true, bins, images_end, mirrors, count, far);
}

/* The scales are powers of two, so a fused multiplication changes no bit. */
INLINE void add_powers(qvec pairs, vec scales, float *sums) {
    vec_write(sums, vec_fma(q_pair_powers(pairs), scales, vec_read(sums)));
}

INLINE void add_powers_of_point(qpoint x, const vec *scales, float *sums) {
    q_weave(&x.re, &x.im);
    add_powers(x.re, scales[0], sums);
    add_powers(x.im, scales[1], sums + LANES);
}

/* These scales are any floats, so the product is rounded by itself on every instruction set. */
static void add_pair_powers(const char *pairs, size_t rows, size_t width, const float *scales,
                            float *sums) {
    for (; rows > 0; rows--) {
        for (size_t i = 0; i < width; i += LANES, pairs += VECTOR_BYTES, sums += LANES)
            vec_write(sums, vec_add(vec_mul(q_pair_powers(q_read(pairs)), vec_read(scales + i)),
                                    vec_read(sums)));
    }
}

static void add_point_powers(const char *points, size_t count, const float *scales, float *sums) {
    const vec halves[2] = {vec_read(scales), vec_read(scales + LANES)};
    for (size_t i = 0; i < count; i++)
        add_powers_of_point(read_point(points + i * Q_POINT_BYTES), halves, sums + i * Q_LANES);
}

static void add_mirror_powers(const char *bins, const char *images, size_t count,
                              const tw_q15_mirror *given, const tw_q15_twiddle *far,
                              const float *scales, float *sums) {
    const vec halves[2] = {vec_read(scales), vec_read(scales + LANES)};
    const tw_q15_mirror mirror = *given;
    qpoint near = read_point(mirror.near);

    for (size_t i = 0; i < count / 2; i++) {
        qpoint weight = twiddle_mul(near, set_twiddle(far + i));
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            size_t at = i + half * (count / 2);
            qpoint bin = read_point(bins + at * Q_POINT_BYTES);
            qpoint image = read_point_swapped_if(true, images + at * Q_POINT_BYTES);
            untangle_points(&bin, &image, &mirror, weight, half, false);
            add_powers_of_point(bin, halves, sums + 2 * at * Q_LANES);
            add_powers_of_point(image, halves, sums + (2 * at + 1) * Q_LANES);
        }
    }
}

const tw_q15_kernels ISA_NAME(tw_q15_kernels) = {
    .lanes = Q_LANES,
    .first = {[TWITE_SAMPLE_I8] = {first_i8, windowed_i8},
              [TWITE_SAMPLE_U8] = {first_u8, windowed_u8},
              [TWITE_SAMPLE_I16] = {first_i16, windowed_i16}},
    .inverse_first = {[TWITE_SAMPLE_I8] = inverse_i8, [TWITE_SAMPLE_I16] = inverse_i16},
    .second = second,
    .turn = turn,
    .turn_mirrored = turn_mirrored,
    .exit = exit_to_rows,
    .measure = measure,
    .untangle = {untangle, tangle},
    .add_pair_powers = add_pair_powers,
    .add_point_powers = add_point_powers,
    .add_mirror_powers = add_mirror_powers,
};
