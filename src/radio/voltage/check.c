#include "radio/voltage/check.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"

/* Summing every frame would cost a third of the transform's time. At the chosen gain, noise is so
 * far above the limit that FEWEST_POWERS tell the two apart. */
enum { WINDOW_FRAMES = 64, FRAMES_A_SUMMED_ONE = 4, FEWEST_POWERS = 8 };

/* Of a complex value, in squared steps. */
static const double rounding_error = 1.0 / 6;
static const double most_error_share = 0.01;

twite_status tw_voltage_check_init(tw_voltage_check *check, tw_arena *arena, size_t inputs,
                                   size_t channels) {
    *check = (tw_voltage_check){
        inputs, channels, .rows = tw_arena_array(arena, inputs, sizeof(uint32_t)),
        .powers = tw_arena_array(arena, inputs * channels, sizeof(uint32_t)),
        .clipping_error = tw_arena_array(arena, inputs * channels, sizeof(float))};
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* Where the window has too few rows, neighbouring channels are judged together. */
static void judge_input(tw_voltage_check *check, size_t input) {
    double rows = check->rows[input];
    size_t together = tw_min(tw_divide_up(FEWEST_POWERS, check->rows[input]), check->channels);
    if (check->rows[input] * together < FEWEST_POWERS && check->totals.judged > 0)
        return;
    for (size_t first = 0; first < check->channels; first += together) {
        size_t start = input * check->channels + tw_min(first, check->channels - together);
        double power = 0;
        double clipping = 0;
        for (size_t i = start; i < start + together; i++) {
            power += check->powers[i];
            clipping += check->clipped ? (double)check->clipping_error[i] : 0;
        }
        double allowed = most_error_share * power / (rows * (double)together);
        check->totals.judged += together;
        check->totals.underflowed += rounding_error > allowed ? together : 0;
        check->totals.spoiled |=
            rounding_error + clipping / (double)(check->open_frames * together) > allowed;
    }
}

void tw_voltage_check_finish(tw_voltage_check *check) {
    for (size_t input = 0; input < check->inputs; input++) {
        if (check->rows[input] > 0)
            judge_input(check, input);
        check->rows[input] = 0;
    }
    size_t values = check->inputs * check->channels;
    memset(check->powers, 0, values * sizeof(uint32_t));
    if (check->clipped)
        memset(check->clipping_error, 0, values * sizeof(float));
    check->clipped = false;
    check->open_frames = 0;
}

static void add_powers(uint32_t *restrict powers, const int8_t *restrict bytes, size_t channels) {
    for (size_t i = 0; i < channels; i++)
        powers[i] += (uint16_t)(bytes[2 * i] * bytes[2 * i] + bytes[2 * i + 1] * bytes[2 * i + 1]);
}

static void add_clipping(tw_voltage_check *check, float *errors, const float *exact) {
    for (size_t i = 0; i < 2 * check->channels; i++) {
        float excess = fabsf(exact[i]) - INT8_MAX;
        if (excess > 0) {
            errors[i / 2] += excess * excess;
            check->clipped = true;
        }
    }
}

void tw_voltage_check_add(tw_voltage_check *check, tw_rows rows, size_t frames) {
    size_t channels = check->channels;
    for (size_t frame = 0; frame < frames; frame++, check->totals.frames++) {
        bool summed =
            check->totals.frames < FEWEST_POWERS || check->totals.frames % FRAMES_A_SUMMED_ONE == 0;
        for (size_t input = 0; input < check->inputs; input++) {
            size_t row = frame * check->inputs + input;
            if (rows.states[row] == TW_ROW_LOST || rows.states[row] == TW_ROW_SILENT)
                continue;
            if (rows.states[row] == TW_ROW_EXACT)
                add_clipping(check, check->clipping_error + input * channels,
                             rows.exact + 2 * channels * row);
            if (summed)
                add_powers(check->powers + input * channels,
                           (int8_t *)rows.values + 2 * channels * row, channels);
            check->rows[input] += summed;
        }
        if (++check->open_frames == WINDOW_FRAMES)
            tw_voltage_check_finish(check);
    }
}
