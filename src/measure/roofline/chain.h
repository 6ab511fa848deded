/* The roofline's kernels. A link is one FMA: x becomes x + factor x, which adds to its own register
 * on every instruction set. With a factor of -2 it negates, so data in place stay as they are. */
#ifndef TW_MEASURE_ROOFLINE_CHAIN_H
#define TW_MEASURE_ROOFLINE_CHAIN_H

#include <stddef.h>

#include "core/isa.h"

/* Both arrays are aligned to a cache line, or to the vector if that is less. No count is 0. */
typedef struct tw_chain_span {
    const void *from;
    void *to;
    size_t blocks;
    size_t links; /* For each element. */
    size_t passes;
    double factor;
} tw_chain_span;

typedef enum tw_chain_kind {
    TW_CHAIN_STORE,   /* to = from, through the links. They may be one array. */
    TW_CHAIN_MIXED,   /* The same, but the last `adders` vectors of a block add the factor. */
    TW_CHAIN_STREAM,  /* As the first, with stores that bypass the caches where they can. */
    TW_CHAIN_READ,    /* One link: the one block of `to` gains factor x each block of `from`. */
    TW_CHAIN_COMBINE, /* One link: to gains factor x from. */
    TW_CHAIN_KINDS
} tw_chain_kind;

typedef void tw_chain_fn(const tw_chain_span *span);

typedef struct tw_chain_kernels {
    size_t vector_bytes;
    size_t vectors; /* In a block. Each is a chain of its own, in a register. */
    size_t adders;
    tw_chain_fn *run[TW_CHAIN_KINDS];
} tw_chain_kernels;

/* `isa` is available. */
const tw_chain_kernels *tw_chain_kernels_for(tw_isa isa, bool doubles);

#endif
