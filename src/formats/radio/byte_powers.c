#include "formats/radio/byte_powers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/error.h"

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The upper quartile is the level of the passband, whatever lines and band edges there are. Above
 * it there is room for half as much again, and for 8 standard deviations of noise. */
static twite_status choose_gain(tw_spectra_writer *writer) {
    const tw_spectra_axes *axes = writer->axes;
    size_t values = (axes->products - axes->signed_products) * axes->channels;
    float *powers = calloc(values, sizeof *powers);
    if (!powers)
        return TW_OUT_OF_MEMORY();
    size_t count = 0;
    for (size_t i = 0; i < values; i++) {
        powers[count] = writer->row[i];
        count += powers[count] > 0;
    }
    qsort(powers, count, sizeof *powers, ascending);
    if (count > 0) {
        double top = (double)powers[(count - 1) * 3 / 4] * (1.5 + 8 / sqrt((double)writer->frames));
        writer->gain = fmin(UINT8_MAX / top, FLT_MAX);
    }
    free(powers);
    return TWITE_OK;
}

/* Returns how many saturated. */
static size_t round_to_bytes(const float *restrict values, size_t count, float gain, float zero,
                             uint8_t *restrict bytes) {
    size_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        float level = gain * values[i] + zero + 0.5F;
        clipped += (size_t)((level < 0) | (level >= UINT8_MAX + 1));
        level = level > 0 ? level : 0;
        bytes[i] = (uint8_t)(int32_t)(level < UINT8_MAX ? level : UINT8_MAX);
    }
    return clipped;
}

twite_status tw_round_powers(tw_spectra_writer *writer) {
    const tw_spectra_axes *axes = writer->axes;
    if (writer->gain == 0)
        TW_TRY(choose_gain(writer));
    size_t others = axes->signed_products * axes->channels;
    size_t powers = axes->products * axes->channels - others;
    float gain = (float)writer->gain;
    writer->clipped += round_to_bytes(writer->row, powers, gain, 0, writer->bytes);
    writer->clipped +=
        round_to_bytes(writer->row + powers, others, gain / 2, 128, writer->bytes + powers);
    return TWITE_OK;
}
