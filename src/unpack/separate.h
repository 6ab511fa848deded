/* From time steps of interleaved inputs to a plane for each input. */
#ifndef TW_UNPACK_SEPARATE_H
#define TW_UNPACK_SEPARATE_H

#include <stddef.h>

#include "core/isa.h"

/* Nothing needs alignment, and nothing is read after the last input of the last step. */
typedef struct tw_separation {
    const char *steps;
    size_t count, step_bytes;
    size_t inputs; /* The first this many samples of each step are taken. */
    /* Input i goes to planes + i / inner x outer_pitch + i % inner x inner_pitch. */
    char *planes;
    size_t inner, inner_pitch, outer_pitch;
} tw_separation;

typedef void tw_separate_fn(const tw_separation *separation);

typedef struct tw_separate_kernels {
    tw_separate_fn *separate[4]; /* By log2 of a sample's bytes. */
} tw_separate_kernels;

/* `isa` is available. */
const tw_separate_kernels *tw_separate_kernels_for(tw_isa isa);

#endif
