/* The kernels that kernels.h describes. Compiled once per instruction set. */

/* A point fills only half of a vector of AVX-512, so that takes the vocabulary of AVX2. */
#if defined(TW_SIMD_AVX512)
#undef TW_SIMD_AVX512
#define TW_SIMD_AVX2
#define TABLE tw_fixed_kernels_avx512
#else
#define TABLE ISA_NAME(tw_fixed_kernels)
#endif

#include "radio/power/fixed/kernels.h"

#include "radio/power/fixed/entries.h"
#include "radio/power/fixed/leaves.h"

#define DEFINE_GATHER(name, type, real)                                                            \
    static void name(const tw_fixed_pieces *pieces, tw_fixed_point *gathered) {                    \
        gather_template(type, real, *pieces, (char *)gathered);                                    \
    }

#define DEFINE_TYPE(name, type)                                                                    \
    DEFINE_GATHER(gather_real_##name, type, true)                                                  \
    static unsigned peak_of_##name(const char *numbers, size_t count) {                            \
        return peak_template(type, numbers, count);                                                \
    }

DEFINE_TYPE(i8, TWITE_SAMPLE_I8)
DEFINE_TYPE(u8, TWITE_SAMPLE_U8)
DEFINE_TYPE(i16, TWITE_SAMPLE_I16)
DEFINE_GATHER(gather_complex_i8, TWITE_SAMPLE_I8, false)
DEFINE_GATHER(gather_complex_u8, TWITE_SAMPLE_U8, false)

static unsigned complex_entry(const tw_fixed_entry *entry) {
    return entry_template(false, *entry);
}

static unsigned real_entry(const tw_fixed_entry *entry) {
    return entry_template(true, *entry);
}

INLINE unsigned stage_template(size_t radix, bool notes, tw_fixed_stage stage) {
    qpoint held[8];
    legs own = {.leg = stage.leaves * (stage.leaf_points + 1),
                .factor = q_set(stage.factor),
                .twiddles = held};
    hold_twiddles(radix, stage.twiddles, own.factor, held);
    for (size_t leaf = 0; leaf < stage.leaves; leaf++) {
        EACH_PART(part) {
            own.first = stage.data + leaf * (stage.leaf_points + 1);
            own.part = part;
            sweep(radix, load_later_twiddled, notes ? store_noting : store_point, &own,
                  stage.leaf_points);
        }
    }
    return notes ? q_greatest(own.energy) : 0;
}

#define DEFINE_STAGE(name, radix, notes)                                                           \
    static unsigned name(const tw_fixed_stage *stage) {                                            \
        return stage_template(radix, notes, *stage);                                               \
    }

DEFINE_STAGE(noting_stage_2, 2, true)
DEFINE_STAGE(noting_stage_4, 4, true)
DEFINE_STAGE(noting_stage_8, 8, true)
DEFINE_STAGE(blind_stage_4, 4, false)

static void small_fixed_leaves(const tw_fixed_leaves *leaves) {
    leaves_template(TW_FIXED_SMALL_LEAF, *leaves);
}

static void large_fixed_leaves(const tw_fixed_leaves *leaves) {
    leaves_template(TW_FIXED_LARGE_LEAF, *leaves);
}

const tw_fixed_kernels TABLE = {
    .peak = {[TWITE_SAMPLE_I8] = peak_of_i8,
             [TWITE_SAMPLE_U8] = peak_of_u8,
             [TWITE_SAMPLE_I16] = peak_of_i16},
    .real_gather = {[TWITE_SAMPLE_I8] = gather_real_i8,
                    [TWITE_SAMPLE_U8] = gather_real_u8,
                    [TWITE_SAMPLE_I16] = gather_real_i16},
    .complex_gather =
        {[TWITE_SAMPLE_I8] = gather_complex_i8, [TWITE_SAMPLE_U8] = gather_complex_u8},
    .entry = {complex_entry, real_entry},
    .stage = {noting_stage_2, noting_stage_4, noting_stage_8},
    .blind_stage = blind_stage_4,
    .leaves = {small_fixed_leaves, large_fixed_leaves},
};
