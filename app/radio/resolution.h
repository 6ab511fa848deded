/* One spectrometer of a `spectrum` job, and the files that its spectra go to. */
#ifndef TW_APP_RADIO_RESOLUTION_H
#define TW_APP_RADIO_RESOLUTION_H

#include "app/radio/spectrum_job.h"
#include "io/write/gap_filler.h"

/* What a job's resolutions share. An output that fails is closed, and the others go on. */
typedef struct tw_outputs_state {
    size_t working;      /* Resolutions whose file of spectra has not failed. */
    twite_status status; /* Of the first failure, */
    char message[2 * TW_NOTE_BYTES];
} tw_outputs_state;

/* All zeros can be closed. It must stay in place. */
typedef struct tw_resolution {
    const tw_spectrum_request *request;
    tw_framing *framing;
    tw_outputs_state *outputs;
    tw_resolution_request own;
    bool is_main; /* The mask, the plot and the tones are its own. */
    tw_frame_shape shape;
    const tw_spectra_format *format;
    twite_spectrometer *spectrometer;
    bool adds_streams; /* The spectrometer keeps them apart, since each can be lost alone. */
    bool failed;       /* Its file of spectra has. */

    /* Of one tuning. */
    tw_spectra_axes axes, mask_axes;
    tw_gap_filler filler; /* All zeros where nothing can be missing. */
    uint64_t frames;      /* In each spectrum. */
    bool has_draft;       /* The file holds a mean of the frames so far. */
    double next_draft;    /* By the clock. */
    tw_spectra_writer writer, mask;
    tw_output_file plot;
    tw_overview overview; /* Kept for a plot or for tones. */
    uint64_t lost_frames, flags_raised;
    uint64_t valid_frames[TW_MOST_STREAMS]; /* Each summed over the coarse channels. */
    uint64_t gapped_spectra;                /* Those in which some input had no valid frame. */
    bool any_valid;
    double fixed_noise_share; /* The highest that was seen. */
    float checked_peak;
} tw_resolution;

/* Makes every check that can come before the work. */
twite_status tw_resolution_plan(tw_resolution *self, const tw_spectrum_request *request,
                                tw_framing *framing, tw_outputs_state *outputs,
                                tw_resolution_request own, bool is_main);

/* For the framing's tuning. The first call also makes the spectrometer. */
twite_status tw_resolution_open(tw_resolution *self);

/* Puts the spectra so far on disk and, every few seconds, the mean so far of `--integrate all`.
 * Fails once the job has no output left. */
twite_status tw_resolution_save(tw_resolution *self);

/* After the last spectrum: writes those that were held back. */
void tw_resolution_finish(tw_resolution *self);

/* After a failure of the input or the device: writes all that was computed. */
void tw_resolution_salvage(tw_resolution *self);

/* Fails, and says why, if the tuning gave nothing worth keeping. */
twite_status tw_resolution_check(tw_resolution *self);

/* A failure goes to the state of the outputs. */
void tw_resolution_commit(tw_resolution *self);

/* Adds what the user should know of a file that is whole. */
void tw_resolution_note(const tw_resolution *self, const tw_written *written);

/* The files of one tuning, and then the rest. */
void tw_resolution_close(tw_resolution *self);
void tw_resolution_free(tw_resolution *self);

#endif
