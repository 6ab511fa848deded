/* The vector vocabulary, for the instruction set that this file is compiled for.
 *
 * Each instruction set's header defines:
 *
 *   vec, LANES            a vector of LANES floats
 *   ISA_NAME(name)        `name` with the instruction set's suffix
 *   vec_set(x)            x in every lane
 *   vec_load, vec_store   at an address aligned to the vector
 *   vec_load_f32, _i16,   LANES values of that type at any address, as floats; reads nothing more
 *            _i8, _u8
 *   vec_widen_u16         the same for 16 bits, zero-extended and not converted
 *   vec_pin(x)            x, held in a register: the compiler may not load it again for each use
 *   vec_add, _sub, _mul
 *   vec_fma(a, b, c)      a b + c, in one rounding where the instruction set can
 *   vec_fms(a, b, c)      a b - c
 *   vec_fnma(a, b, c)     c - a b
 *   vec_evens, vec_odds   the even or odd lanes of two vectors laid end to end
 *   vec_transpose(rows)   transposes LANES vectors in place
 */
#ifndef TW_SIMD_SIMD_H
#define TW_SIMD_SIMD_H

#include <stdint.h>

/* Kernels are built from small functions with constant arguments, some of them functions. Forced
 * inlining and unrolling turn each kernel into straight code on registers. */
#define INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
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
typedef int32_t vec_bits __attribute__((vector_size(sizeof(vec))));

#endif
