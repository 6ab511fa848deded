/* The filter of a polyphase filter bank: it weighs the blocks of a frame and adds them into one, as
 * floats or as int16. With one tap, that is a window.
 *
 * A long block can be filtered where its transform needs it: a piece of each leg at a time or, for
 * two passes, a strip that is one segment wide. Its weights are not stored one by one, since they
 * would not fit the caches.
 */
#ifndef TW_RADIO_FILTERBANK_FILTER_H
#define TW_RADIO_FILTERBANK_FILTER_H

#include "core/memory.h"
#include "radio/filterbank/filter_kernels.h"

/* Immutable, so threads share it. */
typedef struct tw_filter {
    tw_frame_shape shape;
    tw_filter_fn *kernel;
    tw_filter_fn *frames_kernel; /* Or NULL, where frames cannot be filtered together. */
    tw_filter_peak_fn *peak;     /* NULL in floats. */
    size_t segment_bytes, output_segment_bytes;
    size_t rows, strips; /* The block as a matrix of segments. */
    char *weights;       /* By strip, then row. */
    size_t segment_weight_bytes;
    float positions[TW_FILTER_SEGMENT];
    double gain; /* The weights are this times the true ones. */
    /* With 0 `legs`, a whole block comes out in order. For a short block of floats, the user may
     * set them. The block is then cut into that many equal legs, and the output has the first
     * `piece_segments` of each leg, then the next, and so on. */
    size_t legs, piece_segments;
} tw_filter;

/* Whether the block is so long that its weights are lines. A power of two can then be cut into
 * strips. */
bool tw_filter_is_long(const tw_frame_shape *shape);

/* `row_numbers` is the width of the matrix whose strips will be asked for, or 0 for whole blocks.
 */
twite_status tw_filter_init(tw_filter *filter, tw_arena *arena, tw_isa isa,
                            const tw_frame_shape *shape, size_t row_numbers);

/* What a strip takes, or a whole block. That is rounded up to segments. */
static inline size_t tw_filter_output_bytes(const tw_filter *filter) {
    return filter->rows * filter->output_segment_bytes;
}

/* These return the exponent of int16 output: a number x stands for x 2^exponent. */

int tw_filter_block(const tw_filter *filter, const tw_blocks *blocks, char *output);

/* The frames after the first are the next TW_FILTER_FRAMES - 1 of its ring. */
void tw_filter_frames(const tw_filter *filter, const tw_blocks *first, char *output,
                      size_t frame_pitch);

/* Of each of the block's `legs` equal parts, `count` segments from its segment `first`. */
typedef struct tw_filter_cut {
    size_t legs, first, count;
} tw_filter_cut;

/* For floats, a filter of whole blocks, and 8 legs or more. The pieces come out end to end. */
void tw_filter_pieces(const tw_filter *filter, const tw_blocks *blocks, tw_filter_cut cut,
                      char *output);

/* The rows are cut into `legs` runs, which are dealt out in turn, as the first stage of a transform
 * reads them. Fixed point takes one leg. */
int tw_filter_strip(const tw_filter *filter, const tw_blocks *blocks, size_t strip, size_t legs,
                    char *output);

#endif
