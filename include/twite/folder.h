/** Folds a pulsar: samples go in, and its mean profile in each channel comes out.
 *
 * Channels and frames are those of a twite_dispersion. Products, their scale and the limits are
 * those of twite/spectrometer.h. The channels are not aligned, as in a pulsar archive.
 */
#ifndef TWITE_FOLDER_H
#define TWITE_FOLDER_H

#include "twite/spectrometer.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_FOLDER_MAX_BINS 65536
#define TWITE_FOLDER_MAX_VALUES 67108864 /**< Products x channels of the whole band x bins. */

typedef struct twite_rotation {
    double phase;     /**< In turns. Only its fraction matters. */
    double frequency; /**< In turns a second. */
} twite_rotation;

/** The pulsar's rotation, so many seconds after the first time step. It is called from several
 * threads at once. Where it gives a NaN, the frames count as lost. */
typedef twite_rotation twite_ephemeris(void *context, double seconds);

/** One subintegration. It and its arrays are valid until the sink returns. */
typedef struct twite_profiles {
    uint64_t index;               /**< From 0. */
    uint64_t first_frame, frames; /**< That it spans, valid or not. */
    uint64_t lost_frames;         /**< Those that were not valid in one input or more. */
    size_t products, channels, bins;
    /** products x channels x bins means, in rising frequency. Bin 0 starts at phase 0. A bin with
     * no hit is NaN. */
    const float *values;
    const float *hits;    /**< channels x bins: the frames in each mean. */
    double flagged_share; /**< Of the valid frames of all channels. */
} twite_profiles;

/** Receives them in order, on the thread that called the engine. Returns 0 to go on, or anything
 * else to stop. */
typedef int twite_profile_sink(void *context, const twite_profiles *profiles);

/** Start from `{.size = sizeof options}`. The fields up to `source_channels` are as in
 * twite_spectrometer_options, and the four after it have no default. There are one or two streams,
 * and both lose a frame that either has lost. */
typedef struct twite_folder_options {
    size_t size;
    size_t channels, streams, coarse_channels, threads;
    twite_sample_type sample_type;
    int complex_samples, lower_sideband;
    twite_products products;
    double sample_scale;
    size_t source_channels;
    const twite_dispersion *dispersion; /**< Its `dm` may be 0. It must not align. */
    size_t bins;
    twite_ephemeris *ephemeris;
    twite_profile_sink *sink;
    void *context; /**< Of those two. */
    /** Frames in a subintegration, rounded up to whole transforms. Default: all. The last one may
     * be shorter, and comes in twite_engine_finish(). */
    uint64_t integrate;
    /** Leaves out up to 256 frames of a channel at a time, where their spectral kurtosis in either
     * stream is more than so many standard deviations from that of noise. Default: none. */
    double kurtosis_sigma;
} twite_folder_options;

/** Makes an engine that folds, with all the memory that it will need. twite/stream.h has its calls.
 * On failure `*created` is NULL. */
TWITE_API twite_status twite_folder_create(const twite_folder_options *options,
                                           twite_engine **created);

#ifdef __cplusplus
}
#endif

#endif
