/* What a spectrometer's options come to: the sizes of its frames, and how frames form units.
 *
 * A unit is a group of frames whose powers are summed in floats. Units are counted from the start
 * of their integration, and their size does not depend on the threads. So the same sums are
 * formed whoever computes them.
 */
#ifndef TW_RADIO_POWER_LAYOUT_H
#define TW_RADIO_POWER_LAYOUT_H

#include "core/integer.h"
#include "unpack/shape.h"

/* 32 additions, or 64 of merged streams, keep a float sum within about 1e-6. */
enum { TW_MOST_UNIT_FRAMES = 32 };

typedef struct tw_layout {
    twite_spectrometer_options options; /* Checked, and with defaults filled in but for threads. */
    tw_frame_shape shape;
    size_t inputs;
    bool crossed; /* The products need P Q*. */
    bool merged;  /* The powers of Q are added to those of P, frame by frame. */
    /* The arrays of sums: the inputs' powers, then for each coarse channel Re(P Q*), then Im. */
    size_t planes;
    size_t products;
    size_t step_bytes;
    size_t frame_steps, frame_bytes; /* From one frame to the next. */
    uint64_t integration_frames;     /* More than any input has, where all are integrated. */
    size_t unit_frames;              /* The last unit of an integration may have fewer. */
    uint64_t integration_units;
    size_t dc_reach; /* The channels on either side of DC that are blanked with it. */
} tw_layout;

/* What a backend makes of a unit. But for `frames`, all zeros before its first frame. */
typedef struct tw_unit {
    size_t frames;
    float *sums;            /* For each plane, in the backend's order. */
    double *squares;        /* For kurtosis, of each input's powers; or NULL. */
    uint32_t *valid_frames; /* For each input. */
    uint32_t lost;          /* A bit for each frame that an input has lost. */
} tw_unit;

/* A frame, among units that lie end to end. */
typedef struct tw_unit_place {
    tw_unit *unit;
    size_t frame;
} tw_unit_place;

twite_status tw_layout_init(tw_layout *layout, const twite_spectrometer_options *options);

/* Sets the frames in a unit, as far as an integration has them. */
void tw_layout_set_unit(tw_layout *layout, size_t frames);

/* Gives two streams one set of sums, where the options allow it and it pays. */
void tw_layout_merge_streams(tw_layout *layout);

/* The streams that are worked on together, and lose their frames together. */
static inline size_t tw_layout_joint_streams(const tw_layout *layout) {
    return layout->crossed || layout->merged ? 2 : 1;
}

static inline uint64_t tw_layout_first_frame(const tw_layout *layout, uint64_t unit) {
    return unit / layout->integration_units * layout->integration_frames +
           unit % layout->integration_units * layout->unit_frames;
}

static inline uint64_t tw_layout_unit_of(const tw_layout *layout, uint64_t frame) {
    return frame / layout->integration_frames * layout->integration_units +
           frame % layout->integration_frames / layout->unit_frames;
}

static inline size_t tw_unit_rest(tw_unit_place place) {
    return place.unit->frames - place.frame;
}

/* By no more than the rest of the unit. */
static inline void tw_unit_advance(tw_unit_place *place, size_t frames) {
    *place = frames < tw_unit_rest(*place) ? (tw_unit_place){place->unit, place->frame + frames}
                                           : (tw_unit_place){place->unit + 1, 0};
}

/* The bits of `frames` frames, from the first of a mask. */
static inline uint32_t tw_frame_bits(size_t frames) {
    return (uint32_t)(((uint64_t)1 << frames) - 1);
}

#endif
