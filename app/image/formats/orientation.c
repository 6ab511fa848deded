#include "app/image/formats/orientation.h"

#include <libexif/exif-data.h>
#include <string.h>

#include "core/integer.h"

/* Columns that are turned together, so that each line of the cache is loaded once. */
enum { TILE = 64 };

/* libexif takes no more than a JPEG segment holds. */
enum { MOST_EXIF_BYTES = 65000 };

unsigned tw_exif_orientation(const void *exif, size_t bytes) {
    static const char mark[6] = "Exif";
    bytes = tw_min(bytes, MOST_EXIF_BYTES);
    unsigned char marked[sizeof mark + MOST_EXIF_BYTES];
    memcpy(marked, mark, sizeof mark);
    memcpy(marked + sizeof mark, exif, bytes);
    ExifData *data = exif_data_new_from_data(marked, (unsigned)(sizeof mark + bytes));
    if (!data)
        return 0;
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    unsigned orientation = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    return orientation;
}

static bool transposes(unsigned orientation) {
    return orientation >= 5 && orientation <= 8;
}

tw_image_shape tw_oriented_shape(tw_image_shape stored, unsigned orientation) {
    return transposes(orientation)
               ? (tw_image_shape){stored.height, stored.width, stored.type, stored.channels}
               : stored;
}

static inline void gather(char *to, const char *from, ptrdiff_t step, size_t count, size_t bytes) {
    for (size_t x = 0; x < count; x++)
        memcpy(to + x * bytes, from + (ptrdiff_t)x * step, bytes);
}

void tw_orient_rows(const void *pixels, tw_image_shape stored, unsigned orientation, size_t first,
                    size_t count, void *to) {
    size_t bytes = tw_whole_pixel_bytes(stored);
    const char *origin = pixels;
    ptrdiff_t along = (ptrdiff_t)bytes;
    ptrdiff_t down = (ptrdiff_t)tw_row_bytes(stored);
    if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
        origin += (stored.width - 1) * bytes;
        along = -along;
    }
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        origin += (stored.height - 1) * tw_row_bytes(stored);
        down = -down;
    }
    ptrdiff_t x_step = transposes(orientation) ? down : along;
    ptrdiff_t y_step = transposes(orientation) ? along : down;
    size_t width = tw_oriented_shape(stored, orientation).width;
    for (size_t x = 0; x < width; x += TILE) {
        size_t columns = tw_min(TILE, width - x);
        for (size_t y = 0; y < count; y++) {
            const char *from = origin + (ptrdiff_t)(first + y) * y_step + (ptrdiff_t)x * x_step;
            char *run = (char *)to + (y * width + x) * bytes;
            if (bytes == 1)
                gather(run, from, x_step, columns, 1);
            else if (bytes == 2)
                gather(run, from, x_step, columns, 2);
            else if (bytes == 3)
                gather(run, from, x_step, columns, 3);
            else if (bytes == 4)
                gather(run, from, x_step, columns, 4);
            else
                gather(run, from, x_step, columns, bytes);
        }
    }
}
