/* Instantiates the templates. Compiled once for each instruction set and precision. */
#include "fft/kernels/kernels.h"

#include "fft/kernels/looped.h"
#include "fft/kernels/pointwise.h"
#include "fft/kernels/stages.h"
#include "fft/kernels/tiny.h"
#include "fft/kernels/turns.h"

#define DEFINE_ENTRY(name, radix, inverse, store)                                                  \
    static void name(const tw_dft_block *block, const char *rows, size_t leg,                      \
                     const uint32_t *places, size_t count, tw_prefetch *prefetch) {                \
        entry_template(radix, inverse, store, block, rows, leg, places, count, prefetch);          \
    }

#define DEFINE_EXIT(name, radix, inverse)                                                          \
    static void name(const tw_dft_block *block, char *rows, const tw_dft_stage *stage,             \
                     double scale) {                                                               \
        exit_template(radix, inverse, block, rows, stage, scale);                                  \
    }

#define DEFINE_ENTRY_PAIR(name, radix, store)                                                      \
    DEFINE_ENTRY(name, radix, false, store)                                                        \
    DEFINE_ENTRY(inverse_##name, radix, true, store)

#define DEFINE_ENTRIES(radix) DEFINE_ENTRY_PAIR(entry_##radix, radix, store_point)
#define DEFINE_STREAMING_ENTRIES(radix)                                                            \
    DEFINE_ENTRY_PAIR(streaming_entry_##radix, radix, stream_point)

#define DEFINE_EXITS(radix)                                                                        \
    DEFINE_EXIT(exit_##radix, radix, false) DEFINE_EXIT(inverse_exit_##radix, radix, true)

#define DEFINE_STAGE(radix)                                                                        \
    static void stage_##radix(const tw_dft_stage *stage, char *column, size_t blocks,              \
                              tw_prefetch *prefetch) {                                             \
        stage_template(radix, stage, column, blocks, prefetch);                                    \
    }

/* Small radices come first in a column, and large ones last, so not all are needed everywhere. */
#define ENTRY_RADICES(each)                                                                        \
    each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(16)

#define TWIDDLED_RADICES(each) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10)
#define EXIT_RADICES(each) each(1) TWIDDLED_RADICES(each)
#if VECTOR_BYTES == 64
#define STAGE_RADICES(each) TWIDDLED_RADICES(each) each(16)
#else
#define STAGE_RADICES TWIDDLED_RADICES
#endif

ENTRY_RADICES(DEFINE_ENTRIES)
STAGE_RADICES(DEFINE_STAGE)
EXIT_RADICES(DEFINE_EXITS)

static void prime_stage(const tw_dft_stage *stage, char *column, size_t blocks,
                        tw_prefetch *prefetch) {
    prime_stage_template(stage, column, blocks, prefetch);
}

#define DEFINE_FINISH(name, inverse, turned, store)                                                \
    static void name(const tw_dft_join *join, const char *column, char *rows,                      \
                     tw_prefetch *prefetch) {                                                      \
        finish_template(inverse, turned, store, join, column, rows, prefetch);                     \
    }

#define DEFINE_FINISHES(name, turned, store)                                                       \
    DEFINE_FINISH(name, false, turned, store) DEFINE_FINISH(inverse_##name, true, turned, store)

DEFINE_FINISHES(finish, false, store_row)
DEFINE_FINISHES(turned_finish, true, store_row)

#define BOTH_WAYS(name)                                                                            \
    { name, inverse_##name }

#if VECTOR_STREAMS
#define STREAMING_RADICES(each) each(8) each(16)
#define STREAMING(name) BOTH_WAYS(streaming_##name)
STREAMING_RADICES(DEFINE_STREAMING_ENTRIES)
DEFINE_FINISHES(streaming_finish, false, stream_row)
DEFINE_FINISHES(streaming_turned_finish, true, stream_row)
#else
#define STREAMING_RADICES(each)
#define STREAMING BOTH_WAYS
#endif

static void stream_copy(char *to, const char *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i += POINT_BYTES)
        stream_point(&(point_legs){.first = to + i}, 0, point_load(from + i));
}

static void end_streams(void) {
    vec_end_streams();
}

#define DEFINE_TINY(bits)                                                                          \
    static void tiny_##bits(const void *table, const char *input, char *output,                    \
                            const tw_flow *flow) {                                                 \
        tiny_template(bits, false, table, input, output, flow);                                    \
    }                                                                                              \
    static void tiny_real_##bits(const void *table, const char *input, char *output,               \
                                 const tw_flow *flow) {                                            \
        tiny_template(bits, true, table, input, output, flow);                                     \
    }

/* From one vector of columns, to where the registers run out. */
#if PAIRS == 8
#define TINY_BITS(each) each(6) each(7) each(8)
#elif PAIRS == 4 && VECTOR_BYTES == 64
#define TINY_BITS(each) each(4) each(5) each(6) each(7) each(8)
#elif PAIRS == 4
#define TINY_BITS(each) each(4) each(5) each(6) each(7)
#elif PAIRS == 2
#define TINY_BITS(each) each(2) each(3) each(4) each(5) each(6)
#else
#define TINY_BITS(each) each(2) each(3) each(4)
#endif

TINY_BITS(DEFINE_TINY)

#define LIST_ENTRIES(radix) [radix][0] = BOTH_WAYS(entry_##radix),
#define LIST_STREAMING_ENTRIES(radix) [radix][1] = STREAMING(entry_##radix),
#define LIST_STAGE(radix) [radix] = stage_##radix,
#define LIST_EXITS(radix) [radix] = BOTH_WAYS(exit_##radix),
/* Real columns of 8 points or more go by residues, where there are kernels for that. */
#define REAL_IS_TINY(bits) (VECTOR_BYTES != 32 || 1 << (bits) < 8 * LANES)
#define LIST_TINY(bits) [bits] = {tiny_##bits, REAL_IS_TINY(bits) ? tiny_real_##bits : NULL},

#if defined(TW_SIMD_DOUBLE)
#define TABLE ISA_NAME(tw_dft_kernels_f64)
#define REAL_TABLE ISA_NAME(tw_r2r_kernels_f64)
#define RESIDUE_TABLE ISA_NAME(tw_residue_kernels_f64)
#else
#define TABLE ISA_NAME(tw_dft_kernels_f32)
#define REAL_TABLE ISA_NAME(tw_r2r_kernels_f32)
#define RESIDUE_TABLE ISA_NAME(tw_residue_kernels_f32)
#endif

extern const struct tw_r2r_kernels REAL_TABLE;
extern const struct tw_residue_kernels RESIDUE_TABLE;

const tw_dft_kernels TABLE = {
    .lanes = LANES,
    .scalar_bytes = SCALAR_BYTES,
    .pair_in_lane = {EACH_LANE(PAIR_IN_LANE, 0)},
    .entry = {ENTRY_RADICES(LIST_ENTRIES) STREAMING_RADICES(LIST_STREAMING_ENTRIES)},
    .stage = {STAGE_RADICES(LIST_STAGE)},
    .exit = {EXIT_RADICES(LIST_EXITS)},
    .prime_stage = prime_stage,
    .finish = {{BOTH_WAYS(finish), STREAMING(finish)},
               {BOTH_WAYS(turned_finish), STREAMING(turned_finish)}},
    .turn = turn,
    .real_turn = real_turn,
    .mirror = mirror_pairs,
    .widen = widen,
    .tiny = {TINY_BITS(LIST_TINY)[TW_DFT_LOOPED_BITS] = {VECTOR_BYTES == 64 ? looped_transform
                                                                            : NULL}},
    .untangle = untangle,
    .multiply = multiply,
    .stream_copy = VECTOR_BYTES == 32 ? stream_copy : NULL,
    .end_streams = end_streams,
    .real_to_real = &REAL_TABLE,
#if VECTOR_BYTES == 32
    .residues = &RESIDUE_TABLE,
#endif
};
