/* Chooses where a channel's values lie among the 256 of a byte, from a window of its spectra. */
#ifndef TW_IO_WRITE_BYTE_SCALES_H
#define TW_IO_WRITE_BYTE_SCALES_H

#include <stdbool.h>
#include <stddef.h>

/* The mean and the standard deviation of the noise. */
typedef struct tw_byte_scale {
    float mean, sigma;
} tw_byte_scale;

/* Spectra in a circle. */
typedef struct tw_spectra_window {
    float *values;
    bool *missing; /* The value is a stand-in. */
    size_t width, capacity, first, count;
    double noise_share;      /* The radiometer equation's standard deviation, over the power. */
    size_t powers, channels; /* Values from `powers` on are of signed products. */
    bool is_narrow;          /* The codes span only the noise, so a small drift spoils them. */
} tw_spectra_window;

static inline size_t tw_window_row(const tw_spectra_window *window, size_t row) {
    return (window->first + row) % window->capacity * window->width;
}

/* Of the rows from `first` up to `end`, without glitches. False if they have no value. */
bool tw_measure_scale(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                      tw_byte_scale *scale);

/* For a channel of which only a stand-in is known. */
tw_byte_scale tw_guess_scale(const tw_spectra_window *window, float value);

/* The sigma to use for a channel, where every channel's scale was measured on the same `rows`. */
float tw_unbiased_sigma(const tw_spectra_window *window, const tw_byte_scale *scales,
                        size_t channel, size_t rows);

/* Whether noise that was measured on `rows` spectra is stored well at the scale in use. */
bool tw_scale_fits(const tw_spectra_window *window, tw_byte_scale in_use, tw_byte_scale measured,
                   size_t rows);

/* The row, from `first` up to `end`, at which a channel most likely goes from one scale to the
 * other. */
size_t tw_find_change(const tw_spectra_window *window, size_t channel, size_t first, size_t end,
                      tw_byte_scale before, tw_byte_scale after);

#endif
