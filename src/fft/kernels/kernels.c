/* Instantiates the templates. Compiled once for each instruction set and precision. */
#include "fft/kernels/kernels.h"

#include "fft/kernels/pointwise.h"
#include "fft/kernels/stages.h"
#include "fft/kernels/tiny.h"
#include "fft/kernels/turns.h"

#define DEFINE_ENTRY(name, radix, inverse)                                                         \
    static void name(const tw_dft_block *block, const char *rows, size_t leg,                      \
                     const uint32_t *firsts, size_t count) {                                       \
        entry_template(radix, inverse, block, rows, leg, firsts, count);                           \
    }

#define DEFINE_EXIT(name, radix, inverse)                                                          \
    static void name(const tw_dft_block *block, char *rows, const tw_dft_stage *stage,             \
                     double scale) {                                                               \
        exit_template(radix, inverse, block, rows, stage, scale);                                  \
    }

#define DEFINE_ENTRIES(radix)                                                                      \
    DEFINE_ENTRY(entry_##radix, radix, false)                                                      \
    DEFINE_ENTRY(inverse_entry_##radix, radix, true)

#define DEFINE_EXITS(radix)                                                                        \
    DEFINE_EXIT(exit_##radix, radix, false) DEFINE_EXIT(inverse_exit_##radix, radix, true)

#define DEFINE_STAGE(radix)                                                                        \
    static void stage_##radix(const tw_dft_stage *stage, char *column, size_t blocks) {            \
        stage_template(radix, stage, column, blocks);                                              \
    }

/* Small radices come first in a column, and large ones last, so not all are needed everywhere. */
#define ENTRY_RADICES(each)                                                                        \
    each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(16)
#define STAGE_RADICES(each) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10)
#define EXIT_RADICES(each) each(1) STAGE_RADICES(each)

ENTRY_RADICES(DEFINE_ENTRIES)
STAGE_RADICES(DEFINE_STAGE)
EXIT_RADICES(DEFINE_EXITS)

#define DEFINE_FINISH(name, inverse)                                                               \
    static void name(const char *column, const void *twiddles, size_t tiles, char *rows,           \
                     size_t row_pitch, double scale) {                                             \
        finish_template(inverse, column, twiddles, tiles, rows, row_pitch, scale);                 \
    }

DEFINE_FINISH(finish, false)
DEFINE_FINISH(inverse_finish, true)

#define DEFINE_TINY(bits)                                                                          \
    static void tiny_##bits(const void *table, const char *input, char *output) {                  \
        tiny_template(bits, table, input, output);                                                 \
    }

/* From one vector of columns, to where the registers run out. */
#if PAIRS == 8
#define TINY_BITS(each) each(6) each(7) each(8)
#elif PAIRS == 4
#define TINY_BITS(each) each(4) each(5) each(6) each(7)
#elif PAIRS == 2
#define TINY_BITS(each) each(2) each(3) each(4) each(5) each(6)
#else
#define TINY_BITS(each) each(2) each(3) each(4)
#endif

TINY_BITS(DEFINE_TINY)

#define LIST_ENTRIES(radix) [radix] = {entry_##radix, inverse_entry_##radix},
#define LIST_STAGE(radix) [radix] = stage_##radix,
#define LIST_EXITS(radix) [radix] = {exit_##radix, inverse_exit_##radix},
#define LIST_TINY(bits) [bits] = tiny_##bits,

#if defined(TW_SIMD_DOUBLE)
#define TABLE ISA_NAME(tw_dft_kernels_f64)
#else
#define TABLE ISA_NAME(tw_dft_kernels_f32)
#endif

const tw_dft_kernels TABLE = {
    .lanes = LANES,
    .scalar_bytes = SCALAR_BYTES,
    .pair_in_lane = {EACH_LANE(PAIR_IN_LANE, 0)},
    .entry = {ENTRY_RADICES(LIST_ENTRIES)},
    .stage = {STAGE_RADICES(LIST_STAGE)},
    .exit = {EXIT_RADICES(LIST_EXITS)},
    .prime_stage = prime_stage,
    .finish = {finish, inverse_finish},
    .turn = turn,
    .tiny = {TINY_BITS(LIST_TINY)},
    .untangle = untangle,
    .multiply = multiply,
};
