#include "jobs/image_range.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { STRIP_BYTES = 128 << 10 };

/* So small a share of the pixels is left out at either end, if it widens the span so many times. */
static const double outlying_share = 2e-4;
static const double outlying_widening = 4;

typedef struct survey {
    tw_image_ranges *ranges;
    size_t rows;   /* That it has seen. */
    float *values; /* The last two of them, each with a NaN before it and after it. */
    tw_arena arena;
} survey;

static void make_empty(tw_image_ranges *self) {
    self->all = self->shared = (tw_range){INFINITY, -INFINITY};
    for (size_t i = 0; i < TW_OCTAVES; i++) {
        self->octaves.counts[i] = 0;
        self->octaves.lows[i] = INFINITY;
        self->octaves.highs[i] = -INFINITY;
    }
}

static void count_pixel(tw_octaves *self, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    size_t exponent = bits >> 23 & 0xFF;
    size_t octave = bits >> 31 ? TW_OCTAVES / 2 - 1 - exponent : TW_OCTAVES / 2 + exponent;
    self->counts[octave]++;
    if (value < self->lows[octave])
        self->lows[octave] = value;
    if (value > self->highs[octave])
        self->highs[octave] = value;
}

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
        if (!is_present(row[x]))
            continue;
        count_pixel(&self->octaves, row[x]);
        if (row[x] < self->shared.low || row[x] > self->shared.high)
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
    make_empty(ranges);
    TW_TRY(tw_image_allow_rewind(reader));
    survey self = {.ranges = ranges};
    twite_status status = read_strips(&self, reader);
    tw_arena_free(&self.arena);
    TW_TRY(status);
    return tw_image_rewind(reader);
}

twite_status tw_ranges_of_view(const twite_image *view, tw_image_ranges *ranges) {
    make_empty(ranges);
    survey self = {.ranges = ranges};
    twite_status status = view->width > 0 ? add_strip(&self, view) : TWITE_OK;
    tw_arena_free(&self.arena);
    return status;
}

static double span_of(tw_range range) {
    return fmax((double)range.high - (double)range.low, 0);
}

/* Without the octaves at either end that hold only the outlying share. */
static tw_range bulk_of(const tw_octaves *octaves) {
    double total = 0;
    for (size_t i = 0; i < TW_OCTAVES; i++)
        total += octaves->counts[i];
    tw_range bulk = {INFINITY, -INFINITY};
    double below = 0;
    for (size_t i = 0; i < TW_OCTAVES; below += octaves->counts[i++]) {
        if (below + octaves->counts[i] > outlying_share * total &&
            total - below > outlying_share * total)
            bulk =
                (tw_range){fminf(bulk.low, octaves->lows[i]), fmaxf(bulk.high, octaves->highs[i])};
    }
    return bulk;
}

double tw_ranges_span(const tw_image_ranges *ranges) {
    double span = span_of(span_of(ranges->shared) > 0 ? ranges->shared : ranges->all);
    double bulk = span_of(bulk_of(&ranges->octaves));
    return bulk > 0 && span > outlying_widening * bulk ? bulk : span;
}
