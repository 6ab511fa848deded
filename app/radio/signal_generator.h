/* Seeded Gaussian noise, tones and chirps, a block at a time. */
#ifndef TW_APP_RADIO_SIGNAL_GENERATOR_H
#define TW_APP_RADIO_SIGNAL_GENERATOR_H

#include <stdbool.h>
#include <stdint.h>

#include "core/memory.h"
#include "twite/core.h"

enum { TW_SIGNAL_BLOCK = 4096, TW_MOST_WAVES = 64 };

/* A cosine or, in complex samples, a complex exponential, of phase 0 at sample 0. */
typedef struct tw_wave {
    double frequency; /* Cycles a sample, at sample 0. */
    double sweep;     /* Its change from one sample to the next. */
    double amplitude;
} tw_wave;

/* The caller fills in the fields before `arena`, and frees that. */
typedef struct tw_signal_generator {
    bool complex_samples;
    double noise; /* The standard deviation of each real number. */
    uint64_t seed;
    size_t wave_count;
    tw_wave waves[TW_MOST_WAVES];

    tw_arena arena;
    float *quantiles, *normals; /* 2^16 equally likely values: of the noise, and of deviation 1. */
    float *phasors;             /* For each wave, the cosines of its first block, then the sines. */
} tw_signal_generator;

/* SplitMix64. Any state is a seed. */
uint64_t tw_next_random(uint64_t *state);

twite_status tw_signal_init(tw_signal_generator *generator);

/* Writes the waves' sum in block `block`: its real parts and, if complex, its imaginary parts. */
void tw_signal_waves(const tw_signal_generator *generator, uint64_t block, float *real,
                     float *imaginary);

/* Adds a block of noise to `values`. Each `sequence` number gives another. */
void tw_signal_add_noise(const tw_signal_generator *generator, uint64_t sequence,
                         const float *values, float *noisy);

#endif
