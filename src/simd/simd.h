/* The vector vocabulary, for the instruction set that this file is compiled for. Numbers are
 * floats, or doubles where TW_SIMD_DOUBLE is defined.
 *
 * Each instruction set's header defines:
 *
 *   vec, VECTOR_BYTES     a vector of LANES scalars
 *   ISA_NAME(name)        `name` with the instruction set's suffix
 *   vec_set(x)            x in every lane
 *   vec_load, vec_store   at an address aligned to the vector
 *   vec_stream            an aligned store that bypasses the caches, if VECTOR_STREAMS
 *   vec_end_streams()     lets other threads see what was streamed
 *   vec_load_halves       the same half, 0 or 1, of two aligned vectors of over 16 bytes
 *   vec_pin(x)            x, held in a register: the compiler may not load it again for each use
 *   vec_add, _sub, _mul
 *   vec_fma(a, b, c)      a b + c, in one rounding where the instruction set can
 *   vec_fms(a, b, c)      a b - c
 *   vec_fnma(a, b, c)     c - a b
 *   vec_fms_fma(a, b, c)  vec_fms in even lanes, and vec_fma in odd ones
 *
 * and for floats alone:
 *
 *   vec_load_f32, _i16,   LANES values of that type at any address, as floats; reads nothing more
 *            _i8, _u8
 *   vec_widen_u16         the same for 16 bits, zero-extended and not converted
 *   vec_evens, vec_odds   the even or odd lanes of two vectors laid end to end
 *   vec_transpose(rows)   transposes LANES vectors in place
 *
 * shuffles.h adds what the compiler maps well onto any of them.
 */
#ifndef TW_SIMD_SIMD_H
#define TW_SIMD_SIMD_H

#include <stddef.h>
#include <stdint.h>

/* Kernels are built from small functions with constant arguments, some of them functions. Forced
 * inlining and unrolling turn each kernel into straight code on registers. */
#define INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 64")
#endif
#define KEEP_LOOP _Pragma("GCC unroll 1")
#define UNROLL_TWICE _Pragma("GCC unroll 2")

#if defined(TW_SIMD_DOUBLE)
typedef double scalar;
typedef int64_t scalar_bits;
#define SCALAR_BYTES 8
#else
typedef float scalar;
typedef int32_t scalar_bits;
#define SCALAR_BYTES 4
#endif

#define LANES (VECTOR_BYTES / SCALAR_BYTES)

/* EACH_LANE(f, x) is the list f(0, x), f(1, x), ..., with an entry for each lane. */
#define EACH_OF_2(f, x) f(0, x), f(1, x)
#define EACH_OF_4(f, x) EACH_OF_2(f, x), f(2, x), f(3, x)
#define EACH_OF_8(f, x) EACH_OF_4(f, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define EACH_OF_16(f, x)                                                                           \
    EACH_OF_8(f, x), f(8, x), f(9, x), f(10, x), f(11, x), f(12, x), f(13, x), f(14, x), f(15, x)
#if defined(TW_SIMD_AVX512) && !defined(TW_SIMD_DOUBLE)
#define EACH_LANE EACH_OF_16
#elif defined(TW_SIMD_AVX512) || (defined(TW_SIMD_AVX2) && !defined(TW_SIMD_DOUBLE))
#define EACH_LANE EACH_OF_8
#elif defined(TW_SIMD_AVX2) || !defined(TW_SIMD_DOUBLE)
#define EACH_LANE EACH_OF_4
#else
#define EACH_LANE EACH_OF_2
#endif
#define SAME_IN_EACH_LANE(lane, x) (x)
#define MINUS_IN_EVEN_LANES(lane, unused) ((lane) % 2 ? 1 : -1)

/* The listed lanes of two vectors laid end to end. */
#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...)                                                                         \
    __builtin_shuffle(a, b, (scalar_bits __attribute__((vector_size(VECTOR_BYTES)))){__VA_ARGS__})
#endif

#if defined(TW_SIMD_AVX512)
#include "simd/avx512.h"
#elif defined(TW_SIMD_AVX2)
#include "simd/avx2.h"
#elif defined(TW_SIMD_NEON)
#include "simd/neon.h"
#else
#include "simd/generic.h"
#endif

/* The bits of a vec, for the compiler's own integer operators. A cast converts either way. */
typedef scalar_bits vec_bits __attribute__((vector_size(VECTOR_BYTES)));

#endif
