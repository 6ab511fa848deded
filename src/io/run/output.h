/* One output of a run: an engine, and the sinks that its results go to. A sink that fails is
 * abandoned, and the others go on. What differs between powers and voltages is in the output's
 * kind. */
#ifndef TW_IO_RUN_OUTPUT_H
#define TW_IO_RUN_OUTPUT_H

#include "io/run/feed.h"
#include "io/run/rotation.h"

typedef struct tw_outlet {
    twite_sink sink;
    bool is_open, has_failed;
    double next_draft; /* By the clock. */
} tw_outlet;

/* The first member of a kind's own struct. */
typedef struct tw_output {
    const struct tw_output_kind *kind;
    tw_run_context *run;
    size_t index;
    twite_output_options options;
    tw_spectra_writer file, mask;
    tw_rotation file_rotation, mask_rotation; /* All zeros unless the run rotates. */
    tw_outlet *outlets; /* The file and the mask, if there are any, and then the caller's sinks. */
    size_t outlet_count;
    tw_frame_shape shape;
    /* What the engine was planned for: the reader's recording, but for the coarse channels that lie
     * outside the band. */
    tw_recording recording;
    tw_coarse_cut coarse;
    tw_channel_range kept; /* Among the channels of the whole recording. */
    bool is_cut;           /* They are fewer than the engine's. */
    void *cut_room;        /* If so, for one spectrum of them and then its flags. */
    double planned_centre; /* The reader's. */
    twite_engine *engine;
    twite_dispersion dispersion; /* All zeros for a plain transform. */
    twite_engine_info timing;
    char stream_texts[TW_MOST_STREAMS][8];
    const char *stream_names[TW_MOST_STREAMS]; /* They point to those. */

    /* Of one tuning. */
    twite_axes axes, flag_axes;
    uint64_t spectra;
    bool any_valid;
    bool is_outside_band;     /* A later tuning is, so its sinks get nothing. */
    const tw_outlet *drafted; /* The one that the draft on its way is for. */
    bool gives_way;           /* It has changed its options, and the run must start again. */
} tw_output;

typedef struct tw_output_kind {
    size_t bytes; /* Of its own struct. */
    /* Makes every check that can come before the work, and the engine. */
    twite_status (*plan)(tw_output *self);
    /* Completes the axes of a tuning, which are those of single frames of each stream so far. */
    twite_status (*begin)(tw_output *self);
    /* A few times a second, after the engine has been flushed. */
    void (*checkpoint)(tw_output *self);
    /* After the engine's finish, or a failure of the input: delivers all that it still has. */
    void (*end)(tw_output *self, bool has_failed);
    /* Adds its figures to the result, and its notes. `name` is the file's, or else the input's. */
    void (*conclude)(tw_output *self, twite_result *result, const char *name);
    void (*release)(tw_output *self); /* Optional. */
} tw_output_kind;

extern const tw_output_kind tw_powers_kind, tw_voltages_kind, tw_profiles_kind;

/* Makes the checks that need no input. */
twite_status tw_check_output(const twite_output_options *options);
twite_status tw_check_rotation(const twite_output_options *options, bool is_first);

/* The options have been checked, and must outlive the output. It lives in `arena`. */
twite_status tw_output_create(tw_run_context *run, const twite_output_options *options,
                              tw_arena *arena, tw_output **created);

/* It may be called again, for another tuning or another try. */
twite_status tw_output_plan(tw_output *self);

/* These are for the run's tuning. */
twite_status tw_output_begin(tw_output *self);
void tw_output_flush_sinks(tw_output *self);
void tw_output_abandon(tw_output *self, bool is_worthless);

/* Fails, and says why, if the tuning gave nothing worth keeping. */
twite_status tw_output_check_worth(const tw_output *self);

/* Returns whether its first sink is whole. The result's text lives in `arena`. */
bool tw_output_commit_sinks(tw_output *self, twite_result *result, tw_arena *arena);

/* For kinds. */

/* Gives a block to the sinks that take its kind. Returns what an engine's sink does. */
int tw_output_deliver(tw_output *self, twite_value_kind kind, twite_block block);

/* Fails every sink with the latest error. What they have so far is kept. */
void tw_output_fail(tw_output *self, twite_status status);

/* Sets the output's dispersion for the reader's tuning. */
twite_status tw_output_disperse(tw_output *self, double dm);

static inline const twite_dispersion *tw_output_dispersion(const tw_output *self) {
    return self->dispersion.size ? &self->dispersion : NULL;
}

/* That so many time steps give. */
uint64_t tw_output_frames(const tw_output *self, uint64_t steps);

/* Refuses to cut up coarse channels that overlap. */
twite_status tw_output_check_oversampling(const tw_output *self);

/* Refuses to add up VDIF threads that look like different bands. */
twite_status tw_output_check_bands(const tw_output *self);

/* Tells, before its delivery, how many frames a spectrum has lost. */
void tw_output_count_loss(tw_output *self, uint64_t spectrum, uint64_t frames);

/* What makes a frame of this input not valid, as "lost or invalid samples". */
const char *tw_output_loss_cause(const tw_output *self);

/* Gives `status`, and puts the input's name before the message of a refusal. */
twite_status tw_output_blame_input(const tw_output *self, twite_status status);

/* By default, a kill then costs a long integration less than 5 s. */
static inline double tw_draft_seconds(const twite_sink *sink) {
    return sink->draft_seconds > 0 ? sink->draft_seconds : 4;
}

static inline uint64_t tw_frames_in(const tw_frame_shape *shape, uint64_t steps) {
    uint64_t blocks = steps / tw_block_steps(shape);
    return blocks < shape->taps ? 0 : blocks - shape->taps + 1;
}

/* The band, in band.c */

/* Fails unless the reader's tuning has a channel in it. */
twite_status tw_check_band(const tw_output *self);

/* Sets the output's `recording`, `coarse`, `kept` and `is_cut`, for the reader's tuning. */
twite_status tw_choose_band(tw_output *self);

/* Sets the frequencies of the channels that are kept. */
void tw_set_frequencies(const tw_output *self, twite_axes *axes);

/* Copies the kept channels of `rows` whole rows, whose values have so many bytes. If all are kept,
 * it returns `values` and copies nothing. */
const void *tw_cut_band(const tw_output *self, const void *values, size_t rows, size_t value_bytes,
                        void *room);

#endif
