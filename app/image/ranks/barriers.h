/* The steps that need the whole image, across the tiles of a grid: hysteresis, the choice of
 * corners, and the FFT filters. */
#ifndef TW_APP_IMAGE_RANKS_BARRIERS_H
#define TW_APP_IMAGE_RANKS_BARRIERS_H

#include "app/image/ranks/grid.h"
#include "image/barriers/fourier.h"
#include "image/barriers/line_filter.h"

/* Canny's hysteresis. The planes of `pipeline` are open. They cover `area`, and are right for the
 * tile and one pixel around it. Afterwards the tile's strong pixels are those of the whole image.
 * All ranks call it, those with an empty tile with NULL. */
void tw_link_edges(const tw_grid *grid, twite_pipeline *pipeline, tw_rectangle area);

/* `scores` holds the tile and one pixel around it. `whole` is the leader's pipeline for the whole
 * image, which ends in `step`, and gets the list. All ranks call it, and get the same status. */
twite_status tw_choose_corners(const tw_grid *grid, const tw_patch *scores,
                               const twite_image_step *step, twite_pipeline *whole);

/* An FFT filter. All zeros can be closed. It must stay in place. */
typedef struct tw_stripes {
    const tw_grid *grid;
    size_t lines; /* In a strip. */
    tw_patch source, result;
    twite_pipeline *pipeline; /* NULL for an empty stripe. */
    tw_fourier_peers peers;

    tw_line_filter down;
    tw_scratch scratch;
    float *column_strip;
    /* For each rank, in floats: its part of that strip, and the part of its strip that is here. */
    int *gathered_counts, *gathered_places, *spread_counts, *spread_places;
    tw_arena arena;
} tw_stripes;

/* `options` are those for the whole image, with the filter as their one step. Adds the bytes that
 * it will take to `*memory`. */
twite_status tw_stripes_open(tw_stripes *self, const tw_grid *grid, twite_pipeline_options options,
                             size_t *memory);
void tw_stripes_close(tw_stripes *self);

/* From tiles to tiles. All ranks call it. */
void tw_stripes_filter(tw_stripes *self, const tw_patch *source, const tw_patch *target);

#endif
