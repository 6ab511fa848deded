/* From scores to a list of corners, by the rules of OpenCV's goodFeaturesToTrack. */
#ifndef TW_IMAGE_BARRIERS_CORNERS_H
#define TW_IMAGE_BARRIERS_CORNERS_H

#include "image/plan.h"

typedef struct tw_corners tw_corners;

/* `step` has its defaults filled in. Sets plan->corners. */
twite_status tw_plan_corners(tw_image_plan *plan, const twite_image_step *step);

/* Once the barrier has finished. */
const twite_corner *tw_corners_list(const tw_corners *self, size_t *count);

#endif
