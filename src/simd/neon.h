/* The vocabulary of simd.h for 64-bit Arm. */
#ifndef TW_SIMD_NEON_H
#define TW_SIMD_NEON_H

#include <arm_neon.h>
#include <string.h>

#define ISA_NAME(name) name##_neon
#define LANES 4
typedef float32x4_t vec;

INLINE vec vec_set(float x) {
    return vdupq_n_f32(x);
}
INLINE vec vec_load(const float *from) {
    return vld1q_f32(from);
}
INLINE void vec_store(float *to, vec x) {
    vst1q_f32(to, x);
}
INLINE vec vec_pin(vec x) {
    return x;
}

INLINE vec vec_add(vec a, vec b) {
    return vaddq_f32(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return vsubq_f32(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return vmulq_f32(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return vfmaq_f32(c, a, b);
}
INLINE vec vec_fms(vec a, vec b, vec c) {
    return vfmaq_f32(vnegq_f32(c), a, b);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return vfmsq_f32(c, a, b);
}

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
