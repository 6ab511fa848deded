/** libtwite-io: recordings in, files of spectra out. The twite command is built on it.
 *
 * A recording is opened from files, or from a source of your own. A run takes it through one output
 * or several, each with its files and any sinks of your own. docs/io.md has examples.
 *
 * One thread at a time may use a recording and its run. Messages and notes put the name of an
 * option between backquotes, as in "give `rate`". Numbers in text always have a decimal point,
 * and callbacks run in the C locale. The library handles no signals.
 */
#ifndef TWITE_IO_H
#define TWITE_IO_H

#include "twite/spectrometer.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_UNKNOWN_STEPS UINT64_MAX
#define TWITE_RUN_MAX_OUTPUTS 16
#define TWITE_TIME_TEXT_BYTES 80

/** An instant in UTC, as a modified Julian date in two parts. On a day with a leap second, the
 * fraction is of 86401 s. */
typedef struct twite_time {
    double day, fraction;
} twite_time;

/** As 2022-01-17T07:02:23.638315000Z. Returns `text`. */
TWITE_API char *twite_time_format(twite_time time, char text[TWITE_TIME_TEXT_BYTES]);

/* Recordings */

typedef struct twite_recording twite_recording;

typedef struct twite_recording_options {
    size_t size; /**< sizeof(twite_recording_options) */
    /** Names and values in turn, then NULL: {"rate", "2.4M", "dtype", "cu8", NULL}. They are the
     * options of `twite info`, with _ for -. A switch takes "true" or "false". */
    const char *const *settings;
    /** Optional. It is asked several times a second, on the thread that calls the recording or its
     * run. Once it returns nonzero, waits end, and a run ends as if its input had. */
    int (*cancelled)(void *context);
    void *context;
} twite_recording_options;

/** Opens one file, or several that follow on. "-" is standard input. For a live source, as
 * "udp://0.0.0.0:5000", it waits for the first packets, and a thread receives from then on.
 * `options` may be NULL. They and the paths are copied. On failure `*opened` is NULL. */
TWITE_API twite_status twite_recording_open(const char *const *paths, size_t count,
                                            const twite_recording_options *options,
                                            twite_recording **opened);

/** Takes NULL. Its runs must have been destroyed. */
TWITE_API void twite_recording_close(twite_recording *recording);

/** The caller sets `size`. After a retune, it is of the samples that follow. */
typedef struct twite_recording_info {
    size_t size;
    const char *format; /**< As "vdif". */
    int complex_samples;
    size_t streams, coarse_channels;
    uint64_t steps;    /**< Lost ones included. TWITE_UNKNOWN_STEPS for a pipe or a source. */
    uint64_t position; /**< The next step that twite_recording_read() gives. */
    double rate;       /**< Time steps a second. NaN if unknown, as are the next two. */
    double freq;       /**< The centre of the band, in Hz. */
    double bandwidth;
    int lower_sideband;
    int has_start;
    twite_time start; /**< Of the first step, or of the first since the latest retune. */
    int can_repeat;   /**< It can go back to its start, which a pipe or a source cannot. */
} twite_recording_info;

TWITE_API twite_status twite_recording_describe(const twite_recording *recording,
                                                twite_recording_info *info);

/** What has become of a live source's packets so far. docs/live.md defines each count. The caller
 * sets `size`. */
typedef struct twite_packet_counts {
    size_t size;
    uint64_t received, missing, late, repeated, malformed, dropped_by_kernel, dropped_by_overload;
} twite_packet_counts;

/** Fails with TWITE_ERROR_UNSUPPORTED for a recording that is not live. */
TWITE_API twite_status twite_recording_packets(const twite_recording *recording,
                                               twite_packet_counts *counts);

/** Sets `*text` to all that `twite info` shows, as its table or as its JSON. Free it with free().
 */
TWITE_API twite_status twite_recording_report(const twite_recording *recording, int as_json,
                                              char **text);

/** What the user should know about the recording or its runs, or NULL past the last note. */
TWITE_API const char *twite_recording_note(const twite_recording *recording, size_t index);

/** Reads the next `count` time steps as floats, by time, stream and coarse channel. A complex
 * sample is two floats, and a lost one is NaN. `*read` is less than `count` only at the end, where
 * it is 0 next time, at a retune, or after a cancellation. */
TWITE_API twite_status twite_recording_read(twite_recording *recording, float *values, size_t count,
                                            size_t *read);

/** Makes `step` the next to be read, or goes to the end if that comes first. */
TWITE_API twite_status twite_recording_seek(twite_recording *recording, uint64_t step);

/* Sources */

typedef enum twite_stretch_kind {
    TWITE_STRETCH_END = 0,
    TWITE_STRETCH_SAMPLES = 1,
    TWITE_STRETCH_GAP = 2,    /**< Lost steps. They keep their place on the time axis. */
    TWITE_STRETCH_RETUNE = 3, /**< The steps that follow have another `freq`. */
    TWITE_STRETCH_WAIT = 4    /**< Nothing has come, for about a tenth of a second. */
} twite_stretch_kind;

typedef struct twite_stretch {
    twite_stretch_kind kind;
    uint64_t count; /**< Of samples or of a gap, in time steps. */
    double freq;    /**< Of a retune. */
} twite_stretch;

/** Samples from anywhere. Its calls give TWITE_OK, or set a message with twite_set_error_message()
 * and give another status, which ends the run with it. */
typedef struct twite_source {
    size_t size;      /**< sizeof(twite_source) */
    const char *name; /**< For messages and headers. Default "source". */
    twite_sample_type sample_type;
    int complex_samples;
    size_t streams, coarse_channels; /**< Default 1. */
    void *context;
    /** Says what follows the `first` steps that it has given so far, with no more than `most`
     * steps. The samples of earlier stretches may then be released. */
    twite_status (*next)(void *context, uint64_t first, uint64_t most, twite_stretch *stretch);
    /** Fills planes from the latest stretch, as a twite_sample_source does, and from several
     * threads at once. */
    twite_status (*fetch)(void *context, const twite_planes *planes);
} twite_source;

/** The settings give its rate, frequency, start and labels. `source` is copied. */
TWITE_API twite_status twite_recording_from_source(const twite_source *source,
                                                   const twite_recording_options *options,
                                                   twite_recording **opened);

/* Sinks */

typedef enum twite_value_kind {
    TWITE_POWERS = 0,   /**< Floats. */
    TWITE_VOLTAGES = 1, /**< Pairs of a real and an imaginary part: floats, or int8_t. */
    TWITE_FLAGS = 2,    /**< Bytes: 1 where kurtosis flagged. */
    /** Floats, with the bins of a folded profile for each channel. A spectrum is a subintegration.
     */
    TWITE_PROFILES = 3
} twite_value_kind;

/** What spectra are. Their values go by time, product and channel, in rising frequency. A number
 * that is unknown is NaN, or 0 for a count, and text that is unknown is empty. */
typedef struct twite_axes {
    size_t size; /**< sizeof(twite_axes) */
    twite_value_kind kind;
    size_t products, channels;
    const char *const
        *product_names;     /**< As "I". The products of voltages and flags are streams. */
    size_t signed_products; /**< The last this many can be negative. */
    size_t streams;
    const uint16_t *stream_ids;
    size_t summed_streams;  /**< In each power; 0 stands for 1. */
    double frequency_start; /**< The centre of channel 0, in Hz. */
    double frequency_step, bandwidth;
    int is_baseband; /**< The frequency on the sky is unknown. */
    int has_start;
    twite_time start; /**< Of the first spectrum. */
    double time_step;
    uint64_t integrate;        /**< Frames in a spectrum. */
    uint64_t expected_spectra; /**< Known only for a file of one tuning. */
    const char *window;
    size_t taps;
    const char *input, *source, *telescope;
    double ra_hours, dec_degrees;
    size_t bits; /**< Of each number of a block: 32, or 8 for flags and perhaps voltages. */
    double gain; /**< Such a number is this times the true one. */
    /** Nonzero: another program has barycentred the spectra. Twite's files cannot say so. */
    int is_shifted;
    double dm; /**< That was removed within each channel; or 0. */
    /** Unless it is 0, the channels are aligned for `dm`, and times are those at so many Hz. */
    double reference_freq;
    size_t bins;          /**< Of profiles. Bin 0 starts at phase 0. */
    double period;        /**< Of profiles: the apparent one at the start, in seconds. */
    size_t fine_channels; /**< In each coarse channel, if the spectra have only whole ones; or 0. */
    /** "K" or "ratio" for calibrated values, "counts" for a file's integers that have no scales to
     * make them powers, and NULL otherwise. */
    const char *unit;
    /** The LSRK radio velocity of channel 0 and its step, in m/s; or zeros. */
    double velocity_start, velocity_step;
} twite_axes;

/** What a block of profiles has beside its values. */
typedef struct twite_subint {
    double seconds;       /**< The last may be shorter than the time step. */
    double epoch;         /**< Seconds from its start to a phase 0 near its middle. */
    double period;        /**< The apparent period at `epoch`, in seconds. */
    const float *weights; /**< For each channel, the share of its frames that were folded. */
    /** The values before the channels were aligned, with each NaN replaced by its profile's mean,
     * or by 0 if there is none. */
    const float *unaligned;
} twite_subint;

/** Spectra that follow each other. They are valid until the sink returns. */
typedef struct twite_block {
    uint64_t index; /**< Of the first, from 0. */
    size_t spectra;
    const void *values; /**< Floats are NaN for what was lost or flagged. */
    /** Of powers, or NULL: the same values, with each NaN replaced by its channel's running mean.
     */
    const float *filled;
    /** Of powers, or NULL: for each spectrum, the share of its inputs' frames that were valid. */
    const float *weights;
    int is_draft; /**< It is the mean so far of an integration of all frames. The next replaces it.
                   */
    const twite_subint *subint; /**< Of profiles, which come one at a time. */
} twite_block;

/** An output of one tuning that is whole, or one of its rotated files. Later versions may add
 * fields. */
typedef struct twite_result {
    size_t output; /**< Counts the outputs as they were added. */
    const twite_axes *axes;
    const char *path; /**< Or NULL. */
    uint64_t spectra;
    uint64_t lost_samples;  /**< Time steps in frames that were not valid in one input or more. */
    uint64_t fewest_frames; /**< For powers: the valid frames of the poorest stream that has any. */
    size_t bits;            /**< Of a number in the file. */
    double gain;            /**< NaN where each channel has a scale of its own. */
    double clipped_share, underflow_share;
    double flagged_share; /**< NaN without kurtosis. */
    /** Of the profile of a whole tuning: its signal to noise in the best boxcar, and that one's
     * middle and width in turns. They are 0 for other results, and NaN where there is no noise to
     * tell. */
    double snr, peak_phase, width;
} twite_result;

/** Takes the spectra of an output, on the thread that calls the run. For each tuning it gets
 * `begin`, then blocks, then `commit` or `abandon`. All calls but `write` are optional. They fail
 * as those of a source do. A sink that has failed is abandoned, and the others go on. But a
 * failure of the first `begin` ends the run, before any work. */
typedef struct twite_sink {
    size_t size; /**< sizeof(twite_sink) */
    void *context;
    /** The axes stay in place until the end. `integrate`, `time_step` and `gain` may be settled as
     * late as the first block. */
    twite_status (*begin)(void *context, const twite_axes *axes);
    twite_status (*write)(void *context, const twite_block *block);
    twite_status (*flush)(void *context); /**< A few times a second. */
    twite_status (*commit)(void *context, const twite_result *result);
    /** `is_worthless` is 0 where the blocks so far are still right, as after a failed read. */
    void (*abandon)(void *context, int is_worthless);
    int takes_flags;      /**< Nonzero: it gets the flags of kurtosis, in place of the powers. */
    int takes_filled;     /**< Nonzero: blocks have `filled` wherever a value can be missing. */
    int takes_drafts;     /**< Nonzero: it gets a draft every few seconds. */
    int is_accessory;     /**< Nonzero: the run does not go on for this sink alone. */
    double draft_seconds; /**< Between its drafts, if they cost little. Default 4. */
} twite_sink;

/* Runs */

/** Within a time step, which of polarisation and frequency changes more slowly. */
typedef enum twite_order {
    TWITE_ORDER_DEFAULT = 0,
    TWITE_ORDER_TPF = 1,
    TWITE_ORDER_TFP = 2
} twite_order;

/** Start from `{.size = sizeof options}`, and give a file or a sink. A field that has the name
 * of an option of `twite spectrum`, `channelize` or `fold` is that option, with its default. */
typedef struct twite_output_options {
    size_t size;
    twite_value_kind kind; /**< Any but TWITE_FLAGS. */
    size_t channels, taps;
    twite_window window;
    twite_precision arith;
    uint64_t integrate;
    double tsamp;
    twite_products products;
    double kurtosis;
    int blank_dc;
    /** A file, or NULL. Each later tuning gets one of its own: obs.fil, then obs_0001.fil. */
    const char *output, *output_format;
    size_t
        bits; /**< For voltages, the default is floats if the run has any other output or sink. */
    double gain;
    twite_order output_order;
    const char *mask;
    int sums_bands; /**< Nonzero: product I may add up streams that look like different bands. */
    const twite_sink *const *sinks;
    size_t sink_count;
    const char *label; /**< Or NULL. It starts the messages about these options. */
    int has_dm;        /**< Nonzero: `dm` counts even if it is 0, in place of a polyco's. */
    double dm;
    int align;
    /** The options of `twite fold`, for TWITE_PROFILES. */
    double period;
    const char *polyco;
    size_t bins;
    double subint;
    /** In Hz. Only the channels whose centres lie within are kept. Zeros keep all. Not for folding.
     */
    double band[2];
} twite_output_options;

typedef struct twite_run_options {
    size_t size; /**< sizeof(twite_run_options) */
    size_t threads;
    const char *device; /**< For powers: a name as twite_device_open() takes it, or NULL. */
    int force;          /**< Nonzero: files that exist are replaced. */
    /** Seconds, or 0. Each file then holds so much, and the next has the next number, as for a new
     * tuning. Each has a result. Sinks of your own get all the spectra as one series. */
    double rotate;
} twite_run_options;

typedef struct twite_run twite_run;

/** The run takes the whole recording, from its start, and nothing else may read that until the run
 * is destroyed. `options` may be NULL. On failure `*created` is NULL. */
TWITE_API twite_status twite_run_create(twite_recording *recording,
                                        const twite_run_options *options, twite_run **created);

/** Adds an output, before the run has begun. The options are copied, with their text and their
 * sinks. The recording is read once for all outputs. */
TWITE_API twite_status twite_run_add(twite_run *run, const twite_output_options *options);

/** Works to the end. A file is NAME.part until it is whole. After a failure, its finished spectra
 * stay there. An output that fails does not end the others, and its failure is returned after them.
 */
TWITE_API twite_status twite_run_execute(twite_run *run);

/** The same, a part at a time: for about a fifth of a second, and no more than `most_steps` unless
 * that is 0. `*ended` becomes nonzero once the run has ended, well or not. */
TWITE_API twite_status twite_run_advance(twite_run *run, uint64_t most_steps, int *ended);

/** The caller sets `size`. */
typedef struct twite_run_info {
    size_t size;
    uint64_t steps;     /**< Read so far. */
    double seconds;     /**< So far, or until the last file was whole. */
    size_t threads;     /**< 0 until the run has begun. */
    const char *isa;    /**< NULL until the run has begun. */
    const char *device; /**< Its full name, or NULL. */
} twite_run_info;

TWITE_API twite_status twite_run_describe(const twite_run *run, twite_run_info *info);

/** Gives the results in the order in which they were finished, and NULL past the last. Each lasts
 * as long as the run. */
TWITE_API const twite_result *twite_run_result(const twite_run *run, size_t index);

/** Abandons the outputs of a run that has not ended. Takes NULL. */
TWITE_API void twite_run_destroy(twite_run *run);

/* Files of spectra */

typedef struct twite_spectra twite_spectra;

/** Opens a SIGPROC filterbank, FBH5, search-mode PSRFITS, or a .npy with the .json beside it. On
 * failure `*opened` is NULL. */
TWITE_API twite_status twite_spectra_open(const char *path, twite_spectra **opened);

/** Takes NULL. */
TWITE_API void twite_spectra_close(twite_spectra *spectra);

/** The axes last while the file is open. Their `expected_spectra` is how many spectra it has. */
TWITE_API const twite_axes *twite_spectra_axes(const twite_spectra *spectra);

/** What the user should know about the file, or NULL past the last note. */
TWITE_API const char *twite_spectra_note(const twite_spectra *spectra, size_t index);

/** Reads `count` spectra from `first` on, as the axes say. The integers of a filterbank become
 * floats: true powers if it has its .scales.npy beside it, and otherwise their own values. */
TWITE_API twite_status twite_spectra_read(twite_spectra *spectra, uint64_t first, size_t count,
                                          void *values);

/** The same for `channels` of them from `first_channel` on, in memory that need hold no more. */
TWITE_API twite_status twite_spectra_read_channels(twite_spectra *spectra, uint64_t first,
                                                   size_t count, size_t first_channel,
                                                   size_t channels, void *values);

typedef void twite_note_sink(void *context, const char *note);

/** Writes a block of floats or flags as a run would have. The file starts at the time of the
 * block's `index`. Of the options it reads `output`, `output_format`, `bits`, `gain` and
 * `output_order`. `note` may be NULL. */
TWITE_API twite_status twite_spectra_save(const twite_axes *axes, const twite_block *block,
                                          const twite_output_options *options, int force,
                                          twite_note_sink *note, void *context);

/* Calibration */

#define TWITE_MAX_BASELINE_DEGREE 10

/** Start from `{.size = sizeof options}`. The fields are the options of `twite calibrate`. */
typedef struct twite_calibration_options {
    size_t size;
    double tsys;
    int has_baseline;
    size_t baseline;
    double line[2]; /**< In Hz. With zeros, the line is found. */
    double rest_freq;
    int has_site;
    double site[3];               /**< Degrees north and east, and metres up. */
    const char *ra, *dec, *start; /**< As the command's text, in place of the file's; or NULL. */
} twite_calibration_options;

/** The caller sets `size`. */
typedef struct twite_calibration {
    size_t size;
    /** Of one spectrum, with the products of `on` that are powers. They last while that is open. */
    twite_axes axes;
    double noise;               /**< Of a channel of the first product. */
    double line_share;          /**< Of the band, that its baseline left out. NaN without one. */
    double velocity_correction; /**< From the site's velocities to the LSRK's, in m/s; or NaN. */
} twite_calibration;

/** Gives (ON - OFF) / OFF of the files' means, if the two match. `values` has room for a spectrum
 * of `on`. twite_spectra_save() writes the result. */
TWITE_API twite_status twite_calibrate(twite_spectra *on, twite_spectra *off,
                                       const twite_calibration_options *options, float *values,
                                       twite_calibration *result);

#ifdef __cplusplus
}
#endif

#endif
