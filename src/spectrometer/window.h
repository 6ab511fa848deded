/* Window functions, in their periodic forms. */
#ifndef TW_SPECTROMETER_WINDOW_H
#define TW_SPECTROMETER_WINDOW_H

#include "fft/q15/transform.h"
#include "fft/roots.h"
#include "twite/spectrometer.h"

/* The weight of sample `index`, in a frame as long as the order of `roots`. */
double tw_window_weight(twite_window window, const tw_roots *roots, size_t index);

/* The sum of the squared weights, for a length of 8 or more. */
double tw_window_energy(twite_window window, size_t length);

/* Makes a forward transform weigh its input. */
twite_status tw_window_fixed_transform(tw_q15_transform *transform, tw_arena *arena,
                                       twite_window window);

#endif
