/* From scores to a list of corners, by the rules of OpenCV's goodFeaturesToTrack. */
#ifndef TW_IMAGE_BARRIERS_CORNERS_H
#define TW_IMAGE_BARRIERS_CORNERS_H

#include "image/plan.h"

typedef struct tw_corners tw_corners;

/* `step` has its defaults filled in. Sets plan->corners. */
twite_status tw_plan_corners(tw_image_plan *plan, const twite_image_step *step);

/* A corner scores above this. */
static inline float tw_corner_floor(float peak, double quality) {
    return (float)((double)peak * quality);
}

/* In place of the barrier's own work: makes the list from maxima above the floor, in any order. */
twite_status tw_corners_choose(tw_corners *self, const twite_corner *candidates, size_t count);

/* The view has its strides, or is all zeros for no mask. */
void tw_corners_mask(tw_corners *self, twite_image mask);

/* Once the barrier has finished. */
const twite_corner *tw_corners_list(const tw_corners *self, size_t *count);

#endif
