/* Narrows floats to bytes in two steps, with the same bits on every instruction set:
 *
 *   q_round(a, b)      the lanes of two vectors without NaNs, rounded to nearest even. Those beyond
 *                      +-128 keep their sign, and stay at 128 or beyond. Their order is that which
 *                      q_narrow() expects.
 *   q_narrow(a, b)     two results of q_round() as bytes saturated at +-127, in the order of the
 *                      four vectors that they came from
 */
#ifndef TW_SIMD_NARROW_H
#define TW_SIMD_NARROW_H

#include "simd/q15.h"

#if defined(TW_SIMD_AVX512) || defined(TW_SIMD_AVX2)

/* An overflow converts to INT32_MIN, so only the positive side needs a limit. */
INLINE native_integers round_to_words(vec x) {
#if defined(TW_SIMD_AVX512)
    return _mm512_cvtps_epi32(_mm512_min_ps(x, vec_set(128)));
#else
    return _mm256_cvtps_epi32(_mm256_min_ps(x, vec_set(128)));
#endif
}

INLINE qvec q_round(vec a, vec b) {
    return ON_INTEGERS(packs_epi32, round_to_words(a), round_to_words(b));
}

/* Packing works within cells of 16 bytes, each of which then has 4 bytes of every vector. */
#define UNPACKED_WORD(lane, unused) ((lane) % (LANES / 4) * 4 + (lane) / (LANES / 4))

INLINE qvec q_narrow(qvec a, qvec b) {
    vec bytes = (vec)ON_INTEGERS(max_epi8, ON_INTEGERS(packs_epi16, a, b), q_set(0x8181));
    return (qvec)SHUFFLE(bytes, bytes, EACH_LANE(UNPACKED_WORD, 0));
}

#elif defined(TW_SIMD_NEON)

INLINE qvec q_round(vec a, vec b) {
    return (qvec)vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(a)), vcvtnq_s32_f32(b));
}

INLINE qvec q_narrow(qvec a, qvec b) {
    return (qvec)vmaxq_s8(vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b),
                          vdupq_n_s8(-127));
}

#else

/* The sum with 1.5 x 2^23 rounds, and leaves the integer in the low bits. */
INLINE vec_bits round_to_words(vec x) {
    vec_bits beyond = (vec)((vec_bits)x & INT32_MAX) > vec_set(128);
    vec_bits limit = ((vec_bits)x & INT32_MIN) | (vec_bits)vec_set(128);
    vec limited = (vec)((limit & beyond) | ((vec_bits)x & ~beyond));
    return (vec_bits)(limited + vec_set(0x1.8p23F)) - (vec_bits)vec_set(0x1.8p23F);
}

INLINE qvec q_round(vec a, vec b) {
    int32_t words[Q_LANES];
    int16_t halves[Q_LANES];
    memcpy(words, (vec_bits[]){round_to_words(a), round_to_words(b)}, sizeof words);
    KEEP_LOOP
    for (size_t i = 0; i < Q_LANES; i++)
        halves[i] = (int16_t)words[i];
    return q_read(halves);
}

/* A comparison that holds gives -1, and no lane is beyond +-128. */
INLINE qvec within_a_byte(qvec x) {
    return x + (x > 127) - (x < -127);
}

INLINE qvec q_narrow(qvec a, qvec b) {
    int16_t halves[2 * Q_LANES];
    int8_t bytes[2 * Q_LANES];
    memcpy(halves, (qvec[]){within_a_byte(a), within_a_byte(b)}, sizeof halves);
    KEEP_LOOP
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (int8_t)halves[i];
    return q_read(bytes);
}

#endif

#endif
