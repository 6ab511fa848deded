#include "app/image/range.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/median.h"

enum { STRIP_BYTES = 128 << 10 };

/* So small a share of the pixels is left out at either end, if it widens the span so many times. */
static const double outlying_share = 2e-4;
static const double outlying_widening = 4;

/* A scene that has less of the span than this share has lost its edges and corners. */
static const double drowned_share = 1.0 / 8;

/* In a smaller image, even one pixel is no small part. */
enum { LEAST_PIXELS = 1024 };

/* The second pixel of a pair is PAIR_STEP further right and down. */
enum { PAIRS_IN_ROW = 16, PAIR_STEP = 3 };

/* These are multiples of the distance between the quartiles. The scene reaches so far beyond them,
 * and a pair that differs by so little is calm, or by so much lies across an edge. */
static const double reach = 2, calm_step = 0.25, edge_step = 0.625;

/* Noise has too few calm pairs, and a sloping ground or a star's halo has too few edges. */
static const double least_inside = 0.9, least_calm = 0.7, least_edges = 0.01;

static const tw_range no_range = {INFINITY, -INFINITY};

typedef struct survey {
    tw_image_ranges *ranges;
    bool counts_octaves;
    size_t rows;   /* That it has seen. */
    float *values; /* The last two of them, each with a pixel of NaN before it and after it. */
    tw_arena arena;
} survey;

/* The channels of colour share one range. */
static size_t channels_of(const twite_image *view) {
    return tw_max((size_t)view->pixel_stride / tw_pixel_bytes(view->type), 1);
}

static size_t numbers_in_row(const twite_image *view) {
    return view->width * channels_of(view);
}

void tw_sample_start(tw_image_sample *self, tw_image_shape shape) {
    self->shape = shape;
    for (size_t i = 0; i < TW_SAMPLE_PAIRS; i++)
        self->pixels[i][0] = self->pixels[i][1] = -INFINITY;
}

/* Steps of the golden ratio cover a line evenly, and fall in with no pattern's period. */
static size_t place_of(size_t number, size_t length) {
    return (size_t)((uint64_t)(uint32_t)(number * 0x9E3779B9U) * length >> 32);
}

static void take_row(tw_image_sample *self, size_t first, size_t side, const char *row,
                     tw_rectangle area) {
    twite_pixel_type type = self->shape.type;
    size_t channels = self->shape.channels;
    for (size_t i = first; i < first + PAIRS_IN_ROW; i++) {
        size_t x = place_of(i, self->shape.width) + side * PAIR_STEP;
        float value = NAN;
        if (x >= area.x && x - area.x < area.width)
            tw_npy_convert(row + ((x - area.x) * channels + i % channels) * tw_pixel_bytes(type),
                           tw_pixel_number(type), 1, &value, tw_pixel_number(TWITE_PIXEL_F32));
        if (isfinite(value))
            self->pixels[i][side] = value;
    }
}

void tw_sample_take(tw_image_sample *self, const twite_image *part, size_t left, size_t top) {
    for (size_t first = 0; first < TW_SAMPLE_PAIRS; first += PAIRS_IN_ROW) {
        for (size_t side = 0; side < 2; side++) {
            size_t y = place_of(first / PAIRS_IN_ROW, self->shape.height) + side * PAIR_STEP;
            if (y >= top && y - top < part->height)
                take_row(self, first, side, tw_view_row(part, y - top),
                         (tw_rectangle){left, top, part->width, part->height});
        }
    }
}

static bool shows_scene(const tw_image_sample *self, tw_range range, double spread) {
    double pairs = 0;
    double calm = 0;
    double edges = 0;
    for (size_t i = 0; i < TW_SAMPLE_PAIRS; i++) {
        const float *pair = self->pixels[i];
        if (fminf(pair[0], pair[1]) < range.low || fmaxf(pair[0], pair[1]) > range.high)
            continue;
        double step = fabs((double)pair[0] - (double)pair[1]);
        pairs++;
        calm += step <= calm_step * spread;
        edges += step > edge_step * spread;
    }
    return pairs > 0 && calm >= least_calm * pairs && edges >= least_edges * pairs;
}

/* The range of the pixels that are near the middle half of all values. It is empty unless they are
 * nearly all, and show a scene: small objects on a ground of noise are themselves the picture. */
static tw_range scene_of(const tw_image_sample *self) {
    double sorted[TW_SAMPLE_PAIRS];
    size_t count = 0;
    for (size_t i = 0; i < TW_SAMPLE_PAIRS; i++) {
        if (isfinite(self->pixels[i][0]))
            sorted[count++] = self->pixels[i][0];
    }
    if (count == 0)
        return no_range;
    qsort(sorted, count, sizeof *sorted, tw_by_value);
    size_t first = count / 4;
    size_t last = count - 1 - first;
    double spread = sorted[last] - sorted[first];
    double lowest = sorted[first] - reach * spread;
    double highest = sorted[last] + reach * spread;
    while (first > 0 && sorted[first - 1] >= lowest)
        first--;
    while (last + 1 < count && sorted[last + 1] <= highest)
        last++;
    tw_range range = {(float)sorted[first], (float)sorted[last]};
    bool nearly_all = (double)(last + 1 - first) >= least_inside * (double)count;
    return spread > 0 && nearly_all && shows_scene(self, range, spread) ? range : no_range;
}

static void make_empty(tw_image_ranges *self) {
    self->finite = self->all = self->shared = no_range;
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
    if (isfinite(value))
        self->finite = (tw_range){fminf(self->finite.low, value), fmaxf(self->finite.high, value)};
    if (!is_present(value))
        return;
    self->all = (tw_range){fminf(self->all.low, value), fmaxf(self->all.high, value)};
    for (size_t i = 0; i < 4; i++) {
        if (is_present(neighbours[i]))
            self->shared = (tw_range){fminf(self->shared.low, fmaxf(value, neighbours[i])),
                                      fmaxf(self->shared.high, fminf(value, neighbours[i]))};
    }
}

/* Each pair of neighbours is seen once, from the later of the two. A pixel inside the shared range
 * can widen no range. */
static void add_row(tw_image_ranges *self, const float *above, const float *row, size_t count,
                    size_t step) {
    int widens = 0; /* Few rows do, and this loop is one that compilers turn into vectors. */
    for (size_t x = step; x < step + count; x++)
        widens |= (row[x] < self->shared.low) | (row[x] > self->shared.high);
    for (size_t x = step; widens && x < step + count; x++) {
        if (row[x] < self->shared.low || row[x] > self->shared.high)
            add_pixel(self, row[x],
                      (const float[]){row[x - step], above[x - step], above[x], above[x + step]});
    }
}

/* Whether the strip is of uint16 pixels that all lie in the range. This spares their conversion. */
static bool lies_within(const twite_image *strip, tw_range range) {
    if (strip->type != TWITE_PIXEL_U16 || range.low > range.high)
        return false;
    uint16_t low = (uint16_t)range.low;
    uint16_t span = (uint16_t)(range.high - range.low);
    uint16_t beyond = 0;
    size_t count = numbers_in_row(strip);
    for (size_t y = 0; y < strip->height; y++) {
        const uint16_t *row = (const void *)tw_view_row(strip, y);
        for (size_t x = 0; x < count; x++)
            beyond |= (uint16_t)(row[x] - low) > span;
    }
    return !beyond;
}

static twite_status add_strip(survey *self, const twite_image *strip) {
    size_t step = channels_of(strip);
    size_t count = numbers_in_row(strip);
    size_t pitch = count + 2 * step;
    if (!self->values) {
        self->values = tw_arena_array(&self->arena, 2 * pitch, sizeof(float));
        if (!self->values)
            return TWITE_ERROR_MEMORY;
        for (size_t i = 0; i < 2 * pitch; i++)
            self->values[i] = NAN;
    }
    /* The last row is never skipped, since the next strip has neighbours in it. */
    bool skips = !self->counts_octaves && lies_within(strip, self->ranges->shared);
    size_t first = skips ? strip->height - 1 : 0;
    self->rows += first;
    for (size_t y = first; y < strip->height; y++, self->rows++) {
        float *row = self->values + self->rows % 2 * pitch;
        tw_npy_convert(tw_view_row(strip, y), tw_pixel_number(strip->type), count, row + step,
                       tw_pixel_number(TWITE_PIXEL_F32));
        add_row(self->ranges, self->values + (self->rows + 1) % 2 * pitch, row, count, step);
        for (size_t x = step; self->counts_octaves && x < step + count; x++) {
            if (is_present(row[x]))
                count_pixel(&self->ranges->octaves, row[x]);
        }
    }
    return TWITE_OK;
}

static twite_status read_strips(survey *self, tw_image_reader *reader) {
    tw_image_shape shape = reader->shape;
    size_t row_bytes = tw_row_bytes(shape);
    size_t most_rows = tw_clamp(STRIP_BYTES / row_bytes, 1, shape.height);
    twite_image strip = {tw_arena_array(&self->arena, most_rows, row_bytes), shape.width,
                         .type = shape.type, .row_stride = (ptrdiff_t)row_bytes,
                         .pixel_stride = (ptrdiff_t)tw_whole_pixel_bytes(shape)};
    if (!strip.pixels)
        return TWITE_ERROR_MEMORY;
    while (reader->row < shape.height) {
        strip.height = tw_min(most_rows, shape.height - reader->row);
        TW_TRY(tw_image_read(reader, strip.pixels, strip.height));
        tw_sample_take(&self->ranges->sample, &strip, 0, self->rows);
        TW_TRY(add_strip(self, &strip));
    }
    return TWITE_OK;
}

twite_status tw_ranges_of_reader(tw_image_reader *reader, bool for_span, tw_image_ranges *ranges) {
    make_empty(ranges);
    tw_sample_start(&ranges->sample, reader->shape);
    TW_TRY(tw_image_allow_rewind(reader));
    survey self = {ranges, .counts_octaves = for_span};
    twite_status status = read_strips(&self, reader);
    tw_arena_free(&self.arena);
    TW_TRY(status);
    return tw_image_rewind(reader);
}

twite_status tw_ranges_of_view(const twite_image *view, tw_image_ranges *ranges) {
    make_empty(ranges);
    survey self = {ranges, .counts_octaves = true};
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
    tw_range bulk = no_range;
    double below = 0;
    for (size_t i = 0; i < TW_OCTAVES; below += octaves->counts[i++]) {
        if (below + octaves->counts[i] > outlying_share * total &&
            total - below > outlying_share * total)
            bulk =
                (tw_range){fminf(bulk.low, octaves->lows[i]), fmaxf(bulk.high, octaves->highs[i])};
    }
    return bulk;
}

static tw_range without_lone_pixels(const tw_image_ranges *ranges) {
    return span_of(ranges->shared) > 0 ? ranges->shared : ranges->all;
}

double tw_ranges_span(const tw_image_ranges *ranges) {
    double span = span_of(without_lone_pixels(ranges));
    double bulk = span_of(bulk_of(&ranges->octaves));
    return bulk > 0 && span > outlying_widening * bulk ? bulk : span;
}

static bool is_drowned(const tw_image_ranges *ranges, tw_range part, double span) {
    tw_image_shape shape = ranges->sample.shape;
    return (uint64_t)shape.width * shape.height >= LEAST_PIXELS && span_of(part) > 0 &&
           span_of(part) < drowned_share * span;
}

double tw_ranges_scene_span(const tw_image_ranges *ranges) {
    double span = tw_ranges_span(ranges);
    tw_range scene = scene_of(&ranges->sample);
    return is_drowned(ranges, scene, span) ? span_of(scene) : span;
}

tw_range tw_ranges_limits(const tw_image_ranges *ranges) {
    tw_range limits = without_lone_pixels(ranges);
    tw_range scene = scene_of(&ranges->sample);
    if (is_drowned(ranges, scene, span_of(limits)))
        return scene;
    return is_drowned(ranges, limits, span_of(ranges->finite)) ? limits : no_range;
}

static float clip(float value, tw_range limits) {
    return value < limits.low ? limits.low : value > limits.high ? limits.high : value;
}

void tw_clip_view(const twite_image *view, tw_range limits) {
    for (size_t y = 0; y < view->height && limits.low < limits.high; y++) {
        void *row = tw_view_row(view, y);
        for (size_t x = 0, count = numbers_in_row(view); x < count; x++) {
            if (view->type == TWITE_PIXEL_U16)
                ((uint16_t *)row)[x] = (uint16_t)clip(((uint16_t *)row)[x], limits);
            else if (view->type == TWITE_PIXEL_I16)
                ((int16_t *)row)[x] = (int16_t)clip(((int16_t *)row)[x], limits);
            else if (view->type == TWITE_PIXEL_F32 && isfinite(((float *)row)[x]))
                ((float *)row)[x] = clip(((float *)row)[x], limits);
        }
    }
}
