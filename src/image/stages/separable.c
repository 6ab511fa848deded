/* Gaussians of any width, and the corner measures: windows that go down, then along. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "image/kernels/separable.h"
#include "image/stages/stages.h"
#include "image/stages/weights.h"
#include "image/stages/window.h"

/* A row is done in chunks, so that their sums stay in L1. A chunk is long beside its margins. */
enum { CHUNK_BYTES = 6 << 10, CHUNK_MARGINS = 8 };

typedef struct separable {
    tw_window_stage window;
    tw_separable_pair kernels;
    tw_separable_span span; /* What all rows share. Its weights are those that go down. */
    tw_weights along;
    size_t sum_bytes, planes;
    int16_t zero_sum;     /* Of bytes: what a column of zeros gives. */
    size_t lanes;         /* Of the gradients' vectors, for a box of 3; otherwise 0. */
    size_t chunk, margin; /* In pixels, and whole blocks. The margin is more than the reach. */
} separable;

/* Gives the sums of the pixels from `place` on that a row's end needs, which are outside the image.
 * `sums` are those of number `x` of the row. */
static void extend_sums(const separable *self, char *sums, size_t x, ptrdiff_t place) {
    tw_image_size size = self->window.stage.size;
    size_t pixels = size.channels == 1 ? size.width : size.width / size.channels;
    ptrdiff_t bytes = (ptrdiff_t)self->sum_bytes;
    ptrdiff_t channels = (ptrdiff_t)size.channels;
    for (size_t i = 0; i < self->along.taps / 2; i++, place++) {
        size_t image = tw_border_place(self->window.border, place, pixels);
        bool is_zero = image == pixels;
        for (ptrdiff_t channel = 0; channel < channels; channel++) {
            char *to = sums + (place * channels + channel - (ptrdiff_t)x) * bytes;
            const char *from = is_zero ? to : to + ((ptrdiff_t)image - place) * channels * bytes;
            if (bytes == sizeof(int16_t))
                memcpy(to, is_zero ? (const char *)&self->zero_sum : from, sizeof(int16_t));
            for (size_t k = 0; k < self->planes && bytes == sizeof(float); k++) {
                size_t plane = k * self->span.plane_bytes;
                memcpy(to + plane, is_zero ? (const char *)&(float){0} : from + plane,
                       sizeof(float));
            }
        }
    }
}

/* Makes the sums of the chunk at `x`, and of its margins. Those that it shares with the chunk
 * before are moved. */
static void sum_chunk(const separable *self, tw_separable_span span, size_t x) {
    tw_image_size size = self->window.stage.size;
    size_t reach = self->along.taps / 2;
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
        extend_sums(self, sums, x, -(ptrdiff_t)reach);
    if (x + self->chunk + reach * size.channels > size.width)
        extend_sums(self, sums, x, (ptrdiff_t)(size.width / size.channels));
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
    const tw_separable_span down = span;
    span.taps = self->along.taps;
    span.weights = self->along.values;
    for (size_t x = 0; x <= last_block; x += self->chunk) {
        sum_chunk(self, down, x);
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
               gradient_at(self, row,
                           (ptrdiff_t)tw_border_place(window->border, outside[i / 2], width)) +
                   part,
               sizeof(float));
    }
}

static void make_in_one_pass(const tw_window_stage *window, const char *const *rows,
                             char *scratch, // NOLINT(readability-non-const-parameter)
                             const tw_row_task *task) {
    (void)scratch;
    const separable *self = (const separable *)window;
    tw_run_on_rows(self->kernels.along, (tw_separable_span){.rows = rows, .k = self->span.k},
                   window->stage.size, task);
}

static twite_status add(tw_image_plan *plan, separable given, size_t source_bytes,
                        twite_pixel_type type) {
    separable *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = given;
    size_t reach_across = self->along.taps / 2;
    self->margin = tw_round_up((reach_across + 1) * plan->size.channels, TW_BLOCK);
    self->chunk =
        tw_max(CHUNK_MARGINS * self->margin, CHUNK_BYTES / (self->planes * self->sum_bytes));
    self->span.channels = plan->size.channels;
    /* The border at the right edge may reach a second margin past the chunk. */
    self->span.plane_bytes = (self->chunk + 3 * self->margin) * self->sum_bytes;
    self->window =
        (tw_window_stage){{self->span.taps / 2, tw_pixel_bytes(type), .reach_across = reach_across},
                          make,
                          source_bytes,
                          given.window.border,
                          .scratch_bytes = self->planes * self->span.plane_bytes};
    if (self->lanes) {
        self->window.make = make_in_one_pass;
        self->window.pad = mirror_gradients;
    }
    tw_plan_window(plan, &self->window, type);
    return TWITE_OK;
}

static void choose_byte_kernels(separable *blur, const tw_image_plan *plan, tw_weights down) {
    const tw_separable_kernels *kernels = tw_separable_kernels_for(plan->isa);
    size_t reach = down.taps / 2;
    if (down.is_standard && blur->along.is_standard && down.taps == blur->along.taps && reach > 0 &&
        reach <= TW_COUNT(kernels->short_blurs)) {
        blur->kernels = kernels->short_blurs[reach - 1];
        return;
    }
    bool is_flat = false;
    for (size_t i = 0; i < reach; i++)
        is_flat = is_flat || ((const uint16_t *)down.values)[i] > TW_MOST_SIDE_WEIGHT;
    blur->kernels = (tw_separable_pair){
        is_flat ? kernels->flat_bytes_down : kernels->blur_bytes.down,
        plan->size.channels > 1 ? kernels->channels_along : kernels->blur_bytes.along};
    blur->zero_sum = INT16_MIN;
}

twite_status tw_plan_separable_gaussian(tw_image_plan *plan, const twite_image_step *step) {
    bool bytes = plan->type == TWITE_PIXEL_U8;
    tw_weights down = tw_gaussian_weights(plan, step->sigma_y, step->taps_y);
    separable blur = {.window.border = step->border,
                      .kernels = tw_separable_kernels_for(plan->isa)->blur_floats,
                      .span = {down.taps, .weights = down.values},
                      .along = tw_gaussian_weights(plan, step->sigma, step->taps),
                      .sum_bytes = bytes ? sizeof(int16_t) : sizeof(float),
                      .planes = 1};
    if (!down.values || !blur.along.values)
        return TWITE_ERROR_MEMORY;
    if (bytes)
        choose_byte_kernels(&blur, plan, down);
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
        .along = {block, .values = weights},
        .sum_bytes = sizeof(float),
        .planes = 3};
    return add(plan, measure, 2 * sizeof(float), TWITE_PIXEL_F32);
}
