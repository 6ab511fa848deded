/* The vocabulary of simd.h for AVX-512 (F, BW, DQ and VL). */
#ifndef TW_SIMD_AVX512_H
#define TW_SIMD_AVX512_H

#include <immintrin.h>

#define ISA_NAME(name) name##_avx512
#define VECTOR_STREAMS 1
#define VECTOR_BYTES 64
#if defined(TW_SIMD_DOUBLE)
typedef __m512d vec;
#define INTRINSIC(name) _mm512_##name##_pd
#else
typedef __m512 vec;
#define INTRINSIC(name) _mm512_##name##_ps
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

INLINE vec vec_load_halves(const char *first, const char *second, size_t half) {
    __m256d low = _mm256_load_pd((const void *)(first + 32 * half));
    __m256d high = _mm256_load_pd((const void *)(second + 32 * half));
    return (vec)_mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}

#if !defined(TW_SIMD_DOUBLE)
/* From memory, these take no shuffle; the compiler does not find them by itself. */
#define vec_evens_twice _mm512_moveldup_ps
#define vec_odds_twice _mm512_movehdup_ps
#endif

INLINE vec vec_pin(vec x) {
    __asm__("" : "+v"(x));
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
    return _mm512_loadu_ps(from);
}

INLINE vec vec_load_i16(const void *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256(from)));
}

INLINE vec vec_load_i8(const void *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(from)));
}

INLINE vec vec_load_u8(const void *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from)));
}

INLINE vec vec_widen_u16(const void *from) {
    return _mm512_castsi512_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)));
}

INLINE vec vec_evens(vec a, vec b) {
    __m512i lanes = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_ps(a, lanes, b);
}

INLINE vec vec_odds(vec a, vec b) {
    __m512i lanes = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_permutex2var_ps(a, lanes, b);
}

/* Transposes the 4 x 4 tile in each 128 bits of four vectors. */
INLINE void transpose_quads(vec *rows) {
    vec low01 = _mm512_unpacklo_ps(rows[0], rows[1]);
    vec high01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    vec low23 = _mm512_unpacklo_ps(rows[2], rows[3]);
    vec high23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm512_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm512_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm512_shuffle_ps(high01, high23, 0xEE);
}

/* Transposes the 128-bit quarters of four vectors that are `step` apart. */
INLINE void transpose_quarters(vec *rows, size_t step) {
    vec even_top = _mm512_shuffle_f32x4(rows[0], rows[step], 0x88);
    vec odd_top = _mm512_shuffle_f32x4(rows[0], rows[step], 0xDD);
    vec even_bottom = _mm512_shuffle_f32x4(rows[2 * step], rows[3 * step], 0x88);
    vec odd_bottom = _mm512_shuffle_f32x4(rows[2 * step], rows[3 * step], 0xDD);
    rows[0] = _mm512_shuffle_f32x4(even_top, even_bottom, 0x88);
    rows[step] = _mm512_shuffle_f32x4(odd_top, odd_bottom, 0x88);
    rows[2 * step] = _mm512_shuffle_f32x4(even_top, even_bottom, 0xDD);
    rows[3 * step] = _mm512_shuffle_f32x4(odd_top, odd_bottom, 0xDD);
}

INLINE void vec_transpose(vec *rows) {
    UNROLL
    for (int i = 0; i < LANES; i += 4)
        transpose_quads(rows + i);
    UNROLL
    for (int i = 0; i < 4; i++)
        transpose_quarters(rows + i, 4);
}

#endif

#endif
