/* The kernels for powers of two on vectors of 32 bytes, which sort the bins by their residue first.
 * kernels.h explains pairs, points and columns.
 *
 * Each lane transforms every lanes-th element of the signal. The entry does butterflies of radix 8,
 * and writes output k of each to row k. That row then holds all that the bins k, k + 8, k + 16, ...
 * depend on, so its stages stay in an eighth of the memory. The finish takes one point of each row,
 * which makes 8 neighbouring bins, and joins the lanes.
 *
 * A real signal enters by real butterflies of radix 16, and row k gets the bins k, k + 16, ... for
 * k from 1 to 7. The residues 9 to 15 are their mirror images, so the finish writes half of its
 * outputs reversed and conjugated. The multiples of 8 are the spectrum of a real signal that is an
 * eighth as long. It is transformed as pairs, in the packed row, and then untangled into the first
 * half of row 0 and the second half of row 8. The finish reads rows 0 to 7 in the first half, and
 * rows 1 to 8 in the second.
 *
 * A real column of 16 points has 16 rows in place of 8, each of one point.
 */
#ifndef TW_FFT_KERNELS_RESIDUES_H
#define TW_FFT_KERNELS_RESIDUES_H

#include "fft/kernels/kernels.h"

enum {
    TW_RESIDUES = 8,
    TW_RESIDUE_PACKED_ROW = TW_RESIDUES + 1,
    TW_RESIDUE_PADDING = 3,    /* The points after a row, which keep rows in different L1 sets. */
    TW_RESIDUE_WHOLE_BITS = 7, /* Log2 of the longest column that one kernel does. */
    TW_RESIDUE_BLOCK_BITS = 8  /* Log2 of the longest part of a row that stays in L1. */
};

typedef enum tw_residue_kind {
    TW_RESIDUE_FORWARD,
    TW_RESIDUE_INVERSE,
    TW_RESIDUE_REAL, /* And forward. */
    TW_RESIDUE_KINDS
} tw_residue_kind;

typedef struct tw_residue_tables {
    size_t length;          /* The points in a row. */
    const uint32_t *places; /* Of each butterfly of the entry, in its rows. */
    /* For each row, `length` - 1 pairs: those of its stages in turn, as in tw_dft_stage. */
    const void *twiddles;
    const void *joins;   /* As in tw_dft_join, in the order in which the finish takes the tiles. */
    const void *weights; /* Of untangling, as in tw_dft_untangle_fn, from bin 1 on. */
    /* The lanes' middle bins are in no tile. For each lane, a vector of the pairs that it adds. */
    const void *middles;
    double scale;
} tw_residue_tables;

/* The radix of the next stage of a row, when the stages that are left have `rest` as their product.
 * tw_choose_radices() must agree with it. */
static inline size_t tw_residue_radix(size_t rest) {
    return __builtin_ctzll(rest) % 3 ? 4 : 8;
}

/* Which point of the rows a step of the finish takes. A real one takes the two halves in turn,
 * since the mirror images of one fill the gaps between the bins of the other. */
static inline size_t tw_residue_point(tw_residue_kind kind, size_t length, size_t step) {
    if (kind != TW_RESIDUE_REAL)
        return step;
    return step % 2 ? length - 1 - step / 2 : step / 2;
}

/* In a flow, the entry fetches the lines that the finish will write, and the finish the next input.
 */
static inline tw_prefetch tw_residue_output_cursor(const tw_flow *flow, const char *output) {
    return (tw_prefetch){(uintptr_t)output, flow ? flow->prefetch.lines : 0};
}

/* Steps `first` to `end` - 1 of the entry or of the finish, which each have `length` steps. The
 * kernels for real signals advance the prefetch cursor once in every step. */
typedef void tw_residue_pass_fn(const tw_residue_tables *tables, const char *from, char *to,
                                size_t first, size_t end, tw_prefetch prefetch);

/* The first stages of a row, on as many points as they span. */
typedef void tw_residue_block_fn(const void *twiddles, char *points);

typedef struct tw_residue_kernels {
    /* [log2 of the column's points][kind]. The table is a tw_residue_tables. The shortest are NULL.
     */
    tw_dft_tiny_fn *whole[TW_RESIDUE_WHOLE_BITS + 1][TW_RESIDUE_KINDS];
    tw_residue_pass_fn *entry[TW_RESIDUE_KINDS], *finish[TW_RESIDUE_KINDS];
    tw_residue_block_fn *block[TW_RESIDUE_BLOCK_BITS + 1]; /* [log2 of the points] */
    /* Untangles the packed row, and writes the middle bins to the output. */
    void (*untangle)(const tw_residue_tables *tables, char *rows, char *output);
} tw_residue_kernels;

#endif
