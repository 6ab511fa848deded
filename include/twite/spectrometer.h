/** A streaming FFT spectrometer: samples go in, integrated power spectra come out.
 *
 * twite/stream.h says what a time step is, and how samples go in. A frame is the time steps of one
 * FFT: 2 x channels real samples, of which bins 0 to channels - 1 are kept, or `channels` complex
 * ones, with DC at index channels / 2, rounded down.
 *
 * With several taps, it is a polyphase filter bank: a frame's transform takes in the taps - 1
 * frames after it too, weighed by a windowed sinc. So the input gives that many frames fewer.
 *
 * A value is the mean over the valid frames of |X|^2 / sum(w^2), for the window or the filter's
 * coefficients w. White noise therefore reads its variance in every channel.
 */
#ifndef TWITE_SPECTROMETER_H
#define TWITE_SPECTROMETER_H

#include "twite/stream.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_DEFAULT_CHANNELS 1024
#define TWITE_SPECTROMETER_MAX_CHANNELS 16777216
#define TWITE_SPECTROMETER_MAX_TAPS 64
#define TWITE_SPECTROMETER_MAX_WEIGHTS 268435456 /**< Channels x taps. */
#define TWITE_SPECTROMETER_MAX_INPUTS 1048576    /**< Streams x coarse channels. */
#define TWITE_SPECTROMETER_MAX_VALUES 268435456  /**< Streams x coarse channels x channels. */
#define TWITE_KURTOSIS_MIN_FRAMES 8
#define TWITE_SPECTROMETER_MAX_SKIP TWITE_ENGINE_MAX_SKIP

/** The last two take two streams, P and Q, and leave out of both a frame that either has lost. P Q*
 * is that of the sky: a lower sideband's is conjugated. */
typedef enum twite_products {
    TWITE_PRODUCTS_I = 0,         /**< One product: the sum over the streams. */
    TWITE_PRODUCTS_PPQQ = 1,      /**< One product for each stream. */
    TWITE_PRODUCTS_COHERENCE = 2, /**< PP, QQ, Re(P Q*), Im(P Q*). */
    TWITE_PRODUCTS_STOKES = 3     /**< Of linear feeds: PP + QQ, PP - QQ, 2 Re(P Q*), 2 Im(P Q*). */
} twite_products;

/** One integration. It and its arrays are valid until the sink returns. */
typedef struct twite_spectrum {
    uint64_t index;  /**< From 0. */
    uint64_t frames; /**< The frames that it spans, valid or not. */
    size_t products;
    size_t channels; /**< Of all coarse channels together. */
    /** products x channels values, in rising frequency. NaN where an input that a value needs had
     * no valid frame, or was flagged. */
    const float *values;
    size_t inputs;
    const uint64_t *valid_frames; /**< For each input, in the order of a time step. */
    uint64_t lost_frames;         /**< Those that were not valid in one input or more. */
    /** streams x channels, in rising frequency: 1 where kurtosis flagged. NULL without it. */
    const uint8_t *flags;
} twite_spectrum;

/** Receives each spectrum, in order, on the thread that called the spectrometer.
 * Returns 0 to go on, or anything else to stop. */
typedef int twite_spectrum_sink(void *context, const twite_spectrum *spectrum);

/** Start from `{.size = sizeof options}`: zero is the default of every field but `sink`. */
typedef struct twite_spectrometer_options {
    size_t size;
    /** In each coarse channel. Default 1024. 1 only detects: there is no transform, window or
     * filter, and a value is the mean of the samples' squared magnitudes. */
    size_t channels;
    uint64_t integrate;     /**< Frames in a spectrum. Default: all, until the finish call. */
    size_t streams;         /**< Default 1. */
    size_t coarse_channels; /**< Default 1. */
    size_t threads; /**< Default: the CPUs allowed, or as many as work within 2 GiB if fewer. */
    twite_sample_type sample_type;
    int complex_samples; /**< Nonzero: a sample is a real part, then an imaginary part. */
    int lower_sideband;  /**< Nonzero: frequency falls with the bin, so spectra are reversed. */
    twite_window window;
    twite_products products;
    /** Of the transform; powers are summed in floating point either way. TWITE_F64 is refused.
     * TWITE_Q15 takes integer samples, in frames of a power of two from 16 to 2^22 time steps, and
     * gives the same bits on every instruction set. */
    twite_precision precision;
    twite_spectrum_sink *sink;
    void *sink_context;
    size_t taps;         /**< Default 1: no filter bank. */
    double sample_scale; /**< A sample stands for this times its number. Default 1. */
    /** Flags each channel of each input whose spectral kurtosis over an integration is more than
     * this many standard deviations from that of noise. Never the DC of real samples, and nothing
     * with fewer than TWITE_KURTOSIS_MIN_FRAMES valid frames. Default: none. Where an integration
     * of all frames would lose over a quarter of its values, as to one burst, each is the mean of
     * those parts of up to 256 frames that pass, unless its parts together fail. */
    double kurtosis_sigma;
    /** The most coarse channels that a source is asked for at once. Default: all. Where they lie
     * apart, fewer are quicker: their sums then stay in the cache from frame to frame. */
    size_t source_channels;
    /** Nonzero: the DC of each coarse channel, and the channels that the window or the filter
     * spreads it into, take the mean of their neighbours. */
    int blank_dc;
    /** Nonzero promises that no source loses steps of one stream alone. For product I, two streams
     * of integers then share their sums, at a power of two from 4096 channels up. That halves the
     * sums' memory, saves time, and changes the last bits. If a stream loses a frame all the same,
     * the other may lose it too. */
    int shared_losses;
    const twite_dispersion *dispersion; /**< Or NULL. To align, give `integrate`. */
} twite_spectrometer_options;

/** What a spectrometer's options came to, and where it stands. The caller sets `size`. */
typedef struct twite_spectrometer_info {
    size_t size;
    size_t frame_steps; /**< Time steps in a frame. */
    size_t step_bytes;  /**< Bytes in a time step. */
    size_t products;
    size_t channels; /**< Of all coarse channels together. */
    size_t threads;
    const char *isa; /**< As from twite_isa(). */
    uint64_t steps;  /**< Time steps added since the start, or since the last finish. */
} twite_spectrometer_info;

typedef struct twite_spectrometer twite_spectrometer;

/** Makes a spectrometer, with all the memory that it will need. On failure `*created` is NULL. */
TWITE_API twite_status twite_spectrometer_create(const twite_spectrometer_options *options,
                                                 twite_spectrometer **created);

/** Drops whatever has not reached the sink. Takes NULL. */
TWITE_API void twite_spectrometer_destroy(twite_spectrometer *spectrometer);

TWITE_API twite_status twite_spectrometer_describe(const twite_spectrometer *spectrometer,
                                                   twite_spectrometer_info *info);

/** For an integration of all frames: gives `sink` the mean so far, if there is a frame, and changes
 * no result. The latest frames are in it only after a flush. It works after a failure too, and
 * allocates a copy of the sums. */
TWITE_API twite_status twite_spectrometer_preview(const twite_spectrometer *spectrometer,
                                                  twite_spectrum_sink *sink, void *context);

/** The engine that takes its samples. Destroying either destroys both. */
TWITE_API twite_engine *twite_spectrometer_engine(twite_spectrometer *spectrometer);

/** These are the calls of twite/stream.h, on that engine. */
TWITE_API twite_status twite_spectrometer_push(twite_spectrometer *spectrometer,
                                               const void *samples, size_t count);
TWITE_API twite_status twite_spectrometer_read_from(twite_spectrometer *spectrometer,
                                                    twite_sample_source *source, void *context,
                                                    uint64_t first, uint64_t count);
TWITE_API twite_status twite_spectrometer_push_from(twite_spectrometer *spectrometer,
                                                    twite_sample_source *source, void *context,
                                                    uint64_t first, uint64_t count);
TWITE_API twite_status twite_spectrometer_skip(twite_spectrometer *spectrometer, uint64_t count);
TWITE_API twite_status twite_spectrometer_flush(twite_spectrometer *spectrometer);

/** Ends the input. It flushes and, where `integrate` is 0, delivers the one spectrum of all whole
 * frames, if there was any. An incomplete frame or integration is dropped. The spectrometer is
 * then as new. */
TWITE_API twite_status twite_spectrometer_finish(twite_spectrometer *spectrometer);

#ifdef __cplusplus
}
#endif

#endif
