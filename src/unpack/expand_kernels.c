/* Compiled once per instruction set. */
#include "core/integer.h"
#include "simd/q15.h"
#include "unpack/expand.h"

/* Below 4 bits, a lane comes from two bits: two codes, or one. Levels are symmetric, so each bit
 * adds a weight of its own whatever the other is, and no table is needed. */
typedef struct decoder {
    qbits low_bit, high_bit; /* Where each lane finds them in its 16 packed bits. */
    qbits both; /* The level with both set. Before AVX-512, x86 can only test for equality. */
    qbits low_weight, high_weight;
    qbits inverted; /* The packed bits to invert. */
} decoder;

#define BIT_OF_LANE(lane, order) (uint16_t)(1U << 2 * ((lane) % 8 ^ (order)))
#define PLACE_IN_CELL(lane, unused) ((lane) % 8)
#define WORD_OF_CELL(lane, unused) ((lane) / 8 * 9)

INLINE decoder make_decoder(size_t bits, bool high_first, const tw_bit_coding *coding) {
    decoder made = {.low_bit = high_first ? (qbits){EACH_Q_LANE(BIT_OF_LANE, 3)}
                                          : (qbits){EACH_Q_LANE(BIT_OF_LANE, 0)}};
    made.high_bit = made.low_bit << 1;
    int base = -coding->large;
    int low = coding->large - coding->small;
    int high = coding->large + coding->small;
    if (bits == 1) {
        int before = coding->is_signed ? 0x01 : 0xFF;
        base = before * 0x0101;
        low = (before ^ 0xFE) - before;
        high = low * 0x100;
    } else if (coding->is_signed) {
        base += high;
        high = -high;
    }
    made.both = (qbits)q_set(base + low + high);
    made.low_weight = (qbits)q_set(low);
    made.high_weight = (qbits)q_set(high);
    made.inverted = (qbits)q_set(coding->is_signed ? 0x0808 : 0);
    return made;
}

/* Each cell of 8 lanes gets its 16 bits in every lane. */
INLINE qbits spread_words(const char *from) {
#if VECTOR_BYTES == 16
    uint16_t word = 0;
    memcpy(&word, from, sizeof word);
    return (qbits)q_set(word);
#else
#if VECTOR_BYTES == 32
    typedef uint32_t words;
#else
    typedef uint64_t words;
#endif
    words all = 0;
    memcpy(&all, from, sizeof all);
    qvec everywhere = (qvec)((words __attribute__((vector_size(VECTOR_BYTES)))){0} + all);
    return (qbits)Q_SHUFFLE(everywhere, everywhere, WORD_OF_CELL, 0);
#endif
}

INLINE qvec decode(size_t bits, bool high_first, const decoder *with, const char *from) {
    if (bits == 4) {
        qbits bytes = (qbits)q_read_u8(from);
        qbits codes = (high_first ? bytes >> 4 | bytes << 8 : bytes | bytes << 4) & 0x0F0F;
        /* Takes 8 from each byte, with no borrow between them. */
        return (qvec)(((codes ^ with->inverted) + 0x7878) ^ 0x8080);
    }
    qbits words = spread_words(from);
    return (qvec)(with->both - ((qbits)((words & with->low_bit) == 0) & with->low_weight) -
                  ((qbits)((words & with->high_bit) == 0) & with->high_weight));
}

INLINE void expand(size_t bits, bool high_first, const tw_bit_coding *coding, const char *packed,
                   size_t first, size_t count, char *numbers) {
    size_t size = bits == 2 ? sizeof(int16_t) : sizeof(int8_t);
    size_t per_byte = 8 / bits;
    size_t per_vector = VECTOR_BYTES / size;
    decoder with = make_decoder(bits, high_first, coding);
    packed += first / per_byte;
    for (size_t skipped = first % per_byte; count > 0; skipped = 0) {
        if (skipped == 0) {
            UNROLL_TWICE
            for (; count >= per_vector; count -= per_vector) {
                q_write(numbers, decode(bits, high_first, &with, packed));
                packed += per_vector / per_byte;
                numbers += VECTOR_BYTES;
            }
        }
        /* An odd start or a tail goes through whole vectors on the stack. */
        size_t part = tw_min(count, per_vector - skipped);
        if (part == 0)
            return;
        char from[VECTOR_BYTES / 2] = {0};
        char to[VECTOR_BYTES];
        size_t bytes = tw_divide_up(skipped + part, per_byte);
        memcpy(from, packed, bytes);
        q_write(to, decode(bits, high_first, &with, from));
        memcpy(numbers, to + skipped * size, part * size);
        packed += bytes;
        numbers += part * size;
        count -= part;
    }
}

#define DEFINE_EXPAND(bits)                                                                        \
    static void expand_##bits(const tw_bit_coding *coding, const char *packed, size_t first,       \
                              size_t count, char *numbers) {                                       \
        if ((bits) > 1 && coding->high_first)                                                      \
            expand(bits, true, coding, packed, first, count, numbers);                             \
        else                                                                                       \
            expand(bits, false, coding, packed, first, count, numbers);                            \
    }

DEFINE_EXPAND(1)
DEFINE_EXPAND(2)
DEFINE_EXPAND(4)

/* Eight numbers fill whole bytes, and make one cell of a vector. Each lane takes the two bytes that
 * hold its number, moves that to their top, and shifts it down with its sign. */
static void widen(const tw_bit_coding *coding, const char *packed, size_t first, size_t count,
                  char *numbers) {
    enum { CELL = 8, CELLS = Q_LANES / CELL };
    size_t bits = coding->bits;
    qbits starts = (qbits){EACH_Q_LANE(PLACE_IN_CELL, 0)} * (uint16_t)bits;
    qbits places = (starts >> 3) * 0x0101 + 1;
    /* 2 to the power of the bits before the number in its first byte. */
    qbits factors = (1 + (starts & 1)) * (1 + (starts >> 1 & 1) * 3) * (1 + (starts >> 2 & 1) * 15);
    /* A cell is read as 16 bytes, so the last ones go through the stack. */
    size_t readable = (CELLS - 1) * bits + 16;
    const char *end = packed + tw_divide_up((first + count) * bits, 8);
    packed += first / CELL * bits;
    for (size_t skipped = first % CELL; count > 0; skipped = 0, packed += CELLS * bits) {
        size_t part = tw_min(count, Q_LANES - skipped);
        bool is_whole = part == Q_LANES && (size_t)(end - packed) >= readable;
        char from[VECTOR_BYTES];
        char to[VECTOR_BYTES];
        if (!is_whole) {
            memset(from, 0, sizeof from);
            memcpy(from, packed, tw_min((size_t)(end - packed), CELLS * bits));
        }
        qvec words = q_pick_bytes(q_read_cells(is_whole ? packed : from, bits), (qvec)places);
        q_write(is_whole ? numbers : to, q_mul_low(words, (qvec)factors) >> (16 - (int)bits));
        if (!is_whole)
            memcpy(numbers, to + skipped * sizeof(int16_t), part * sizeof(int16_t));
        numbers += part * sizeof(int16_t);
        count -= part;
    }
}

const tw_expand_kernels ISA_NAME(tw_expand_kernels) = {{expand_1, expand_2, expand_4}, widen};
