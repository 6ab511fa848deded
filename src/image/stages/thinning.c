/* Canny's local stages: from pixels to rows of edges, and the linking of one hop. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "image/kernels/features.h"
#include "image/stages/stages.h"
#include "image/stages/window.h"

typedef struct edge_stage {
    tw_window_stage window;
    const tw_feature_kernels *kernels;
    int32_t low, high;
} edge_stage;

static void thin(const tw_window_stage *window, const char *const *rows,
                 char *scratch, // NOLINT(readability-non-const-parameter)
                 const tw_row_task *task) {
    (void)scratch;
    const edge_stage *self = (const edge_stage *)window;
    (window->source_bytes == sizeof(int16_t) ? self->kernels->thin_16 : self->kernels->thin_32)(
        rows, tw_padded_width(window->stage.size), self->low, self->high,
        (uint64_t *)(void *)task->result);
}

/* Past the edge, in the plane of odd pixels and in that of even ones. */
static void clear_planes(const tw_window_stage *window, char *row) {
    size_t width = window->stage.size.width;
    size_t plane_bytes = tw_padded_width(window->stage.size);
    for (size_t even = 0; even < 2 && width % TW_BLOCK != 0; even++) {
        size_t used = (width + even) / 2 * sizeof(int16_t);
        memset(row + even * plane_bytes + used, 0, plane_bytes - used);
    }
}

/* A power of two that keeps the squares of gradients near the threshold within float's range. */
static double scale_for(double threshold) {
    if (threshold == 0 || isinf(threshold))
        return 1;
    int exponent = ilogb(threshold);
    int shift = exponent < -40 ? -40 - exponent : exponent > 20 ? 20 - exponent : 0;
    return fmin(fmax(ldexp(1, shift), (double)FLT_MIN), 1 / (double)FLT_MIN);
}

/* In the format of the magnitudes, and rounded down, so that the same ones are above it. */
static int32_t encode_threshold(double threshold, bool from_bytes, bool l2) {
    threshold *= l2 ? threshold : 1;
    if (from_bytes)
        return 4 * (int32_t)fmin(threshold, (l2 ? INT32_MAX : INT16_MAX) / 4.0);
    float nearest = (float)fmin(threshold, (double)FLT_MAX);
    int32_t bits = 0;
    memcpy(&bits, &nearest, sizeof bits);
    return isinf(threshold) ? INT32_MAX : bits - ((double)nearest > threshold);
}

static edge_stage *create(tw_image_plan *plan, tw_window_fn *make, size_t source_bytes) {
    edge_stage *self = tw_plan_array(plan, 1, sizeof *self);
    if (self)
        *self = (edge_stage){{{.reach = 1}, make, source_bytes, .border = TWITE_BORDER_CONSTANT},
                             .kernels = tw_feature_kernels_for(plan->isa)};
    return self;
}

twite_status tw_plan_thinning(tw_image_plan *plan, const twite_image_step *step) {
    /* No magnitude of 0 survives thinning, so a negative threshold is as good as 0. */
    double low = fabs(fmax(fmin(step->low, step->high), 0));
    double high = fabs(fmax(fmax(step->low, step->high), 0));
    double scale = step->l2 && plan->type == TWITE_PIXEL_F32 ? scale_for(high) : 1;
    tw_rolling_operator kind = step->l2 ? TW_ROLLING_DIRECTED_L2 : TW_ROLLING_DIRECTED_L1;
    bool from_bytes = plan->type == TWITE_PIXEL_U8;
    TW_TRY(tw_plan_rolling(plan, kind, (float)scale, TWITE_PIXEL_DEFAULT));
    edge_stage *self = create(plan, thin, tw_rolling_result_bytes(kind, from_bytes));
    if (!self)
        return TWITE_ERROR_MEMORY;
    self->window.pad = from_bytes && !step->l2 ? clear_planes : NULL;
    self->low = encode_threshold(low * scale, from_bytes, step->l2);
    self->high = encode_threshold(high * scale, from_bytes, step->l2);
    tw_plan_window(plan, &self->window, TWITE_PIXEL_DEFAULT);
    return TWITE_OK;
}

static void hop(const tw_window_stage *window, const char *const *rows, char *scratch,
                const tw_row_task *task) {
    const edge_stage *self = (const edge_stage *)window;
    size_t last_block = window->stage.size.last_block;
    size_t words = tw_edge_words(window->stage.size.width);
    const uint64_t *row = (const void *)rows[1];
    uint64_t *edges = (void *)scratch;
    self->kernels->touch((const void *)rows[0], row, (const void *)rows[2], words, edges);
    for (size_t i = 0; i < words; i++)
        edges[i] |= row[tw_edge_plane_words(words) + i];
    self->kernels->expand(edges, last_block, task->result, task->result_ahead);
    self->kernels->expand(edges + last_block / TW_BLOCK, TW_BLOCK, task->last_block,
                          task->result_ahead);
}

twite_status tw_plan_one_hop(tw_image_plan *plan) {
    edge_stage *self = create(plan, hop, 0);
    if (!self)
        return TWITE_ERROR_MEMORY;
    self->window.stage.pixel_bytes = 1;
    self->window.scratch_bytes = tw_edge_row_bytes(plan->size.width);
    tw_plan_window(plan, &self->window, TWITE_PIXEL_U8);
    return TWITE_OK;
}
