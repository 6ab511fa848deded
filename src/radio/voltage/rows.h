/* Turns frames into rows of complex values. A row is one frame of one input. */
#ifndef TW_RADIO_VOLTAGE_ROWS_H
#define TW_RADIO_VOLTAGE_ROWS_H

#include "radio/filterbank/bins.h"
#include "stream/operator.h"

/* Threads share it. */
typedef struct tw_row_plan {
    tw_geometry geometry;
    tw_bins_plan bins;
    size_t inputs;
    bool lower_sideband, judges_clipping;
    bool has_bins; /* A frame is its own bins, and has stand-ins for any that were lost. */
    double scale;  /* From a bin to its true value. */
} tw_row_plan;

/* The last two occur only in 8 bits. */
typedef enum tw_row_state {
    TW_ROW_PLAIN,
    TW_ROW_LOST,
    TW_ROW_SILENT, /* Its true values are all zeros. */
    TW_ROW_EXACT   /* Its bytes are all zeros or have clipped, so it is kept in floats too. */
} tw_row_state;

/* Arrays of rows: by frame, then stream, then rising frequency. */
typedef struct tw_rows {
    size_t bits; /* Of a part of the values: 32 or 8. */
    char *values;
    uint8_t *states;
    float *exact; /* For 8 bits. */
} tw_rows;

static inline size_t tw_row_bytes(const tw_row_plan *plan, size_t bits) {
    return plan->geometry.shape.channels * 2 * (bits / 8);
}

static inline tw_rows tw_rows_from(const tw_row_plan *plan, tw_rows rows, size_t frame) {
    size_t row = frame * plan->inputs;
    return (tw_rows){rows.bits, rows.values + row * tw_row_bytes(plan, rows.bits),
                     rows.states + row,
                     rows.exact ? rows.exact + row * 2 * plan->geometry.shape.channels : NULL};
}

/* Whether a row of floats is lost or all zeros, and so is stored alike at any gain. */
bool tw_row_is_blank(const float *row, size_t channels);

/* Makes the rows of `count` frames of the ring from `first` on, and returns how many parts clipped.
 * `scratch` is that of the bins. The bits do not depend on how frames are divided among calls. */
uint64_t tw_make_rows(const tw_row_plan *plan, const tw_ring *ring, size_t first, size_t count,
                      double gain, tw_rows rows, char *scratch);

void tw_lose_rows(const tw_row_plan *plan, tw_rows rows, size_t first, size_t count);

#endif
