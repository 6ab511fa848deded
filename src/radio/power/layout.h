/* What a spectrometer's options come to. */
#ifndef TW_RADIO_POWER_LAYOUT_H
#define TW_RADIO_POWER_LAYOUT_H

#include "stream/geometry.h"

/* 32 additions, or 64 of merged streams, keep a float sum within about 1e-6. */
enum { TW_MOST_UNIT_FRAMES = 32 };

typedef struct tw_layout {
    twite_spectrometer_options options; /* Checked, and with defaults filled in but for threads. */
    tw_geometry geometry;
    size_t inputs;
    bool crossed; /* The products need P Q*. */
    bool merged;  /* The powers of Q are added to those of P, frame by frame. */
    /* The arrays of sums: the inputs' powers, then for each coarse channel Re(P Q*), then Im. */
    size_t planes;
    size_t products;
    bool has_real_dc; /* Channel 0 has no phase. */
    size_t dc_reach;  /* The channels on either side of DC that are blanked with it. */
} tw_layout;

twite_status tw_layout_init(tw_layout *layout, const twite_spectrometer_options *options);

/* Gives two streams one set of sums, where the options allow it and it pays. */
void tw_layout_merge_streams(tw_layout *layout);

/* The streams that are worked on together, and lose their frames together. */
static inline size_t tw_layout_joint_streams(const tw_layout *layout) {
    return layout->crossed || layout->merged ? 2 : 1;
}

/* The bits of `frames` frames, from the first of a mask. */
static inline uint32_t tw_frame_bits(size_t frames) {
    return (uint32_t)(((uint64_t)1 << frames) - 1);
}

#endif
