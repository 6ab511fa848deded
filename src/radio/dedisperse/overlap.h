/* The sizes and delays of a convolving filter bank, which works by overlap-save.
 *
 * One long transform is cut into a piece of `length` bins for each channel. Each piece is
 * multiplied by its channel's chirp and transformed back. The ends of the result have wrapped
 * round, so only `kept` frames are used, and the next transform starts that many later.
 *
 * The engine knows only frames that advance by one block. So it is given a transform as a frame of
 * TW_TRANSFORM_BLOCKS taps, and all but every `stride`th of those frames are passed over.
 *
 * Channels are counted here as they were sampled, which is downwards in a lower sideband.
 */
#ifndef TW_RADIO_DEDISPERSE_OVERLAP_H
#define TW_RADIO_DEDISPERSE_OVERLAP_H

#include "fft/roots.h"
#include "stream/operator.h"

enum { TW_TRANSFORM_BLOCKS = 32 };

typedef struct tw_overlap {
    twite_dispersion medium;
    size_t channels, coarse_channels;
    bool real, lower_sideband;
    double frame_rate;         /* Also a channel's width, in Hz. */
    size_t length, lead, kept; /* In frames. The first `lead` of a transform are dropped. */
    size_t stride;
    double least_delay; /* Of any channel behind the reference, in whole frames; */
    uint64_t sweep;     /* and how much more the greatest is. Both are 0 unless it aligns. */
    tw_geometry geometry;
} tw_overlap;

/* `options` have been settled to `plain`, and have a dispersion. */
twite_status tw_overlap_init(tw_overlap *self, const twite_spectrometer_options *options,
                             const tw_geometry *plain);

/* Gives the geometry units of up to `most` transforms, and the operator that geometry. */
void tw_overlap_set_unit(tw_overlap *self, size_t most, tw_operator *op);

/* By how many frames aligning advances a channel of the whole band: from 0 to the sweep. */
uint64_t tw_overlap_advance(const tw_overlap *self, size_t channel);

/* What multiplies a bin of a channel of the whole band. Its scale keeps the level of noise. The
 * bins of real samples lie half a bin higher than those of complex ones. */
tw_complex tw_overlap_chirp(const tw_overlap *self, size_t channel, size_t bin);

/* Fails if what waits to be aligned is too large. */
twite_status tw_overlap_check_wait(const tw_overlap *self, double bytes, const char *mend);

/* The transforms of a unit that start among its first frames. */
static inline size_t tw_overlap_transforms(const tw_overlap *self, size_t frames) {
    return tw_divide_up(frames, self->stride);
}

#endif
