/* Gaussians of any width, and the corner measures: windows that go down, then along. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "image/kernels/separable.h"
#include "image/stages/stages.h"
#include "image/stages/window.h"

/* A row is done in chunks, so that their sums stay in L1. */
enum { CHUNK_MARGINS = 8 };

typedef struct separable {
    tw_window_stage window;
    tw_separable_pair kernels;
    tw_separable_span span; /* What all rows share. */
    size_t sum_bytes, planes;
    size_t lanes;         /* Of the gradients' vectors, for a box of 3; otherwise 0. */
    size_t chunk, margin; /* In pixels, and whole blocks. The margin is more than the reach. */
} separable;

/* Gives the sums of `reach` pixels from `place` on, which are outside the image. `sums` are those
 * of pixel `x`. */
static void mirror_sums(const separable *self, char *sums, size_t x, ptrdiff_t place) {
    ptrdiff_t bytes = (ptrdiff_t)self->sum_bytes;
    for (size_t i = 0; i < self->window.stage.reach; i++, place++) {
        ptrdiff_t image = (ptrdiff_t)tw_mirror(place, self->window.stage.size.width);
        char *to = sums + (place - (ptrdiff_t)x) * bytes;
        const char *from = sums + (image - (ptrdiff_t)x) * bytes;
        if (bytes == sizeof(int16_t))
            memcpy(to, from, sizeof(int16_t));
        for (size_t k = 0; k < self->planes && bytes == sizeof(float); k++)
            memcpy(to + k * self->span.plane_bytes, from + k * self->span.plane_bytes,
                   sizeof(float));
    }
}

/* Makes the sums of the chunk at `x`, and of its margins. Those that it shares with the chunk
 * before are moved. */
static void sum_chunk(const separable *self, tw_separable_span span, size_t x) {
    tw_image_size size = self->window.stage.size;
    size_t reach = self->window.stage.reach;
    char *sums = span.sums;
    for (size_t i = 0; i < self->planes && x > 0; i++) {
        char *start = sums + i * span.plane_bytes - self->margin * self->sum_bytes;
        memcpy(start, start + self->chunk * self->sum_bytes, 2 * self->margin * self->sum_bytes);
    }
    size_t end = tw_min(x + self->chunk + self->margin, tw_padded_width(size));
    span.first = x ? tw_min(x + self->margin, end) : 0;
    span.count = end - span.first;
    span.sums += (span.first - x) * self->sum_bytes;
    self->kernels.down(&span);
    if (x == 0)
        mirror_sums(self, sums, x, -(ptrdiff_t)reach);
    if (x + self->chunk + reach > size.width)
        mirror_sums(self, sums, x, (ptrdiff_t)size.width);
}

static void make(const tw_window_stage *window, const char *const *rows, char *scratch,
                 const tw_row_task *task) {
    const separable *self = (const separable *)window;
    size_t last_block = window->stage.size.last_block;
    tw_separable_span span = self->span;
    span.rows = rows;
    span.newest = task->newest ? task->newest : rows[0];
    span.source_ahead = task->source_ahead;
    span.result_ahead = task->result_ahead;
    span.sums = scratch + self->margin * self->sum_bytes;
    for (size_t x = 0; x <= last_block; x += self->chunk) {
        sum_chunk(self, span, x);
        span.count = tw_min(self->chunk, last_block - x);
        span.result = task->result + x * window->stage.pixel_bytes;
        self->kernels.along(&span);
    }
    span.sums += last_block % self->chunk * self->sum_bytes;
    span.count = TW_BLOCK;
    span.result = task->last_block;
    self->kernels.along(&span);
}

static char *gradient_at(const separable *self, char *row, ptrdiff_t x) {
    ptrdiff_t vector_start = x & -(ptrdiff_t)self->lanes;
    return row + (x + vector_start) * (ptrdiff_t)sizeof(float);
}

static void mirror_gradients(const tw_window_stage *window, char *row) {
    const separable *self = (const separable *)window;
    size_t width = window->stage.size.width;
    const ptrdiff_t outside[] = {-1, (ptrdiff_t)width};
    for (size_t i = 0; i < 4; i++) {
        size_t part = i % 2 * self->lanes * sizeof(float);
        memcpy(gradient_at(self, row, outside[i / 2]) + part,
               gradient_at(self, row, (ptrdiff_t)tw_mirror(outside[i / 2], width)) + part,
               sizeof(float));
    }
}

static void make_in_one_pass(const tw_window_stage *window, const char *const *rows,
                             char *scratch, // NOLINT(readability-non-const-parameter)
                             const tw_row_task *task) {
    (void)scratch;
    const separable *self = (const separable *)window;
    tw_separable_span span = {.rows = rows,
                              .count = window->stage.size.last_block,
                              .result = task->result,
                              .result_ahead = task->result_ahead,
                              .k = self->span.k};
    self->kernels.along(&span);
    span.first = span.count;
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
    self->margin = tw_round_up(reach + 1, TW_BLOCK);
    self->chunk = CHUNK_MARGINS * self->margin;
    /* The mirror at the right edge may reach a second margin past the chunk. */
    self->span.plane_bytes = (self->chunk + 3 * self->margin) * self->sum_bytes;
    self->window = (tw_window_stage){{reach, .pixel_bytes = tw_pixel_bytes(type)},
                                     make,
                                     source_bytes,
                                     .scratch_bytes = self->planes * self->span.plane_bytes};
    if (self->lanes) {
        self->window.make = make_in_one_pass;
        self->window.pad = mirror_gradients;
    }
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
    char *padded = tw_plan_array(plan, 2 * reach + 3, blur.sum_bytes);
    if (!padded)
        return TWITE_ERROR_MEMORY;
    void *weights = padded + blur.sum_bytes;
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
    double unit = step->full_scale > 0 ? step->full_scale : full_scale(plan->type);
    double scale = 1 / (4 * (double)block * unit);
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
    bool box_3 = block == 3 && !step->gaussian_window;
    bool determinant = step->measure == TWITE_CORNER_DETERMINANT;
    size_t kind = determinant ? TWITE_CORNER_HARRIS : step->measure;
    separable measure = {
        .kernels = {kernels->tensor, (box_3 ? kernels->measure_box_3 : kernels->measure)[kind]},
        .lanes = box_3 ? kernels->lanes : 0,
        .span = {block, weights, .k = determinant ? 0 : (float)step->k},
        .sum_bytes = sizeof(float),
        .planes = 3};
    return add(plan, measure, 2 * sizeof(float), TWITE_PIXEL_F32);
}
