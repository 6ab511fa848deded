/* Blocks of samples that wait for their transforms: a plane for each input, and for each stream the
 * marks of the blocks that have a gap. A filter bank needs each block for several frames, so the
 * planes are rings, and nothing moves. */
#ifndef TW_STREAM_RING_H
#define TW_STREAM_RING_H

#include "core/memory.h"
#include "unpack/convert.h"

/* Where time steps come from. Without a source, they were lost. */
typedef struct tw_samples {
    twite_sample_source *source;
    void *context;
    uint64_t position; /* The source's next step. */
} tw_samples;

typedef struct tw_ring {
    size_t streams;
    size_t first_channel, channels; /* The coarse ones that it holds now. */
    size_t block_steps, sample_bytes, block_bytes;
    size_t capacity; /* In blocks. */
    char *planes;    /* By stream, then channel. */
    size_t pitch;
    bool *gaps; /* By stream, then place. NULL if there can be none. */
    /* Those of single inputs, by stream, then channel, then place. Few sources have any, so they
     * are kept up only from the first on. */
    bool *channel_gaps;
    bool has_channel_gaps;
    size_t first; /* The place of the oldest block. */
    size_t steps; /* Held, from there on. */
} tw_ring;

/* Sets `arena->failed` if memory runs out. `channels` may be lowered later. */
void tw_ring_init(tw_ring *ring, tw_arena *arena, const tw_frame_shape *shape, size_t streams,
                  size_t channels, size_t capacity);

/* One input's blocks in place. It must not be filled. */
tw_ring tw_ring_over(const tw_frame_shape *shape, const char *samples, size_t blocks);

/* Appends `steps`, for which there is room, and advances `samples`. False if the source refuses. */
bool tw_ring_fill(tw_ring *ring, tw_samples *samples, size_t steps);

/* Forgets the oldest blocks. */
void tw_ring_drop(tw_ring *ring, size_t blocks);

/* Makes `to`, which has the same planes, hold what `from` has after its oldest `blocks`. */
void tw_ring_carry(const tw_ring *from, size_t blocks, tw_ring *to);

static inline void tw_ring_clear(tw_ring *ring) {
    ring->first = ring->steps = 0;
    ring->has_channel_gaps = false;
}

/* The frames that can be made from what it holds. */
static inline size_t tw_ring_frames(const tw_ring *ring, size_t taps) {
    size_t blocks = ring->steps / ring->block_steps;
    return blocks < taps ? 0 : blocks - taps + 1;
}

/* Of a block, counted from the oldest. */
static inline size_t tw_ring_place(const tw_ring *ring, size_t block) {
    size_t place = ring->first + block;
    return place < ring->capacity ? place : place - ring->capacity;
}

static inline const char *tw_ring_plane(const tw_ring *ring, size_t stream, size_t channel) {
    return ring->planes + (stream * ring->channels + channel) * ring->pitch;
}

/* Whether a block has no gap, and no float that twite_sample_type calls not valid. */
static inline bool tw_ring_is_valid(const tw_ring *ring, const tw_frame_shape *shape,
                                    const tw_convert_kernels *kernels, size_t stream,
                                    size_t channel, size_t block) {
    size_t place = tw_ring_place(ring, block);
    if (ring->gaps && ring->gaps[stream * ring->capacity + place])
        return false;
    if (ring->has_channel_gaps &&
        ring->channel_gaps[(stream * ring->channels + channel) * ring->capacity + place])
        return false;
    return shape->type != TWITE_SAMPLE_F32 ||
           kernels->all_below(tw_ring_plane(ring, stream, channel) + place * ring->block_bytes,
                              2 * shape->channels, tw_float_limit(shape));
}

static inline tw_blocks tw_ring_blocks(const tw_ring *ring, const char *plane, size_t block) {
    return (tw_blocks){plane + tw_ring_place(ring, block) * ring->block_bytes, plane,
                       plane + ring->capacity * ring->block_bytes};
}

#endif
