/* Turns frames of packed samples into their complex spectra, X / sqrt(sum w^2).
 *
 * The channels are the spectrometer's, in rising frequency. A lower sideband is conjugated as well
 * as reversed, so that each channel's series is that of an upper sideband.
 */
#ifndef TW_SPECTROMETER_CHANNELIZER_H
#define TW_SPECTROMETER_CHANNELIZER_H

#include "fft/lines/line.h"
#include "fft/q15/transform.h"
#include "spectrometer/kernels.h"
#include "spectrometer/voltage_kernels.h"
#include "twite/spectrometer.h"

/* Within these, no scale leaves the range of floats. */
#define TW_LEAST_GAIN 1e-24
#define TW_MOST_GAIN 1e24

/* The caller has checked them against the spectrometer's limits, those of fixed point included. */
typedef struct tw_channelizer_options {
    size_t channels;
    size_t inputs; /* 1 or 2, interleaved sample by sample. */
    twite_sample_type sample_type;
    bool complex_samples, lower_sideband;
    twite_window window;
    twite_arithmetic arithmetic;
} tw_channelizer_options;

/* Immutable, so threads share it. */
typedef struct tw_channelizer {
    tw_channelizer_options options;
    const tw_spectrometer_kernels *sample_kernels;
    const tw_voltage_kernels *voltage_kernels;
    size_t frame_steps, sample_bytes;
    size_t frame_bytes; /* Of all inputs. */
    double scale;
    const tw_line *line; /* NULL in fixed point. */
    float *window;       /* For the line, a weight for each number; NULL if they are all 1. */
    tw_q15_transform fixed;
    size_t period; /* Of the bins' scales. */
    struct {
        size_t bins, exponents, scales, buffer, stack, inputs[2];
    } offsets; /* In the scratch. */
    size_t scratch_bytes;
} tw_channelizer;

/* A stored part is `gain` times the true one: a float, or an int8 as tw_voltage_fn makes it. */
typedef struct tw_voltage_form {
    size_t bits; /* 32 or 8. */
    double gain;
} tw_voltage_form;

/* A row is one frame of one input. One that twite_sample_type calls not valid is lost, and is
 * stored as NaN, or as zeros in 8 bits. */
typedef struct tw_voltage_counts {
    uint64_t valid_rows;
    uint64_t lost_frames; /* With a lost row. */
    uint64_t clipped;     /* Real and imaginary parts. */
} tw_voltage_counts;

/* The tables live in `arena`. */
twite_status tw_channelizer_init(tw_channelizer *self, tw_arena *arena, tw_isa isa,
                                 tw_channelizer_options options);

/* Of one frame's output. */
static inline size_t tw_channelizer_output_bytes(const tw_channelizer *self, size_t bits) {
    return self->options.inputs * self->options.channels * 2 * (bits / 8);
}

/* Writes frames x inputs x channels pairs. `scratch` starts on a cache line. The bits do not depend
 * on how frames are divided among calls. */
tw_voltage_counts tw_channelizer_run(const tw_channelizer *self, const char *samples, size_t frames,
                                     tw_voltage_form form, char *output, char *scratch);

#endif
