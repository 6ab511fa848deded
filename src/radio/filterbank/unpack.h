/* Turns LANES packed complex samples into floats. */
#ifndef TW_RADIO_FILTERBANK_UNPACK_H
#define TW_RADIO_FILTERBANK_UNPACK_H

#include "fft/kernels/butterflies.h"
#include "unpack/loads.h"

/* Reads the unsigned field under `mask`, after flipping its bits `flip`, and takes off `zero`.
 *
 * The field goes into the mantissa of `base`, the power of two that makes its lowest bit a unit.
 * That is exact, and needs none of the shuffles and conversions that a butterfly competes for. */
INLINE vec unpack_field(vec pairs, int32_t mask, int32_t flip, float base, float zero) {
    vec_bits biased = ((vec_bits)pairs & mask) ^ ((vec_bits)vec_set(base) | flip);
    return vec_sub((vec)biased, vec_set(base + zero));
}

INLINE cvec unpack_complex_i8(const void *from) {
    vec pairs = vec_widen_u16(from);
    return (cvec){unpack_field(pairs, 0xFF, 0x80, 0x1p23F, 128),
                  unpack_field(pairs, 0xFF00, 0x8000, 0x1p15F, 128)};
}

INLINE cvec unpack_complex_u8(const void *from) {
    vec pairs = vec_widen_u16(from);
    /* 2^23 + 127.5 is no float, so the real part moves up a byte first. */
    return (cvec){unpack_field((vec)((vec_bits)pairs << 8), 0xFF00, 0, 0x1p15F, UNSIGNED_ZERO),
                  unpack_field(pairs, 0xFF00, 0, 0x1p15F, UNSIGNED_ZERO)};
}

INLINE cvec unpack_complex_i16(const void *from) {
    vec pairs = vec_load_f32(from);
    return (cvec){unpack_field(pairs, 0xFFFF, 0x8000, 0x1p23F, 32768),
                  __builtin_convertvector((vec_bits)pairs >> 16, vec)};
}

INLINE cvec unpack_complex_f32(const void *from) {
    vec low = vec_load_f32(from);
    vec high = vec_load_f32((const char *)from + sizeof(vec));
    return (cvec){vec_evens(low, high), vec_odds(low, high)};
}

#endif
