/* From a leaf's points to its sums. */
#ifndef TW_RADIO_POWER_FIXED_LEAVES_H
#define TW_RADIO_POWER_FIXED_LEAVES_H

#include "radio/power/fixed/points.h"
#include "simd/shuffles.h"

/* For a large leaf, it returns the factor of the middle stage. */
INLINE int first_stage(size_t points, tw_fixed_point *data, const tw_fixed_point *twiddles,
                       int factor) {
    qpoint held[4];
    legs own = {.leg = points / 4, .twiddles = held};
    EACH_PART(part) {
        UNROLL
        for (size_t leg = 0; leg < 4; leg++)
            held[leg] = point_scale(read_part(twiddles + leg, part), q_set(factor));
        own.first = data;
        own.part = part;
        sweep(4, load_each_twiddled, points == TW_FIXED_LARGE_LEAF ? store_noting : store_point,
              &own, points / 4);
    }
    return points == TW_FIXED_LARGE_LEAF ? tw_fixed_factor(q_greatest(own.energy), 4) : 0;
}

INLINE void middle_stage(tw_fixed_point *data, const tw_q15_twiddle *twiddles, int factor) {
    qpoint held[4];
    legs own = {.leg = 4, .factor = q_set(factor), .twiddles = held};
    KEEP_LOOP
    for (size_t block = 0; block < 4; block++) {
        hold_twiddles(4, twiddles + 3 * block, own.factor, held);
        EACH_PART(part) {
            own.first = data + 16 * block;
            own.part = part;
            sweep(4, load_later_twiddled, store_point, &own, 4);
        }
    }
}

INLINE void keep_point(void *target, size_t leg, qpoint x) {
    ((qpoint *)target)[leg] = x;
}

/* Half of a transposition. Each 64 bits of row m then hold one sample of all four rows: sample
 * 4 j + m, where j counts those 64 bits. */
INLINE void weave_four(qvec *a, qvec *b, qvec *c, qvec *d) {
    q_weave(a, b);
    q_weave(c, d);
    qvec rows[4] = {Q_SHUFFLE(*a, *c, Q_WOVEN_LOW, 2), Q_SHUFFLE(*a, *c, Q_WOVEN_HIGH, 2),
                    Q_SHUFFLE(*b, *d, Q_WOVEN_LOW, 2), Q_SHUFFLE(*b, *d, Q_WOVEN_HIGH, 2)};
    *a = rows[0];
    *b = rows[1];
    *c = rows[2];
    *d = rows[3];
}

/* Returns the factor of the next stage. */
INLINE int last_stage(size_t points, tw_fixed_point *data, const tw_q15_twiddle *twiddles) {
    qvec energy = q_set(0);
    KEEP_LOOP
    for (const tw_fixed_point *end = data + points; data != end; data += 4, twiddles += 3) {
        qpoint held[4] = {
            [1] = set_twiddle(twiddles), set_twiddle(twiddles + 1), set_twiddle(twiddles + 2)};
        EACH_PART(part) {
            qpoint x[4];
            q_butterfly(4, load_later_twiddled,
                        &(legs){data, 1, part, q_set(TW_FIXED_QUARTER), .twiddles = held},
                        keep_point, x);
            UNROLL
            for (size_t i = 0; i < 4; i++)
                energy = q_max_unsigned(energy, energy_of(x[i]));
            weave_four(&x[0].re, &x[1].re, &x[2].re, &x[3].re);
            weave_four(&x[0].im, &x[1].im, &x[2].im, &x[3].im);
            UNROLL
            for (size_t i = 0; i < 4; i++)
                write_part(data + i, part, x[i]);
        }
    }
    return tw_fixed_factor(q_greatest(energy), 4);
}

/* Ends the transposition of a row of real or of imaginary parts. */
INLINE qvec read_across(const int16_t *row, size_t part, size_t leg) {
    enum { CELL_BYTES = 16, FOUR = 4 * POINT_BYTES };
    const char *first = (const char *)row + part / CELL_BYTES * 2 * FOUR;
    qvec even = q_read_halves(first, first + (size_t)2 * FOUR, leg / 2);
    qvec odd = q_read_halves(first + FOUR, first + (size_t)3 * FOUR, leg / 2);
    return leg % 2 ? Q_SHUFFLE(even, odd, Q_WOVEN_HIGH, 4) : Q_SHUFFLE(even, odd, Q_WOVEN_LOW, 4);
}

INLINE qpoint load_across(const void *source, size_t leg) {
    const legs *from = source;
    qpoint x = {read_across(from->first->re, from->part, leg),
                read_across(from->first->im, from->part, leg)};
    return leg == 0 ? point_scale(x, from->factor) : point_mul(x, from->twiddles[leg]);
}

/* The first stage across a tile's lanes. Its outputs are the next stage's legs, side by side. */
INLINE void cross_tile(tw_fixed_point *tile, const tw_fixed_point *twists, qvec factor,
                       tw_fixed_point *crossed) {
    EACH_PART(part) {
        qpoint held[4];
        UNROLL
        for (size_t leg = 1; leg < 4; leg++)
            held[leg] = point_scale(read_part(twists + leg - 1, part), factor);
        KEEP_LOOP
        for (size_t i = 0; i < 4; i++)
            q_butterfly(4, load_across, &(legs){tile + i, 0, part, factor, .twiddles = held},
                        store_point, &(legs){crossed + i, 4, .part = part});
    }
}

typedef struct power_target {
    float *sums;
    vec scale;
} power_target;

/* Not by a fused multiplication, which some instruction sets lack. */
INLINE void add_power(void *target, size_t leg, qpoint x) {
    const power_target *to = target;
    float *sums = to->sums + leg * TW_FIXED_LANES;
    q_weave(&x.re, &x.im);
    vec_write(sums, vec_add(vec_mul(q_pair_powers(x.re), to->scale), vec_read(sums)));
    vec_write(sums + 8, vec_add(vec_mul(q_pair_powers(x.im), to->scale), vec_read(sums + 8)));
}

INLINE void detect_tile(tw_fixed_point *crossed, const tw_fixed_point *twists, power_target to,
                        tw_prefetch *prefetch) {
    /* Sums lie in the order of their use, yet the hardware does not fetch them in time. */
    enum { AHEAD_BYTES = 4 << 10 };
    KEEP_LOOP
    for (size_t i = 0; i < 4; i++, twists += 3, to.sums += (size_t)4 * TW_FIXED_LANES) {
        tw_prefetch_step(prefetch);
        UNROLL
        for (size_t line = 0; line < 4; line++)
            tw_prefetch_line((uintptr_t)to.sums + AHEAD_BYTES + line * TW_CACHE_LINE);
        EACH_PART(part) {
            qpoint held[4] = {[1] = read_part(twists, part),
                              read_part(twists + 1, part),
                              read_part(twists + 2, part)};
            q_butterfly(
                4, load_later_twiddled,
                &(legs){crossed + 4 * i, 1, part, q_set(TW_FIXED_QUARTER), .twiddles = held},
                add_power, &(power_target){to.sums + part / sizeof(float), to.scale});
        }
    }
}

/* A factor takes long to work out, so the first stage of the next leaf runs meanwhile. */
INLINE void leaves_template(size_t points, tw_fixed_leaves leaves) {
    _Alignas(TW_CACHE_LINE) tw_fixed_point crossed[TW_FIXED_LARGE_LEAF];
    tw_prefetch prefetch = *leaves.prefetch;
    int first = tw_fixed_factor(leaves.energy, 4);
    float gain = tw_fixed_times_factor(tw_fixed_times_factor(leaves.gain, TW_FIXED_QUARTER),
                                       TW_FIXED_QUARTER);
    gain = tw_fixed_times_factor(gain, first);
    int middle = first_stage(points, leaves.data, leaves.first_twiddles, first);
    for (size_t i = 0; i < leaves.count; i++) {
        tw_fixed_point *data = leaves.data + i * (points + 1);
        float own_gain = points == TW_FIXED_LARGE_LEAF ? tw_fixed_times_factor(gain, middle) : gain;
        if (points == TW_FIXED_LARGE_LEAF)
            middle_stage(data, leaves.middle_twiddles + 12 * i, middle);
        int across = last_stage(points, data, leaves.last_twiddles + i * points / 4 * 3);
        if (i + 1 < leaves.count)
            middle =
                first_stage(points, data + points + 1, leaves.first_twiddles + 4 * (i + 1), first);
        own_gain = tw_fixed_times_factor(own_gain, across);
        vec scale = vec_set(1 / (own_gain * own_gain));
        KEEP_LOOP
        for (size_t tile = 0; tile < points / 16; tile++)
            cross_tile(data + 16 * tile, leaves.twists + tile * TW_FIXED_TILE_TWISTS, q_set(across),
                       crossed + 16 * tile);
        KEEP_LOOP
        for (size_t tile = 0; tile < points / 16; tile++)
            detect_tile(
                crossed + 16 * tile, leaves.twists + tile * TW_FIXED_TILE_TWISTS + 3,
                (power_target){leaves.sums + (i * points + 16 * tile) * TW_FIXED_LANES, scale},
                &prefetch);
    }
    leaves.prefetch->next = prefetch.next;
}

#endif
