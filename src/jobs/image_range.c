#include "jobs/image_range.h"

#include <math.h>

#include "core/error.h"
#include "core/integer.h"

enum { STRIP_BYTES = 128 << 10 };

/* It is empty while `low` is the greater. */
typedef struct range {
    float low, high;
} range;

typedef struct survey {
    range all;    /* Of the finite pixels. */
    range shared; /* Of the values that two neighbours both reach. */
} survey;

static void add_pixel(survey *self, float value, const float neighbours[4]) {
    self->all = (range){fminf(self->all.low, value), fmaxf(self->all.high, value)};
    for (size_t i = 0; i < 4; i++) {
        if (isfinite(neighbours[i]))
            self->shared = (range){fminf(self->shared.low, fmaxf(value, neighbours[i])),
                                   fmaxf(self->shared.high, fminf(value, neighbours[i]))};
    }
}

/* Both rows have a NaN before their first pixel and after their last. Each pair of neighbours is
 * seen once, from the later of the two. */
static void add_row(survey *self, const float *above, const float *row, size_t width) {
    for (size_t x = 1; x <= width; x++) {
        if ((row[x] < self->shared.low || row[x] > self->shared.high) && isfinite(row[x]))
            add_pixel(self, row[x],
                      (const float[]){row[x - 1], above[x - 1], above[x], above[x + 1]});
    }
}

static twite_status read_rows(survey *self, tw_image_reader *reader, tw_arena *arena) {
    tw_image_shape shape = reader->shape;
    size_t row_bytes = tw_row_bytes(shape);
    size_t strip_rows = tw_clamp(STRIP_BYTES / row_bytes, 1, shape.height);
    size_t pitch = shape.width + 2;
    char *strip = tw_arena_array(arena, strip_rows, row_bytes);
    float *values = tw_arena_array(arena, 2 * pitch, sizeof *values);
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t y = 0; y < shape.height; y++) {
        if (y % strip_rows == 0)
            TW_TRY(tw_image_read(reader, strip, tw_min(strip_rows, shape.height - y)));
        /* This waits for the first rows, since a header alone must not cost much memory. */
        for (size_t i = 0; y == 0 && i < 2 * pitch; i++)
            values[i] = NAN;
        float *row = values + y % 2 * pitch;
        tw_npy_convert(strip + y % strip_rows * row_bytes, tw_pixel_number(shape.type), shape.width,
                       row + 1, tw_pixel_number(TWITE_PIXEL_F32));
        add_row(self, values + (y + 1) % 2 * pitch, row, shape.width);
    }
    return TWITE_OK;
}

twite_status tw_image_measure_span(tw_image_reader *reader, double *span) {
    TW_TRY(tw_image_allow_rewind(reader));
    survey found = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    tw_arena arena = {0};
    twite_status status = read_rows(&found, reader, &arena);
    tw_arena_free(&arena);
    TW_TRY(status);
    range chosen = found.shared.high > found.shared.low ? found.shared : found.all;
    *span = fmax((double)chosen.high - (double)chosen.low, 0);
    return tw_image_rewind(reader);
}
