/* What the jobs that cut a recording into frames and transform them have in common. */
#ifndef TW_APP_RADIO_FRAMING_JOB_H
#define TW_APP_RADIO_FRAMING_JOB_H

#include "app/cli/progress.h"
#include "app/radio/tones.h"
#include "io/read/reader.h"
#include "io/write/writer.h"
#include "twite/offload.h"
#include "unpack/shape.h"

/* From TWITE_WINDOW_RECT on; it ends with NULL. */
extern const char *const tw_window_names[];

typedef struct tw_framing_request {
    tw_reader_request input;
    const char *output, *output_format; /* The format may be NULL. */
    bool force;
    size_t channels, taps;
    twite_window window;
    twite_precision precision;
    size_t threads; /* 0 for the default. */
    tw_observer observer;
} tw_framing_request;

/* A file that is whole. Times and frequencies are NaN where the rate is unknown. */
typedef struct tw_written {
    char *name;
    uint64_t spectra, frames; /* Frames in each spectrum. */
    size_t products, channels;
    bool has_start;
    tw_utc start;
    double time_step, lowest_frequency, channel_width;
    uint64_t lost_samples; /* In frames that were not valid. */
    size_t bits;
    double gain; /* NaN where each channel has a scale of its own. */
    double clipped_share, underflow_share;
    double flagged_share; /* NaN without kurtosis. */
    bool has_tones;       /* They were looked for. */
    size_t tone_count;
    tw_tone tones[TW_MOST_TONES];
} tw_written;

typedef struct tw_framing_result {
    uint64_t samples;      /* Time steps read. */
    uint64_t lost_samples; /* Of the main output, in all its files. */
    double rate;
    size_t taps;
    double seconds; /* That the job took. */
    const char *isa;
    size_t threads;           /* Of each rank. */
    size_t ranks;             /* 0 without them. */
    twite_device_info device; /* All zeros without one. */
    tw_written *files;        /* In the order in which they were finished. */
    size_t file_count;
} tw_framing_result;

/* It must stay in place. */
typedef struct tw_framing {
    const tw_framing_request *request;
    tw_framing_result *result;
    tw_notes *notes;
    double started;
    tw_reader reader;
    twite_device *device; /* Or NULL. The job opens and closes it. */
    /* Each tuning gets outputs of its own. */
    size_t tuning;
    tw_recording recording;
    uint64_t steps;
} tw_framing;

/* Opens the input. Even on failure, the reader must be closed and the result freed. */
twite_status tw_framing_open(tw_framing *self, const tw_framing_request *request,
                             tw_framing_result *result, tw_notes *notes);
void tw_framing_free(tw_framing_result *result);

/* Refuses a number of channels that this input or the arithmetic does not take. */
twite_status tw_framing_shape(const tw_framing *self, size_t channels, tw_frame_shape *shape);

/* With a product for each stream, and no names for them. */
tw_spectra_axes tw_framing_axes(const tw_framing *self, const tw_frame_shape *shape);

/* The steps of this tuning if they are known beforehand, or TW_UNKNOWN_STEPS. */
static inline uint64_t tw_framing_known_steps(const tw_framing *self) {
    return self->reader.retunes ? TW_UNKNOWN_STEPS : self->reader.steps;
}

static inline uint64_t tw_frames_in(const tw_frame_shape *shape, uint64_t steps) {
    uint64_t blocks = steps / tw_block_steps(shape);
    return blocks < shape->taps ? 0 : blocks - shape->taps + 1;
}

/* Fails, and says why, unless `steps` hold `frames` frames. `flags` lower the channels and, where
 * there is more than one, the frames. */
twite_status tw_framing_check_length(const tw_framing *self, const tw_frame_shape *shape,
                                     uint64_t steps, uint64_t frames, const char *const flags[2]);

/* The failure of an input that had no valid frame. */
twite_status tw_framing_all_lost(const tw_framing *self);

/* What makes a frame of this input not valid, as "gaps". */
const char *tw_framing_loss_cause(const tw_framing *self);

tw_output_rules tw_framing_rules(tw_framing *self);

/* The name of an output for this tuning, which the caller frees. At the first, it also checks that
 * the names for the later ones are free. */
twite_status tw_framing_name(tw_framing *self, const char *path, char **name);

/* Before an output of this tuning is committed. With --force, it sets aside what an earlier run
 * left beside the file that this one replaces. */
void tw_framing_clear_earlier(tw_framing *self, const tw_output_file *file,
                              const char *side_suffix);

/* The same for an output that this tuning does not write. */
void tw_framing_leave_out(tw_framing *self, const char *path);

void tw_framing_report(const tw_framing *self);

/* Notes what looks mistaken in the frequencies. */
void tw_framing_note_band(const tw_framing *self);

/* Commits the file, and adds it to the result. `*written` is valid until the next call. The job's
 * time ends here. */
twite_status tw_framing_commit(tw_framing *self, tw_spectra_writer *writer, tw_written **written);

/* Goes on to the tuning that the reader has come to. */
void tw_framing_retune(tw_framing *self);

#endif
