/* Watches 8-bit voltages for channels whose error is not 20 dB under their power. */
#ifndef TW_RADIO_VOLTAGE_CHECK_H
#define TW_RADIO_VOLTAGE_CHECK_H

#include "radio/voltage/rows.h"

typedef struct tw_check_totals {
    uint64_t frames;
    uint64_t judged, underflowed; /* Channels, once for each window. */
    bool spoiled;                 /* By rounding or by clipping. */
} tw_check_totals;

/* Channels are judged over windows of frames, so that a change of level is found wherever it is. */
typedef struct tw_voltage_check {
    size_t inputs, channels;
    tw_check_totals totals;
    size_t open_frames;
    uint32_t *rows;        /* For each input: those of this window whose powers are summed. */
    uint32_t *powers;      /* For each value, in squared steps, */
    float *clipping_error; /* as is this. */
    bool clipped;          /* In this window. */
} tw_voltage_check;

twite_status tw_voltage_check_init(tw_voltage_check *check, tw_arena *arena, size_t inputs,
                                   size_t channels);

/* Clipping is weighed in the rows that are kept in floats too. */
void tw_voltage_check_add(tw_voltage_check *check, tw_rows rows, size_t frames);
void tw_voltage_check_finish(tw_voltage_check *check);

#endif
