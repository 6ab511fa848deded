#include "core/isa.h"

#include <stdlib.h>
#include <strings.h>

#include "core/error.h"

const char *tw_isa_name(tw_isa isa) {
    static const char *const names[TW_ISA_COUNT] = {"generic", "neon", "avx2", "avx512"};
    return names[isa];
}

bool tw_isa_available(tw_isa isa) {
    switch (isa) {
#if defined(__x86_64__)
    /* The builtin also checks that the system saves the wide registers. */
    case TW_ISA_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case TW_ISA_AVX512:
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    case TW_ISA_NEON:
#endif
    case TW_ISA_GENERIC:
        return true;
    default:
        return false;
    }
}

twite_status tw_isa_select(tw_isa *isa) {
    int level = TW_ISA_COUNT - 1;
    const char *cap = getenv("TWITE_ISA");
    if (cap && *cap) {
        while (level >= 0 && strcasecmp(cap, tw_isa_name((tw_isa)level)) != 0)
            level--;
        if (level < 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "TWITE_ISA is '%.32s'; set it to generic, avx2, avx512 or neon", cap);
    }
    while (!tw_isa_available((tw_isa)level))
        level--;
    *isa = (tw_isa)level;
    return TWITE_OK;
}

const char *twite_isa(void) {
    tw_isa isa = TW_ISA_GENERIC;
    return tw_isa_select(&isa) == TWITE_OK ? tw_isa_name(isa) : NULL;
}
