/* Turns LANES packed real samples into floats. */
#ifndef TW_UNPACK_LOADS_H
#define TW_UNPACK_LOADS_H

#include "simd/shuffles.h"

#define UNSIGNED_ZERO 127.5F

INLINE vec unpack_real_i8(const void *from) {
    return vec_load_i8(from);
}

INLINE vec unpack_real_u8(const void *from) {
    return vec_sub(vec_load_u8(from), vec_set(UNSIGNED_ZERO));
}

INLINE vec unpack_real_i16(const void *from) {
    return vec_load_i16(from);
}

INLINE vec unpack_real_f32(const void *from) {
    return vec_load_f32(from);
}

#endif
