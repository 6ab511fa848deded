/* An operator turns frames into results, in two steps. Any thread adds frames to the partial result
 * of their unit. The engine's own thread then combines the units in order.
 *
 * It owns the whole chain from the samples to the partial, so that the chain can be fused.
 */
#ifndef TW_STREAM_OPERATOR_H
#define TW_STREAM_OPERATOR_H

#include "stream/geometry.h"
#include "stream/ring.h"

typedef struct tw_unit {
    size_t frames;
    /* Plain bytes without pointers, so that they can be sent to another process. They start as
     * zeros, and the operator leaves them ready for the next unit when it combines them. */
    char *partial;
} tw_unit;

/* A frame, among units that lie end to end. */
typedef struct tw_unit_place {
    tw_unit *unit;
    size_t frame;
} tw_unit_place;

static inline size_t tw_unit_rest(tw_unit_place place) {
    return place.unit->frames - place.frame;
}

/* By no more than the rest of the unit. */
static inline void tw_unit_advance(tw_unit_place *place, size_t frames) {
    *place = frames < tw_unit_rest(*place) ? (tw_unit_place){place->unit, place->frame + frames}
                                           : (tw_unit_place){place->unit + 1, 0};
}

/* The frames at the start of a ring. */
typedef struct tw_frames {
    const tw_ring *ring;
    size_t count;
    tw_unit_place place; /* Of the first. */
    bool continued;      /* They follow those of the last call with this scratch. */
    /* Unless it is 0, each input prefetches as many bytes as its frames advance: from here, and a
     * pitch apart. */
    uintptr_t upcoming;
    size_t upcoming_pitch;
    uint64_t first; /* Counted from the start of the input. */
} tw_frames;

/* Returns the place after the last frame. Threads call it at once, each with its own scratch. */
typedef tw_unit_place tw_frame_adder(const void *context, const tw_frames *frames, char *scratch);

typedef struct tw_operator tw_operator;

/* The calls that return a bool give false if the operator's sink has stopped it. */
typedef struct tw_operator_kind {
    const char *name;    /* For messages. */
    tw_frame_adder *add; /* Its context is the operator. */
    /* In place of adding frames of one unit that are lost in every input. */
    void (*lose)(const tw_operator *self, tw_unit_place place, size_t frames);
    bool (*combine)(tw_operator *self, tw_unit *unit);
    /* The units before `end` have been combined, and its own has the frames before it. If the input
     * has `ended`, the operator starts anew. */
    bool (*flush)(tw_operator *self, tw_unit_place end, bool ended);
    /* While `looks_ahead` is set, this is shown a unit's worth of the next frames, or all that are
     * left. It either deals with the first `*passed` by itself, or clears `looks_ahead`. */
    bool (*look_ahead)(tw_operator *self, const tw_ring *ring, size_t *passed);
    void (*destroy)(tw_operator *self);
} tw_operator_kind;

/* The first member of an operator's own struct. */
struct tw_operator {
    const tw_operator_kind *kind;
    const tw_geometry *geometry;
    tw_isa isa;
    size_t batch_frames; /* The fewest that it is quick with. */
    size_t scratch_bytes, partial_bytes;
    bool looks_ahead;
    bool shares_units; /* Threads may add different coarse channels to one unit at once. */
    /* As in twite_engine_info. */
    size_t transform_steps, transform_frames;
    uint64_t lead_frames, sweep_frames;
};

#endif
