#include "app/report/heat_map.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/integer.h"

/* Lightness rises all the way, so the order survives greyscale and colour blindness. */
static const tw_colour stops[] = {{0.04, 0.03, 0.16}, {0.23, 0.16, 0.55}, {0.66, 0.21, 0.52},
                                  {0.95, 0.48, 0.22}, {0.99, 0.82, 0.28}, {1, 1, 0.85}};

/* The darkest colour is for the value that this share of cells lie below. Noise has rare deep dips,
 * which would otherwise take most of the colours. */
static const double dark_share = 0.05;

static uint32_t mix(double from, double to, double share) {
    return (uint32_t)lround(255 * (from + (to - from) * share));
}

static uint32_t pixel_of(double share) {
    if (isnan(share))
        return 0xA0A0A0;
    size_t last = TW_COUNT(stops) - 1;
    double place = fmin(fmax(share, 0), 1) * (double)last;
    size_t index = tw_min((size_t)place, last - 1);
    tw_colour a = stops[index];
    tw_colour b = stops[index + 1];
    place -= (double)index;
    return mix(a.red, b.red, place) << 16 | mix(a.green, b.green, place) << 8 |
           mix(a.blue, b.blue, place);
}

static size_t cells_below(const tw_heat_map *map, double level) {
    size_t count = 0;
    for (size_t i = 0; i < map->rows * map->columns; i++)
        count += map->value(map->table, i / map->columns, i % map->columns) < level;
    return count;
}

/* The brightest colour is for 4 standard deviations, or for what 1% of the cells lie above. */
static tw_axis noise_axis(const tw_heat_map *map) {
    tw_axis axis = {.from = -1.5, .to = 4};
    double cells = (double)cells_below(map, INFINITY);
    while (axis.to < 1e12 && (double)cells_below(map, axis.to) < 0.99 * cells)
        axis.to *= 1.5;
    snprintf(axis.label, sizeof axis.label, "%s", map->label);
    return axis;
}

static tw_axis colour_axis(const tw_heat_map *map) {
    double low = INFINITY;
    double high = -(double)INFINITY;
    for (size_t i = 0; i < map->rows * map->columns; i++) {
        double value = map->value(map->table, i / map->columns, i % map->columns);
        low = isfinite(value) ? fmin(low, value) : low;
        high = isfinite(value) ? fmax(high, value) : high;
    }
    if (low > high)
        low = high = 0;
    low = fmax(low, high - map->widest_range);
    double dark_cells = dark_share * (double)cells_below(map, INFINITY);
    double step = high - low;
    for (int halving = 0; halving < 8; halving++) {
        step /= 2;
        if ((double)cells_below(map, low + step) <= dark_cells)
            low += step;
    }
    tw_axis axis = {.from = fmin(low, high - 1), .to = high};
    snprintf(axis.label, sizeof axis.label, "%s", map->label);
    return axis;
}

/* Scaled here, pixel by pixel, since viewers of SVG and PDF would blur a smaller image. */
static void paint(cairo_t *cairo, tw_box box, const tw_heat_map *map, const tw_axis *colours) {
    size_t width = (size_t)box.width;
    size_t height = (size_t)box.height;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    unsigned char *line = cairo_image_surface_get_data(image);
    for (size_t y = 0; line && y < height; y++, line += cairo_image_surface_get_stride(image)) {
        for (size_t x = 0; x < width; x++) {
            double value = map->value(map->table, y * map->rows / height, x * map->columns / width);
            uint32_t pixel = pixel_of(tw_axis_share(colours, value));
            memcpy(line + x * sizeof pixel, &pixel, sizeof pixel);
        }
    }
    cairo_surface_mark_dirty(image);
    cairo_set_source_surface(cairo, image, box.left, box.top);
    cairo_paint(cairo);
    cairo_surface_destroy(image);
    tw_draw_frame(cairo, box);
}

enum { BAR_STEPS = 256 };

static double bar_value(const void *colours, size_t row, size_t column) {
    (void)column;
    const tw_axis *axis = colours;
    return axis->to + (axis->from - axis->to) * ((double)row + 0.5) / BAR_STEPS;
}

void tw_draw_heat_map(cairo_t *cairo, tw_box box, const tw_heat_map *map) {
    tw_axis colours = map->is_noise ? noise_axis(map) : colour_axis(map);
    tw_box bar = {box.left + box.width + 14, box.top, 14, box.height};
    paint(cairo, box, map, &colours);
    paint(cairo, bar, &(tw_heat_map){BAR_STEPS, 1, bar_value, .table = &colours}, &colours);
    tw_draw_axis(cairo, bar, &colours, TW_SIDE_RIGHT, false);
}
