/* An image that cannot be written before its last row: one that is scaled for viewing, because the
 * format does not hold its type, or one on which corners are drawn. */
#ifndef TW_APP_IMAGE_VIEW_H
#define TW_APP_IMAGE_VIEW_H

#include "app/image/formats/spool.h"
#include "app/image/formats/writer.h"

/* All zeros is a view that can be closed. */
typedef struct tw_image_view {
    tw_image_shape shape;
    float low, high; /* Of the finite pixels. `low` is the greater while there are none. */
    tw_spool spool;
    tw_arena arena;
    void *row;
    float *values; /* A row. */
} tw_image_view;

/* The view must be closed even on failure. */
twite_status tw_view_open(tw_image_view *view, tw_image_shape shape);
void tw_view_close(tw_image_view *view);

twite_status tw_view_add(tw_image_view *view, const void *pixels, size_t rows);

/* Writes every row, with a ring around each corner. The writer has the view's type, or else U8, in
 * which `low` and NaN are black and `high` is white. */
twite_status tw_view_write(tw_image_view *view, tw_image_writer *writer,
                           const twite_corner *corners, size_t count);

#endif
