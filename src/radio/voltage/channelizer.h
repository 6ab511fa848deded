/* Turns frames of samples into their complex spectra, X / sqrt(sum w^2).
 *
 * The channels are the spectrometer's, in rising frequency. A lower sideband is conjugated as well
 * as reversed, so that each channel's series is that of an upper sideband.
 */
#ifndef TW_RADIO_VOLTAGE_CHANNELIZER_H
#define TW_RADIO_VOLTAGE_CHANNELIZER_H

#include "radio/filterbank/bins.h"
#include "stream/ring.h"

/* Within these, no scale leaves the range of floats. */
#define TW_LEAST_GAIN 1e-24
#define TW_MOST_GAIN 1e24

/* The caller has checked them against the spectrometer's limits, those of fixed point included. */
typedef struct tw_channelizer_options {
    tw_frame_shape shape;
    size_t streams, coarse_channels;
    bool lower_sideband;
    double sample_scale;
} tw_channelizer_options;

/* Immutable, so threads share it. */
typedef struct tw_channelizer {
    tw_channelizer_options options;
    tw_bins_plan bins;
    double scale;
} tw_channelizer;

/* A stored part is `gain` times the true one: a float, or an int8 as tw_store_fn makes it. */
typedef struct tw_voltage_form {
    size_t bits; /* 32 or 8. */
    double gain;
} tw_voltage_form;

/* A row is one frame of one input. One that has a gap, or that twite_sample_type calls not valid,
 * is lost, and is stored as NaN, or as zeros in 8 bits. */
typedef struct tw_voltage_counts {
    uint64_t valid_rows;
    uint64_t lost_frames; /* With a lost row. */
    uint64_t clipped;     /* Real and imaginary parts. */
} tw_voltage_counts;

/* The tables live in `arena`. */
twite_status tw_channelizer_init(tw_channelizer *self, tw_arena *arena, tw_isa isa,
                                 tw_channelizer_options options);

static inline size_t tw_channelizer_inputs(const tw_channelizer *self) {
    return self->options.streams * self->options.coarse_channels;
}

/* Of one frame's output. */
static inline size_t tw_channelizer_output_bytes(const tw_channelizer *self, size_t bits) {
    return tw_channelizer_inputs(self) * self->options.shape.channels * 2 * (bits / 8);
}

/* Writes the ring's first `frames` frames, each by stream and then in rising frequency. `scratch`
 * is that of the bins. The bits do not depend on how frames are divided among calls. */
tw_voltage_counts tw_channelizer_run(const tw_channelizer *self, const tw_ring *ring, size_t frames,
                                     tw_voltage_form form, char *output, char *scratch);

#endif
