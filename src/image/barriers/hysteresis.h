/* Canny's hysteresis: on bit planes, makes strong every weak pixel that is joined to a strong one.
 */
#ifndef TW_IMAGE_BARRIERS_HYSTERESIS_H
#define TW_IMAGE_BARRIERS_HYSTERESIS_H

#include "image/plan.h"

typedef struct tw_hysteresis tw_hysteresis;

/* From rows of edges to U8. Sets plan->hysteresis. */
twite_status tw_plan_hysteresis(tw_image_plan *plan);

twite_edge_planes tw_hysteresis_planes(const tw_hysteresis *self);

/* From the strong pixels in a rectangle of the image. */
void tw_hysteresis_link(tw_hysteresis *self, tw_rectangle seeds, const tw_scratch *team);

#endif
