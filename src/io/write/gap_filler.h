/* Makes lost and flagged values look like nothing, and adds up streams that can be lost apart.
 *
 * A missing value takes its channel's running mean. A spectrum that has one waits for some of those
 * after it, since they tell the mean where there are too few before it, or where the level has just
 * moved. Spectra leave in order, and their values do not depend on the clock.
 */
#ifndef TW_IO_WRITE_GAP_FILLER_H
#define TW_IO_WRITE_GAP_FILLER_H

#include "io/read/recording.h"
#include "io/write/levels.h"

/* `marked` has NaN for what is missing, and `filled` the same values with none. */
typedef twite_status tw_filled_sink(void *context, const float *marked, const float *filled,
                                    float weight);

typedef struct tw_gap_options {
    size_t products, signed_products, channels; /* Of what comes in. */
    /* The products are streams, and one sum of them goes out. One that has had no value is left out
     * of it. */
    bool summed;
    bool fills;      /* Otherwise `filled` is NULL. */
    double interval; /* Seconds between spectra, or NaN. */
    tw_filled_sink *sink;
    void *context;
} tw_gap_options;

typedef enum tw_stream_state {
    TW_STREAM_UNSEEN,
    TW_STREAM_SEEN, /* In a spectrum that is waiting. */
    TW_STREAM_SUMMED,
    TW_STREAM_LATE /* It is summed, but spectra had left without it. */
} tw_stream_state;

/* All zeros can be freed. */
typedef struct tw_gap_filler {
    tw_gap_options options;
    tw_arena arena;
    tw_levels levels;
    size_t width; /* Values in a spectrum. */
    /* A circle of waiting spectra. Those with no value at all are only counted. */
    float *waiting;
    struct tw_waiting_spectrum *entries;
    size_t capacity, first, count;
    uint64_t empty_after;
    float *marked, *filled; /* Of the spectrum that left last. */
    float *marked_sum, *filled_sum;
    float *weights; /* Keep the sum at its level when a stream joins late. */
    tw_stream_state streams[TW_MOST_STREAMS];
    size_t seen_streams, summed_streams;
    /* The last spectra in which a stream showed for the first time, and in which one dropped out.
     */
    uint64_t latest_arrival, latest_dropout;
    bool weighted;
} tw_gap_filler;

twite_status tw_gap_filler_init(tw_gap_filler *self, tw_gap_options options);
void tw_gap_filler_free(tw_gap_filler *self);

/* `flags` are those of a twite_spectrum, or NULL. In a sum, one stream's flag holds for all. The
 * weight leaves with its spectrum, or as 0 if that has no value. */
twite_status tw_gap_filler_add(tw_gap_filler *self, const float *values, const uint8_t *flags,
                               float weight);

/* Lets every waiting spectrum go. */
twite_status tw_gap_filler_finish(tw_gap_filler *self);

#endif
