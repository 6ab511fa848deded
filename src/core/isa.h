/* Chooses the instruction set at run time. */
#ifndef TW_CORE_ISA_H
#define TW_CORE_ISA_H

#include <stdbool.h>

#include "twite/core.h"

/* In order of vector width, which is the order that TWITE_ISA caps. */
typedef enum tw_isa {
    TW_ISA_GENERIC,
    TW_ISA_NEON,
    TW_ISA_AVX2,
    TW_ISA_AVX512,
    TW_ISA_COUNT
} tw_isa;

const char *tw_isa_name(tw_isa isa);

/* Whether this build has kernels for `isa`, and the CPU can run them. */
bool tw_isa_available(tw_isa isa);

/* The best available instruction set that TWITE_ISA allows. */
twite_status tw_isa_select(tw_isa *isa);

/* An area's kernels.c is compiled once per instruction set, and defines the table `name_ISA`.
 * TW_ISA_TABLES(name) declares them all; TW_ISA_TABLE_LIST(name) lists them by tw_isa. */
#if defined(__x86_64__)
#define TW_ISA_TABLES(name) name##_generic, name##_avx2, name##_avx512
#define TW_ISA_TABLE_LIST(name)                                                                    \
    [TW_ISA_GENERIC] = &name##_generic, [TW_ISA_AVX2] = &name##_avx2,                              \
    [TW_ISA_AVX512] = &name##_avx512
#elif defined(__aarch64__)
#define TW_ISA_TABLES(name) name##_generic, name##_neon
#define TW_ISA_TABLE_LIST(name) [TW_ISA_GENERIC] = &name##_generic, [TW_ISA_NEON] = &name##_neon
#else
#define TW_ISA_TABLES(name) name##_generic
#define TW_ISA_TABLE_LIST(name) [TW_ISA_GENERIC] = &name##_generic
#endif

/* Defines `name_for(isa)`, for tables whose type is `name` too. */
#define TW_DEFINE_DISPATCH(name)                                                                   \
    extern const name TW_ISA_TABLES(name);                                                         \
    const name *name##_for(tw_isa isa) {                                                           \
        static const name *const tables[TW_ISA_COUNT] = {TW_ISA_TABLE_LIST(name)};                 \
        return tables[isa];                                                                        \
    }

#endif
