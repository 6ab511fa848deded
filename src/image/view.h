/* Checks views of the caller's memory, and moves their rows. */
#ifndef TW_IMAGE_VIEW_H
#define TW_IMAGE_VIEW_H

#include <stdbool.h>

#include "twite/image.h"

typedef struct tw_rectangle {
    size_t x, y, width, height;
} tw_rectangle;

static inline size_t tw_pixel_bytes(twite_pixel_type type) {
    return type == TWITE_PIXEL_U8 ? 1 : type == TWITE_PIXEL_F32 ? sizeof(float) : sizeof(uint16_t);
}

/* Refuses a size or type that no image may have. `name` is the argument's. */
twite_status tw_check_image_shape(size_t width, size_t height, twite_pixel_type type,
                                  const char *name);

/* Checks a view of this width and type, and fills in its strides. The pixels of one that is
 * `written` may not overlap. */
twite_status tw_view_read(twite_image *view, const twite_image *given, size_t width,
                          twite_pixel_type type, bool written, const char *name);

typedef enum tw_overlap { TW_APART, TW_ROW_BY_ROW, TW_SAME_PIXELS, TW_ACROSS_ROWS } tw_overlap;

/* For views of one size. */
tw_overlap tw_views_overlap(const twite_image *a, const twite_image *b);

static inline char *tw_view_row(const twite_image *view, size_t y) {
    return (char *)view->pixels + (ptrdiff_t)y * view->row_stride;
}

static inline bool tw_view_is_packed(const twite_image *view) {
    return view->pixel_stride == (ptrdiff_t)tw_pixel_bytes(view->type);
}

/* Between a row of the view and a packed one. */
void tw_view_gather(const twite_image *view, size_t y, char *packed);
void tw_view_scatter(const twite_image *view, size_t y, const char *packed);

#endif
