/* The kernels that find edges and corners.
 *
 * A row of edges has the words of its weak pixels, then those of its strong ones. Each plane has a
 * multiple of TW_EDGE_GROUP words, and a word of zeros before and after it.
 */
#ifndef TW_IMAGE_KERNELS_FEATURES_H
#define TW_IMAGE_KERNELS_FEATURES_H

#include "core/integer.h"
#include "core/isa.h"
#include "image/kernels/block.h"

enum { TW_EDGE_GROUP = 8 };

static inline size_t tw_edge_words(size_t width) {
    return tw_round_up(tw_divide_up(width, TW_BLOCK), TW_EDGE_GROUP);
}

/* From a weak word to its strong one. */
static inline size_t tw_edge_plane_words(size_t words) {
    return words + 1;
}

static inline size_t tw_edge_row_bytes(size_t width) {
    return 2 * tw_edge_plane_words(tw_edge_words(width)) * sizeof(uint64_t);
}

/* Keeps the magnitudes that top their neighbours along the gradient. It reads pixels -1 to `count`
 * of three rows of TW_ROLLING_DIRECTED_L1 or _L2, in whose format the thresholds are. */
typedef void tw_thin_fn(const char *const *rows, size_t count, int32_t low, int32_t high,
                        uint64_t *edges);

typedef struct tw_feature_kernels {
    tw_thin_fn *thin_16, *thin_32;
    /* Makes strong the weak pixels that touch a strong one in the row `beside`, and some that are
     * joined to strong ones within their word. */
    void (*spread)(const uint64_t *beside, uint64_t *row, size_t words);
    /* Finds the pixels that are only weak, and touch a strong one. Returns whether there is any. */
    bool (*touch)(const uint64_t *above, const uint64_t *row, const uint64_t *below, size_t words,
                  uint64_t *found);
    /* To bytes: 255 or 0. */
    void (*expand)(const uint64_t *bits, size_t count, char *pixels, ptrdiff_t ahead);
    /* Lists the columns of the finite scores that are above `floor`, which is not negative, and no
     * less than any neighbour. It reads pixels -1 to `count` of three rows, and returns their
     * number. It raises `*peak` to the greatest finite score above `floor`. */
    size_t (*maxima)(const char *const *rows, size_t count, float floor, float *peak,
                     uint32_t *columns);
} tw_feature_kernels;

/* `isa` is available. */
const tw_feature_kernels *tw_feature_kernels_for(tw_isa isa);

/* Spreads `lit` along the runs of `runs`, outside which it has no bits. A carry goes all the way
 * up, and steps of doubling length go down, by less than `reach`. It takes words, or vectors of
 * them. */
#define TW_FILL_RUNS(lit, runs, reach)                                                             \
    do {                                                                                           \
        (lit) |= (((runs) + (lit)) ^ (runs)) & (runs);                                             \
        for (unsigned step = 1; step < (reach); step *= 2) {                                       \
            (lit) |= (lit) >> step & (runs);                                                       \
            (runs) &= (runs) >> step;                                                              \
        }                                                                                          \
    } while (0)

#endif
