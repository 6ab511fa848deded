/* Each of these appends stages to a plan, and converts the rows so far if its kernels need that. */
#ifndef TW_IMAGE_STAGES_STAGES_H
#define TW_IMAGE_STAGES_STAGES_H

#include "image/kernels/rolling.h"
#include "image/kernels/separable.h"
#include "image/plan.h"

twite_status tw_plan_conversion(tw_image_plan *plan, twite_pixel_type type);

/* The result is called `type`. */
twite_status tw_plan_rolling(tw_image_plan *plan, tw_rolling_operator kind, float scale,
                             twite_pixel_type type);

/* Any Gaussian, on U8 or F32. `step` has its defaults filled in. */
twite_status tw_plan_separable_gaussian(tw_image_plan *plan, const twite_image_step *step);

/* The gradients of any channels and with any border, as F32. */
twite_status tw_plan_padded_gradient(tw_image_plan *plan, tw_gradient_result result,
                                     twite_border border);

/* `step` has its defaults filled in. */
twite_status tw_plan_corner_measure(tw_image_plan *plan, const twite_image_step *step);

/* Canny up to its rows of edges. */
twite_status tw_plan_thinning(tw_image_plan *plan, const twite_image_step *step);

/* From rows of edges to U8. */
twite_status tw_plan_one_hop(tw_image_plan *plan);

/* Makes a row with a kernel that goes straight from the span's rows to the result. */
static inline void tw_run_on_rows(tw_separable_fn *kernel, tw_separable_span span,
                                  tw_image_size size, const tw_row_task *task) {
    span.count = size.last_block;
    span.result = task->result;
    span.result_ahead = task->result_ahead;
    kernel(&span);
    span.first = span.count;
    span.count = TW_BLOCK;
    span.result = task->last_block;
    kernel(&span);
}

#endif
