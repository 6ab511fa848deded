/* Canny's hysteresis across the tiles of a grid. */
#ifndef TW_APP_IMAGE_RANKS_EDGES_H
#define TW_APP_IMAGE_RANKS_EDGES_H

#include "app/image/ranks/grid.h"

/* The planes of `pipeline` are open. They cover `area`, and are right for the tile and one pixel
 * around it. Afterwards the tile's strong pixels are those of the whole image. All ranks call it,
 * those with an empty tile with NULL. */
void tw_link_edges(const tw_grid *grid, twite_pipeline *pipeline, tw_rectangle area);

#endif
