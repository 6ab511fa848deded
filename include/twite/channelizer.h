/** A streaming channelizer: samples go in, and the complex spectrum of every frame comes out.
 *
 * Frames, channels and limits are those of twite/spectrometer.h. A value is X / sqrt(sum(w^2)), so
 * its squared magnitude is the spectrometer's power. A lower sideband is conjugated as well as
 * reversed, so that each channel's series is that of an upper sideband.
 */
#ifndef TWITE_CHANNELIZER_H
#define TWITE_CHANNELIZER_H

#include "twite/spectrometer.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The limits of `gain`. Within them, no scale leaves the range of floats. */
#define TWITE_MIN_GAIN 1e-24
#define TWITE_MAX_GAIN 1e24

/** Frames that follow each other. They are valid until the sink returns. */
typedef struct twite_voltages {
    uint64_t index; /**< Of the first, from 0. */
    size_t frames, streams;
    size_t channels; /**< Of all coarse channels together. */
    /** frames x streams x channels pairs of a real and an imaginary part, in rising frequency:
     * floats or int8_t. An input's frame that is not valid is NaN, or zeros in 8 bits. */
    const void *values;
    double gain;         /**< A part is this times the true one. */
    const uint8_t *lost; /**< For each frame: 1 if it is not valid in one input or more. */
} twite_voltages;

/** Receives the frames in order, on the thread that called the engine. Returns 0 to go on, or
 * anything else to stop. */
typedef int twite_voltage_sink(void *context, const twite_voltages *voltages);

/** Start from `{.size = sizeof options}`: zero is the default of every field but `sink`. Those up
 * to `sample_scale` are as in twite_spectrometer_options. */
typedef struct twite_channelizer_options {
    size_t size;
    size_t channels, taps, streams, coarse_channels, threads;
    twite_sample_type sample_type;
    int complex_samples, lower_sideband;
    twite_window window;
    twite_precision precision;
    double sample_scale;
    twite_voltage_sink *sink;
    void *sink_context;
    size_t bits; /**< Of a part: 32 (default), or 8, which round and saturate at +-127. */
    /** Default: 1 for floats. For 8 bits, one that suits the first 256 kB of samples that are not
     * lost or silent. The sink gets nothing until those have come, or the input has ended, and
     * nothing at all if every frame was lost. */
    double gain;
    int judges_clipping; /**< Nonzero: `spoiled` weighs clipping too, which costs some time. */
    /** Or NULL. If it aligns, a frame may lose some of its channels alone. */
    const twite_dispersion *dispersion;
} twite_channelizer_options;

/** Of the frames that have reached the sink. A row is one frame of one input. */
typedef struct twite_channelizer_totals {
    size_t size; /**< The caller sets it. */
    uint64_t valid_rows;
    uint64_t lost_frames; /**< Those with a row that is not valid. */
    uint64_t clipped;     /**< Real and imaginary parts. */
    /** In 8 bits, each channel is judged over every 64 frames. This is the share of those spans in
     * which the rounding error was less than 20 dB under the channel's power. */
    double underflow_share;
    int spoiled; /**< Nonzero if the error was that large in any span. */
} twite_channelizer_totals;

typedef struct twite_channelizer twite_channelizer;

/** Makes a channelizer, with all the memory that it will need. On failure `*created` is NULL. */
TWITE_API twite_status twite_channelizer_create(const twite_channelizer_options *options,
                                                twite_channelizer **created);

/** Drops whatever has not reached the sink. Takes NULL. */
TWITE_API void twite_channelizer_destroy(twite_channelizer *channelizer);

/** The engine that takes its samples, through twite/stream.h. Destroying either destroys both. */
TWITE_API twite_engine *twite_channelizer_engine(twite_channelizer *channelizer);

/** Gives the totals. After a finish they stay, until the next input has given a frame. */
TWITE_API twite_status twite_channelizer_count(const twite_channelizer *channelizer,
                                               twite_channelizer_totals *totals);

#ifdef __cplusplus
}
#endif

#endif
