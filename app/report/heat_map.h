/* A table of values as colours, with a colour bar to its right. */
#ifndef TW_APP_REPORT_HEAT_MAP_H
#define TW_APP_REPORT_HEAT_MAP_H

#include "app/report/axes.h"

typedef struct tw_heat_map {
    size_t rows, columns;                                          /* Row 0 is at the top. */
    double (*value)(const void *table, size_t row, size_t column); /* NaN is drawn grey. */
    const void *table;
    double widest_range; /* Values further below the highest get the darkest colour. */
    const char *label;
    /* The values are in standard deviations of noise. Its colours are then dark, and the brightest
     * come soon enough for a weak signal to show beside a strong one. */
    bool is_noise;
} tw_heat_map;

void tw_draw_heat_map(cairo_t *cairo, tw_box box, const tw_heat_map *map);

#endif
