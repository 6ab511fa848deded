#include "stream/ring.h"

#include <string.h>

#include "core/integer.h"

tw_ring tw_ring_over(const tw_frame_shape *shape, const char *samples, size_t blocks) {
    return (tw_ring){.streams = 1,
                     .channels = 1,
                     .block_steps = tw_block_steps(shape),
                     .sample_bytes = tw_sample_bytes(shape),
                     .block_bytes = tw_block_bytes(shape),
                     .capacity = blocks,
                     .planes = (char *)samples,
                     .steps = blocks * tw_block_steps(shape)};
}

void tw_ring_init(tw_ring *ring, tw_arena *arena, const tw_frame_shape *shape, size_t streams,
                  size_t channels, size_t capacity) {
    *ring = tw_ring_over(shape, NULL, capacity);
    ring->streams = streams;
    ring->channels = channels;
    ring->steps = 0;
    /* An odd number of lines keeps the planes in different sets. */
    ring->pitch = tw_round_up(capacity * ring->block_bytes, TW_CACHE_LINE) | TW_CACHE_LINE;
    ring->planes = tw_arena_array(arena, streams * channels, ring->pitch);
    ring->gaps = tw_arena_array(arena, streams * capacity, sizeof *ring->gaps);
    ring->channel_gaps = tw_arena_array(arena, streams * channels, capacity);
}

/* A stretch that does not pass the end of the planes. */
typedef struct stretch {
    tw_ring *ring;
    size_t step; /* From the start of a plane. */
} stretch;

static void mark_blocks(const twite_planes *planes, bool *gaps, uint64_t first, size_t count) {
    const stretch *target = planes->owner;
    size_t block_steps = target->ring->block_steps;
    uint64_t end = planes->first + planes->count;
    if (first < planes->first || first >= end || count == 0)
        return;
    size_t step = target->step + (size_t)(first - planes->first);
    size_t last = (step + tw_at_most(count, end - first) - 1) / block_steps;
    for (size_t place = step / block_steps; place <= last; place++)
        gaps[place] = true;
}

static void mark_gap(const twite_planes *planes, size_t stream, uint64_t first, size_t count) {
    const tw_ring *ring = ((const stretch *)planes->owner)->ring;
    if (stream < ring->streams)
        mark_blocks(planes, ring->gaps + stream * ring->capacity, first, count);
}

static void mark_channel_gap(const twite_planes *planes, size_t stream, size_t channel,
                             uint64_t first, size_t count) {
    tw_ring *ring = ((const stretch *)planes->owner)->ring;
    if (stream >= ring->streams || channel - ring->first_channel >= ring->channels)
        return;
    if (!ring->has_channel_gaps)
        memset(ring->channel_gaps, false, ring->streams * ring->channels * ring->capacity);
    ring->has_channel_gaps = true;
    size_t input = stream * ring->channels + channel - ring->first_channel;
    mark_blocks(planes, ring->channel_gaps + input * ring->capacity, first, count);
}

static bool fill_stretch(stretch target, const tw_samples *samples, size_t count) {
    tw_ring *ring = target.ring;
    size_t new_block = tw_divide_up(target.step, ring->block_steps);
    size_t new_blocks = tw_divide_up(target.step + count, ring->block_steps) - new_block;
    twite_planes planes = {samples->position,
                           count,
                           ring->first_channel,
                           ring->channels,
                           ring->planes + target.step * ring->sample_bytes,
                           ring->channels * ring->pitch,
                           ring->pitch,
                           mark_gap,
                           &target,
                           mark_channel_gap};
    for (size_t input = 0; ring->has_channel_gaps && input < ring->streams * ring->channels;
         input++)
        memset(ring->channel_gaps + input * ring->capacity + new_block, false, new_blocks);
    for (size_t stream = 0; stream < ring->streams; stream++) {
        memset(ring->gaps + stream * ring->capacity + new_block, false, new_blocks);
        if (!samples->source)
            mark_gap(&planes, stream, planes.first, count);
    }
    return !samples->source || samples->source(samples->context, &planes) == 0;
}

bool tw_ring_fill(tw_ring *ring, tw_samples *samples, size_t steps) {
    size_t plane_steps = ring->capacity * ring->block_steps;
    while (steps > 0) {
        size_t step = (ring->first * ring->block_steps + ring->steps) % plane_steps;
        size_t count = tw_min(steps, plane_steps - step);
        if (!fill_stretch((stretch){ring, step}, samples, count))
            return false;
        samples->position += count;
        ring->steps += count;
        steps -= count;
    }
    return true;
}

void tw_ring_drop(tw_ring *ring, size_t blocks) {
    ring->steps -= blocks * ring->block_steps;
    ring->first = ring->steps ? tw_ring_place(ring, blocks) : 0;
}

void tw_ring_carry(const tw_ring *from, size_t blocks, tw_ring *to) {
    to->first = 0;
    to->has_channel_gaps = from->has_channel_gaps;
    to->steps = from->steps - blocks * from->block_steps;
    for (size_t block = 0; block * to->block_steps < to->steps; block++) {
        size_t place = tw_ring_place(from, blocks + block);
        size_t steps = tw_min(to->block_steps, to->steps - block * to->block_steps);
        for (size_t input = 0; input < to->streams * to->channels; input++)
            memcpy(to->planes + input * to->pitch + block * to->block_bytes,
                   from->planes + input * from->pitch + place * from->block_bytes,
                   steps * to->sample_bytes);
        for (size_t stream = 0; stream < to->streams; stream++)
            to->gaps[stream * to->capacity + block] = from->gaps[stream * from->capacity + place];
        for (size_t input = 0; from->has_channel_gaps && input < to->streams * to->channels;
             input++)
            to->channel_gaps[input * to->capacity + block] =
                from->channel_gaps[input * from->capacity + place];
    }
}
