/* What the page shows of a run's spectra: rows of a waterfall, and a running average.
 *
 * One thread adds spectra and publishes them, and never waits for the others, which look. */
#ifndef TW_APP_SERVE_DISPLAY_H
#define TW_APP_SERVE_DISPLAY_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/memory.h"
#include "twite/io.h"

/* A power as the top 16 bits of its float, without the sign. Codes order as powers do, 0.02 dB
 * apart, and 0 is no value. */
typedef uint16_t tw_power_code;

typedef struct tw_display_weights {
    double all;      /* Of the spectra. */
    bool has_missed; /* Some channel has lacked a value. */
} tw_display_weights;

/* It starts as all zeros, but for the lock. */
typedef struct tw_display {
    /* The adding thread's own. */
    tw_arena arena;
    float *row_sums,
        *row_missed;       /* Since the last row. The second is the weight that is lacking. */
    double *sums, *missed; /* Since the last reset. */
    tw_display_weights row_weights, weights;
    double *drafted; /* The sums of the latest draft, */
    double drafted_weight, drafted_frames;
    double row_frames; /* Lost ones included. */
    double frame_seconds, seconds;
    bool starts_again;
    double lost_share; /* Of the latest row. */

    atomic_bool must_reset; /* Any thread may set it. */
    pthread_mutex_t lock;   /* For the rest. */
    size_t channels, row_capacity;
    tw_power_code *rows;           /* A circle. */
    double *row_seconds;           /* The time of each one's end, from the start of the tuning. */
    uint64_t first_row, row_count; /* Numbers go on rising from one tuning to the next. */
    float *average;
    double average_seconds;
} tw_display;

/* For each tuning. It fails unless they all have as many channels. */
twite_status tw_display_begin(tw_display *self, const twite_axes *axes);

void tw_display_add(tw_display *self, const twite_axes *axes, const twite_block *block);

/* Makes a row of what has been added. The caller holds the lock. */
void tw_display_publish(tw_display *self);

enum { TW_MOST_DISPLAY_COLUMNS = 4096 };

typedef struct tw_display_request {
    size_t first, count; /* Channels. */
    size_t columns;
    uint64_t after_row; /* The viewer has those before it. */
} tw_display_request;

/* Each column has the strongest of its channels. The bytes, which page.js reads, are the caller's
 * to free. NULL if there is no row yet, or no memory. The caller holds the lock. */
char *tw_display_extract(const tw_display *self, tw_display_request request, size_t *bytes);

enum { TW_BANDPASS_POINTS = 512 };

/* The average's smooth part in dB, at the middles of equal parts of the band. Returns how many
 * those are. The caller holds the lock. */
size_t tw_display_bandpass(const tw_display *self, double decibels[TW_BANDPASS_POINTS]);

#endif
