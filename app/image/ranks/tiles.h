/* Takes an image that lies in tiles through the steps of a pipeline, with that pipeline's bits.
 *
 * The steps are cut into legs where one needs the whole image. Within a leg, a rank runs the
 * library's pipeline on its tile and a halo as wide as all its steps reach, so it takes one
 * exchange. All ranks make each call, and get the same status.
 */
#ifndef TW_APP_IMAGE_RANKS_TILES_H
#define TW_APP_IMAGE_RANKS_TILES_H

#include "app/image/ranks/grid.h"

/* It must stay in place. */
typedef struct tw_tiles {
    tw_grid grid;
    tw_patch source; /* The caller fills its tile. */
    tw_patch result; /* Not for corners. */
    size_t threads;
    size_t memory; /* About the most bytes that this rank takes, by what has been made so far. */

    size_t patch_memory; /* The part of `memory` that is there before it is equipped. */
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS + 1];
    struct tw_leg *legs;
    size_t leg_count;
    tw_arena arena;
} tw_tiles;

/* Makes the patches, which take no memory until they are filled. Without `keeps_source`, a run may
 * overwrite that. It must be closed even on failure.
 */
twite_status tw_tiles_open(tw_tiles *self, tw_team *team, const twite_pipeline_options *options,
                           bool keeps_source);
void tw_tiles_close(tw_tiles *self);

/* Makes the pipelines, before the first run. */
twite_status tw_tiles_equip(tw_tiles *self);

/* Takes the thresholds and full scales of these steps, which are otherwise those that it was opened
 * with. Returns whether any has changed; it must then be equipped anew. */
bool tw_tiles_set_scales(tw_tiles *self, const twite_image_step *steps, size_t count);

/* An interrupt cuts it short, and may leave wrong pixels with no failure. */
twite_status tw_tiles_run(tw_tiles *self);

/* For the leader, after a run of steps that end in corners. */
const twite_corner *tw_tiles_corners(const tw_tiles *self, size_t *count);

#endif
