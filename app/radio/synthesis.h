/* A synthetic recording, as `synth` writes it and `send` plays it. */
#ifndef TW_APP_RADIO_SYNTHESIS_H
#define TW_APP_RADIO_SYNTHESIS_H

#include "app/radio/pulsar_generator.h"
#include "io/read/recording.h"
#include "io/text/option.h"

#define TW_MOST_SYNTHETIC_SAMPLES ((uint64_t)1 << 50)

/* From one sky frequency at the start to another at the end, in Hz: a tone where they are equal. */
typedef struct tw_sweep {
    double from, to, amplitude;
} tw_sweep;

typedef struct tw_sweeps {
    size_t count;
    tw_sweep list[TW_MOST_WAVES];
} tw_sweeps;

typedef struct tw_synthesis {
    /* The options set these, and the generator's noise and seed. */
    uint64_t samples;
    tw_sweeps sweeps;
    tw_pulsar_generator pulsar; /* All zeros for none. */

    const tw_recording *recording;
    tw_signal_generator generator;
    size_t parts; /* The real numbers of a time step. */
    float *waves, *noisy, *interleaved;
    void *packed;
    uint64_t clipped; /* Real numbers. */
} tw_synthesis;

#define TW_DEFAULT_SYNTHESIS ((tw_synthesis){.generator.noise = 16})

/* Their target is a tw_synthesis. */
extern const tw_option tw_signal_options[];

/* The length is known, and the recording is complete and stays in place. */
twite_status tw_synthesis_start(tw_synthesis *self, const tw_recording *recording);

void tw_synthesis_free(tw_synthesis *self);

/* Makes up to TW_SIGNAL_BLOCK time steps, which last until the next call. The noise is that of
 * another block than the waves where they repeat. */
const void *tw_synthesize(tw_synthesis *self, uint64_t wave_block, uint64_t noise_block,
                          size_t steps);

#endif
