/* The range of the scene in an image that also has a bright star, or a border of a fill value. It
 * is judged from a sample of the pixels, whose places depend only on the image's size. */
#ifndef TW_APP_IMAGE_SCENE_H
#define TW_APP_IMAGE_SCENE_H

#include "app/image/formats/reader.h"

/* It is empty while `low` is the greater. */
typedef struct tw_range {
    float low, high;
} tw_range;

enum { TW_SAMPLE_PAIRS = 2048 };

/* Pairs of pixels that lie near each other. A pixel that has not been taken is -INFINITY, so the
 * samples of an image's parts are joined by their maximum. */
typedef struct tw_image_sample {
    tw_image_shape shape;
    float pixels[TW_SAMPLE_PAIRS][2];
} tw_image_sample;

void tw_sample_start(tw_image_sample *self, tw_image_shape shape);

/* Takes from the part of the image whose top left pixel is at (left, top). Its pixels are packed,
 * and its `row_stride` is set. */
void tw_sample_take(tw_image_sample *self, const twite_image *part, size_t left, size_t top);

/* The range of the pixels that are near the middle half of all values. It is empty unless they are
 * nearly all, and show a scene: small objects on a ground of noise are themselves the picture. */
tw_range tw_sample_scene(const tw_image_sample *self);

#endif
