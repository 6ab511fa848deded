/* The pixels that the pipeline takes, and how the samples of a file become them. */
#ifndef TW_APP_IMAGE_FORMATS_PIXELS_H
#define TW_APP_IMAGE_FORMATS_PIXELS_H

#include "image/view.h"
#include "io/file/npy.h"

#define TW_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

typedef struct tw_image_shape {
    size_t width, height;
    twite_pixel_type type;
    size_t channels; /* 1, or 3 for colour. */
} tw_image_shape;

tw_npy_type tw_pixel_number(twite_pixel_type type);

static inline size_t tw_whole_pixel_bytes(tw_image_shape shape) {
    return shape.channels * tw_pixel_bytes(shape.type);
}

static inline size_t tw_row_bytes(tw_image_shape shape) {
    return shape.width * tw_whole_pixel_bytes(shape);
}

static inline bool tw_same_shape(tw_image_shape a, tw_image_shape b) {
    return a.width == b.width && a.height == b.height && a.type == b.type &&
           a.channels == b.channels;
}

/* The narrowest type that holds such samples, or else F32. */
twite_pixel_type tw_pixel_type_for(tw_npy_type samples);

/* A row of a file, at any alignment. */
typedef struct tw_samples {
    tw_npy_type type;
    size_t channels;   /* Gray comes first, or from 3 up red, green and blue. */
    size_t pixel_step; /* In samples, as is the next. */
    size_t channel_step;
} tw_samples;

/* Unsigned, of 1 or 2 bytes with the high one first, and a pixel after another. */
tw_samples tw_big_endian_samples(size_t bytes, size_t channels);

/* Mixes colours as OpenCV's cvtColor does; true is 255. Returns whether a gray sample was rounded.
 */
bool tw_make_gray(const void *from, tw_samples samples, size_t count, void *to);

/* The same, but each pixel keeps its first three channels. */
bool tw_make_colour(const void *from, tw_samples samples, size_t count, void *to);

#endif
