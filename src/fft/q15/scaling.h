/* Block floating point: from the peaks of the lanes to their shifts. */
#ifndef TW_FFT_Q15_SCALING_H
#define TW_FFT_Q15_SCALING_H

#include "fft/q15/butterflies.h"
#include "twite/spectrometer.h"

/* Sums stay below a modulus of 32640. The rest of the range is for rounding, and for twiddles whose
 * modulus rounds to more than 1. These are that modulus squared over 2^15, and the greatest parts
 * that an entry and a tangling can take. */
enum { ROOM_ENERGY = 32512, ENTRY_ROOM = 2885, TANGLE_ROOM = 8160 };

typedef struct lane_shift {
    qvec bits;     /* To the right, or to the left if negative. */
    qvec up;       /* 2^-bits, or 1. */
    qvec down;     /* 2^(15 - bits), or 32767. That leaves a value below 2^14 as it is. */
    qvec even_bit; /* 2^bits, or 0. */
} lane_shift;

INLINE lane_shift no_shift(void) {
    return (lane_shift){q_set(0), q_set(1), q_set(INT16_MAX), q_set(0)};
}

INLINE void shift_down_where(lane_shift *shift, qvec mask, int bits) {
    shift->bits = q_select(mask, q_set(bits), shift->bits);
    shift->down = q_select(mask, q_set(1 << (15 - bits)), shift->down);
    shift->even_bit = q_select(mask, q_set(1 << bits), shift->even_bit);
}

INLINE qvec above(qvec x, unsigned limit) {
    return (qbits)x > (uint16_t)(limit < UINT16_MAX ? limit : UINT16_MAX);
}

/* The modulus squared, over 2^15, to within 1. */
INLINE qvec energy_of(qpoint x) {
    return q_add(q_mul(x.re, x.re), q_mul(x.im, x.im));
}

INLINE lane_shift shift_for_energy(qvec energy, unsigned growth) {
    lane_shift shift = no_shift();
    unsigned room = (unsigned)ROOM_ENERGY >> __builtin_ctz(growth);
    UNROLL
    for (int bits = 1; bits <= 4; bits++)
        shift_down_where(&shift, above(energy, (room << 2 * (bits - 1)) - 1), bits);
    return shift;
}

/* Brings the greatest part to more than half of `room`, and no more than all. It goes up by
 * at most 7 bits, or 15. */
INLINE lane_shift shift_for_peak(qvec peak, unsigned room, int most_up) {
    lane_shift shift = no_shift();
    UNROLL
    for (int bits = 1; bits <= 4; bits++)
        shift_down_where(&shift, above(peak, room << (bits - 1)), bits);
    UNROLL
    for (int step = 3; step >= 0; step--) {
        int bits = 1 << step;
        qvec small = bits <= most_up ? ~above(peak, room >> bits) : q_set(0);
        peak = q_select(small, (qvec)((qbits)peak << bits), peak);
        shift.up = q_select(small, (qvec)((qbits)shift.up << bits), shift.up);
        shift.bits = q_sub(shift.bits, small & q_set(bits));
    }
    return shift;
}

/* Rounds to even. Where all samples are rounded, a bias would add up to a spur. */
INLINE qvec shift_evenly(qvec x, qvec up, qvec down, qvec even_bit) {
    x = q_mul_low(x, up);
    return q_mul(q_sub_saturated(x, q_min_unsigned(~x & even_bit, q_set(1))), down);
}

/* Bytes times `up`, which is from 16 to 128. Unsigned ones lose 127.5. */
INLINE qpoint read_bytes(twite_sample_type type, const char *row, qvec up) {
    bool is_unsigned = type == TWITE_SAMPLE_U8;
    qvec pairs = q_pin(q_read(row) ^ q_set(is_unsigned ? 0x8080 : 0));
    qpoint x = {q_byte_times(pairs, 0, up), q_byte_times(pairs, 1, up)};
    return is_unsigned ? point_add(x, (qpoint){up >> 1, up >> 1}) : x;
}

/* For each lane, a bound on the samples' parts. It is 0 for zeros alone. */
INLINE qvec peak_of_rows(twite_sample_type type, const char *row, size_t count, size_t pitch) {
    qvec peaks[2] = {q_set(0), q_set(0)};
    for (; count > 0; count -= TW_Q15_ENTRY_RADIX) {
        UNROLL
        for (size_t i = 0; i < TW_Q15_ENTRY_RADIX; i++, row += pitch) {
            if (type == TWITE_SAMPLE_I16) {
                peaks[0] = q_max_unsigned(peaks[0], q_magnitude(q_read(row)));
                peaks[1] = q_max_unsigned(peaks[1], q_magnitude(q_read(row + VECTOR_BYTES)));
            } else {
                qvec flip = q_set(type == TWITE_SAMPLE_U8 ? 0x8080 : 0);
                peaks[i % 2] = q_peak_bytes(peaks[i % 2], q_read(row) ^ flip);
            }
        }
    }
    if (type == TWITE_SAMPLE_I16) {
        q_unzip(&peaks[0], &peaks[1]);
        return q_max_unsigned(peaks[0], peaks[1]);
    }
    qbits bytes = (qbits)q_peak_bytes(peaks[0], peaks[1]);
    return q_add(q_max_unsigned((qvec)(bytes >> 8), (qvec)(bytes & 0xFF)),
                 q_set(type == TWITE_SAMPLE_U8));
}

INLINE qvec silent_where_zero(qvec peak, qvec exponents) {
    return q_select(peak == 0, q_set(TW_Q15_SILENT), exponents);
}

#endif
