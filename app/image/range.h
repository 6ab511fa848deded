/* The range of an image's values, for steps whose defaults follow it. */
#ifndef TW_APP_IMAGE_RANGE_H
#define TW_APP_IMAGE_RANGE_H

#include "app/image/formats/reader.h"

/* It is empty while `low` is the greater. */
typedef struct tw_range {
    float low, high;
} tw_range;

enum { TW_SAMPLE_PAIRS = 2048 };

/* Pairs of pixels that lie near each other, whose places depend only on the image's size. They
 * show the scene in an image that also has a bright star, or a border of a fill value. A pixel that
 * has not been taken is -INFINITY, so the samples of an image's parts are joined by their maximum.
 */
typedef struct tw_image_sample {
    tw_image_shape shape;
    float pixels[TW_SAMPLE_PAIRS][2];
} tw_image_sample;

void tw_sample_start(tw_image_sample *self, tw_image_shape shape);

/* Takes from the part of the image whose top left pixel is at (left, top). Its pixels are packed,
 * and its `row_stride` is set. */
void tw_sample_take(tw_image_sample *self, const twite_image *part, size_t left, size_t top);

enum { TW_OCTAVES = 512 };

/* The pixels by their sign and power of two, in rising order. */
typedef struct tw_octaves {
    double counts[TW_OCTAVES];
    float lows[TW_OCTAVES], highs[TW_OCTAVES];
} tw_octaves;

/* Parts of an image that overlap by a pixel have together exactly the ranges of the whole, and
 * parts that do not overlap its octaves and its sample. */
typedef struct tw_image_ranges {
    tw_range finite; /* With the fill values beyond 1e38. */
    tw_range all;    /* Of the pixels between -1e38 and 1e38. */
    tw_range shared; /* Of the values that a pixel and one of its 8 neighbours both reach. */
    tw_octaves octaves;
    tw_image_sample sample;
} tw_image_ranges;

/* Reads the whole image, and goes back to its first row. Counting the octaves takes most of the
 * time, and only the span needs them. */
twite_status tw_ranges_of_reader(tw_image_reader *reader, bool for_span, tw_image_ranges *ranges);

/* The view may be empty. Its pixels are packed, and its strides are set. The sample is left
 * to the caller, who knows where the view lies. */
twite_status tw_ranges_of_view(const twite_image *view, tw_image_ranges *ranges);

/* The greatest value less the least, or 0 if there are no two. A hot or dead pixel, whose value no
 * neighbour shares, counts only where the rest of the image is flat. The same holds for a few
 * pixels that are far beyond all others, as of a cosmic ray. */
double tw_ranges_span(const tw_image_ranges *ranges);

/* The span without a small part of the pixels that widens it many times beside a scene. */
double tw_ranges_scene_span(const tw_image_ranges *ranges);

/* The range without such a part, and without hot and dead pixels. It is empty unless they widen it
 * many times. */
tw_range tw_ranges_limits(const tw_image_ranges *ranges);

/* Brings the finite pixels within the limits, unless those are empty. The view is as above. */
void tw_clip_view(const twite_image *view, tw_range limits);

#endif
