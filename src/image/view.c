#include "image/view.h"

#include <string.h>

#include "core/error.h"
#include "core/integer.h"

static const char *type_name(twite_pixel_type type) {
    static const char *const names[] = {"DEFAULT", "U8", "U16", "I16", "F32"};
    return (size_t)type < TW_COUNT(names) ? names[type] : "(unknown)";
}

twite_status tw_check_image_shape(size_t width, size_t height, twite_pixel_type type,
                                  const char *name) {
    if (width == 0 || height == 0 || width > TWITE_IMAGE_MAX_SIDE || height > TWITE_IMAGE_MAX_SIDE)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is %zu x %zu pixels; a side is from 1 to %d", name,
                       width, height, TWITE_IMAGE_MAX_SIDE);
    if ((uint64_t)width * height > TWITE_IMAGE_MAX_PIXELS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is %zu x %zu pixels; the limit is 2^36 in all",
                       name, width, height);
    if (type < TWITE_PIXEL_U8 || type > TWITE_PIXEL_F32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the type of %s is %d; set it to a TWITE_PIXEL_ type",
                       name, (int)type);
    return TWITE_OK;
}

static size_t magnitude(ptrdiff_t stride) {
    return stride < 0 ? 0 - (size_t)stride : (size_t)stride;
}

static size_t reach_of(ptrdiff_t stride, size_t count) {
    return tw_saturating_product(magnitude(stride), count - 1);
}

/* Whether `count` things of `bytes` each lie apart. */
static bool steps_over(ptrdiff_t stride, size_t count, size_t bytes) {
    return count == 1 || magnitude(stride) >= bytes;
}

static bool pixels_lie_apart(const twite_image *view) {
    size_t bytes = tw_pixel_bytes(view->type);
    size_t row_bytes = reach_of(view->pixel_stride, view->width) + bytes;
    size_t column_bytes = reach_of(view->row_stride, view->height) + bytes;
    return (steps_over(view->pixel_stride, view->width, bytes) &&
            steps_over(view->row_stride, view->height, row_bytes)) ||
           (steps_over(view->row_stride, view->height, bytes) &&
            steps_over(view->pixel_stride, view->width, column_bytes));
}

twite_status tw_view_read(twite_image *view, const twite_image *given, size_t width,
                          twite_pixel_type type, bool written, const char *name) {
    if (!given || !given->pixels)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s%s is NULL", name, given ? ".pixels" : "");
    *view = *given;
    TW_TRY(tw_check_image_shape(view->width, view->height, view->type, name));
    if (view->width != width)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.width is %zu, not %zu", name, view->width, width);
    if (view->type != type)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.type is TWITE_PIXEL_%s, not TWITE_PIXEL_%s", name,
                       type_name(view->type), type_name(type));
    if (view->pixel_stride == 0 || width == 1)
        view->pixel_stride = (ptrdiff_t)tw_pixel_bytes(type);
    size_t row_bytes = tw_saturating_product(magnitude(view->pixel_stride), width);
    if (view->row_stride == 0)
        view->row_stride = (ptrdiff_t)tw_min(row_bytes, PTRDIFF_MAX);
    if (tw_saturating_sum(row_bytes, tw_saturating_product(magnitude(view->row_stride),
                                                           view->height)) > PTRDIFF_MAX / 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the strides of %s span more than memory can", name);
    if (written && !pixels_lie_apart(view))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "the strides of %s make its pixels overlap; they are in bytes", name);
    return TWITE_OK;
}

typedef struct extent {
    uintptr_t low, high;
} extent;

static extent stretched(extent bytes, ptrdiff_t stride, size_t count) {
    size_t reach = reach_of(stride, count);
    return stride < 0 ? (extent){bytes.low - reach, bytes.high}
                      : (extent){bytes.low, bytes.high + reach};
}

static extent first_row(const twite_image *view) {
    uintptr_t start = (uintptr_t)view->pixels;
    return stretched((extent){start, start + tw_pixel_bytes(view->type)}, view->pixel_stride,
                     view->width);
}

tw_overlap tw_views_overlap(const twite_image *a, const twite_image *b) {
    extent rows[] = {first_row(a), first_row(b)};
    extent all[] = {stretched(rows[0], a->row_stride, a->height),
                    stretched(rows[1], b->row_stride, b->height)};
    if (all[0].high <= all[1].low || all[1].high <= all[0].low)
        return TW_APART;
    if (a->height > 1 && a->row_stride != b->row_stride)
        return TW_ACROSS_ROWS;
    if (a->pixels == b->pixels && a->pixel_stride == b->pixel_stride &&
        tw_pixel_bytes(a->type) == tw_pixel_bytes(b->type))
        return TW_SAME_PIXELS;
    size_t both = tw_max(rows[0].high, rows[1].high) - tw_min(rows[0].low, rows[1].low);
    if (steps_over(a->row_stride, a->height, both))
        return TW_ROW_BY_ROW;
    /* The rows of one may lie in the gaps between those of the other, as in two tiles of a mosaic.
     */
    size_t period = magnitude(a->row_stride);
    bool later = rows[1].low > rows[0].low;
    size_t phase = (rows[later].low - rows[!later].low) % period;
    bool in_gaps = phase >= rows[!later].high - rows[!later].low &&
                   period - phase >= rows[later].high - rows[later].low;
    return in_gaps ? TW_APART : TW_ACROSS_ROWS;
}

static inline void copy_pixels(char *to, ptrdiff_t to_stride, const char *from,
                               ptrdiff_t from_stride, size_t count, size_t bytes) {
    for (ptrdiff_t x = 0; x < (ptrdiff_t)count; x++)
        memcpy(to + x * to_stride, from + x * from_stride, bytes);
}

static void copy_row(const twite_image *view, char *to, ptrdiff_t to_stride, const char *from,
                     ptrdiff_t from_stride) {
    size_t bytes = tw_pixel_bytes(view->type);
    if (tw_view_is_packed(view))
        memcpy(to, from, view->width * bytes);
    else if (bytes == 1)
        copy_pixels(to, to_stride, from, from_stride, view->width, 1);
    else if (bytes == 2)
        copy_pixels(to, to_stride, from, from_stride, view->width, 2);
    else
        copy_pixels(to, to_stride, from, from_stride, view->width, 4);
}

void tw_view_gather(const twite_image *view, size_t y, char *packed) {
    copy_row(view, packed, (ptrdiff_t)tw_pixel_bytes(view->type), tw_view_row(view, y),
             view->pixel_stride);
}

void tw_view_scatter(const twite_image *view, size_t y, const char *packed) {
    copy_row(view, tw_view_row(view, y), view->pixel_stride, packed,
             (ptrdiff_t)tw_pixel_bytes(view->type));
}
