/* Rounds powers to unsigned integers of a few bits. */
#ifndef TW_IO_WRITE_CODES_H
#define TW_IO_WRITE_CODES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The mean of the noise lies in the middle of the codes. */
typedef struct tw_coding_range {
    float highest, steps_a_sigma;
} tw_coding_range;

/* Up to 8 bits they are digifil's, which span 6 standard deviations on either side, or 1.5 with 2
 * bits. 16 bits span 96. */
static inline tw_coding_range tw_coding_range_of(size_t bits) {
    return (tw_coding_range){(float)((1U << bits) - 1), bits == 2   ? 1
                                                        : bits == 4 ? 1.25F
                                                        : bits == 8 ? 21.25F
                                                                    : 340};
}

static inline int32_t tw_to_code(float level, float highest, uint32_t *clipped) {
    level += 0.5F;
    *clipped += (uint32_t)((level < 0) | (level >= highest + 1));
    level = level > 0 ? level : 0;
    return (int32_t)(level < highest ? level : highest);
}

/* Puts codes of fewer than 8 bits, which have a byte each, together in place. */
static inline void tw_pack_codes(uint8_t *codes, size_t count, size_t bits, bool first_on_top) {
    size_t together = 8 / bits;
    for (size_t byte = 0; together > 1 && byte < count / together; byte++) {
        unsigned packed = 0;
        for (size_t i = 0; i < together; i++)
            packed |= (unsigned)codes[byte * together + i]
                      << (first_on_top ? together - 1 - i : i) * bits;
        codes[byte] = (uint8_t)packed;
    }
}

#endif
