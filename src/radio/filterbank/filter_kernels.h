/* The kernels of the polyphase filter: the weighted sum of the same stretch of several blocks. */
#ifndef TW_RADIO_FILTERBANK_FILTER_KERNELS_H
#define TW_RADIO_FILTERBANK_FILTER_KERNELS_H

#include "core/isa.h"
#include "unpack/shape.h"

/* A segment is this many numbers: a cache line of bytes. */
enum { TW_FILTER_SEGMENT = 64 };

/* So many frames in a row can be filtered together. They then share each load of a weight, and each
 * conversion of a sample. */
enum { TW_FILTER_FRAMES = 4 };

/* Nothing needs alignment. */
typedef struct tw_filter_pass {
    const char *const *taps;
    size_t tap_count;
    /* Segment i starts offset + i x pitch bytes into each tap, and goes to output + i x
     * output_pitch. */
    size_t segments, offset, pitch;
    /* Floats of a long block have so many runs of those segments, each followed by some that are
     * skipped in the taps and in the weights. */
    size_t runs, skipped_segments;
    char *output;
    size_t output_pitch;
    /* For each segment and each tap. A table has a weight for each number. Over a long block the
     * weights hardly bend within a segment, so there floats have the two coefficients of a line
     * over `positions`, and fixed point has one weight, held twice. */
    const void *weights;
    const float *positions;
    unsigned shift; /* Fixed point: the samples are raised by this many bits, and then fit. */
    size_t ahead,
        weights_ahead;  /* A long block's samples and weights are prefetched so many bytes on. */
    size_t frame_pitch; /* From one frame's output to the next's. */
} tw_filter_pass;

typedef void tw_filter_fn(const tw_filter_pass *pass);

/* A bound on the magnitudes of the samples that a pass reads. */
typedef unsigned tw_filter_peak_fn(const tw_filter_pass *pass);

typedef struct tw_filter_kernels {
    tw_filter_fn *to_floats[TW_NUMBER_TYPES][2]; /* [type][a long block] */
    /* TW_FILTER_FRAMES frames by a table, each with the bits that it would have alone. `taps` has
     * the blocks of them all, which are filtered whole. */
    tw_filter_fn *frames_to_floats[TW_NUMBER_TYPES];
    /* To int16, for the integer types. The weights are over 2^15, and the magnitudes of those of a
     * number add up to less than 1 - taps / 2^15. */
    tw_filter_fn *to_fixed[TWITE_SAMPLE_F32][2];
    tw_filter_peak_fn *peak[TWITE_SAMPLE_F32];
} tw_filter_kernels;

/* `isa` is available. */
const tw_filter_kernels *tw_filter_kernels_for(tw_isa isa);

#endif
