/* The vocabulary of simd.h for 64-bit Arm. */
#ifndef TW_SIMD_NEON_H
#define TW_SIMD_NEON_H

#include <arm_neon.h>
#include <string.h>

#define ISA_NAME(name) name##_neon
#define VECTOR_STREAMS 0
#define VECTOR_BYTES 16
#if defined(TW_SIMD_DOUBLE)
typedef float64x2_t vec;
#define INTRINSIC(name) name##_f64
#else
typedef float32x4_t vec;
#define INTRINSIC(name) name##_f32
#endif

INLINE vec vec_set(scalar x) {
    return INTRINSIC(vdupq_n)(x);
}
INLINE vec vec_load(const scalar *from) {
    return INTRINSIC(vld1q)(from);
}
INLINE void vec_store(scalar *to, vec x) {
    INTRINSIC(vst1q)(to, x);
}
INLINE void vec_stream(void *to, vec x) {
    vec_store(to, x);
}
INLINE void vec_end_streams(void) {
}
INLINE vec vec_pin(vec x) {
    return x;
}

INLINE vec vec_add(vec a, vec b) {
    return INTRINSIC(vaddq)(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return INTRINSIC(vsubq)(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return INTRINSIC(vmulq)(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return INTRINSIC(vfmaq)(c, a, b);
}
INLINE vec vec_fms(vec a, vec b, vec c) {
    return vec_fma(a, b, -c);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return INTRINSIC(vfmsq)(c, a, b);
}
INLINE vec vec_fms_fma(vec a, vec b, vec c) {
    return vec_fma(a, b, c * (vec){EACH_LANE(MINUS_IN_EVEN_LANES, 0)});
}

#if !defined(TW_SIMD_DOUBLE)

INLINE uint8x8_t load_four_bytes(const void *from) {
    uint32_t word = 0;
    memcpy(&word, from, sizeof word);
    return vreinterpret_u8_u32(vdup_n_u32(word));
}

INLINE vec vec_load_f32(const void *from) {
    return vreinterpretq_f32_u8(vld1q_u8(from));
}

INLINE vec vec_load_i16(const void *from) {
    return vcvtq_f32_s32(vmovl_s16(vreinterpret_s16_u8(vld1_u8(from))));
}

INLINE vec vec_load_i8(const void *from) {
    int16x8_t wide = vmovl_s8(vreinterpret_s8_u8(load_four_bytes(from)));
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide)));
}

INLINE vec vec_load_u8(const void *from) {
    return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(load_four_bytes(from)))));
}

INLINE vec vec_widen_u16(const void *from) {
    return vreinterpretq_f32_u32(vmovl_u16(vreinterpret_u16_u8(vld1_u8(from))));
}

INLINE vec vec_evens(vec a, vec b) {
    return vuzp1q_f32(a, b);
}
INLINE vec vec_odds(vec a, vec b) {
    return vuzp2q_f32(a, b);
}

INLINE void vec_transpose(vec *rows) {
    vec low02 = vzip1q_f32(rows[0], rows[2]);
    vec high02 = vzip2q_f32(rows[0], rows[2]);
    vec low13 = vzip1q_f32(rows[1], rows[3]);
    vec high13 = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(low02, low13);
    rows[1] = vzip2q_f32(low02, low13);
    rows[2] = vzip1q_f32(high02, high13);
    rows[3] = vzip2q_f32(high02, high13);
}

#endif

#endif
