/* The eight orientations of EXIF and TIFF. Any other number means upright. */
#ifndef TW_APP_IMAGE_FORMATS_ORIENTATION_H
#define TW_APP_IMAGE_FORMATS_ORIENTATION_H

#include "app/image/formats/pixels.h"

enum { TW_ORIENTATION_UPRIGHT = 1, TW_ORIENTATION_MIRRORED = 2 };

/* `exif` starts with its byte order, "II" or "MM". Returns 0 where it has no orientation. */
unsigned tw_exif_orientation(const void *exif, size_t bytes);

/* Whether the rows that are shown are the stored ones, in their order. */
static inline bool tw_orientation_keeps_rows(unsigned orientation) {
    return orientation < 3 || orientation > 8;
}

tw_image_shape tw_oriented_shape(tw_image_shape stored, unsigned orientation);

/* Writes `count` rows of the image as it is shown, from `first` on. Both sides are packed. */
void tw_orient_rows(const void *pixels, tw_image_shape stored, unsigned orientation, size_t first,
                    size_t count, void *to);

#endif
