/* From the scores on the tiles of a grid to a list of corners at the leader. */
#ifndef TW_APP_IMAGE_RANKS_CORNERS_H
#define TW_APP_IMAGE_RANKS_CORNERS_H

#include "app/image/ranks/grid.h"

/* `scores` holds the tile and one pixel around it. `whole` is the leader's pipeline for the whole
 * image, which ends in `step`, and gets the list. All ranks call it, and get the same status. */
twite_status tw_choose_corners(const tw_grid *grid, const tw_patch *scores,
                               const twite_image_step *step, twite_pipeline *whole);

#endif
