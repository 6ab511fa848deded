/* The weights of a frame's samples: a window in its periodic form, times a sinc where there are
 * several taps. */
#ifndef TW_RADIO_FILTERBANK_WINDOW_H
#define TW_RADIO_FILTERBANK_WINDOW_H

#include "fft/q15/transform.h"
#include "fft/roots.h"
#include "unpack/shape.h"

/* The weight of sample `index`, in a frame of one tap that is as long as the order of `roots`. */
double tw_window_weight(twite_window window, const tw_roots *roots, size_t index);

/* The weight at `step`, from 0 to taps x the steps of a block. It need not be whole. */
double tw_window_at(const tw_frame_shape *shape, double step);

/* The sum of the squared weights. */
double tw_window_energy(const tw_frame_shape *shape);

/* How many channels on either side get more than -65 dB of a constant's power; 8 at most. */
size_t tw_window_dc_reach(const tw_frame_shape *shape);

/* Makes a forward transform weigh its input. */
twite_status tw_window_fixed_transform(tw_q15_transform *transform, tw_arena *arena,
                                       twite_window window);

#endif
