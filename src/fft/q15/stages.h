/* Templates for the transform of a column. */
#ifndef TW_FFT_Q15_STAGES_H
#define TW_FFT_Q15_STAGES_H

#include "fft/q15/scaling.h"

typedef struct q_legs {
    char *first;
    size_t leg;
    qvec energy; /* The greatest that was stored. */
    const tw_q15_twiddle *twiddles;
    qvec down;
} q_legs;

INLINE void store_noting_energy(void *target, size_t leg, qpoint x) {
    q_legs *to = target;
    write_point(to->first + leg * to->leg, x);
    to->energy = q_pin(q_max_unsigned(to->energy, energy_of(x)));
}

/* A power of two would round every tie up. With factors one above it and one below, ties follow
 * the sign, and the two errors of gain cancel. */
INLINE qpoint load_shifted(const void *source, size_t leg) {
    const q_legs *from = source;
    qpoint x = read_point(from->first + leg * from->leg);
    return (qpoint){q_mul(x.re, from->down | 1), q_mul(x.im, q_sub(from->down, q_set(1)) | 1)};
}

INLINE qpoint load_twiddled(const void *source, size_t leg) {
    const q_legs *from = source;
    if (leg == 0)
        return load_shifted(source, 0);
    return point_mul(read_point(from->first + leg * from->leg),
                     point_scale(set_twiddle(from->twiddles + leg - 1), from->down));
}

INLINE qvec stage_template(size_t radix, const tw_q15_stage *stage, char *points, char *end,
                           qvec down, tw_prefetch *prefetch) {
    q_legs legs = {.leg = stage->leg * Q_POINT_BYTES, .down = down};
    const tw_q15_twiddle *twiddles = stage->twiddles;
    tw_prefetch ahead = *prefetch;
    for (; points != end; points += radix * legs.leg) {
        legs.first = points;
        legs.twiddles = twiddles;
        tw_prefetch_step(&ahead);
        q_butterfly(radix, load_shifted, &legs, store_noting_energy, &legs);
        for (legs.first += Q_POINT_BYTES; legs.first != points + legs.leg;
             legs.first += Q_POINT_BYTES, legs.twiddles += radix - 1) {
            tw_prefetch_step(&ahead);
            q_butterfly(radix, load_twiddled, &legs, store_noting_energy, &legs);
        }
    }
    prefetch->next = ahead.next;
    return legs.energy;
}

/* `energy` is the greatest that the entry stored. */
static __attribute__((noinline)) void run_stages(const tw_q15_column *column, char *points,
                                                 qvec energy, tw_q15_levels levels,
                                                 tw_prefetch *prefetch) {
    char *end = points + column->length * Q_POINT_BYTES;
    qvec exponents = q_read(levels.exponents);
    for (size_t i = 0; i < column->stage_count; i++) {
        const tw_q15_stage *stage = &column->stages[i];
        lane_shift shift = shift_for_energy(energy, (unsigned)(stage->radix * stage->radix));
        exponents = q_add(exponents, shift.bits);
        if (stage->radix == 8)
            energy = stage_template(8, stage, points, end, shift.down, prefetch);
        else if (stage->radix == 4)
            energy = stage_template(4, stage, points, end, shift.down, prefetch);
        else
            energy = stage_template(2, stage, points, end, shift.down, prefetch);
    }
    q_write(levels.exponents, exponents);
    q_write(levels.needed, q_add(exponents, shift_for_energy(energy, column->next_growth).bits));
}

typedef struct entry_source {
    const char *row;
    size_t leg, half;
    size_t index, count; /* Of the butterfly, and of all. */
    twite_sample_type type;
    bool windowed, inverse;
    const char *window;
    lane_shift shift;
    const uint32_t *factors;
} entry_source;

INLINE const char *row_of_leg(const entry_source *from, size_t leg) {
    return from->row + leg / 4 * from->half + leg % 4 * from->leg;
}

/* Shifts of bytes are exact. */
INLINE qvec shift_sample(const entry_source *from, qvec x) {
    const lane_shift *shift = &from->shift;
    if (from->type == TWITE_SAMPLE_I16)
        return shift_evenly(x, shift->up, shift->down, shift->even_bit);
    return q_mul(from->windowed ? q_mul_low(x, shift->up) : x, shift->down);
}

INLINE qpoint load_samples(const void *source, size_t leg) {
    const entry_source *from = source;
    qpoint x = read_samples(from->type, row_of_leg(from, leg));
    x = (qpoint){shift_sample(from, x.re), shift_sample(from, x.im)};
    if (from->windowed) {
        const char *weights =
            from->window + (from->index * TW_Q15_ENTRY_RADIX + leg) * Q_POINT_BYTES;
        x = (qpoint){q_mul(x.re, q_read(weights)), q_mul(x.im, q_read(weights + VECTOR_BYTES))};
    }
    return from->inverse ? (qpoint){x.im, x.re} : x;
}

INLINE qpoint load_row_point(const void *source, size_t leg) {
    const entry_source *from = source;
    return point_scale(read_point(row_of_leg(from, leg)),
                       q_set_twice(from->factors[from->index + leg * from->count]));
}

INLINE void column_template(q_load_fn *load, entry_source *from, const tw_q15_column *column,
                            const tw_q15_rows *rows, char *points, tw_q15_levels levels,
                            tw_prefetch *prefetch) {
    const uint16_t *places = column->places;
    size_t pitch = rows->pitch;
    q_legs legs = {.leg = Q_POINT_BYTES};
    from->count = column->length / TW_Q15_ENTRY_RADIX;
    from->leg = from->count * pitch;
    from->half = rows->half;
    for (from->row = rows->first; from->index < from->count; from->index++, from->row += pitch) {
        legs.first = points + places[from->index] * Q_POINT_BYTES;
        q_butterfly(TW_Q15_ENTRY_RADIX, load, from, store_noting_energy, &legs);
    }
    run_stages(column, points, legs.energy, levels, prefetch);
}

INLINE void first_template(twite_sample_type type, bool windowed, bool inverse,
                           const tw_q15_column *column, const tw_q15_rows *rows, const char *window,
                           char *points, tw_q15_levels levels, tw_prefetch *prefetch) {
    bool bytes = type != TWITE_SAMPLE_I16;
    qvec peak = peak_of_rows(type, rows->first, column->length, rows->pitch);
    entry_source from = {.type = type,
                         .windowed = windowed,
                         .inverse = inverse,
                         .window = window,
                         .shift = shift_for_peak(peak, ENTRY_ROOM, windowed || !bytes)};
    qvec exponents = q_add(q_read(levels.exponents), q_sub(from.shift.bits, q_set(bytes ? 8 : 0)));
    q_write(levels.exponents, silent_where_zero(peak, exponents));
    column_template(load_samples, &from, column, rows, points, levels, prefetch);
}

#endif
