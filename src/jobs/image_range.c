#include "jobs/image_range.h"

#include <math.h>

#include "core/error.h"
#include "core/integer.h"

enum { STRIP_BYTES = 128 << 10 };

static const tw_image_ranges empty = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};

typedef struct survey {
    tw_image_ranges *ranges;
    size_t rows;   /* That it has seen. */
    float *values; /* The last two of them, each with a NaN before it and after it. */
    tw_arena arena;
} survey;

/* Maps often mark a missing pixel with the lowest or highest float, or a number near it. */
static bool is_present(float value) {
    return fabsf(value) < 1e38F;
}

static void add_pixel(tw_image_ranges *self, float value, const float neighbours[4]) {
    self->all = (tw_range){fminf(self->all.low, value), fmaxf(self->all.high, value)};
    for (size_t i = 0; i < 4; i++) {
        if (is_present(neighbours[i]))
            self->shared = (tw_range){fminf(self->shared.low, fmaxf(value, neighbours[i])),
                                      fmaxf(self->shared.high, fminf(value, neighbours[i]))};
    }
}

/* Each pair of neighbours is seen once, from the later of the two. A pixel inside the shared range
 * can widen neither range. */
static void add_row(tw_image_ranges *self, const float *above, const float *row, size_t width) {
    for (size_t x = 1; x <= width; x++) {
        if ((row[x] < self->shared.low || row[x] > self->shared.high) && is_present(row[x]))
            add_pixel(self, row[x],
                      (const float[]){row[x - 1], above[x - 1], above[x], above[x + 1]});
    }
}

static twite_status add_strip(survey *self, const twite_image *strip) {
    size_t pitch = strip->width + 2;
    if (!self->values) {
        self->values = tw_arena_array(&self->arena, 2 * pitch, sizeof(float));
        if (!self->values)
            return TWITE_ERROR_MEMORY;
        for (size_t i = 0; i < 2 * pitch; i++)
            self->values[i] = NAN;
    }
    for (size_t y = 0; y < strip->height; y++, self->rows++) {
        float *row = self->values + self->rows % 2 * pitch;
        tw_npy_convert(tw_view_row(strip, y), tw_pixel_number(strip->type), strip->width, row + 1,
                       tw_pixel_number(TWITE_PIXEL_F32));
        add_row(self->ranges, self->values + (self->rows + 1) % 2 * pitch, row, strip->width);
    }
    return TWITE_OK;
}

static twite_status read_strips(survey *self, tw_image_reader *reader) {
    tw_image_shape shape = reader->shape;
    size_t row_bytes = tw_row_bytes(shape);
    size_t most_rows = tw_clamp(STRIP_BYTES / row_bytes, 1, shape.height);
    twite_image strip = {tw_arena_array(&self->arena, most_rows, row_bytes), shape.width,
                         .type = shape.type, .row_stride = (ptrdiff_t)row_bytes};
    if (!strip.pixels)
        return TWITE_ERROR_MEMORY;
    while (reader->row < shape.height) {
        strip.height = tw_min(most_rows, shape.height - reader->row);
        TW_TRY(tw_image_read(reader, strip.pixels, strip.height));
        TW_TRY(add_strip(self, &strip));
    }
    return TWITE_OK;
}

twite_status tw_ranges_of_reader(tw_image_reader *reader, tw_image_ranges *ranges) {
    *ranges = empty;
    TW_TRY(tw_image_allow_rewind(reader));
    survey self = {.ranges = ranges};
    twite_status status = read_strips(&self, reader);
    tw_arena_free(&self.arena);
    TW_TRY(status);
    return tw_image_rewind(reader);
}

twite_status tw_ranges_of_view(const twite_image *view, tw_image_ranges *ranges) {
    *ranges = empty;
    survey self = {.ranges = ranges};
    twite_status status = view->width > 0 ? add_strip(&self, view) : TWITE_OK;
    tw_arena_free(&self.arena);
    return status;
}

double tw_ranges_span(tw_image_ranges ranges) {
    tw_range chosen = ranges.shared.high > ranges.shared.low ? ranges.shared : ranges.all;
    return fmax((double)chosen.high - (double)chosen.low, 0);
}
