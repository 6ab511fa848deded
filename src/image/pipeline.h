/* A pipeline's insides, for programs that share an image among several pipelines. */
#ifndef TW_IMAGE_PIPELINE_H
#define TW_IMAGE_PIPELINE_H

#include "image/plan.h"

const tw_image_plan *tw_pipeline_plan(const twite_pipeline *pipeline);

/* Closes the planes of Canny, and spares the first pull its search: nothing is left to link. */
void tw_pipeline_end_linking(twite_pipeline *pipeline);

/* Once the watch gives up, the steps make no more rows. The calls still succeed, and their results
 * are worthless. */
void tw_pipeline_watch(twite_pipeline *pipeline, tw_watch watch);

#endif
