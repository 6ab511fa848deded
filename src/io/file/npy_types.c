/* numpy's types of numbers: their names, and their conversion to float and double. */
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/file/npy.h"

static const bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

static const struct known_type {
    const char *code, *name;
    tw_npy_type type;
} known[] = {{"b1", "bool", {'b', 1, 1, false}},      {"i1", "int8", {'i', 1, 1, false}},
             {"i2", "int16", {'i', 2, 1, false}},     {"i4", "int32", {'i', 4, 1, false}},
             {"i8", "int64", {'i', 8, 1, false}},     {"u1", "uint8", {'u', 1, 1, false}},
             {"u2", "uint16", {'u', 2, 1, false}},    {"u4", "uint32", {'u', 4, 1, false}},
             {"u8", "uint64", {'u', 8, 1, false}},    {"f2", "float16", {'f', 2, 1, false}},
             {"f4", "float32", {'f', 4, 1, false}},   {"f8", "float64", {'f', 8, 1, false}},
             {"c8", "complex64", {'f', 4, 2, false}}, {"c16", "complex128", {'f', 8, 2, false}}};

static const struct {
    const char *start, *content, *mend;
} refused[] = {{"O", "Python objects", "save array.astype(float)"},
               {"V", "a structured type", "save one field of numbers, array['name']"},
               {"S", "strings", "save array.astype(float)"},
               {"U", "strings", "save array.astype(float)"},
               {"M", "dates", "save array.astype(float)"},
               {"m", "time differences", "save array.astype(float)"},
               {"f12", "long doubles", "save array.astype(float)"},
               {"f16", "long doubles", "save array.astype(float)"},
               {"c24", "complex long doubles", "save array.astype(complex)"},
               {"c32", "complex long doubles", "save array.astype(complex)"}};

static const struct known_type *find(tw_npy_type type) {
    const struct known_type *entry = known;
    while (entry->type.kind != type.kind || entry->type.number_bytes != type.number_bytes ||
           entry->type.parts != type.parts)
        entry++;
    return entry;
}

const char *tw_npy_type_name(tw_npy_type type) {
    return find(type)->name;
}

char *tw_npy_type_code(tw_npy_type type, char code[TW_NPY_CODE_BYTES]) {
    snprintf(code, TW_NPY_CODE_BYTES, "%c%s", little_endian != type.swapped ? '<' : '>',
             find(type)->code);
    return code;
}

twite_status tw_npy_parse_type(const char *code, tw_npy_type *type) {
    const char *bare = code + (*code && strchr("<>=|", *code));
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        if (strcmp(bare, known[i].code) != 0 && strcmp(code, known[i].name) != 0)
            continue;
        *type = known[i].type;
        type->swapped = type->number_bytes > 1 && *code == (little_endian ? '>' : '<');
        return TWITE_OK;
    }
    for (size_t i = 0; i < TW_COUNT(refused); i++) {
        if (strncmp(bare, refused[i].start, strlen(refused[i].start)) == 0)
            return TW_FAIL(TWITE_ERROR_DATA, "holds %s, which Twite does not read; %s",
                           refused[i].content, refused[i].mend);
    }
    return TW_FAIL(TWITE_ERROR_DATA, "has the unknown type '%s'; save array.astype(float)", code);
}

/* Each caller gives constants for all but the data, and so gets a loop of its own. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint64_t load_bits(const char *from, size_t bytes, bool swapped) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } word = {0};
    memcpy(&word, from, bytes);
    switch (bytes) {
    case 1:
        return word.u8;
    case 2:
        return swapped ? __builtin_bswap16(word.u16) : word.u16;
    case 4:
        return swapped ? __builtin_bswap32(word.u32) : word.u32;
    default:
        return swapped ? __builtin_bswap64(word.u64) : word.u64;
    }
}

static inline float float_from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_from_half(uint32_t bits) {
    uint32_t magnitude = bits & 0x7FFF;
    /* The exponent's bias goes from 15 to 127, and that of infinity and NaN from 31 to 255. */
    uint32_t rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
    float value = magnitude < 0x400 ? (float)magnitude * 0x1p-24F
                                    : float_from_bits((magnitude << 13) + (rebias << 23));
    return bits & 0x8000 ? -value : value;
}

SPECIALISED double value_of(uint64_t bits, char kind, size_t bytes) {
    if (kind == 'b')
        return bits != 0;
    if (kind == 'u')
        return (double)bits;
    if (kind == 'i') {
        uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    if (bytes < 8)
        return bytes == 2 ? float_from_half((uint32_t)bits) : float_from_bits((uint32_t)bits);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

typedef struct conversion {
    const char *from;
    void *to;
    size_t numbers, to_step;
    bool swapped, to_double;
} conversion;

SPECIALISED void convert_as(conversion work, char kind, size_t bytes) {
    for (size_t i = 0; i < work.numbers; i++) {
        double value = value_of(load_bits(work.from + i * bytes, bytes, work.swapped), kind, bytes);
        if (work.to_double)
            ((double *)work.to)[i * work.to_step] = value;
        else
            ((float *)work.to)[i * work.to_step] = (float)value;
    }
}

SPECIALISED void convert_kind(conversion work, char kind, size_t bytes) {
    if (bytes == 1 && kind != 'f')
        convert_as(work, kind, 1);
    else if (bytes == 2)
        convert_as(work, kind, 2);
    else if (bytes == 4)
        convert_as(work, kind, 4);
    else
        convert_as(work, kind, 8);
}

void tw_npy_convert(const void *from, tw_npy_type from_type, size_t count, void *to,
                    tw_npy_type to_type) {
    conversion work = {.from = from,
                       .to = to,
                       .numbers = count * from_type.parts,
                       .to_step = to_type.parts / from_type.parts,
                       .swapped = from_type.swapped,
                       .to_double = to_type.number_bytes == sizeof(double)};
    if (from_type.kind == 'b')
        convert_as(work, 'b', 1);
    else if (from_type.kind == 'i')
        convert_kind(work, 'i', from_type.number_bytes);
    else if (from_type.kind == 'u')
        convert_kind(work, 'u', from_type.number_bytes);
    else
        convert_kind(work, 'f', from_type.number_bytes);
}
