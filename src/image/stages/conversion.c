/* Converts pixels, by way of floats. */
#include <string.h>

#include "image/kernels/pointwise.h"
#include "image/stages/stages.h"

typedef struct conversion {
    tw_stage stage;
    tw_convert_pixels_fn *kernel;
    size_t source_bytes;
} conversion;

static void give(const tw_stage *stage, char *last_block, const tw_row_task *task) {
    const conversion *self = (const conversion *)stage;
    size_t most = stage->size.last_block;
    self->kernel(task->newest, most, task->result);
    memcpy(last_block, task->newest + most * self->source_bytes,
           (stage->size.width - most) * self->source_bytes);
    self->kernel(last_block, TW_BLOCK, task->last_block);
}

static twite_status add(tw_image_plan *plan, tw_convert_pixels_fn *kernel, twite_pixel_type type) {
    conversion *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = (conversion){{.pixel_bytes = tw_pixel_bytes(type),
                          .state_bytes = TW_BLOCK * sizeof(float),
                          .give = give},
                         kernel,
                         tw_pixel_bytes(plan->type)};
    tw_plan_stage(plan, &self->stage, type);
    return TWITE_OK;
}

twite_status tw_plan_conversion(tw_image_plan *plan, twite_pixel_type type) {
    const tw_pointwise_kernels *kernels = tw_pointwise_kernels_for(plan->isa);
    twite_status status = TWITE_OK;
    if (plan->type != type && plan->type != TWITE_PIXEL_F32)
        status = add(plan, kernels->to_floats[plan->type], TWITE_PIXEL_F32);
    return status != TWITE_OK || plan->type == type ? status
                                                    : add(plan, kernels->from_floats[type], type);
}
