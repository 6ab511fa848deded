/* The vocabulary for 16-bit fixed point. Each operation gives the same bits on every instruction
 * set. Beside the compiler's own operators, it has:
 *
 *   q_mul(a, b)           a b / 2^15, rounded half up; not both -32768
 *   q_add_saturated, q_sub_saturated
 *   q_min_unsigned, q_max_unsigned
 *   q_magnitude(x)        as unsigned, so that of -32768 is right
 *   q_peak_bytes(peak, x) for each byte, the greater of `peak` and the magnitude of `x`
 *   q_byte_times(x, i, n) signed byte i of each lane, times n, which is from 0 to 255
 *   q_pair_powers(x)      the sum of the squares of each two lanes, as floats; below 2^31
 *   q_read_i8, q_read_u8  Q_LANES bytes at any address, widened
 *   q_read_cells(p, n)    for each cell of 8 lanes, the 16 bytes n further on than the one before
 *   q_pick_bytes(x, i)    for each byte of `i`, below 16, that byte of the same cell of `x`
 *   q_pin(x)              as vec_pin()
 *
 * and, for vectors of up to 16 lanes:
 *
 *   q_set_cells(p)        the 16 bytes at any address, in each cell
 *   q_read_halves(p, q, h) as vec_load_halves(); with one cell, only the half of the 32 bytes at p
 */
#ifndef TW_SIMD_Q15_H
#define TW_SIMD_Q15_H

#include <stdbool.h>
#include <string.h>

#include "simd/simd.h"

#define Q_LANES (VECTOR_BYTES / 2)

typedef int16_t qvec __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t qbits __attribute__((vector_size(VECTOR_BYTES)));

#if defined(TW_SIMD_AVX512) || defined(TW_SIMD_AVX2)

#if defined(TW_SIMD_AVX512)
typedef __m512i native_integers;
#define ON_INTEGERS(name, a, b) (qvec) _mm512_##name((native_integers)(a), (native_integers)(b))
#define ON_ONE(name, x) (qvec) _mm512_##name((native_integers)(x))
#define WIDEN(name, from) (qvec) _mm512_##name(_mm256_loadu_si256(from))
#else
typedef __m256i native_integers;
#define ON_INTEGERS(name, a, b) (qvec) _mm256_##name((native_integers)(a), (native_integers)(b))
#define ON_ONE(name, x) (qvec) _mm256_##name((native_integers)(x))
#define WIDEN(name, from) (qvec) _mm256_##name(_mm_loadu_si128(from))
#endif

INLINE qvec q_mul(qvec a, qvec b) {
    return ON_INTEGERS(mulhrs_epi16, a, b);
}
INLINE qvec q_add_saturated(qvec a, qvec b) {
    return ON_INTEGERS(adds_epi16, a, b);
}
INLINE qvec q_sub_saturated(qvec a, qvec b) {
    return ON_INTEGERS(subs_epi16, a, b);
}
INLINE qvec q_min_unsigned(qvec a, qvec b) {
    return ON_INTEGERS(min_epu16, a, b);
}
INLINE qvec q_max_unsigned(qvec a, qvec b) {
    return ON_INTEGERS(max_epu16, a, b);
}
INLINE qvec q_magnitude(qvec x) {
    return ON_ONE(abs_epi16, x);
}
INLINE qvec q_peak_bytes(qvec peak, qvec x) {
    return ON_INTEGERS(max_epu8, peak, ON_ONE(abs_epi8, x));
}
INLINE qvec q_read_i8(const void *from) {
    return WIDEN(cvtepi8_epi16, from);
}
INLINE qvec q_read_u8(const void *from) {
    return WIDEN(cvtepu8_epi16, from);
}
INLINE qvec q_byte_times(qvec x, int byte, qvec factor) {
    return ON_INTEGERS(maddubs_epi16, (qbits)factor << 8 * byte, x);
}
INLINE vec q_pair_powers(qvec x) {
    return __builtin_convertvector((vec_bits)ON_INTEGERS(madd_epi16, x, x), vec);
}
INLINE qvec q_read_cells(const char *from, size_t stride) {
    __m256i low = _mm256_loadu2_m128i((const void *)(from + stride), (const void *)from);
#if defined(TW_SIMD_AVX512)
    from += 2 * stride;
    __m256i high = _mm256_loadu2_m128i((const void *)(from + stride), (const void *)from);
    return (qvec)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return (qvec)low;
#endif
}
INLINE qvec q_pick_bytes(qvec x, qvec places) {
    return ON_INTEGERS(shuffle_epi8, x, places);
}
INLINE qvec q_pin(qvec x) {
    __asm__("" : "+v"(x));
    return x;
}
#if defined(TW_SIMD_AVX2)
INLINE qvec q_set_cells(const void *from) {
    return (qvec)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}
INLINE qvec q_read_halves(const char *first, const char *second, size_t half) {
    return (qvec)vec_load_halves(first, second, half);
}
#endif

#elif defined(TW_SIMD_NEON)

INLINE qvec q_mul(qvec a, qvec b) {
    return (qvec)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
}
INLINE qvec q_add_saturated(qvec a, qvec b) {
    return (qvec)vqaddq_s16((int16x8_t)a, (int16x8_t)b);
}
INLINE qvec q_sub_saturated(qvec a, qvec b) {
    return (qvec)vqsubq_s16((int16x8_t)a, (int16x8_t)b);
}
INLINE qvec q_min_unsigned(qvec a, qvec b) {
    return (qvec)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}
INLINE qvec q_max_unsigned(qvec a, qvec b) {
    return (qvec)vmaxq_u16((uint16x8_t)a, (uint16x8_t)b);
}
INLINE qvec q_magnitude(qvec x) {
    return (qvec)vabsq_s16((int16x8_t)x);
}
INLINE qvec q_peak_bytes(qvec peak, qvec x) {
    return (qvec)vmaxq_u8((uint8x16_t)peak, (uint8x16_t)vabsq_s8((int8x16_t)x));
}
INLINE vec q_pair_powers(qvec x) {
    int16x8_t all = (int16x8_t)x;
    int16x4_t low = vget_low_s16(all);
    return vcvtq_f32_s32(vpaddq_s32(vmull_s16(low, low), vmull_high_s16(all, all)));
}
INLINE qvec q_pick_bytes(qvec x, qvec places) {
    return (qvec)vqtbl1q_u8((uint8x16_t)x, (uint8x16_t)places);
}
INLINE qvec q_pin(qvec x) {
    __asm__("" : "+w"(x));
    return x;
}

#else

typedef uint32_t qwords __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t qbytes __attribute__((vector_size(VECTOR_BYTES)));

/* From the two halves of the product, which most CPUs have instructions for. */
INLINE qvec q_mul(qvec a, qvec b) {
    int16_t left[Q_LANES];
    int16_t right[Q_LANES];
    int16_t highs[Q_LANES];
    memcpy(left, &a, sizeof a);
    memcpy(right, &b, sizeof b);
    KEEP_LOOP
    for (size_t i = 0; i < Q_LANES; i++)
        highs[i] = (int16_t)(left[i] * right[i] >> 16);
    qbits high;
    memcpy(&high, highs, sizeof high);
    return (qvec)(high + high + ((((qbits)a * (qbits)b >> 14) + 1) >> 1));
}
INLINE qvec saturated_where(qvec overflows, qvec result, qvec first) {
    return (result & ~overflows) | ((first >> 15 ^ INT16_MAX) & overflows);
}
INLINE qvec q_add_saturated(qvec a, qvec b) {
    qvec sum = (qvec)((qbits)a + (qbits)b);
    return saturated_where(((sum ^ a) & (sum ^ b)) >> 15, sum, a);
}
INLINE qvec q_sub_saturated(qvec a, qvec b) {
    qvec difference = (qvec)((qbits)a - (qbits)b);
    return saturated_where(((a ^ b) & (difference ^ a)) >> 15, difference, a);
}
INLINE qvec q_min_unsigned(qvec a, qvec b) {
    return a ^ ((a ^ b) & ((qbits)b < (qbits)a));
}
INLINE qvec q_max_unsigned(qvec a, qvec b) {
    return a ^ ((a ^ b) & ((qbits)a < (qbits)b));
}
INLINE qvec q_magnitude(qvec x) {
    return (qvec)((qbits)(x ^ x >> 15) - (qbits)(x >> 15));
}
INLINE qvec q_peak_bytes(qvec peak, qvec x) {
    qbytes negative = (qbytes)((qbytes)x > INT8_MAX);
    qbytes magnitude = ((qbytes)x ^ negative) - negative;
    return peak ^ ((peak ^ (qvec)magnitude) & (qvec)((qbytes)peak < magnitude));
}
INLINE vec q_pair_powers(qvec x) {
    vec_bits low = (vec_bits)((qwords)x << 16) >> 16;
    vec_bits high = (vec_bits)x >> 16;
    return __builtin_convertvector(low * low + high * high, vec);
}
INLINE qvec q_pick_bytes(qvec x, qvec places) {
    qbytes picked = {0};
    for (size_t i = 0; i < VECTOR_BYTES; i++)
        picked[i] = ((qbytes)x)[((qbytes)places)[i]];
    return (qvec)picked;
}
INLINE qvec q_pin(qvec x) {
    return x;
}

#endif

#if VECTOR_BYTES == 16
INLINE qvec q_read_cells(const char *from, size_t stride) {
    (void)stride;
    qvec cell;
    memcpy(&cell, from, sizeof cell);
    return cell;
}
INLINE qvec q_set_cells(const void *from) {
    return q_read_cells(from, 0);
}
INLINE qvec q_read_halves(const char *first, const char *second, size_t half) {
    (void)second;
    return q_read_cells(first + half * VECTOR_BYTES, 0);
}
INLINE qvec q_read_i8(const void *from) {
    int8_t __attribute__((vector_size(Q_LANES))) bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, qvec);
}
INLINE qvec q_read_u8(const void *from) {
    return q_read_i8(from) & 0xFF;
}
INLINE qvec q_byte_times(qvec x, int byte, qvec factor) {
    return ((qvec)((qbits)x << 8 * (1 - byte)) >> 8) * factor;
}
#endif

/* These wrap. Pinned, or the compiler regroups the sums of a butterfly into a fifth more. */
INLINE qvec q_add(qvec a, qvec b) {
    return q_pin((qvec)((qbits)a + (qbits)b));
}
INLINE qvec q_sub(qvec a, qvec b) {
    return q_pin((qvec)((qbits)a - (qbits)b));
}
INLINE qvec q_mul_low(qvec a, qvec b) {
    return (qvec)((qbits)a * (qbits)b);
}

INLINE qvec q_set(int value) {
    return (qvec)((qbits){0} + (uint16_t)value);
}

/* From a word that holds the number twice: x86 then needs no shuffle. */
INLINE qvec q_set_twice(uint32_t twice) {
    return (qvec)((vec_bits){0} + (int32_t)twice);
}

INLINE qvec q_select(qvec mask, qvec where_set, qvec elsewhere) {
    return (where_set & mask) | (elsewhere & ~mask);
}

INLINE bool q_any(qvec x) {
    uint64_t words[VECTOR_BYTES / sizeof(uint64_t)];
    uint64_t any = 0;
    memcpy(words, &x, sizeof x);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        any |= words[i];
    return any != 0;
}

/* At any address. */
INLINE qvec q_read(const void *from) {
    qvec x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void q_write(void *to, qvec x) {
    memcpy(to, &x, sizeof x);
}

#define EACH_OF_32(f, x)                                                                           \
    EACH_OF_16(f, x), f(16, x), f(17, x), f(18, x), f(19, x), f(20, x), f(21, x), f(22, x),        \
        f(23, x), f(24, x), f(25, x), f(26, x), f(27, x), f(28, x), f(29, x), f(30, x), f(31, x)
#if VECTOR_BYTES == 64
#define EACH_Q_LANE EACH_OF_32
#elif VECTOR_BYTES == 32
#define EACH_Q_LANE EACH_OF_16
#else
#define EACH_Q_LANE EACH_OF_8
#endif

/* Lane i of the result is lane pattern(i, x) of `a` and `b` laid end to end. */
#if defined(__clang__)
#define Q_SHUFFLE(a, b, pattern, x) __builtin_shufflevector(a, b, EACH_Q_LANE(pattern, x))
#else
#define Q_SHUFFLE(a, b, pattern, x) __builtin_shuffle(a, b, (qvec){EACH_Q_LANE(pattern, x)})
#endif

#define Q_PART(lane, part) (2 * (lane) + (part))
#define Q_PAIR(lane, half) ((lane) % 2 * Q_LANES + (half) * (Q_LANES / 2) + (lane) / 2)
#define Q_REVERSED(lane, unused) (Q_LANES - 1 - (lane))

/* Two vectors of pairs become one of first and one of second parts, in order. */
INLINE void q_unzip(qvec *a, qvec *b) {
    qvec firsts = Q_SHUFFLE(*a, *b, Q_PART, 0);
    *b = Q_SHUFFLE(*a, *b, Q_PART, 1);
    *a = firsts;
}

INLINE void q_zip(qvec *a, qvec *b) {
    qvec low = Q_SHUFFLE(*a, *b, Q_PAIR, 0);
    *b = Q_SHUFFLE(*a, *b, Q_PAIR, 1);
    *a = low;
}

INLINE qvec q_reverse(qvec x) {
    return Q_SHUFFLE(x, x, Q_REVERSED, 0);
}

/* Within each cell of 8 lanes, runs of `width` from one half of `a` alternate with those of `b`. */
#define Q_WOVEN(lane, width, half)                                                                 \
    ((lane) / (width) % 2 * Q_LANES + (lane) / 8 * 8 + (half)*4 +                                  \
     (lane) % 8 / (2 * (width)) * (width) + (lane) % (width))
#define Q_WOVEN_LOW(lane, width) Q_WOVEN(lane, width, 0)
#define Q_WOVEN_HIGH(lane, width) Q_WOVEN(lane, width, 1)

/* As q_zip(), but cheaper: it leaves the pairs of lanes 0 to 3 of each cell in `a`, and the others
 * in `b`. */
INLINE void q_weave(qvec *a, qvec *b) {
    qvec low = Q_SHUFFLE(*a, *b, Q_WOVEN_LOW, 1);
    *b = Q_SHUFFLE(*a, *b, Q_WOVEN_HIGH, 1);
    *a = low;
}

#define Q_OTHER(lane, distance) ((lane) ^ (distance) % Q_LANES)

/* The greatest lane, as unsigned. */
INLINE unsigned q_greatest(qvec x) {
    x = q_max_unsigned(x, Q_SHUFFLE(x, x, Q_OTHER, 16));
    x = q_max_unsigned(x, Q_SHUFFLE(x, x, Q_OTHER, 8));
    x = q_max_unsigned(x, Q_SHUFFLE(x, x, Q_OTHER, 4));
    x = q_max_unsigned(x, Q_SHUFFLE(x, x, Q_OTHER, 2));
    return (uint16_t)q_max_unsigned(x, Q_SHUFFLE(x, x, Q_OTHER, 1))[0];
}

#endif
