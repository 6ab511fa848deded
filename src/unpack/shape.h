/* What one input's frames are, and how they are to be transformed. */
#ifndef TW_UNPACK_SHAPE_H
#define TW_UNPACK_SHAPE_H

#include <stdbool.h>

#include "twite/spectrometer.h"

enum { TW_NUMBER_TYPES = 4 }; /* The values of twite_sample_type. */

/* A block is as many time steps as a transform is long. A frame is made from `taps` blocks, and the
 * next frame starts one block later. Real or complex, a block has 2 x channels numbers. */
typedef struct tw_frame_shape {
    size_t channels;
    twite_sample_type type;
    bool real;
    twite_window window; /* Never the default. */
    size_t taps;
    twite_precision precision;
} tw_frame_shape;

/* The blocks of one frame of one input, which go on at `start` when they reach `end`. */
typedef struct tw_blocks {
    const char *first, *start, *end;
} tw_blocks;

static inline size_t tw_number_bytes(twite_sample_type type) {
    return type == TWITE_SAMPLE_F32 ? 4 : type == TWITE_SAMPLE_I16 ? 2 : 1;
}

/* Fills in the defaults. One channel is only detected, whatever the rest says. */
static inline tw_frame_shape tw_shape_settled(tw_frame_shape shape) {
    if (shape.channels == 1)
        return (tw_frame_shape){1, shape.type, shape.real, TWITE_WINDOW_RECT, 1, TWITE_F32};
    shape.taps += shape.taps == 0;
    if (shape.window == TWITE_WINDOW_DEFAULT)
        shape.window = shape.taps > 1 ? TWITE_WINDOW_HANN : TWITE_WINDOW_RECT;
    return shape;
}

static inline size_t tw_block_steps(const tw_frame_shape *shape) {
    return shape->real ? 2 * shape->channels : shape->channels;
}

static inline size_t tw_sample_bytes(const tw_frame_shape *shape) {
    return tw_number_bytes(shape->type) * (shape->real ? 1 : 2);
}

static inline size_t tw_block_bytes(const tw_frame_shape *shape) {
    return 2 * shape->channels * tw_number_bytes(shape->type);
}

/* Below it, the powers of 32 frames of floats add up to less than the greatest float. */
static inline float tw_float_limit(const tw_frame_shape *shape) {
    return 0x1p60F / (float)(shape->taps * tw_block_steps(shape));
}

/* Those of the next frame. */
static inline tw_blocks tw_next_blocks(tw_blocks blocks, const tw_frame_shape *shape) {
    blocks.first += tw_block_bytes(shape);
    blocks.first = blocks.first == blocks.end ? blocks.start : blocks.first;
    return blocks;
}

#endif
