/* What a spectrometer's options come to: the sizes of its frames, and how frames form units.
 *
 * A unit is a group of frames whose powers are summed in floats. Units are counted from the start
 * of their integration, and their size does not depend on the threads. So the same sums are
 * formed whoever computes them.
 */
#ifndef TW_SPECTROMETER_LAYOUT_H
#define TW_SPECTROMETER_LAYOUT_H

#include "core/integer.h"
#include "twite/spectrometer.h"

typedef struct tw_layout {
    twite_spectrometer_options options; /* Checked, and with defaults filled in but for threads. */
    size_t inputs;
    size_t products;
    size_t sample_bytes, step_bytes;
    size_t frame_steps, frame_bytes;
    uint64_t integration_frames; /* More than any input has, where all are integrated. */
    size_t unit_frames;          /* The last unit of an integration may have fewer. */
    uint64_t integration_units;
} tw_layout;

/* What a backend makes of a unit. All zeros before its first frame. */
typedef struct tw_unit {
    float *sums;            /* For each input, in the backend's order. */
    uint32_t *valid_frames; /* For each input. */
} tw_unit;

twite_status tw_layout_init(tw_layout *layout, const twite_spectrometer_options *options);

static inline uint64_t tw_layout_first_frame(const tw_layout *layout, uint64_t unit) {
    return unit / layout->integration_units * layout->integration_frames +
           unit % layout->integration_units * layout->unit_frames;
}

static inline uint64_t tw_layout_unit_of(const tw_layout *layout, uint64_t frame) {
    return frame / layout->integration_frames * layout->integration_units +
           frame % layout->integration_frames / layout->unit_frames;
}

#endif
