/* The samples of a TIFF file that are not plain numbers of 1, 2, 4 or 8 bytes: those of other
 * widths, places in a palette, and those whose zero is white. */
#ifndef TW_APP_IMAGE_FORMATS_TIFF_SAMPLES_H
#define TW_APP_IMAGE_FORMATS_TIFF_SAMPLES_H

#include "app/image/formats/pixels.h"

typedef struct tw_tiff_coding {
    unsigned bits; /* At most 32. */
    bool is_signed, inverted;
    const uint8_t *palette; /* A gray for each value, or NULL. */
} tw_tiff_coding;

tw_npy_type tw_tiff_unpacked_type(tw_tiff_coding coding);

/* Unsigned samples of fewer than 8 bits are stretched to 255, and the others keep their values. */
void tw_tiff_unpack(const uint8_t *from, tw_tiff_coding coding, size_t count, void *to);

/* From the red, green and blue of a ColorMap tag. */
void tw_tiff_gray_palette(uint16_t *const colours[3], size_t count, uint8_t *grays);

#endif
