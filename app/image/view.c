#include "app/image/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "core/error.h"

/* A white ring inside a black one shows on any ground. These are squared distances. */
enum { WHITE_FROM = 8, BLACK_FROM = 18, BLACK_TO = 29, REACH = 5 };

twite_status tw_view_open(tw_image_view *view, tw_image_shape shape) {
    /* All channels share one scale, so they can pass for pixels. Rings are drawn only on gray. */
    shape = (tw_image_shape){shape.width * shape.channels, shape.height, shape.type, 1};
    *view = (tw_image_view){.shape = shape, .low = INFINITY, .high = -INFINITY};
    view->row = tw_arena_array(&view->arena, 1, tw_row_bytes(shape));
    view->values = tw_arena_array(&view->arena, shape.width, sizeof(float));
    if (view->arena.failed)
        return TWITE_ERROR_MEMORY;
    return tw_spool_open(&view->spool, (uint64_t)shape.height * tw_row_bytes(shape));
}

void tw_view_close(tw_image_view *view) {
    tw_spool_close(&view->spool);
    tw_arena_free(&view->arena);
}

static void load_values(tw_image_view *view, const void *row) {
    tw_npy_convert(row, tw_pixel_number(view->shape.type), view->shape.width, view->values,
                   tw_pixel_number(TWITE_PIXEL_F32));
}

twite_status tw_view_add(tw_image_view *view, const void *pixels, size_t rows) {
    size_t row_bytes = tw_row_bytes(view->shape);
    float low = view->low;
    float high = view->high;
    for (size_t y = 0; y < rows; y++) {
        load_values(view, (const char *)pixels + y * row_bytes);
        int widens = 0; /* Few rows do, and this loop is one that compilers turn into vectors. */
        for (size_t x = 0; x < view->shape.width; x++)
            widens |= (view->values[x] < low) | (view->values[x] > high);
        for (size_t x = 0; widens && x < view->shape.width; x++) {
            float value = view->values[x];
            if (value < low && isfinite(value))
                low = value;
            if (value > high && isfinite(value))
                high = value;
        }
    }
    view->low = low;
    view->high = high;
    return tw_spool_write(&view->spool, pixels, rows * row_bytes);
}

static void scale_row(tw_image_view *view) {
    load_values(view, view->row);
    bool any_finite = view->low <= view->high;
    double low = any_finite ? view->low : 0;
    double gain = view->high > view->low ? UINT8_MAX / (view->high - low) : 1;
    uint8_t *row = view->row;
    for (size_t x = 0; x < view->shape.width; x++) {
        double level = (view->values[x] - low) * gain + 0.5;
        row[x] = level >= UINT8_MAX ? UINT8_MAX : level > 0 ? (uint8_t)level : 0;
    }
}

static void paint(const tw_image_view *view, twite_pixel_type type, size_t x, bool white) {
    float level = white ? view->high : view->low;
    if (type == TWITE_PIXEL_U8)
        ((uint8_t *)view->row)[x] = white ? UINT8_MAX : 0;
    else if (type == TWITE_PIXEL_U16)
        ((uint16_t *)view->row)[x] = (uint16_t)level;
    else if (type == TWITE_PIXEL_I16)
        ((int16_t *)view->row)[x] = (int16_t)level;
    else
        ((float *)view->row)[x] = level;
}

static void draw_ring(const tw_image_view *view, twite_pixel_type type, twite_corner corner,
                      size_t y) {
    long down = (long)y - (long)corner.y;
    for (long along = -REACH; along <= REACH; along++) {
        long x = (long)corner.x + along;
        long distance = along * along + down * down;
        if (x >= 0 && x < (long)view->shape.width && distance >= WHITE_FROM && distance <= BLACK_TO)
            paint(view, type, (size_t)x, distance < BLACK_FROM);
    }
}

static int by_place(const void *first, const void *second) {
    const twite_corner *a = first;
    const twite_corner *b = second;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

twite_status tw_view_write(tw_image_view *view, tw_image_writer *writer,
                           const twite_corner *corners, size_t count) {
    twite_corner *sorted = tw_arena_array(&view->arena, count, sizeof *sorted);
    if (!sorted)
        return TWITE_ERROR_MEMORY;
    if (count)
        memcpy(sorted, corners, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_place);
    TW_TRY(tw_spool_rewind(&view->spool));
    size_t first = 0;
    for (size_t y = 0; y < view->shape.height; y++) {
        if (tw_interrupted())
            return TW_FAIL(TWITE_ERROR_STOPPED, "interrupted");
        TW_TRY(tw_spool_read(&view->spool, view->row, tw_row_bytes(view->shape)));
        if (writer->shape.type != view->shape.type)
            scale_row(view);
        while (first < count && sorted[first].y + REACH < y)
            first++;
        for (size_t i = first; i < count && sorted[i].y <= y + REACH; i++)
            draw_ring(view, writer->shape.type, sorted[i], y);
        TW_TRY(tw_image_write(writer, view->row, 1));
    }
    return TWITE_OK;
}
