/* Writes a synthetic recording, as PSRDADA or raw samples. */
#ifndef TW_APP_RADIO_SYNTH_JOB_H
#define TW_APP_RADIO_SYNTH_JOB_H

#include "app/cli/progress.h"
#include "app/radio/signal_generator.h"
#include "io/read/recording.h"

/* From one sky frequency at the start to another at the end, in Hz: a tone where they are equal. */
typedef struct tw_sweep {
    double from, to, amplitude;
} tw_sweep;

typedef struct tw_sweeps {
    size_t count;
    tw_sweep list[TW_MOST_WAVES];
} tw_sweeps;

typedef struct tw_synth_request {
    const char *output, *output_format; /* The format may be NULL. */
    bool force;
    tw_recording recording; /* Complete, with a rate and a start. */
    uint64_t samples;
    double noise;
    uint64_t seed;
    tw_sweeps sweeps;
    tw_observer observer;
} tw_synth_request;

typedef struct tw_synth_result {
    const char *format;
    uint64_t samples; /* Fewer than asked for, after an interrupt. */
    uint64_t bytes;
    double clipped_share; /* Of the real numbers. */
    double seconds;
} tw_synth_result;

twite_status tw_synth_run(const tw_synth_request *request, tw_synth_result *result);

#endif
