#include "app/image/scene.h"

#include <math.h>
#include <stdlib.h>

#include "core/median.h"
#include "image/view.h"

/* The second pixel of a pair is PAIR_STEP further right and down. */
enum { PAIRS_IN_ROW = 16, PAIR_STEP = 3 };

/* These are multiples of the distance between the quartiles. The scene reaches so far beyond them,
 * and a pair that differs by so little is calm, or by so much lies across an edge. */
static const double reach = 2, calm_step = 0.25, edge_step = 0.625;

/* Noise has too few calm pairs, and a sloping ground or a star's halo has too few edges. */
static const double least_inside = 0.9, least_calm = 0.7, least_edges = 0.01;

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
    for (size_t i = first; i < first + PAIRS_IN_ROW; i++) {
        size_t x = place_of(i, self->shape.width) + side * PAIR_STEP;
        float value = NAN;
        if (x >= area.x && x - area.x < area.width)
            tw_npy_convert(row + (x - area.x) * tw_pixel_bytes(type), tw_pixel_number(type), 1,
                           &value, tw_pixel_number(TWITE_PIXEL_F32));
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

tw_range tw_sample_scene(const tw_image_sample *self) {
    const tw_range none = {INFINITY, -INFINITY};
    double sorted[TW_SAMPLE_PAIRS];
    size_t count = 0;
    for (size_t i = 0; i < TW_SAMPLE_PAIRS; i++) {
        if (isfinite(self->pixels[i][0]))
            sorted[count++] = self->pixels[i][0];
    }
    if (count == 0)
        return none;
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
    return spread > 0 && nearly_all && shows_scene(self, range, spread) ? range : none;
}
