/* Gaussians of any width, and the corner measures: windows that go down, then along. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "image/kernels/separable.h"
#include "image/stages/stages.h"
#include "image/stages/window.h"

typedef struct separable {
    tw_window_stage window;
    tw_separable_pair kernels;
    tw_separable_span span; /* What all rows share. */
    size_t sum_bytes, planes;
    size_t margin_bytes; /* On either side of a plane's sums. */
} separable;

static inline void mirror_ends(char *sums, size_t width, size_t reach, size_t bytes) {
    for (size_t i = 1; i <= reach; i++) {
        memcpy(sums - i * bytes, sums + tw_mirror(-(ptrdiff_t)i, width) * bytes, bytes);
        memcpy(sums + (width - 1 + i) * bytes,
               sums + tw_mirror((ptrdiff_t)(width - 1 + i), width) * bytes, bytes);
    }
}

static void make(const tw_window_stage *window, const char *const *rows, char *scratch,
                 const tw_row_task *task) {
    const separable *self = (const separable *)window;
    tw_image_size size = window->stage.size;
    tw_separable_span span = self->span;
    span.rows = rows;
    span.sums = scratch + self->margin_bytes;
    span.count = tw_padded_width(size);
    self->kernels.down(&span);
    for (size_t i = 0; i < self->planes; i++) {
        if (self->sum_bytes == sizeof(float))
            mirror_ends(span.sums + i * span.plane_bytes, size.width, span.taps / 2, sizeof(float));
        else
            mirror_ends(span.sums, size.width, span.taps / 2, sizeof(int16_t));
    }
    span.count = size.last_block;
    span.result = task->result;
    self->kernels.along(&span);
    span.first = size.last_block;
    span.count = TW_BLOCK;
    span.result = task->last_block;
    self->kernels.along(&span);
}

static twite_status add(tw_image_plan *plan, separable given, size_t source_bytes,
                        twite_pixel_type type) {
    separable *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = given;
    size_t reach = self->span.taps / 2;
    self->margin_bytes = tw_round_up((reach + 1) * self->sum_bytes, TW_CACHE_LINE);
    self->span.plane_bytes = tw_padded_width(plan->size) * self->sum_bytes + 2 * self->margin_bytes;
    self->window = (tw_window_stage){{reach, .pixel_bytes = tw_pixel_bytes(type)},
                                     make,
                                     source_bytes,
                                     .scratch_bytes = self->planes * self->span.plane_bytes};
    tw_plan_window(plan, &self->window, type);
    return TWITE_OK;
}

static double bell(size_t distance, double sigma) {
    return distance ? exp(-0.5 * (double)(distance * distance) / (sigma * sigma)) : 1;
}

/* OpenCV's rule: from the outermost inwards, each passes what its rounding left to the next. */
static void round_weights(uint16_t *weights, size_t reach, double sigma, double total) {
    double rest = 0;
    weights[reach] = 256;
    for (size_t i = 0; i < reach; i++) {
        rest += 256 * bell(reach - i, sigma) / total;
        weights[i] = weights[2 * reach - i] = (uint16_t)fabs(rint(rest));
        weights[reach] = (uint16_t)(weights[reach] - 2 * weights[i]);
        rest -= weights[i];
    }
}

twite_status tw_plan_wide_gaussian(tw_image_plan *plan, double sigma) {
    bool bytes = plan->type == TWITE_PIXEL_U8;
    size_t reach = (size_t)rint((bytes ? 6 : 8) * sigma + 1) / 2;
    double total = 1;
    for (size_t distance = reach; distance > 0; distance--)
        total += 2 * bell(distance, sigma);
    const tw_separable_kernels *kernels = tw_separable_kernels_for(plan->isa);
    separable blur = {.kernels = bytes ? kernels->blur_bytes : kernels->blur_floats,
                      .sum_bytes = bytes ? sizeof(int16_t) : sizeof(float),
                      .planes = 1};
    void *weights = tw_plan_array(plan, 2 * reach + 2, blur.sum_bytes);
    if (!weights)
        return TWITE_ERROR_MEMORY;
    if (bytes)
        round_weights(weights, reach, sigma, total);
    for (; bytes && *(uint16_t *)weights == 0; reach--)
        weights = (uint16_t *)weights + 1;
    for (size_t i = 0; i <= 2 * reach && !bytes; i++)
        ((float *)weights)[i] = (float)(bell(i < reach ? reach - i : i - reach, sigma) / total);
    blur.span = (tw_separable_span){2 * reach + 1, .weights = weights};
    return add(plan, blur, tw_pixel_bytes(plan->type), plan->type);
}

static double full_scale(twite_pixel_type type) {
    return type == TWITE_PIXEL_U8    ? UINT8_MAX
           : type == TWITE_PIXEL_U16 ? UINT16_MAX
           : type == TWITE_PIXEL_I16 ? INT16_MAX
                                     : 1;
}

twite_status tw_plan_corner_measure(tw_image_plan *plan, const twite_image_step *step) {
    size_t block = step->block;
    double scale = 1 / (4 * (double)block * full_scale(plan->type));
    TW_TRY(tw_plan_rolling(plan, TW_ROLLING_GRADIENTS, (float)scale, TWITE_PIXEL_DEFAULT));
    float *weights = tw_plan_array(plan, block, sizeof *weights);
    if (!weights)
        return TWITE_ERROR_MEMORY;
    double binomial = ldexp((double)block, 1 - (int)block);
    for (size_t i = 0; i < block; i++) {
        weights[i] = step->gaussian_window ? (float)binomial : 1;
        binomial *= (double)(block - 1 - i) / (double)(i + 1);
    }
    const tw_separable_kernels *kernels = tw_separable_kernels_for(plan->isa);
    tw_tensor_window window =
        block == 3 && !step->gaussian_window ? TW_TENSOR_BOX_3 : TW_TENSOR_ANY;
    bool determinant = step->measure == TWITE_CORNER_DETERMINANT;
    separable measure = {
        .kernels = {kernels->tensor[window],
                    kernels->measure[window][determinant ? TWITE_CORNER_HARRIS : step->measure]},
        .span = {block, weights, .k = determinant ? 0 : (float)step->k},
        .sum_bytes = sizeof(float),
        .planes = 3};
    return add(plan, measure, 2 * sizeof(float), TWITE_PIXEL_F32);
}
