/* Compiled once per instruction set. The compiler vectorises each loop at full width. */
#include <stdbool.h>
#include <string.h>

#include "unpack/convert.h"
#include "unpack/loads.h"

enum { LITTLE, BIG };

INLINE void from_u8(const char *restrict from, size_t count, char *restrict to) {
    for (size_t i = 0; i < count; i++)
        to[i] = (char)((unsigned char)from[i] ^ 0x80U);
}

INLINE void from_16(bool big, uint16_t zero, const char *restrict from, size_t count,
                    char *restrict to) {
    for (size_t i = 0; i < count; i++) {
        uint16_t bits = 0;
        memcpy(&bits, from + 2 * i, 2);
        bits = (uint16_t)((big ? __builtin_bswap16(bits) : bits) ^ zero);
        memcpy(to + 2 * i, &bits, 2);
    }
}

INLINE void from_i24(const char *restrict from, size_t count, char *restrict to) {
    const unsigned char *bytes = (const unsigned char *)from;
    for (size_t i = 0; i < count; i++) {
        int32_t raised = bytes[3 * i] | bytes[3 * i + 1] << 8 | (bytes[3 * i + 2] ^ 0x80) << 16;
        float number = (float)(raised - 0x800000);
        memcpy(to + 4 * i, &number, 4);
    }
}

INLINE void from_32(bool big, uint32_t zero, const char *restrict from, size_t count,
                    char *restrict to) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, from + 4 * i, 4);
        float number = (float)(int32_t)((big ? __builtin_bswap32(bits) : bits) ^ zero);
        memcpy(to + 4 * i, &number, 4);
    }
}

INLINE void from_f32_be(const char *restrict from, size_t count, char *restrict to) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, from + 4 * i, 4);
        bits = __builtin_bswap32(bits);
        memcpy(to + 4 * i, &bits, 4);
    }
}

INLINE void from_f64(bool big, const char *restrict from, size_t count, char *restrict to) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        double wide = 0;
        memcpy(&bits, from + 8 * i, 8);
        bits = big ? __builtin_bswap64(bits) : bits;
        memcpy(&wide, &bits, 8);
        float number = (float)wide;
        memcpy(to + 4 * i, &number, 4);
    }
}

/* The exponent moves by a subtraction of normal floats, since subnormal ones may count as zero. */
INLINE void from_f16(bool big, const char *restrict from, size_t count, char *restrict to) {
    enum { EXPONENT = 0x7C00, REBIAS = (127 - 15) << 23, ONE_EXPONENT = 1 << 23 };
    for (size_t i = 0; i < count; i++) {
        uint16_t half = 0;
        memcpy(&half, from + 2 * i, 2);
        uint32_t narrow = big ? __builtin_bswap16(half) : half;
        uint32_t exponent = narrow & EXPONENT;
        uint32_t bits = ((narrow & 0x7FFF) << 13) + REBIAS + (exponent == EXPONENT ? REBIAS : 0) +
                        (exponent == 0 ? ONE_EXPONENT : 0);
        uint32_t hidden_bits = exponent == 0 ? REBIAS + ONE_EXPONENT : 0;
        float number = 0;
        float hidden = 0;
        memcpy(&number, &bits, 4);
        memcpy(&hidden, &hidden_bits, 4);
        number -= hidden;
        memcpy(&bits, &number, 4);
        bits |= (narrow & 0x8000) << 16;
        memcpy(to + 4 * i, &bits, 4);
    }
}

INLINE void exchange(size_t size, const char *restrict from, size_t count, char *restrict to) {
    for (size_t i = 0; i < count / 2; i++) {
        memcpy(to + 2 * i * size, from + (2 * i + 1) * size, size);
        memcpy(to + (2 * i + 1) * size, from + 2 * i * size, size);
    }
}

#define DEFINE(name, template, ...)                                                                \
    static void name(const char *from, size_t count, char *to) {                                   \
        template(__VA_ARGS__, from, count, to);                                                    \
    }

DEFINE(from_i16_be, from_16, BIG, 0)
DEFINE(from_u16_le, from_16, LITTLE, 0x8000)
DEFINE(from_u16_be, from_16, BIG, 0x8000)
DEFINE(from_i32_le, from_32, LITTLE, 0)
DEFINE(from_i32_be, from_32, BIG, 0)
DEFINE(from_u32_le, from_32, LITTLE, 0x80000000U)
DEFINE(from_u32_be, from_32, BIG, 0x80000000U)
DEFINE(from_f64_le, from_f64, LITTLE)
DEFINE(from_f64_be, from_f64, BIG)
DEFINE(from_f16_le, from_f16, LITTLE)
DEFINE(from_f16_be, from_f16, BIG)
DEFINE(exchange_1, exchange, 1)
DEFINE(exchange_2, exchange, 2)
DEFINE(exchange_4, exchange, 4)

INLINE void to_floats(vec (*unpack)(const void *), size_t bytes, const char *numbers, size_t count,
                      float *floats) {
    if (count < LANES) {
        char padded[sizeof(vec)] = {0};
        vec all = unpack(memcpy(padded, numbers, count * bytes));
        memcpy(floats, &all, count * sizeof(float));
        return;
    }
    for (size_t next = 0; next < count; next += LANES) {
        size_t i = next + LANES < count ? next : count - LANES;
        vec_write(floats + i, unpack(numbers + i * bytes));
    }
}

#define DEFINE_CONVERT(type, bytes)                                                                \
    static void floats_of_##type(const char *numbers, size_t count, float *floats) {               \
        to_floats(unpack_real_##type, bytes, numbers, count, floats);                              \
    }

DEFINE_CONVERT(i8, 1)
DEFINE_CONVERT(u8, 1)
DEFINE_CONVERT(i16, 2)
DEFINE_CONVERT(f32, 4)

static bool all_below(const char *floats, size_t count, float limit) {
    /* Magnitudes order as their bits do, so one at the limit or above carries into the sign bit. */
    uint32_t limit_bits = 0;
    memcpy(&limit_bits, &limit, sizeof limit);
    uint32_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, floats + i * sizeof bits, sizeof bits);
        carries |= (bits & 0x7FFFFFFFU) + (0x80000000U - limit_bits);
    }
    return carries >> 31 == 0;
}

const tw_convert_kernels ISA_NAME(tw_convert_kernels) = {
    {NULL, from_u8, from_i16_be, from_u16_le, from_u16_be, from_i24, from_i32_le, from_i32_be,
     from_u32_le, from_u32_be, from_f32_be, from_f64_le, from_f64_be, from_f16_le, from_f16_be},
    {exchange_1, exchange_2, exchange_4},
    {floats_of_i8, floats_of_u8, floats_of_i16, floats_of_f32},
    all_below};
