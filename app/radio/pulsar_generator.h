/* A dispersed pulsar: Gaussian noise whose power, at each frequency, follows a Gaussian pulse that
 * is late by that frequency's delay.
 *
 * It is made of short spectra of random bins, which are windowed and overlap by half. They last
 * about as long as the pulse takes to sweep through one of their bins, which blurs it least.
 */
#ifndef TW_APP_RADIO_PULSAR_GENERATOR_H
#define TW_APP_RADIO_PULSAR_GENERATOR_H

#include "app/radio/signal_generator.h"
#include "io/read/recording.h"
#include "twite/fft.h"

/* The caller sets the first four, and the rest to zeros. */
typedef struct tw_pulsar_generator {
    double period, dm;
    double amplitude; /* The standard deviation of each real number, at the peak. */
    double width;     /* At half the peak's power, in turns. */

    const tw_signal_generator *noise;
    const tw_recording *recording;
    size_t length;
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
    float *delays;   /* Of each bin, in turns. */
    float *envelope; /* The amplitude over a turn. */
    float *window, *bins;
    /* The last two spectra of each stream as complex samples, and their numbers plus 1. */
    float *made[TW_MOST_POLS][2];
    uint64_t numbers[TW_MOST_POLS][2];
} tw_pulsar_generator;

/* Its arrays live in the arena of `noise`, which has been made. It must be freed even on failure.
 */
twite_status tw_pulsar_init(tw_pulsar_generator *self, tw_signal_generator *noise,
                            const tw_recording *recording);
void tw_pulsar_free(tw_pulsar_generator *self);

/* Adds block `block` of a stream to time steps whose real numbers are `parts` apart. */
void tw_pulsar_add(tw_pulsar_generator *self, size_t stream, uint64_t block, float *steps,
                   size_t parts);

#endif
