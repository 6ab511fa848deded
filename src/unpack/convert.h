/* From numbers as files code them to the types that the spectrometer takes. */
#ifndef TW_UNPACK_CONVERT_H
#define TW_UNPACK_CONVERT_H

#include "core/isa.h"
#include "unpack/shape.h"

/* Bytes become int8, 16-bit integers become int16, and other numbers become the nearest float.
 * Integers keep their values; unsigned ones have their zero at 2^(bits - 1). */
typedef enum tw_coding {
    TW_CODING_NATIVE, /* Already such a type. It has no kernel. */
    TW_CODING_U8,
    TW_CODING_I16_BE,
    TW_CODING_U16_LE,
    TW_CODING_U16_BE,
    TW_CODING_I24_LE,
    TW_CODING_I32_LE,
    TW_CODING_I32_BE,
    TW_CODING_U32_LE,
    TW_CODING_U32_BE,
    TW_CODING_F32_BE,
    TW_CODING_F64_LE,
    TW_CODING_F64_BE,
    TW_CODING_F16_LE,
    TW_CODING_F16_BE,
    TW_CODING_COUNT
} tw_coding;

/* `count` real numbers, at any alignment. The two arrays do not overlap. */
typedef void tw_convert_fn(const char *from, size_t count, char *to);

typedef struct tw_convert_kernels {
    tw_convert_fn *convert[TW_CODING_COUNT];
    /* Exchanges the two numbers of each pair. By log2 of a number's bytes. */
    tw_convert_fn *exchange[3];
    /* Writes `count` numbers of a twite_sample_type as floats, in the same order. */
    void (*to_floats[TW_NUMBER_TYPES])(const char *numbers, size_t count, float *floats);
    /* Whether every magnitude is below `limit`. A NaN is not. */
    bool (*all_below)(const char *floats, size_t count, float limit);
} tw_convert_kernels;

/* `isa` is available. */
const tw_convert_kernels *tw_convert_kernels_for(tw_isa isa);

#endif
