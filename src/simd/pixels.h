/* The vocabulary for pixels, beside that of q15.h. Each operation gives the same bits on every
 * instruction set.
 *
 *   q_pair_sums(x, w)     the sum of the two unsigned bytes of each lane, times w, at most 64
 *   q_dot_pairs(a, b)     the sum of the products of each two lanes, in 32 bits
 *   q_mul_high(a, b)      a b / 2^16, rounded down, for lanes that are not negative
 *   q_max, words_max      signed, in 16 and in 32 bits
 *   q_pack_bytes(a, b)    the lanes of two vectors as unsigned bytes, saturated
 *   q_signs(a, b)         a bit for each lane of two vectors in turn: its sign
 *   words_signs(x)        the same for one vector of 32-bit lanes
 *   q_spread_bits(bits)   a byte for each of the lowest bits: 255 or 0
 *   q_blend(mask, a, b)   as q_select(), for a mask whose lanes are all ones or all zeros
 *   q_add_weighted(sums, a, b, w)
 *                         adds (a + b) w for each unsigned byte, in the order that q_order_cells()
 *                         mends. `w` is from q_weight(), and at most 64.
 *   q_order_cells(two)    takes the cells of 16 bytes of two vectors in turn, as after q_weave()
 *   q_write_ordered(to, two)
 *                         writes the two vectors as q_order_cells() would leave them
 *   q_pack_words(a, b)    undoes the order of q_weave(), for 32-bit lanes that fit 16 bits
 *   vec_sum_of_three(carry, x, after)
 *                         each lane of x and its two neighbours, in a row of vectors. Each call
 *                         leaves in `*carry` what the next needs of the vector before.
 *   vec_lagging(before, x, n)
 *                         the last n lanes of `before`, 1 or 2, then the first ones of x
 *   vec_sqrt(x)
 *   vec_stream_cells(to, x)
 *                         as vec_stream(), at any multiple of 16 bytes
 */
#ifndef TW_SIMD_PIXELS_H
#define TW_SIMD_PIXELS_H

#include <math.h>

#include "simd/q15.h"
#include "simd/shuffles.h"

typedef uint32_t unsigned_words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t long_words __attribute__((vector_size(VECTOR_BYTES)));

#if defined(TW_SIMD_AVX512) || defined(TW_SIMD_AVX2)

INLINE qvec q_pair_sums(qvec x, int weight) {
    return ON_INTEGERS(maddubs_epi16, x, q_set(weight * 0x0101));
}
INLINE vec_bits q_dot_pairs(qvec a, qvec b) {
    return (vec_bits)ON_INTEGERS(madd_epi16, a, b);
}
INLINE qvec q_mul_high(qvec a, qvec b) {
    return ON_INTEGERS(mulhi_epi16, a, b);
}
INLINE qvec q_max(qvec a, qvec b) {
    return ON_INTEGERS(max_epi16, a, b);
}
INLINE vec_bits words_max(vec_bits a, vec_bits b) {
    return (vec_bits)ON_INTEGERS(max_epi32, a, b);
}
INLINE vec vec_sqrt(vec x) {
    return INTRINSIC(sqrt)(x);
}

#endif

/* x86 packs within cells of 16 bytes, each of which then has 8 bytes of either vector. */
#if defined(TW_SIMD_AVX512)

INLINE qvec q_pack_bytes(qvec a, qvec b) {
    long_words order = {0, 2, 4, 6, 1, 3, 5, 7};
    return (qvec)_mm512_permutexvar_epi64((__m512i)order, (__m512i)ON_INTEGERS(packus_epi16, a, b));
}
INLINE uint64_t q_signs(qvec a, qvec b) {
    return _mm512_movepi8_mask((__m512i)q_select(q_set(0xFF00), b, a >> 8));
}
INLINE uint64_t words_signs(vec_bits x) {
    return _mm512_movepi32_mask((__m512i)x);
}
INLINE qvec q_spread_bits(uint64_t bits) {
    return (qvec)_mm512_movm_epi8(bits);
}

#elif defined(TW_SIMD_AVX2)

INLINE qvec q_pack_bytes(qvec a, qvec b) {
    return (qvec)order_pairs((vec)ON_INTEGERS(packus_epi16, a, b));
}
INLINE uint64_t q_signs(qvec a, qvec b) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)((qvec)((qbits)a >> 8) | (b & q_set(0xFF00))));
}
INLINE uint64_t words_signs(vec_bits x) {
    return (uint32_t)_mm256_movemask_ps((vec)x);
}
INLINE qvec q_spread_bits(uint64_t bits) {
    const uint64_t each = 0x0101010101010101;
    qvec own = (qvec)((long_words){0} + 0x8040201008040201);
    qvec copies = ON_INTEGERS(shuffle_epi8, q_set_twice((uint32_t)bits),
                              ((long_words){0, each, 2 * each, 3 * each}));
    return ON_INTEGERS(cmpeq_epi8, copies & own, own);
}

#elif defined(TW_SIMD_NEON)

INLINE qvec q_pair_sums(qvec x, int weight) {
    return (qvec)vpaddlq_u8((uint8x16_t)x) * q_set(weight);
}
INLINE vec_bits q_dot_pairs(qvec a, qvec b) {
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vec_bits)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}
INLINE qvec q_mul_high(qvec a, qvec b) {
    return (qvec)vqdmulhq_s16((int16x8_t)a, (int16x8_t)b) >> 1;
}
INLINE qvec q_max(qvec a, qvec b) {
    return (qvec)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}
INLINE vec_bits words_max(vec_bits a, vec_bits b) {
    return (vec_bits)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}
INLINE vec vec_sqrt(vec x) {
    return vsqrtq_f32(x);
}
INLINE qvec q_pack_bytes(qvec a, qvec b) {
    return (qvec)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}
INLINE uint64_t q_signs(qvec a, qvec b) {
    qvec own = {1, 1 << 2, 1 << 4, 1 << 6, 1 << 8, 1 << 10, 1 << 12, 1 << 14};
    return vaddvq_u16((uint16x8_t)((a >> 15 & own) | (b >> 15 & (qvec)((qbits)own << 1))));
}
INLINE uint64_t words_signs(vec_bits x) {
    return vaddvq_u32((uint32x4_t)(x >> 31 & (vec_bits){1, 2, 4, 8}));
}

#else

INLINE qvec q_pair_sums(qvec x, int weight) {
    return ((x & 0xFF) + (qvec)((qbits)x >> 8)) * q_set(weight);
}
INLINE vec_bits q_dot_pairs(qvec a, qvec b) {
    vec_bits low_a = (vec_bits)((unsigned_words)a << 16) >> 16;
    vec_bits low_b = (vec_bits)((unsigned_words)b << 16) >> 16;
    return low_a * low_b + ((vec_bits)a >> 16) * ((vec_bits)b >> 16);
}
INLINE qvec q_mul_high(qvec a, qvec b) {
    for (int i = 0; i < Q_LANES; i++)
        a[i] = (int16_t)(a[i] * b[i] >> 16);
    return a;
}
INLINE qvec q_max(qvec a, qvec b) {
    return q_select(a > b, a, b);
}
INLINE vec_bits words_max(vec_bits a, vec_bits b) {
    return a ^ ((a ^ b) & (b > a));
}
INLINE vec vec_sqrt(vec x) {
    for (int i = 0; i < LANES; i++)
        x[i] = sqrtf(x[i]);
    return x;
}
INLINE qvec q_pack_bytes(qvec a, qvec b) {
    int16_t lanes[2 * Q_LANES];
    uint8_t bytes[2 * Q_LANES];
    memcpy(lanes, (qvec[]){(a | (a > 255)) & (a > 0), (b | (b > 255)) & (b > 0)}, sizeof lanes);
    KEEP_LOOP
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)lanes[i];
    return q_read(bytes);
}
/* The product adds the four lanes of a long word into its top one. */
INLINE uint64_t q_signs(qvec a, qvec b) {
    qvec own = {1, 1 << 2, 1 << 4, 1 << 6, 1 << 8, 1 << 10, 1 << 12, 1 << 14};
    long_words bits = (long_words)((a >> 15 & own) | (b >> 15 & (qvec)((qbits)own << 1)));
    return (bits[0] | bits[1]) * 0x0001000100010001 >> 48;
}
INLINE uint64_t words_signs(vec_bits x) {
    long_words bits = (long_words)(x >> 31 & (vec_bits){1, 2, 4, 8});
    return ((bits[0] | bits[1]) * 0x100000001) >> 32;
}

#endif

#if VECTOR_BYTES == 16
INLINE qvec q_spread_bits(uint64_t bits) {
    typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
    const uint64_t each = 0x0101010101010101;
    long_words copies = {(bits & 0xFF) * each, (bits >> 8 & 0xFF) * each};
    return (qvec)((bytes)(copies & 0x8040201008040201) != 0);
}
#endif

#if VECTOR_BYTES > 16

INLINE qvec q_weight(int weight) {
    return q_set(weight * 0x0101);
}
INLINE void q_add_weighted(qvec *sums, const void *a, const void *b, qvec weight) {
    qvec first = q_pin(q_read(a));
    qvec second = q_pin(q_read(b));
    sums[0] = q_add(sums[0],
                    ON_INTEGERS(maddubs_epi16, ON_INTEGERS(unpacklo_epi8, first, second), weight));
    sums[1] = q_add(sums[1],
                    ON_INTEGERS(maddubs_epi16, ON_INTEGERS(unpackhi_epi8, first, second), weight));
}

#define CELLS_IN_TURN(lane, half)                                                                  \
    ((lane) / 4 % 2 * LANES + (half) * (LANES / 2) + (lane) / 8 * 4 + (lane) % 4)

INLINE void q_order_cells(qvec *sums) {
    vec first = SHUFFLE((vec)sums[0], (vec)sums[1], EACH_LANE(CELLS_IN_TURN, 0));
    sums[1] = (qvec)SHUFFLE((vec)sums[0], (vec)sums[1], EACH_LANE(CELLS_IN_TURN, 1));
    sums[0] = (qvec)first;
}

#else

INLINE qvec q_weight(int weight) {
    return q_set(weight);
}
INLINE void q_add_weighted(qvec *sums, const char *a, const char *b, qvec weight) {
    UNROLL
    for (size_t i = 0; i < 2; i++)
        sums[i] =
            q_add(sums[i], (q_read_u8(a + i * Q_LANES) + q_read_u8(b + i * Q_LANES)) * weight);
}
INLINE void q_order_cells(const qvec *sums) {
    (void)sums;
}

#endif

INLINE void q_write_ordered(char *to, qvec *two) {
#if defined(TW_SIMD_AVX2)
    /* Stores of halves take no shuffle. */
    _mm256_storeu2_m128i((void *)(to + 32), (void *)to, (__m256i)two[0]);
    _mm256_storeu2_m128i((void *)(to + 48), (void *)(to + 16), (__m256i)two[1]);
#else
    q_order_cells(two);
    q_write(to, two[0]);
    q_write(to + sizeof(qvec), two[1]);
#endif
}

INLINE qvec q_pack_words(vec_bits a, vec_bits b) {
#if VECTOR_BYTES > 16
    return ON_INTEGERS(packs_epi32, a, b);
#else
    qvec low = (qvec)a;
    qvec high = (qvec)b;
    return (qvec){low[0], low[2], low[4], low[6], high[0], high[2], high[4], high[6]};
#endif
}

INLINE qvec q_blend(qvec mask, qvec where_set, qvec elsewhere) {
#if defined(TW_SIMD_AVX2)
    /* gcc 12 adds a comparison to the intrinsic. */
    __asm__("vpblendvb %3, %2, %1, %0"
            : "=x"(elsewhere)
            : "x"(elsewhere), "xm"(where_set), "x"(mask));
    return elsewhere;
#else
    return q_select(mask, where_set, elsewhere);
#endif
}

INLINE vec_bits words_blend(vec_bits mask, vec_bits where_set, vec_bits elsewhere) {
    return (vec_bits)q_blend((qvec)mask, (qvec)where_set, (qvec)elsewhere);
}

INLINE vec vec_blend(vec_bits mask, vec where_set, vec elsewhere) {
    return (vec)words_blend(mask, (vec_bits)where_set, (vec_bits)elsewhere);
}

#define LANES_FROM(lane, first) ((lane) + (first))

INLINE vec vec_sum_of_three(vec *carry, vec x, vec after) {
#if defined(TW_SIMD_AVX2)
    vec left = (vec)_mm256_alignr_epi8((__m256i)x, (__m256i)*carry, 12);
    *carry = _mm256_permute2f128_ps(x, after, 0x21);
    vec right = (vec)_mm256_alignr_epi8((__m256i)*carry, (__m256i)x, 4);
#else
    vec left = SHUFFLE(*carry, x, EACH_LANE(LANES_FROM, LANES - 1));
    vec right = SHUFFLE(x, after, EACH_LANE(LANES_FROM, 1));
    *carry = x;
#endif
    return left + x + right;
}

INLINE vec vec_lagging(vec before, vec x, int lanes) {
#if defined(TW_SIMD_AVX2)
    __m256i seam = (__m256i)_mm256_permute2f128_ps(before, x, 0x21);
    return (vec)(lanes == 1 ? _mm256_alignr_epi8((__m256i)x, seam, 12)
                            : _mm256_alignr_epi8((__m256i)x, seam, 8));
#else
    if (lanes == 1)
        return SHUFFLE(before, x, EACH_LANE(LANES_FROM, LANES - 1));
    return SHUFFLE(before, x, EACH_LANE(LANES_FROM, LANES - 2));
#endif
}

INLINE void vec_stream_cells(char *to, vec x) {
#if defined(TW_SIMD_AVX512)
    _mm_stream_ps((void *)to, _mm512_castps512_ps128(x));
    _mm_stream_ps((void *)(to + 16), _mm512_extractf32x4_ps(x, 1));
    _mm_stream_ps((void *)(to + 32), _mm512_extractf32x4_ps(x, 2));
    _mm_stream_ps((void *)(to + 48), _mm512_extractf32x4_ps(x, 3));
#elif defined(TW_SIMD_AVX2)
    _mm_stream_ps((void *)to, _mm256_castps256_ps128(x));
    _mm_stream_ps((void *)(to + 16), _mm256_extractf128_ps(x, 1));
#else
    vec_stream(to, x);
#endif
}

INLINE vec vec_abs(vec x) {
    return (vec)((vec_bits)x & INT32_MAX);
}

/* All ones in the lanes that are neither infinite nor NaN. */
INLINE vec_bits vec_is_finite(vec x) {
    return (((vec_bits)x & INT32_MAX) - 0x7F800000) >> 31;
}

#endif
