/* One timed run of a spectrometer over a file of real 8-bit samples. */
#ifndef TW_BENCH_GPU_TRIAL_H
#define TW_BENCH_GPU_TRIAL_H

#include <stddef.h>

typedef struct trial {
    int file;      /* It holds a whole number of any contender's batches. */
    size_t bytes;  /* Of the file, */
    size_t passes; /* which is read this many times over. */
    size_t channels, threads;
    size_t batch_bytes; /* That the peer reads at once. */

    double setup_seconds, seconds;
    float spectrum[]; /* The mean. */
} trial;

/* Fills in the results. On failure it says why, and ends the process. */
typedef void contender(trial *run);

#endif
