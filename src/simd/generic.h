/* The vocabulary of simd.h for any CPU. The compiler maps its vector extension onto whatever
 * the target has: SSE2 on x86-64, plain floats at worst. */
#ifndef TW_SIMD_GENERIC_H
#define TW_SIMD_GENERIC_H

#include <stdint.h>
#include <string.h>

#define ISA_NAME(name) name##_generic
#define VECTOR_STREAMS 0
#define VECTOR_BYTES 16
typedef scalar vec __attribute__((vector_size(VECTOR_BYTES), may_alias));

INLINE vec vec_set(scalar x) {
    return (vec){EACH_LANE(SAME_IN_EACH_LANE, x)};
}
INLINE vec vec_load(const scalar *from) {
    return *(const vec *)(const void *)from;
}
INLINE void vec_store(scalar *to, vec x) {
    *(vec *)(void *)to = x;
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
    return a + b;
}
INLINE vec vec_sub(vec a, vec b) {
    return a - b;
}
INLINE vec vec_mul(vec a, vec b) {
    return a * b;
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return a * b + c;
}
INLINE vec vec_fms(vec a, vec b, vec c) {
    return a * b - c;
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return c - a * b;
}
INLINE vec vec_fms_fma(vec a, vec b, vec c) {
    return a * b + c * (vec){EACH_LANE(MINUS_IN_EVEN_LANES, 0)};
}

#if !defined(TW_SIMD_DOUBLE)

typedef int32_t int_vec __attribute__((vector_size(VECTOR_BYTES)));

INLINE vec vec_load_f32(const void *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE vec vec_load_i16(const void *from) {
    int16_t x[LANES];
    memcpy(x, from, sizeof x);
    return __builtin_convertvector((int_vec){x[0], x[1], x[2], x[3]}, vec);
}

INLINE vec vec_load_i8(const void *from) {
    const int8_t *x = from;
    return __builtin_convertvector((int_vec){x[0], x[1], x[2], x[3]}, vec);
}

INLINE vec vec_load_u8(const void *from) {
    const uint8_t *x = from;
    return __builtin_convertvector((int_vec){x[0], x[1], x[2], x[3]}, vec);
}

INLINE vec vec_widen_u16(const void *from) {
    uint16_t x[LANES];
    memcpy(x, from, sizeof x);
    return (vec)(int_vec){x[0], x[1], x[2], x[3]};
}

INLINE vec vec_evens(vec a, vec b) {
    return SHUFFLE(a, b, 0, 2, 4, 6);
}
INLINE vec vec_odds(vec a, vec b) {
    return SHUFFLE(a, b, 1, 3, 5, 7);
}

INLINE void vec_transpose(vec *rows) {
    vec low01 = SHUFFLE(rows[0], rows[1], 0, 4, 1, 5);
    vec high01 = SHUFFLE(rows[0], rows[1], 2, 6, 3, 7);
    vec low23 = SHUFFLE(rows[2], rows[3], 0, 4, 1, 5);
    vec high23 = SHUFFLE(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = SHUFFLE(low01, low23, 0, 1, 4, 5);
    rows[1] = SHUFFLE(low01, low23, 2, 3, 6, 7);
    rows[2] = SHUFFLE(high01, high23, 0, 1, 4, 5);
    rows[3] = SHUFFLE(high01, high23, 2, 3, 6, 7);
}

#endif

#endif
