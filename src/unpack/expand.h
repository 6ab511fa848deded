/* From numbers that share bytes to those that a spectrometer takes. */
#ifndef TW_UNPACK_EXPAND_H
#define TW_UNPACK_EXPAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/isa.h"

/* In rising order, the codes of 1 bit stand for -1 and 1, as int8; those of 2 bits for -large,
 * -small, small and large, as int16; and those of 4 bits for -8 to 7, as int8. */
typedef struct tw_bit_coding {
    int16_t small, large;
    bool is_signed;  /* The top bit of each code is inverted first. */
    bool high_first; /* The earliest number is in the highest bits of its byte. Not for 1 bit. */
    unsigned bits;   /* `widen` reads only this. */
} tw_bit_coding;

/* Expands numbers `first` to `first + count - 1`. Nothing needs alignment, and only the bytes that
 * hold them are read. */
typedef void tw_expand_fn(const tw_bit_coding *coding, const char *packed, size_t first,
                          size_t count, char *numbers);

typedef struct tw_expand_kernels {
    tw_expand_fn *expand[3]; /* By log2 of the bits. */
    /* From two's complement of 2 to 10 bits, or of 12, with the top bit first, to int16. */
    tw_expand_fn *widen;
} tw_expand_kernels;

/* `isa` is available. */
const tw_expand_kernels *tw_expand_kernels_for(tw_isa isa);

#endif
