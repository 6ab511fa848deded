/* Finds which frames of a ring are valid, and counts them in their units. The CPU goes on to
 * transform them, and a device's threads to pack them, so this is a template for both. */
#ifndef TW_RADIO_POWER_TALLY_H
#define TW_RADIO_POWER_TALLY_H

#include "radio/power/backend.h"

/* As tw_backend_add() takes them. */
typedef struct tw_tally {
    const tw_backend *backend;
    const tw_frames *frames;
    const uint32_t *lost;
    char *scratch;
} tw_tally;

/* Frames of one unit, in one coarse channel of one stream, or of P and Q together. */
typedef struct tw_frame_run {
    size_t stream, channel; /* The channel counts within the ring. */
    size_t first, count;
    const tw_unit *unit;
    tw_sums sums;
} tw_frame_run;

static inline size_t tw_tally_input(const tw_tally *self, size_t stream, size_t channel) {
    return stream * self->backend->layout->options.coarse_channels +
           self->frames->ring->first_channel + channel;
}

/* A bit for each frame whose blocks are all valid. An input's streak counts its valid blocks in a
 * row, up to the taps, so each block is looked at once. */
static inline uint32_t tw_tally_valid(const tw_tally *self, size_t stream,
                                      const tw_frame_run *part) {
    const tw_backend *backend = self->backend;
    const tw_frame_shape *shape = &backend->layout->geometry.shape;
    size_t input = tw_tally_input(self, stream, part->channel);
    if (self->lost)
        return ~self->lost[input];
    uint8_t *kept = (uint8_t *)self->scratch + backend->streaks_offset + input;
    bool fresh = part->first == 0 && !self->frames->continued;
    size_t streak = fresh ? 0 : *kept;
    size_t newest = part->first + shape->taps - 1;
    uint32_t valid = 0;
    for (size_t block = fresh ? 0 : newest; block < newest + part->count; block++) {
        bool good = tw_ring_is_valid(self->frames->ring, shape, backend->convert_kernels, stream,
                                     part->channel, block);
        streak = good ? tw_min(streak + 1, shape->taps) : 0;
        valid |= streak == shape->taps ? 1U << (block - newest) : 0;
    }
    *kept = (uint8_t)streak;
    return valid;
}

/* Gives `take` each run, with a bit for each of its valid frames. Returns the place after them. */
static inline __attribute__((always_inline)) tw_unit_place
tw_tally_frames(tw_tally *self, void (*take)(tw_tally *self, tw_frame_run part, uint64_t valid)) {
    const tw_frames *frames = self->frames;
    size_t channels = frames->ring->channels;
    size_t joint = tw_layout_joint_streams(self->backend->layout);
    tw_unit_place place = frames->place;
    for (size_t input = 0; input < frames->ring->streams / joint * channels; input++) {
        tw_frame_run part = {.stream = input / channels, .channel = input % channels};
        for (place = frames->place; part.first < frames->count; part.first += part.count) {
            part.count = tw_min(tw_unit_rest(place), frames->count - part.first);
            part.unit = place.unit;
            part.sums = tw_sums_of(self->backend, place.unit->partial);
            uint32_t valid = tw_frame_bits(part.count);
            for (size_t i = 0; i < joint; i++)
                valid &= tw_tally_valid(self, part.stream + i, &part);
            uint32_t lost = (tw_frame_bits(part.count) & ~valid) << place.frame;
            if (lost) /* Other threads may have the unit's other coarse channels. */
                __atomic_fetch_or(part.sums.lost, lost, __ATOMIC_RELAXED);
            for (size_t i = 0; i < joint; i++)
                part.sums.valid_frames[tw_tally_input(self, part.stream + i, part.channel)] +=
                    (uint32_t)__builtin_popcount(valid);
            take(self, part, valid);
            tw_unit_advance(&place, part.count);
        }
    }
    return place;
}

#endif
