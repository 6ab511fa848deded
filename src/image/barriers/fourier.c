/* The low-pass factor is one of fx times one of fy. So each axis is transformed, weighed and
 * transformed back in one go, a strip at a time while it is in the cache. The factors are real and
 * even, so two real lines can ride in one complex signal and need no untangling. The high-pass is
 * what the low-pass leaves of the image. */
#include "image/barriers/fourier.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "core/error.h"
#include "fft/planner.h"
#include "image/barriers/line_filter.h"
#include "image/kernels/pointwise.h"

/* The pixels of each row of a strip that are converted at once. */
enum { TILE_WIDTH = 2 * TW_BLOCK };

typedef struct tw_fourier {
    tw_barrier barrier;
    tw_stage reader;
    const tw_pointwise_kernels *kernels;
    const tw_watch *watch;
    bool high_pass;
    tw_line_filter along, down;
    const tw_fourier_peers *peers; /* Or NULL. */
    /* Strips of columns. `coverage` is touched only for an image with holes: pixels that are not
     * finite. */
    float *low, *coverage;
    size_t strip_pitch;
    size_t strip_offset, tile_offset, buffer_offset, stack_offset;

    float offset; /* A pixel's value, taken off all, so that a constant comes out exactly. */
    atomic_bool has_holes;
} fourier;

typedef struct pass {
    fourier *owner;
    bool of_coverage;
    float *strips;
} pass;

/* Pixels of the input as floats, with zeros past its edge. `room` has space for them. Only a
 * tile or less may pass the edge. */
static const char *floats_at(const fourier *self, size_t x, size_t y, size_t count, char *room) {
    const twite_image *input = &self->barrier.input;
    size_t bytes = tw_pixel_bytes(input->type);
    const char *pixels = tw_view_row(input, y) + x * bytes;
    if (x + count <= input->width && input->type == TWITE_PIXEL_F32)
        return pixels;
    char padded[TILE_WIDTH * sizeof(float)];
    if (x + count > input->width) {
        size_t held = (input->width - x) * bytes;
        memset(mempcpy(padded, pixels, held), 0, count * bytes - held);
        pixels = padded;
    }
    if (input->type == TWITE_PIXEL_F32)
        memcpy(room, pixels, count * bytes);
    else
        self->kernels->to_floats[input->type](pixels, count, room);
    return room;
}

static void filter_strip(const fourier *self, const tw_line_filter *line, float *strip,
                         char *memory, const void *upcoming, size_t bytes) {
    bool far = self->along.length * self->down.length * sizeof(float) >= TW_FAR_BYTES;
    tw_line_filter_run(
        line, strip,
        &(tw_scratch){memory + self->buffer_offset, .stack = memory + self->stack_offset},
        far ? upcoming : NULL, bytes);
}

/* The first row of a strip of the input; NULL past the last, or if the rows lie far apart. */
static const char *rows_to_prefetch(const fourier *self, size_t index) {
    const twite_image *input = &self->barrier.input;
    size_t y = index * self->kernels->strip_lines;
    bool dense = input->row_stride > 0 && input->row_stride <= self->barrier.rows.row_stride;
    return dense && y < input->height ? tw_view_row(input, y) : NULL;
}

static void filter_rows(const void *context, size_t index, size_t end, const tw_scratch *own) {
    const pass *job = context;
    fourier *self = job->owner;
    size_t lines = self->kernels->strip_lines;
    size_t width = tw_padded_width(self->reader.size);
    float *strip = (void *)(own->buffer + self->strip_offset);
    for (; index < end && !tw_is_abandoned(self->watch); index++) {
        for (size_t x = 0; x < width; x += TILE_WIDTH) {
            size_t count = tw_min(TILE_WIDTH, width - x);
            const char *rows[TW_MOST_STRIP_LINES];
            for (size_t i = 0; i < lines; i++)
                rows[i] =
                    floats_at(self, x, tw_min(index * lines + i, self->down.length - 1), count,
                              own->buffer + self->tile_offset + i * TILE_WIDTH * sizeof(float));
            if (self->kernels->rows_to_strip[job->of_coverage](rows, count, self->offset,
                                                               strip + x * lines))
                atomic_store_explicit(&self->has_holes, true, memory_order_relaxed);
        }
        filter_strip(self, &self->along, strip, own->buffer, rows_to_prefetch(self, index + 1),
                     lines * (size_t)self->barrier.input.row_stride);
        /* A column past the edge may share a signal with the last. */
        memset(strip + self->along.length * lines, 0,
               (width - self->along.length) * lines * sizeof(float));
        self->kernels->turn_strip(strip, width, job->strips + index * lines * lines,
                                  self->strip_pitch);
    }
}

static void filter_columns(const void *context, size_t index, size_t end, const tw_scratch *own) {
    const pass *job = context;
    size_t pitch = job->owner->strip_pitch;
    for (; index < end && !tw_is_abandoned(job->owner->watch); index++)
        filter_strip(job->owner, &job->owner->down, job->strips + index * pitch, own->buffer,
                     job->strips + (index + 1) * pitch, pitch * sizeof(float));
}

static void low_pass(fourier *self, bool of_coverage, const tw_scratch *team) {
    pass job = {self, of_coverage, of_coverage ? self->coverage : self->low};
    size_t lines = self->kernels->strip_lines;
    tw_share(team, tw_divide_up(self->down.length, lines), filter_rows, &job);
    if (self->peers)
        self->has_holes = self->peers->filter_columns(self->peers->context, job.strips,
                                                      self->strip_pitch, self->has_holes);
    else
        tw_share(team, tw_divide_up(self->along.length, lines), filter_columns, &job);
}

static float first_finite(const fourier *self, char *room) {
    for (size_t y = 0; y < self->down.length; y++) {
        for (size_t x = 0; x < self->along.length; x += TW_BLOCK) {
            float block[TW_BLOCK];
            memcpy(block, floats_at(self, x, y, TW_BLOCK, room), sizeof block);
            for (size_t i = 0; i < tw_min(TW_BLOCK, self->along.length - x); i++) {
                if (isfinite(block[i]))
                    return block[i];
            }
        }
    }
    return NAN;
}

static twite_status finish(tw_barrier *barrier, const tw_scratch *team) {
    fourier *self = (fourier *)barrier;
    float first = first_finite(self, team->buffer + self->tile_offset);
    if (self->peers)
        first = self->peers->first_finite(self->peers->context, first);
    self->offset = isnan(first) ? 0 : first;
    self->has_holes = false;
    low_pass(self, false, team);
    if (self->has_holes)
        low_pass(self, true, team);
    return TWITE_OK;
}

static void give(const tw_stage *stage, char *room, const tw_row_task *task) {
    const fourier *self = (const void *)((const char *)stage - offsetof(fourier, reader));
    size_t lines = self->kernels->strip_lines;
    size_t last = stage->size.last_block;
    tw_filtered_span spans[] = {{.count = last, .result = task->result},
                                {.count = TW_BLOCK, .result = task->last_block}};
    for (size_t i = 0; i < TW_COUNT(spans); i++) {
        size_t place = i * last / lines * self->strip_pitch + task->y * lines;
        spans[i].original = floats_at(self, i * last, task->y, spans[i].count, room);
        spans[i].low = self->low + place;
        spans[i].coverage = self->coverage + place;
        spans[i].strip_pitch = self->strip_pitch;
        spans[i].y = task->y;
        spans[i].offset = self->offset;
        spans[i].original_ahead = spans[i].original == room ? 0 : self->barrier.input.row_stride;
        spans[i].result_ahead = task->result_ahead;
        self->kernels->filtered[self->high_pass][self->has_holes](&spans[i]);
    }
}

static void release(tw_barrier *barrier) {
    fourier *self = (fourier *)barrier;
    tw_line_filter_free(&self->along);
    tw_line_filter_free(&self->down);
}

void tw_fourier_share(tw_fourier *self, const tw_fourier_peers *peers) {
    self->peers = peers;
}

twite_status tw_plan_fourier_filter(tw_image_plan *plan, double sigma, bool high_pass) {
    fourier *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    size_t width = tw_padded_width(plan->size);
    size_t height = plan->size.height;
    size_t bytes = tw_pixel_bytes(plan->type);
    size_t row_bytes = width * bytes | TW_CACHE_LINE;
    self->barrier = (tw_barrier){{tw_plan_array(plan, height, row_bytes), plan->size.width, height,
                                  plan->type, (ptrdiff_t)row_bytes, (ptrdiff_t)bytes},
                                 .finish = finish,
                                 .release = release};
    self->reader = (tw_stage){
        .pixel_bytes = sizeof(float), .state_bytes = width * sizeof(float), .give = give};
    tw_plan_barrier(plan, &self->barrier, &self->reader, TWITE_PIXEL_F32);
    self->kernels = tw_pointwise_kernels_for(plan->isa);
    self->watch = &plan->watch;
    self->high_pass = high_pass;
    plan->fourier = self;
    size_t lines = self->kernels->strip_lines;
    /* An odd number of lines keeps the strips in different sets. */
    self->strip_pitch = tw_round_up(height, lines) * lines + TW_CACHE_LINE / sizeof(float);
    self->low = tw_plan_array(plan, width / lines, self->strip_pitch * sizeof(float));
    self->coverage = self->barrier.rows.type == TWITE_PIXEL_F32
                         ? tw_plan_array(plan, width / lines, self->strip_pitch * sizeof(float))
                         : self->low;
    if (plan->arena.failed)
        return TWITE_ERROR_MEMORY;
    tw_scratch_sizes sizes = {0};
    TW_TRY(tw_line_filter_init(&self->along, &plan->arena, plan->isa, plan->size.width, sigma,
                               &sizes));
    TW_TRY(tw_line_filter_init(&self->down, &plan->arena, plan->isa, height, sigma, &sizes));
    self->strip_offset = tw_plan_reserve(plan, width * lines * sizeof(float));
    self->tile_offset = tw_plan_reserve(plan, lines * TILE_WIDTH * sizeof(float));
    self->buffer_offset = tw_plan_reserve(plan, sizes.buffer);
    self->stack_offset = tw_plan_reserve(plan, sizes.stack);
    return TWITE_OK;
}
