/* From the samples to the groups. */
#ifndef TW_RADIO_POWER_FIXED_ENTRIES_H
#define TW_RADIO_POWER_FIXED_ENTRIES_H

#include "radio/power/fixed/points.h"

INLINE unsigned peak_template(twite_sample_type type, const char *numbers, size_t count) {
    enum { STEP_BYTES = 4096, ENOUGH = 64 };
    bool is_byte = type != TWITE_SAMPLE_I16;
    qvec flip = q_set(type == TWITE_SAMPLE_U8 ? 0x8080 : 0);
    qvec peaks[2] = {q_set(0), q_set(0)};
    for (const char *end = numbers + count * tw_number_bytes(type); numbers < end;) {
        for (const char *stop = numbers + STEP_BYTES; numbers < stop; numbers += 2 * sizeof(qvec)) {
            UNROLL
            for (size_t i = 0; i < 2; i++) {
                qvec x = q_read(numbers + i * sizeof(qvec));
                peaks[i] = is_byte ? q_peak_bytes(peaks[i], x ^ flip)
                                   : q_max_unsigned(peaks[i], q_magnitude(x));
            }
        }
        /* The rest could only cost one more bit. */
        if (is_byte && q_any((peaks[0] | peaks[1]) & q_set(0x101 * (256 - ENOUGH))))
            return 128;
    }
    if (!is_byte)
        return q_greatest(q_max_unsigned(peaks[0], peaks[1]));
    qbits bytes = (qbits)q_peak_bytes(peaks[0], peaks[1]);
    return q_greatest(q_max_unsigned((qvec)(bytes >> 8), (qvec)(bytes & 0xFF))) +
           (type == TWITE_SAMPLE_U8);
}

/* For q_pick_bytes(): the places of 16-bit numbers in the order of the lanes, and back again. The
 * third has each of 16 bytes twice. */
#define WORD(place) (0x202 * (place) + 0x100)
#define EACH_CELL(...)                                                                             \
    { __VA_ARGS__, __VA_ARGS__ }
static const int16_t words_to_lanes[TW_FIXED_LANES] =
    EACH_CELL(WORD(0), WORD(4), WORD(1), WORD(5), WORD(2), WORD(6), WORD(3), WORD(7));
static const int16_t lanes_to_words[TW_FIXED_LANES] =
    EACH_CELL(WORD(0), WORD(2), WORD(4), WORD(6), WORD(1), WORD(3), WORD(5), WORD(7));
static const int16_t bytes_to_lanes[TW_FIXED_LANES] = {0x000, 0x404, 0x101, 0x505, 0x202, 0x606,
                                                       0x303, 0x707, 0x808, 0xC0C, 0x909, 0xD0D,
                                                       0xA0A, 0xE0E, 0xB0B, 0xF0F};

/* One byte of each lane, times `up`. An unsigned one loses 127.5. */
INLINE qvec raise_byte(twite_sample_type type, qvec pairs, int byte, qvec up) {
    if (type == TWITE_SAMPLE_I8)
        return q_byte_times(pairs, byte, up);
    return q_add(q_byte_times(pairs ^ q_set(0x8080), byte, up), up >> 1);
}

/* Makes the row, or for complex samples the two, of 16 samples. */
INLINE void gather_point(twite_sample_type type, bool real, const char *from, qvec up, qvec down,
                         char *to) {
    UNROLL
    EACH_PART(part) {
        qvec x = real && type != TWITE_SAMPLE_I16
                     ? q_pick_bytes(q_set_cells(from), q_read((const char *)bytes_to_lanes + part))
                     : q_pick_bytes(q_read(from + part), q_read(words_to_lanes));
        q_write(to + part, type == TWITE_SAMPLE_I16 ? q_mul(q_mul_low(x, up), down)
                                                    : raise_byte(type, x, 0, up));
        if (!real)
            q_write(to + ROW_BYTES + part, raise_byte(type, x, 1, up));
    }
}

INLINE void gather_template(twite_sample_type type, bool real, tw_fixed_pieces pieces, char *to) {
    size_t width = TW_FIXED_LANES * tw_number_bytes(type) * (real ? 1 : 2);
    qvec up = q_set(pieces.up);
    qvec down = q_set(pieces.down);
    KEEP_LOOP
    for (size_t leg = 0; leg < (size_t)TW_FIXED_GROUPS << real; leg++) {
        const char *from = pieces.samples + leg * pieces.leg_bytes;
        UNROLL
        for (size_t i = 0; i < TW_FIXED_PIECE; i++, to += real ? ROW_BYTES : POINT_BYTES) {
            if (i * width % TW_CACHE_LINE == 0)
                tw_prefetch_line((uintptr_t)from + (TW_FIXED_PIECE + i) * width);
            gather_point(type, real, from + i * width, up, down, to);
        }
    }
}

/* The real butterflies keep their outputs as those of fft/kernels/butterflies.h do. */

INLINE void join_real_ends(qpoint *y, qpoint even, qpoint odd, size_t size) {
    y[0] = (qpoint){q_add(even.re, even.im), q_add(odd.re, odd.im)};
    y[size / 4] = (qpoint){q_sub(even.re, even.im), q_sub(odd.im, odd.re)};
}

/* Makes outputs k and size / 2 - k. `odd` has had its twiddle. */
INLINE void join_real_pair(qpoint *y, qpoint even, qpoint odd, size_t size, size_t k) {
    y[k] = point_add(even, odd);
    y[size / 2 - k] = (qpoint){q_sub(even.re, odd.re), q_sub(odd.im, even.im)};
}

/* Of every second of the 16 legs, from the one at `rows`. */
INLINE void real_dft8(qpoint *y, const char *rows) {
    enum { PITCH = 2 * TW_FIXED_PIECE * ROW_BYTES };
    qpoint halves[2][2];
    UNROLL
    for (size_t odd = 0; odd < 2; odd++) {
        const char *first = rows + odd * PITCH;
        join_real_ends(halves[odd],
                       (qpoint){q_pin(q_read(first)), q_pin(q_read(first + (size_t)4 * PITCH))},
                       (qpoint){q_pin(q_read(first + (size_t)2 * PITCH)),
                                q_pin(q_read(first + (size_t)6 * PITCH))},
                       4);
    }
    join_real_ends(y, halves[0][0], halves[1][0], 8);
    join_real_pair(y, halves[0][1], eighth_turn(halves[1][1]), 8, 1);
}

INLINE void enter_real(const char *rows, legs *groups, char *even_sums, char *odd_sums) {
    enum { COSINE = 30274, SINE = 12540 }; /* Of a sixteenth of a turn. */
    qpoint even[4];
    qpoint odd[4];
    qpoint y[8];
    real_dft8(even, rows);
    real_dft8(odd, rows + (size_t)TW_FIXED_PIECE * ROW_BYTES);
    join_real_ends(y, even[0], odd[0], 16);
    q_write(even_sums, q_pick_bytes(y[0].re, q_read(lanes_to_words)));
    q_write(odd_sums, q_pick_bytes(y[0].im, q_read(lanes_to_words)));
    store_noting(groups, 3, y[4]);
    UNROLL
    for (size_t k = 1; k < 4; k++) {
        qpoint root = {q_set(k == 1 ? COSINE : SINE), q_set(k == 1 ? -SINE : -COSINE)};
        join_real_pair(y, even[k], k == 2 ? eighth_turn(odd[k]) : point_mul(odd[k], root), 16, k);
        store_noting(groups, k - 1, y[k]);
        store_noting(groups, 7 - k, y[8 - k]);
    }
}

typedef struct gathered_legs {
    const tw_fixed_point *first;
    size_t part;
} gathered_legs;

INLINE qpoint load_gathered(const void *source, size_t leg) {
    const gathered_legs *from = source;
    return read_part(from->first + leg * TW_FIXED_PIECE, from->part);
}

INLINE unsigned entry_template(bool real, tw_fixed_entry entry) {
    legs groups = {entry.groups, .leg = entry.group_pitch};
    KEEP_LOOP
    for (size_t i = 0; i < TW_FIXED_PIECE; i++, groups.first++) {
        EACH_PART(part) {
            size_t row = i * ROW_BYTES + part;
            groups.part = part;
            if (real)
                enter_real((const char *)entry.gathered + row, &groups,
                           (char *)entry.even_sums + row, (char *)entry.odd_sums + row);
            else
                q_butterfly(TW_FIXED_GROUPS, load_gathered,
                            &(gathered_legs){entry.gathered + i, part}, store_noting, &groups);
        }
    }
    return q_greatest(groups.energy);
}

#endif
