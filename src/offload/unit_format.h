/* A unit as a device takes and gives it.
 *
 * The source has a word for each input, with a bit for each frame to leave out, and then a plane of
 * samples for each input. The target has the sums of each plane in rising frequency of the
 * baseband. For kurtosis, each input's sums of squared powers follow, divided by the square of the
 * sum so that they fit a float.
 */
#ifndef TW_OFFLOAD_UNIT_FORMAT_H
#define TW_OFFLOAD_UNIT_FORMAT_H

#include "radio/power/layout.h"

enum { TW_UNIT_ALIGNMENT = 16 };

typedef struct tw_unit_format {
    size_t frames;
    size_t samples_offset, plane_bytes, source_bytes;
    size_t sums, squares; /* Floats. */
    size_t target_bytes;
} tw_unit_format;

static inline tw_unit_format tw_unit_format_of(const tw_layout *layout, size_t frames) {
    tw_unit_format format = {
        frames, tw_round_up(layout->inputs * sizeof(uint32_t), TW_UNIT_ALIGNMENT),
        (frames + layout->geometry.shape.taps - 1) * tw_block_bytes(&layout->geometry.shape),
        .sums = layout->planes * layout->geometry.shape.channels,
        .squares = layout->options.kurtosis_sigma > 0
                       ? layout->inputs * layout->geometry.shape.channels
                       : 0};
    format.source_bytes =
        tw_round_up(format.samples_offset + layout->inputs * format.plane_bytes, TW_UNIT_ALIGNMENT);
    format.target_bytes = (format.sums + format.squares) * sizeof(float);
    return format;
}

#endif
