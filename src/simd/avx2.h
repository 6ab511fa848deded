/* The vocabulary of simd.h for AVX2 with FMA. */
#ifndef TW_SIMD_AVX2_H
#define TW_SIMD_AVX2_H

#include <immintrin.h>

#define ISA_NAME(name) name##_avx2
#define VECTOR_STREAMS 1
#define VECTOR_BYTES 32
#if defined(TW_SIMD_DOUBLE)
typedef __m256d vec;
#define INTRINSIC(name) _mm256_##name##_pd
#else
typedef __m256 vec;
#define INTRINSIC(name) _mm256_##name##_ps
#endif

INLINE vec vec_set(scalar x) {
    return INTRINSIC(set1)(x);
}
INLINE vec vec_load(const scalar *from) {
    return INTRINSIC(load)(from);
}
INLINE void vec_store(scalar *to, vec x) {
    INTRINSIC(store)(to, x);
}
INLINE void vec_stream(void *to, vec x) {
    INTRINSIC(stream)(to, x);
}
INLINE void vec_end_streams(void) {
    _mm_sfence();
}

/* A blend runs on any port; an insertion takes one from the multiplications. */
INLINE vec vec_load_halves(const char *first, const char *second, size_t half) {
    __m256 moved = _mm256_broadcast_ps((const void *)(half ? first + 16 : second));
    __asm__("" : "+x"(moved));
    __m256 kept = _mm256_load_ps((const void *)(half ? second : first));
    return (vec)(half ? _mm256_blend_ps(moved, kept, 0xF0) : _mm256_blend_ps(moved, kept, 0x0F));
}

#if !defined(TW_SIMD_DOUBLE)
/* From memory, these take no shuffle; the compiler does not find them by itself. */
#define vec_evens_twice _mm256_moveldup_ps
#define vec_odds_twice _mm256_movehdup_ps
#endif

INLINE vec vec_pin(vec x) {
    __asm__("" : "+x"(x));
    return x;
}

INLINE vec vec_add(vec a, vec b) {
    return INTRINSIC(add)(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return INTRINSIC(sub)(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return INTRINSIC(mul)(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return INTRINSIC(fmadd)(a, b, c);
}
INLINE vec vec_fms(vec a, vec b, vec c) {
    return INTRINSIC(fmsub)(a, b, c);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return INTRINSIC(fnmadd)(a, b, c);
}
INLINE vec vec_fms_fma(vec a, vec b, vec c) {
    return INTRINSIC(fmaddsub)(a, b, c);
}

#if !defined(TW_SIMD_DOUBLE)

INLINE vec vec_load_f32(const void *from) {
    return _mm256_castsi256_ps(_mm256_loadu_si256(from));
}

INLINE vec vec_load_i16(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from)));
}

INLINE vec vec_load_i8(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(from)));
}

INLINE vec vec_load_u8(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(from)));
}

INLINE vec vec_widen_u16(const void *from) {
    return _mm256_castsi256_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)));
}

/* A shuffle of two vectors works in each half, and leaves pairs in the order 0, 2, 1, 3. */
INLINE vec order_pairs(vec x) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(x), 0xD8));
}

INLINE vec vec_evens(vec a, vec b) {
    return order_pairs(_mm256_shuffle_ps(a, b, 0x88));
}
INLINE vec vec_odds(vec a, vec b) {
    return order_pairs(_mm256_shuffle_ps(a, b, 0xDD));
}

/* Transposes the 4 x 4 tile in each 128 bits of four vectors. */
INLINE void transpose_quads(vec *rows) {
    vec low01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    vec high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    vec low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    vec high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm256_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm256_shuffle_ps(high01, high23, 0xEE);
}

INLINE void vec_transpose(vec *rows) {
    transpose_quads(rows);
    transpose_quads(rows + 4);
    UNROLL
    for (int i = 0; i < 4; i++) {
        vec low = _mm256_permute2f128_ps(rows[i], rows[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(rows[i], rows[i + 4], 0x31);
        rows[i] = low;
    }
}

#endif

#endif
