/* Watches 8-bit voltages for channels whose error is not 20 dB under their power. */
#ifndef TW_APP_RADIO_VOLTAGE_CHECK_H
#define TW_APP_RADIO_VOLTAGE_CHECK_H

#include "radio/voltage/channelizer.h"

/* Channels are judged over windows of frames, so that a change of level is found wherever it is. */
typedef struct tw_voltage_check {
    size_t inputs, channels;
    uint64_t frames;
    size_t open_frames;
    uint32_t *rows;        /* For each input: those of this window whose powers are summed. */
    uint32_t *powers;      /* For each value, in squared steps, */
    float *clipping_error; /* as is this. */
    bool clipped;          /* In this window. */
    uint64_t judged, underflowed; /* Channels, once for each window. */
    bool spoiled;                 /* By rounding or by clipping. */
} tw_voltage_check;

twite_status tw_voltage_check_init(tw_voltage_check *check, tw_arena *arena, size_t inputs,
                                   size_t channels);

/* Whether a row of these frames is all zeros. It may be lost, silent, or too faint for the gain. */
bool tw_has_zero_row(const tw_voltage_check *check, const int8_t *bytes, size_t frames);

/* `exact` is the same frames as floats at the same gain. It may be NULL unless they have a row of
 * zeros; clipping is then not weighed. */
void tw_voltage_check_add(tw_voltage_check *check, const int8_t *bytes, const float *exact,
                          size_t frames);

void tw_voltage_check_finish(tw_voltage_check *check);

#endif
