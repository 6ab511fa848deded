/** The engine that takes samples to a spectrometer, a channelizer or a folder.
 *
 * A time step holds one sample of each input: streams (polarisations), and within each stream its
 * coarse channels. The engine cuts the steps into frames, shares those out among its threads, and
 * passes the results to a sink in order. On one instruction set, they have the same bits for any
 * thread count, and however the samples are cut into calls.
 *
 * One thread at a time may use an engine, and its callbacks must not call it. Once a callback has
 * stopped it, every call but describe and destroy returns TWITE_ERROR_STOPPED. After a fork between
 * calls, it works in both processes.
 */
#ifndef TWITE_STREAM_H
#define TWITE_STREAM_H

#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_ENGINE_MAX_SKIP ((uint64_t)1 << 40) /**< Time steps in one call. */

/** The type of a real sample, or of each part of a complex one, in the machine's byte order. */
typedef enum twite_sample_type {
    TWITE_SAMPLE_I8 = 0,
    TWITE_SAMPLE_U8 = 1, /**< Zero is at 127.5. */
    TWITE_SAMPLE_I16 = 2,
    /** A frame is not valid if it has a NaN, an infinity, or a value so large that its powers
     * could overflow: 2^60 / (taps x time steps in a frame) or more. */
    TWITE_SAMPLE_F32 = 3
} twite_sample_type;

/** Windows, in their periodic forms. */
typedef enum twite_window {
    TWITE_WINDOW_DEFAULT = 0, /**< Rectangular for one tap, and Hann for more. */
    TWITE_WINDOW_RECT = 1,
    TWITE_WINDOW_HANN = 2,
    TWITE_WINDOW_HAMMING = 3,
    TWITE_WINDOW_BLACKMAN_HARRIS = 4 /**< Four terms, side lobes at -92 dB. */
} twite_window;

/** Coarse channels x channels x the length of a transform that removes dispersion. */
#define TWITE_DISPERSION_MAX_POINTS 33554432
#define TWITE_ALIGN_MAX_BYTES 2147483648U /**< Of the spectra that wait for their last channel. */

/** A wave of f MHz is late by this x DM / f^2 seconds. */
#define TWITE_DISPERSION_CONSTANT (1 / 2.41e-4)

/** With this, an engine makes its channels by a convolving filter bank, which removes the
 * dispersion within each of them. A frame is then one complex sample of every channel. The channels
 * tile the band, so they lie half a channel from those of a plain transform. There is no window,
 * taps or fixed point. A transform with a sample that is not valid loses all its frames. */
typedef struct twite_dispersion {
    size_t size;      /**< sizeof(twite_dispersion) */
    double dm;        /**< In pc / cm^3. */
    double freq;      /**< The centre of the band on the sky, in Hz. */
    double rate;      /**< Time steps a second. */
    double bandwidth; /**< In Hz. Default: that which the rate gives all the coarse channels. */
    int align;        /**< Nonzero: the delays between channels are removed too. */
    double reference; /**< In Hz, within the band: aligned times refer to it. Default: `freq`. */
} twite_dispersion;

/** What a source is asked for: a stretch of time, of every stream of some coarse channels. */
typedef struct twite_planes {
    uint64_t first; /**< Time step. */
    size_t count;
    size_t first_channel, channels;
    /** The `count` samples of a stream, in coarse channel first_channel + i, go one after another
     * from samples + stream x stream_pitch + i x channel_pitch. Pitches are in bytes. */
    char *samples;
    size_t stream_pitch, channel_pitch;
    /** The source calls this for steps, among those asked for, that a stream has lost. It need not
     * write them. The frames that they touch keep their place, and are not valid. */
    void (*lose)(const struct twite_planes *planes, size_t stream, uint64_t first, size_t count);
    void *owner; /**< For `lose` and `lose_channel`. */
    /** As `lose`, for one coarse channel of the stream, counted among all of them. */
    void (*lose_channel)(const struct twite_planes *planes, size_t stream, size_t channel,
                         uint64_t first, size_t count);
} twite_planes;

/** Fills the planes. It is called from several threads at once, in any order, and perhaps twice for
 * a step. Returns 0, or anything else to stop the engine. */
typedef int twite_sample_source(void *context, const twite_planes *planes);

typedef struct twite_engine twite_engine;

/** The caller sets `size`. */
typedef struct twite_engine_info {
    size_t size;
    size_t frame_steps; /**< Time steps from one frame to the next. */
    size_t step_bytes;  /**< Bytes in a time step. */
    size_t threads;
    const char *isa; /**< As from twite_isa(). */
    uint64_t steps;  /**< Time steps added since the start, or since the last finish. */
    /** Fewer time steps in a read, or between flushes, take no less time: they leave threads idle,
     * or a device's batch part empty. */
    size_t batch_steps;
    /** The rest are 0 without a twite_dispersion. With one, `frame_steps` is only a part of a
     * transform. A transform takes so many time steps, and gives so many frames. */
    size_t transform_steps, transform_frames;
    uint64_t lead_frames;  /**< Frames from the first time step to the first frame's instant. */
    uint64_t sweep_frames; /**< The frames that aligning uses up, in all. */
} twite_engine_info;

TWITE_API twite_status twite_engine_describe(const twite_engine *engine, twite_engine_info *info);

/** Adds `count` time steps.
 *
 * `samples` may have any alignment, may end in the middle of a frame, and may be reused on return.
 * With several threads, small pushes are copied and worked on while the caller goes on. Results
 * reach the sink in this call or a later one, at the latest in twite_engine_flush().
 */
TWITE_API twite_status twite_engine_push(twite_engine *engine, const void *samples, size_t count);

/** Adds time steps `first` to `first + count - 1` of `source`, which is not called after return.
 *
 * Each thread fetches its own frames just before it needs them. That is the fastest way to read a
 * file, in the least memory.
 */
TWITE_API twite_status twite_engine_read_from(twite_engine *engine, twite_sample_source *source,
                                              void *context, uint64_t first, uint64_t count);

/** The same, for samples that come a few at a time. As in a push, small pieces are fetched at once
 * on the calling thread, and worked on while the caller goes on. */
TWITE_API twite_status twite_engine_push_from(twite_engine *engine, twite_sample_source *source,
                                              void *context, uint64_t first, uint64_t count);

/** Adds `count` lost time steps. The frames that they touch keep their place, and are not valid. */
TWITE_API twite_status twite_engine_skip(twite_engine *engine, uint64_t count);

/** Delivers every result whose samples have all been added. It changes no result. */
TWITE_API twite_status twite_engine_flush(twite_engine *engine);

/** Ends the input. It flushes, and drops an incomplete frame. The engine is then as new. */
TWITE_API twite_status twite_engine_finish(twite_engine *engine);

/** Drops whatever has not reached the sink, and frees the engine's owner too. Takes NULL. */
TWITE_API void twite_engine_destroy(twite_engine *engine);

#ifdef __cplusplus
}
#endif

#endif
