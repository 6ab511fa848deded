/* Takes a reader's samples through a channelizer to a writer, until they end, are retuned, or the
 * user interrupts. Threads take batches of whole frames, which are written in order. */
#ifndef TW_APP_RADIO_VOLTAGE_FEED_H
#define TW_APP_RADIO_VOLTAGE_FEED_H

#include "app/radio/framing_job.h"
#include "radio/voltage/channelizer.h"

typedef struct tw_voltage_totals {
    size_t threads;
    tw_voltage_counts counts;
    double underflow_share;
    bool retuned;
    bool spoiled; /* A trial has failed. */
} tw_voltage_totals;

/* Where the writer's gain is 0, it is replaced, before anything is written, by one that suits the
 * first frames. Nothing is written if they are all lost. A trial of 8 bits ends as soon as
 * some channel's error is not 20 dB under its power. */
twite_status tw_voltage_feed_run(tw_framing *framing, const tw_channelizer *channelizer,
                                 tw_spectra_writer *writer, bool is_trial,
                                 tw_voltage_totals *totals);

#endif
