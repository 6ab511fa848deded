/* Feeds a random recording to a spectrometer, and checks its spectra against a reference. */
#ifndef TEST_C_SPECTROMETER_TRIAL_H
#define TEST_C_SPECTROMETER_TRIAL_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/integer.h"
#include "support/testing.h"

/* A recording, and the spectra that it gave. */
typedef struct trial {
    twite_spectrometer_options options;
    twite_spectrometer *spectrometer;
    twite_spectrometer_info info;
    size_t steps;
    char *samples;
    size_t gap_start, gap_end; /* Steps that are lost: */
    size_t gap_streams;        /* in this many streams, from the first. */
    size_t bad_step;           /* The source refuses it. */
    bool slow;                 /* The source takes its time. */
    atomic_int readers;
    size_t wanted_spectra; /* The sink stops at this many. */
    pthread_t caller;
    size_t spectra;
    float *values;
    uint64_t *valid_frames;
    uint64_t lost_frames;
} trial;

/* The samples are misaligned, and end inside a frame. */
trial *begin(twite_spectrometer_options options, size_t frames);
/* A new spectrometer for the same recording. */
void restart(trial *run, size_t threads);
void end(trial *run);

/* The sink and the source. Their context is the trial. */
int keep_spectrum(void *context, const twite_spectrum *spectrum);
int read_samples(void *context, const twite_planes *planes);

twite_status push(const trial *run, size_t first, size_t last);
/* Both give the whole recording, with its gap, and finish. */
void feed_whole(trial *run);
void feed_in_pieces(trial *run);

size_t expected_spectra(const trial *run);
void assert_matches_reference(const trial *run);
/* The caller frees the copy. */
float *copy_of_values(const trial *run);
bool has_values(const trial *run, const float *values);

#endif
