/* Each of these appends stages to a plan, and converts the rows so far if its kernels need that. */
#ifndef TW_IMAGE_STAGES_STAGES_H
#define TW_IMAGE_STAGES_STAGES_H

#include "image/kernels/rolling.h"
#include "image/plan.h"

twite_status tw_plan_conversion(tw_image_plan *plan, twite_pixel_type type);

/* The result is called `type`. */
twite_status tw_plan_rolling(tw_image_plan *plan, tw_rolling_operator kind, float scale,
                             twite_pixel_type type);

/* For a sigma above 0, on U8 or F32. */
twite_status tw_plan_wide_gaussian(tw_image_plan *plan, double sigma);

/* `step` has its defaults filled in. */
twite_status tw_plan_corner_measure(tw_image_plan *plan, const twite_image_step *step);

/* Canny up to its rows of edges. */
twite_status tw_plan_thinning(tw_image_plan *plan, const twite_image_step *step);

/* From rows of edges to U8. */
twite_status tw_plan_one_hop(tw_image_plan *plan);

#endif
