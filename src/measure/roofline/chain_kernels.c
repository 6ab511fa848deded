/* Compiled once per instruction set and precision. */
#include "measure/roofline/chain.h"
#include "simd/simd.h"

/* Enough chains to cover the units' latency: four FMAs a cycle, of four cycles each, at most. With
 * 16 registers, eight go to two FMA units and six to two adders of three cycles. */
#if defined(TW_SIMD_AVX512) || defined(__aarch64__)
enum { VECTORS = 24, ADDERS = 12 };
#else
enum { VECTORS = 14, ADDERS = 6 };
#endif

enum { BLOCK = VECTORS * LANES };

/* The compiler may not merge passes, or drop one that repeats another. */
INLINE void end_pass(void) {
    __asm__ volatile("" ::: "memory");
}

INLINE void chain_block(const scalar *from, scalar *to, size_t links, vec factor, size_t adders,
                        bool streams) {
    vec chains[VECTORS];
    UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        chains[i] = vec_load(from + i * LANES);
    KEEP_LOOP
    do {
        UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            /* Additions alternate with FMAs, so that a scheduler always holds some of each. */
            size_t chain = i >= 2 * adders ? i - adders : i % 2 * (VECTORS - adders) + i / 2;
            chains[chain] = chain + adders >= VECTORS
                                ? vec_add(chains[chain], factor)
                                : vec_fma(chains[chain], factor, chains[chain]);
        }
    } while (--links);
    UNROLL
    for (size_t i = 0; i < VECTORS; i++) {
        if (streams)
            vec_stream(to + i * LANES, chains[i]);
        else
            vec_store(to + i * LANES, chains[i]);
    }
}

INLINE void chain(tw_chain_span span, size_t adders, bool streams) {
    vec factor = vec_set((scalar)span.factor);
    for (size_t pass = 0; pass < span.passes; pass++) {
        for (size_t x = 0; x < span.blocks * BLOCK; x += BLOCK)
            chain_block((const scalar *)span.from + x, (scalar *)span.to + x, span.links, factor,
                        adders, streams);
        end_pass();
    }
}

static void chain_store(const tw_chain_span *span) {
    chain(*span, 0, false);
}

static void chain_mixed(const tw_chain_span *span) {
    chain(*span, ADDERS, false);
}

static void chain_stream(const tw_chain_span *span) {
    chain(*span, 0, true);
    vec_end_streams();
}

static void chain_read(const tw_chain_span *given) {
    tw_chain_span span = *given;
    vec factor = vec_set((scalar)span.factor);
    vec sums[VECTORS];
    UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        sums[i] = vec_load((scalar *)span.to + i * LANES);
    for (size_t pass = 0; pass < span.passes; pass++) {
        const scalar *from = span.from;
        for (const scalar *end = from + span.blocks * BLOCK; from != end; from += BLOCK) {
            UNROLL
            for (size_t i = 0; i < VECTORS; i++)
                sums[i] = vec_fma(vec_load(from + i * LANES), factor, sums[i]);
        }
        end_pass();
    }
    UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        vec_store((scalar *)span.to + i * LANES, sums[i]);
}

static void chain_combine(const tw_chain_span *given) {
    tw_chain_span span = *given;
    vec factor = vec_set((scalar)span.factor);
    for (size_t pass = 0; pass < span.passes; pass++) {
        const scalar *from = span.from;
        scalar *to = span.to;
        for (scalar *end = to + span.blocks * BLOCK; to != end; from += BLOCK, to += BLOCK) {
            UNROLL
            for (size_t i = 0; i < BLOCK; i += LANES)
                vec_store(to + i, vec_fma(vec_load(from + i), factor, vec_load(to + i)));
        }
        end_pass();
    }
}

#if defined(TW_SIMD_DOUBLE)
#define TABLE ISA_NAME(tw_chain_doubles)
#else
#define TABLE ISA_NAME(tw_chain_floats)
#endif

const tw_chain_kernels TABLE = {
    VECTOR_BYTES,
    VECTORS,
    ADDERS,
    {chain_store, chain_mixed, chain_stream, chain_read, chain_combine}};
