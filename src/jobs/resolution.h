/* One spectrometer of a `spectrum` job, and the files that its spectra go to. */
#ifndef TW_JOBS_RESOLUTION_H
#define TW_JOBS_RESOLUTION_H

#include "jobs/spectrum.h"

/* All zeros can be closed. It must stay in place. */
typedef struct tw_resolution {
    const tw_spectrum_request *request;
    tw_framing *framing;
    tw_resolution_request own;
    bool is_main; /* The mask, the plot and the tones are its own. */
    tw_frame_shape shape;
    const tw_spectra_format *format;
    twite_spectrometer *spectrometer;

    /* Of one tuning. */
    tw_spectra_axes axes, mask_axes;
    tw_spectra_writer writer, mask;
    tw_output_file plot;
    tw_overview overview; /* Kept for a plot or for tones. */
    uint64_t lost_frames, flags_raised;
    uint64_t valid_frames[TW_MOST_STREAMS]; /* Each summed over the coarse channels. */
    uint64_t gapped_spectra;                /* Those in which some input had no valid frame. */
    bool any_valid;
    /* Why the sink stopped the spectrometer, if it did. */
    twite_status write_status;
    char write_message[2 * TW_NOTE_BYTES];
} tw_resolution;

/* Makes every check that can come before the work. */
twite_status tw_resolution_plan(tw_resolution *self, const tw_spectrum_request *request,
                                tw_framing *framing, tw_resolution_request own, bool is_main);

/* For the framing's tuning. The first call also makes the spectrometer. */
twite_status tw_resolution_open(tw_resolution *self);

twite_status tw_resolution_flush(tw_resolution *self);

/* Fails, and says why, if the tuning gave nothing worth keeping. */
twite_status tw_resolution_check(tw_resolution *self);

twite_status tw_resolution_commit(tw_resolution *self);

/* The files of one tuning, and then the rest. */
void tw_resolution_close(tw_resolution *self);
void tw_resolution_free(tw_resolution *self);

#endif
