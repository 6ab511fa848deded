/* The range of an image's values, for steps whose defaults follow it. */
#ifndef TW_JOBS_IMAGE_RANGE_H
#define TW_JOBS_IMAGE_RANGE_H

#include "formats/image/reader.h"

/* Reads the whole image, and goes back to its first row. `*span` is its greatest value less its
 * least, or 0 if it has no two finite values.
 *
 * A pixel counts only as far as one of its 8 neighbours goes too, so that a hot or dead pixel does
 * not widen the span. Such lone pixels do count where the rest of the image is flat. */
twite_status tw_image_measure_span(tw_image_reader *reader, double *span);

#endif
