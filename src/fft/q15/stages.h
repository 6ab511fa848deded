/* The stages of a column that follow its entry. */
#ifndef TW_FFT_Q15_STAGES_H
#define TW_FFT_Q15_STAGES_H

#include "core/integer.h"
#include "fft/q15/scaling.h"

typedef struct q_legs {
    qvec energy; /* The greatest that was stored. */
    qvec down;
    char *first;
    size_t leg;
    const tw_q15_twiddle *twiddles;
    const qpoint *scaled; /* The twiddles times `down`, where they are worth keeping. */
} q_legs;

INLINE void store_leg(void *target, size_t leg, qpoint x) {
    const q_legs *to = target;
    write_point(to->first + leg * to->leg, x);
}

INLINE void store_noting_energy(void *target, size_t leg, qpoint x) {
    q_legs *to = target;
    store_leg(target, leg, x);
    to->energy = q_max_unsigned(to->energy, energy_of(x));
}

/* A power of two would round every tie up. With factors one above it and one below, ties follow
 * the sign, and the two errors of gain cancel. */
INLINE qpoint load_shifted(const void *source, size_t leg) {
    const q_legs *from = source;
    qpoint x = read_point(from->first + leg * from->leg);
    return (qpoint){q_mul(x.re, from->down | 1), q_mul(x.im, (from->down - 1) | 1)};
}

INLINE qpoint load_twiddled(const void *source, size_t leg) {
    const q_legs *from = source;
    if (leg == 0)
        return load_shifted(source, 0);
    return point_mul(read_point(from->first + leg * from->leg),
                     point_scale(set_twiddle(from->twiddles + leg - 1), from->down));
}

INLINE qpoint load_with_scaled_twiddle(const void *source, size_t leg) {
    const q_legs *from = source;
    if (leg == 0)
        return load_shifted(source, 0);
    return point_mul(read_point(from->first + leg * from->leg),
                     read_point((const char *)&from->scaled[leg - 1]));
}

/* A stage and the column that it works on. */
typedef struct stage_work {
    const tw_q15_stage *stage;
    char *points, *end;
    uintptr_t ahead;
    size_t ahead_pitch;
} stage_work;

/* Two stages fetch a line for each point. */
INLINE void prefetch_for(size_t radix, stage_work *work) {
    UNROLL
    for (size_t i = 0; i < radix / 2; i++)
        tw_prefetch_line(work->ahead + i * work->ahead_pitch);
    work->ahead += radix / 2 * work->ahead_pitch;
}

INLINE qvec stage_template(size_t radix, size_t leg, const qpoint *scaled, q_store_fn *store,
                           stage_work work, qvec down) {
    q_legs legs = {.leg = leg * Q_POINT_BYTES, .down = down};
    const tw_q15_twiddle *twiddles = work.stage->twiddles;
    for (char *block = work.points; block != work.end; block += radix * legs.leg) {
        legs.first = block;
        prefetch_for(radix, &work);
        q_butterfly(radix, load_shifted, &legs, store, &legs);
        KEEP_LOOP
        for (size_t j = 0; j < (leg - 1) * (radix - 1); j += radix - 1) {
            legs.first += Q_POINT_BYTES;
            legs.twiddles = twiddles + j;
            legs.scaled = scaled ? scaled + j : NULL;
            prefetch_for(radix, &work);
            q_butterfly(radix, scaled ? load_with_scaled_twiddle : load_twiddled, &legs, store,
                        &legs);
        }
    }
    return legs.energy;
}

/* The stage after the entry has few twiddles and many blocks. */
INLINE qvec early_stage(stage_work work, qvec down) {
    qpoint scaled[7 * 7];
    for (size_t i = 0; i < sizeof scaled / sizeof *scaled; i++)
        scaled[i] = point_scale(set_twiddle(work.stage->twiddles + i), down);
    return stage_template(8, 8, scaled, store_noting_energy, work, down);
}

INLINE qvec any_stage(q_store_fn *store, stage_work work, qvec down) {
    size_t leg = work.stage->leg;
    return work.stage->radix == 8   ? stage_template(8, leg, NULL, store, work, down)
           : work.stage->radix == 4 ? stage_template(4, leg, NULL, store, work, down)
                                    : stage_template(2, leg, NULL, store, work, down);
}

/* `energy` is the greatest that the entry stored. */
static __attribute__((noinline)) void run_stages(const tw_q15_column *column,
                                                 const tw_q15_rows *rows, char *points, qvec energy,
                                                 tw_q15_levels levels) {
    stage_work work = {column->stages, .ahead_pitch = rows->ahead_pitch};
    work.points = points;
    work.end = points + column->length * Q_POINT_BYTES;
    qvec exponents = q_read(levels.exponents);
    for (size_t i = 0; i < column->stage_count; i++, work.stage++) {
        size_t radix = work.stage->radix;
        bool last = i + 1 == column->stage_count;
        lane_shift shift = shift_for_energy(energy, (unsigned)(radix * radix));
        exponents = q_add(exponents, shift.bits);
        work.ahead = rows->ahead + tw_min(i, 1) * column->length / 2 * rows->ahead_pitch;
        if (last && !column->next_growth)
            any_stage(store_leg, work, shift.down);
        else if (i == 0 && radix == 8 && !last)
            energy = early_stage(work, shift.down);
        else
            energy = any_stage(store_noting_energy, work, shift.down);
    }
    qvec room = column->next_growth ? shift_for_energy(energy, column->next_growth).bits : q_set(2);
    q_write(levels.exponents, exponents);
    q_write(levels.needed, q_add(exponents, room));
}

#endif
