/* What the strategies share while a plan is made. */
#ifndef TW_FFT_PLANNER_H
#define TW_FFT_PLANNER_H

#include "fft/kernels/kernels.h"
#include "fft/roots.h"

enum {
    TW_FAR_BYTES = 4 << 20, /* An array this large is slow to reach, and pays for prefetching. */
    TW_STREAMED_BYTES = 8 << 20 /* Its start has left the caches before its end is written. */
};

typedef struct tw_planner {
    tw_arena *arena; /* The plan's. Once it has failed, so has the plan. */
    size_t pair_bytes;
    /* From the widest vectors down. Short transforms may not fill the widest. */
    size_t tier_count;
    const tw_dft_kernels *tiers[TW_ISA_COUNT];
    char *text; /* The description so far. */
    size_t text_size, text_length;
    int depth; /* Of the next line of the description. */
} tw_planner;

/* The description has room for `passes` passes. */
twite_status tw_planner_init(tw_planner *planner, tw_arena *arena, tw_isa isa,
                             twite_precision precision, size_t passes);

/* Starts a line of the description, or adds to the last one. */
void tw_planner_say(tw_planner *planner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tw_planner_go_on(tw_planner *planner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writing tables, in the kernels' precision. */

static inline void tw_put_scalar(const tw_dft_kernels *kernels, void *table, size_t index,
                                 double value) {
    if (kernels->scalar_bytes == sizeof(float))
        ((float *)table)[index] = (float)value;
    else
        ((double *)table)[index] = value;
}

static inline void tw_put_pair(const tw_dft_kernels *kernels, void *table, size_t index,
                               tw_complex value) {
    tw_put_scalar(kernels, table, 2 * index, value.re);
    tw_put_scalar(kernels, table, 2 * index + 1, value.im);
}

/* Point `index` gets `scale` times the roots of power first + p step, for each pair p of a row.
 * The powers are below the order. */
void tw_put_point(const tw_dft_kernels *kernels, void *table, size_t index, const tw_roots *roots,
                  size_t first, size_t step, double scale);

static inline tw_complex tw_scaled(tw_complex x, double scale) {
    return (tw_complex){x.re * scale, x.im * scale};
}

static inline tw_complex tw_conjugate_if(bool conjugate, tw_complex x) {
    return (tw_complex){x.re, conjugate ? -x.im : x.im};
}

#endif
