/* The ways into a column, for the first pass and for the second. */
#ifndef TW_FFT_Q15_ENTRIES_H
#define TW_FFT_Q15_ENTRIES_H

#include "fft/q15/stages.h"

typedef struct entry_source {
    lane_shift shift;
    const char *row;
    size_t leg, half;
    size_t index; /* Of the butterfly. */
    twite_sample_type type;
    bool inverse;
    const char *window;
    const uint32_t *factors;
} entry_source;

INLINE const char *row_of_leg(const entry_source *from, size_t leg) {
    const char *half = from->row + leg / 4 * from->half;
    __asm__("" : "+r"(half)); /* Or the compiler keeps a pointer for each leg. */
    return half + leg % 4 * from->leg;
}

INLINE qpoint load_samples(const void *source, size_t leg) {
    const entry_source *from = source;
    const lane_shift *shift = &from->shift;
    qpoint x;
    if (from->type == TWITE_SAMPLE_I16) {
        x = read_pairs(row_of_leg(from, leg));
        x = (qpoint){shift_evenly(x.re, shift->up, shift->down, shift->even_bit),
                     shift_evenly(x.im, shift->up, shift->down, shift->even_bit)};
    } else {
        x = read_bytes(from->type, row_of_leg(from, leg), shift->up);
    }
    return from->inverse ? (qpoint){x.im, x.re} : x;
}

/* Bytes are raised by this much before a window. */
enum { WINDOWED_BYTE_BITS = 7 };

INLINE qpoint read_unweighed(const entry_source *from, size_t leg) {
    const char *row = row_of_leg(from, leg);
    return from->type == TWITE_SAMPLE_I16
               ? read_pairs(row)
               : read_bytes(from->type, row, q_set(1 << WINDOWED_BYTE_BITS));
}

INLINE qpoint read_weights(const entry_source *from, size_t leg) {
    return read_point(from->window + (from->index * TW_Q15_ENTRY_RADIX + leg) * Q_POINT_BYTES);
}

/* The shifted weight may be far above 1, and the sample is not small where the weight is. So the
 * weight is taken as a whole number and a fraction. Both products may wrap; their sum fits. */
INLINE qvec weigh(qvec x, qvec weight, const lane_shift *shift) {
    weight = q_mul(weight, shift->down);
    qvec fraction = q_mul_low(weight, shift->up + shift->up) >> 1;
    return q_add(q_mul_low(x, q_mul(weight, shift->up)), q_mul(x, fraction));
}

INLINE qpoint load_weighed_samples(const void *source, size_t leg) {
    const entry_source *from = source;
    qpoint x = read_unweighed(from, leg);
    qpoint weights = read_weights(from, leg);
    return (qpoint){weigh(x.re, weights.re, &from->shift), weigh(x.im, weights.im, &from->shift)};
}

INLINE qpoint load_row_point(const void *source, size_t leg) {
    const entry_source *from = source;
    return point_scale(read_point(row_of_leg(from, leg)),
                       q_set_twice(from->factors[from->index * TW_Q15_ENTRY_RADIX + leg]));
}

INLINE qpoint load_raised_row_point(const void *source, size_t leg) {
    const entry_source *from = source;
    qvec factor = q_mul_low(q_set_twice(from->factors[from->index * TW_Q15_ENTRY_RADIX + leg]),
                            from->shift.up);
    return point_scale(read_point(row_of_leg(from, leg)), q_min_unsigned(factor, q_set(INT16_MAX)));
}

/* Returns the greatest energy that it stored. */
INLINE qvec entry_template(q_load_fn *load, entry_source *from, const tw_q15_column *column,
                           const tw_q15_rows *rows, char *points) {
    const uint16_t *places = column->places;
    size_t pitch = rows->pitch;
    size_t count = column->length / TW_Q15_ENTRY_RADIX;
    q_legs legs = {.leg = Q_POINT_BYTES};
    from->leg = count * pitch;
    from->half = rows->half;
    from->row = rows->first;
    for (from->index = 0; from->index < count; from->index++, from->row += pitch) {
        legs.first = points + places[from->index] * Q_POINT_BYTES;
        q_butterfly(TW_Q15_ENTRY_RADIX, load, from, store_noting_energy, &legs);
    }
    return legs.energy;
}

/* The factors leave room for the strongest row of the first pass. Beside a strong line, the other
 * lanes then come out weak, and are entered again with their spare bits. */
static void second(const tw_q15_column *column, const tw_q15_rows *rows,
                   const tw_q15_alignment *alignment, char *points, tw_q15_levels levels) {
    enum { WEAK_ENERGY = ROOM_ENERGY / 256 - 1 }; /* Three more bits leave it half the range. */
    entry_source from = {.factors = alignment->factors};
    qvec energy = entry_template(load_row_point, &from, column, rows, points);
    qvec weak = ~above(energy, WEAK_ENERGY);
    qvec spare = weak & q_set(alignment->spare_bits);
    q_write(levels.exponents, q_sub(q_set(alignment->exponent), spare));
    if (q_any(spare)) {
        from.shift.up = q_select(weak, q_set(1 << alignment->spare_bits), q_set(1));
        energy = entry_template(load_raised_row_point, &from, column, rows, points);
    }
    run_stages(column, rows, points, energy, levels);
}

INLINE void first_template(twite_sample_type type, bool inverse, const tw_q15_column *column,
                           const tw_q15_rows *rows, char *points, tw_q15_levels levels) {
    qvec peak = peak_of_rows(type, rows->first, column->length, rows->pitch);
    entry_source from = {shift_for_peak(peak, ENTRY_ROOM, type == TWITE_SAMPLE_I16 ? 15 : 7),
                         .type = type, .inverse = inverse};
    q_write(levels.exponents,
            silent_where_zero(peak, q_add(q_read(levels.exponents), from.shift.bits)));
    qvec energy = entry_template(load_samples, &from, column, rows, points);
    run_stages(column, rows, points, energy, levels);
}

/* The peak is that of the weighed samples, so a spike that the window hides costs no bits. */
INLINE void windowed_template(twite_sample_type type, const tw_q15_column *column,
                              const tw_q15_rows *rows, const char *window, char *points,
                              tw_q15_levels levels) {
    size_t count = column->length / TW_Q15_ENTRY_RADIX;
    entry_source from = {.row = rows->first,
                         .leg = count * rows->pitch,
                         .half = rows->half,
                         .type = type,
                         .window = window};
    qvec peak = q_set(0);
    for (; from.index < count; from.index++, from.row += rows->pitch) {
        UNROLL
        for (size_t leg = 0; leg < TW_Q15_ENTRY_RADIX; leg++) {
            qpoint x = read_unweighed(&from, leg);
            qpoint weights = read_weights(&from, leg);
            peak = q_max_unsigned(peak, q_max_unsigned(q_magnitude(q_mul(x.re, weights.re)),
                                                       q_magnitude(q_mul(x.im, weights.im))));
        }
    }
    /* One more covers the rounding of the products. */
    from.shift = shift_for_peak(q_add(peak, q_set(1)), ENTRY_ROOM, 15);
    qvec bits = q_sub(from.shift.bits, q_set(type == TWITE_SAMPLE_I16 ? 0 : WINDOWED_BYTE_BITS));
    q_write(levels.exponents, q_add(q_read(levels.exponents), bits));
    qvec energy = entry_template(load_weighed_samples, &from, column, rows, points);
    run_stages(column, rows, points, energy, levels);
}

#endif
