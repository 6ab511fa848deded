/* What the jobs that cut a recording into frames and transform them have in common. */
#ifndef TW_JOBS_FRAMING_H
#define TW_JOBS_FRAMING_H

#include "formats/radio/reader.h"
#include "formats/radio/spectra.h"
#include "jobs/progress.h"

/* Indexed by twite_window and twite_arithmetic; each ends with NULL. */
extern const char *const tw_window_names[];
extern const char *const tw_arithmetic_names[];

typedef struct tw_framing_request {
    const char *input, *input_format; /* The formats may be NULL. */
    const char *output, *output_format;
    bool force;
    tw_recording given;
    size_t channels;
    twite_window window;
    twite_arithmetic arithmetic;
    size_t threads; /* 0 for the default. */
    tw_observer observer;
} tw_framing_request;

/* Times and frequencies are NaN where the rate is unknown. */
typedef struct tw_framing_result {
    tw_recording recording;
    uint64_t samples;      /* Time steps read. */
    uint64_t lost_samples; /* Of those, in frames that were not valid. */
    uint64_t spectra;
    size_t products, channels;
    double time_step, lowest_frequency, channel_width;
    double seconds; /* That the job took. */
    const char *isa;
    size_t threads;
} tw_framing_result;

/* It must stay in place. */
typedef struct tw_framing {
    const tw_framing_request *request;
    tw_notes *notes;
    double started;
    tw_reader reader;
    uint64_t frame_steps;
    tw_spectra_axes axes; /* With a product for each polarisation. */
} tw_framing;

/* Opens the input, and refuses one that the arithmetic does not take. The reader must be closed
 * even on failure. */
twite_status tw_framing_open(tw_framing *self, const tw_framing_request *request, tw_notes *notes);

/* Fails, and says why, unless `steps` hold `frames` frames. `flag` lowers that number, if it is
 * above 1. */
twite_status tw_framing_check_length(const tw_framing *self, uint64_t steps, uint64_t frames,
                                     const char *flag);

/* The failure of an input that had no valid frame. */
twite_status tw_framing_all_lost(const tw_framing *self);

void tw_framing_report(const tw_framing *self, uint64_t steps);

/* Notes what looks mistaken in the frequencies. */
void tw_framing_note_band(const tw_framing *self);

/* The job's time ends here. `isa` and `threads` are left to the caller. */
tw_framing_result tw_framing_summarise(const tw_framing *self, const tw_spectra_writer *writer,
                                       uint64_t steps, uint64_t lost_frames);

#endif
