/* How time steps form frames, and frames form units.
 *
 * A unit is a group of frames that one thread at a time works on. Units are counted from the start
 * of their integration, and their size does not depend on the threads. So the same sums are formed
 * whoever computes them.
 */
#ifndef TW_STREAM_GEOMETRY_H
#define TW_STREAM_GEOMETRY_H

#include "core/integer.h"
#include "unpack/shape.h"

/* More frames than any input has. */
#define TW_ALL_FRAMES ((uint64_t)1 << 62)

typedef struct tw_geometry {
    tw_frame_shape shape;
    size_t streams, coarse_channels;
    size_t source_channels; /* The most coarse channels that are fetched at once. */
    size_t step_bytes;
    size_t frame_steps, frame_bytes; /* From one frame to the next. */
    uint64_t integration_frames;
    size_t unit_frames; /* The last unit of an integration may have fewer. */
    uint64_t integration_units;
} tw_geometry;

/* Sets the frames in a unit, as far as an integration has them. */
static inline void tw_geometry_set_unit(tw_geometry *self, size_t frames) {
    self->unit_frames = tw_at_most(frames, self->integration_frames);
    self->integration_units =
        (self->integration_frames + self->unit_frames - 1) / self->unit_frames;
}

/* The blocks that a frame reads past the start of the next. */
static inline size_t tw_history_blocks(const tw_geometry *self) {
    return self->shape.taps - 1;
}

static inline uint64_t tw_first_frame_of(const tw_geometry *self, uint64_t unit) {
    return unit / self->integration_units * self->integration_frames +
           unit % self->integration_units * self->unit_frames;
}

static inline uint64_t tw_unit_of(const tw_geometry *self, uint64_t frame) {
    return frame / self->integration_frames * self->integration_units +
           frame % self->integration_frames / self->unit_frames;
}

#endif
