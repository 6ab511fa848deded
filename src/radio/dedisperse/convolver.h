/* Takes the transforms of a ring to the dedispersed series of their channels, and hands each series
 * on while it is in the cache.
 *
 * Real samples are transformed at frequencies half a bin up. The two halves of a transform are then
 * the real and imaginary parts of one complex transform, whose outputs are every other bin and the
 * mirror images of the rest. So nothing has to be separated. Overlap-save does not mind, but a
 * series comes out half a bin low, which has to be undone where phases matter.
 */
#ifndef TW_RADIO_DEDISPERSE_CONVOLVER_H
#define TW_RADIO_DEDISPERSE_CONVOLVER_H

#include "radio/dedisperse/kernels.h"
#include "radio/dedisperse/overlap.h"

typedef struct tw_convolver tw_convolver;

/* A way through the transforms. Its work space holds nothing from one call to the next. */
typedef struct tw_convolution {
    /* Sets the convolver's sizes, its chirp and its `tables`. */
    twite_status (*plan)(tw_convolver *self, tw_arena *arena, tw_isa isa);
    void (*forward)(const tw_convolver *self, tw_blocks blocks, float *spectrum, char *work);
    /* Makes `width` channels from `channel` on, in `room`, and returns their series. */
    float *(*backward)(const tw_convolver *self, const float *spectrum, const float *chirp,
                       size_t channel, float *room, char *work);
} tw_convolution;

/* The first takes a power of two of channels, from TW_FEWEST_LANE_CHANNELS up. */
extern const tw_convolution tw_convolution_in_lanes, tw_convolution_in_lines;
enum { TW_FEWEST_LANE_CHANNELS = 32 };

/* Immutable, so threads share it. It must stay in place. */
struct tw_convolver {
    tw_overlap overlap;
    size_t joint_streams; /* They are handed on together, and lose their transforms together. */
    bool blanks_dc;       /* Of complex samples. The caller sets these three. */
    const tw_dedisperse_kernels *kernels;
    const tw_convert_kernels *convert_kernels;
    const tw_convolution *way;
    void *tables;
    float *chirp;            /* `length` pairs for each channel of the band, in the way's order. */
    size_t width;            /* The channels of a series. */
    const uint32_t *offsets; /* As in tw_series. */
    size_t spectrum_bytes, series_bytes, work_bytes; /* In whole cache lines. */
    size_t scratch_bytes;
};

twite_status tw_convolver_init(tw_convolver *self, tw_arena *arena, tw_isa isa);

/* For ways: writes the chirp of a bin, with its imaginary part `distance` floats on. */
void tw_put_chirp(const tw_convolver *self, size_t channel, size_t bin, float *to, size_t distance);

typedef struct tw_convolved {
    tw_series series;
    char *partial;
    uint64_t transform;             /* Counted from the start of the input, */
    size_t place;                   /* and within its unit. */
    bool is_first;                  /* Of its transform, with this scratch. */
    size_t stream, coarse, channel; /* The first of the series. */
    char *scratch;                  /* What follows the convolver's. */
} tw_convolved;

/* It may change the series. */
typedef void tw_series_user(const void *context, const tw_convolved *made);

/* As an operator's `add`. `use` gets nothing of a transform that is not valid. */
tw_unit_place tw_convolve(const tw_convolver *self, const tw_frames *frames, char *scratch,
                          tw_series_user *use, const void *context);

static inline tw_cell_adder *tw_cell_adder_for(const tw_convolver *self, bool crossed,
                                               const tw_cells *cells) {
    return self->offsets
               ? self->kernels->add_lanes[crossed][cells->squares != NULL][cells->edges != NULL]
               : self->kernels->add_pairs[crossed][cells->squares != NULL];
}

/* Cuts `count` frames into cells of `length`, of which the first already has `position`. Returns
 * the end of the segments. */
tw_segment *tw_cut_evenly(tw_segment *segments, size_t count, uint64_t length, uint64_t position);

/* Operators whose partials keep each transform apart combine them with this. */
typedef struct tw_transform_count {
    uint64_t all;   /* That have been combined, */
    size_t of_unit; /* and how many of them were of the open unit. */
} tw_transform_count;

/* Gives the place of the next transform before `end`, if there is one, and counts it. */
bool tw_take_transform(const tw_overlap *overlap, tw_transform_count *count, tw_unit_place end,
                       size_t *place);

/* An operator's `lose`, where a transform that has not been added counts as lost. */
void tw_lose_nothing(const tw_operator *op, tw_unit_place place, size_t frames);

#endif
