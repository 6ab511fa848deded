/* Adds the series of a convolving filter bank to the bins of a unit's profiles. */
#ifndef TW_RADIO_FOLD_FOLDING_H
#define TW_RADIO_FOLD_FOLDING_H

#include "radio/dedisperse/convolver.h"
#include "radio/power/layout.h"
#include "twite/folder.h"

/* Immutable, so threads share it.
 *
 * A partial is floats: the sums, by series, bin, product and lane; the hits, by coarse channel and
 * bin; and with kurtosis those of them that it took away, by channel and bin. Bytes follow, which
 * say for each transform and coarse channel whether it was folded.
 */
typedef struct tw_folding {
    twite_folder_options options;
    tw_layout layout;
    tw_convolver convolver;
    size_t channels; /* Of the whole band. */
    size_t hits_offset, flagged_offset, floats;
    size_t parts, part_frames; /* Of a transform. The last part may be shorter. */
} tw_folding;

/* The options, the layout and the convolver have been set. Returns the bytes of scratch. */
size_t tw_folding_lay_out(tw_folding *self);

tw_series_user tw_fold_series;

static inline size_t tw_folded_place(const tw_folding *self, size_t channel, size_t bin,
                                     size_t product) {
    size_t width = self->convolver.width;
    return ((channel / width * self->options.bins + bin) * self->layout.products + product) *
               width +
           channel % width;
}

#endif
