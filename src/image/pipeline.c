/* The public calls: they check their arguments, and keep track of the rows of an image. */
#include "image/pipeline.h"

#include <stdlib.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/fp_mode.h"
#include "core/sized.h"
#include "image/barriers/corners.h"
#include "image/barriers/hysteresis.h"
#include "image/runner.h"
#include "image/steps.h"

/* A strip stays in L2, unless the threads need more, and then it is no larger than this. */
enum { STRIP_BYTES = 128 << 10, MOST_STRIP_BYTES = 8 << 20 };

/* By default, the threads take no more memory than this, or than the barriers do. */
enum { DEFAULT_THREADS_BYTES = 12 << 20 };

struct twite_pipeline {
    tw_image_plan plan;
    tw_runner runner;
    size_t strip_rows;
    twite_image ring; /* The pushed rows that the first chain may still need. */

    size_t pushed;
    size_t filled; /* Rows of the first barrier. */
    size_t pulled;
    bool finished; /* All barriers are. */
};

static const tw_chain *last_chain(const twite_pipeline *self) {
    return &self->plan.chains[self->plan.chain_count - 1];
}

static twite_status make_ring(twite_pipeline *self, twite_pixel_type type) {
    tw_image_plan *plan = &self->plan;
    size_t row_bytes = tw_padded_width(plan->size) * tw_pixel_bytes(type);
    size_t useful = tw_runner_useful_rows(&self->runner, plan->chains);
    self->strip_rows =
        tw_clamp(tw_clamp(useful, STRIP_BYTES / row_bytes, MOST_STRIP_BYTES / row_bytes), 1,
                 plan->size.height);
    size_t rows = tw_min(self->strip_rows + 2 * plan->chains->reach, plan->size.height);
    self->ring = (twite_image){
        tw_plan_array(plan, rows, row_bytes), plan->size.width, rows, type, (ptrdiff_t)row_bytes,
        (ptrdiff_t)tw_pixel_bytes(type)};
    return self->ring.pixels ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static twite_status build(twite_pipeline *self, const twite_pipeline_options *given) {
    twite_pipeline_options options;
    TW_TRY(tw_sized_read(&options, sizeof options, TW_SIZE_THROUGH(twite_pipeline_options, threads),
                         given, "options"));
    TW_TRY(tw_check_image_shape(options.width, options.height, options.type, "the image"));
    if (options.threads > TWITE_MAX_THREADS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "threads is %zu; the limit is %d", options.threads,
                       TWITE_MAX_THREADS);
    tw_image_plan *plan = &self->plan;
    size_t channels = tw_max(options.channels, 1);
    if (channels > TWITE_IMAGE_MAX_CHANNELS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "channels is %zu; the limit is %d", channels,
                       TWITE_IMAGE_MAX_CHANNELS);
    size_t width = options.width * channels;
    TW_TRY(tw_check_image_shape(width, options.height, options.type,
                                "the image, with its channels side by side,"));
    plan->size =
        (tw_image_size){width, options.height, (width - 1) / TW_BLOCK * TW_BLOCK, channels};
    plan->most_threads =
        options.threads ? options.threads : tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS);
    plan->type = options.type;
    plan->chain_count = 1;
    TW_TRY(tw_isa_select(&plan->isa));
    TW_TRY(tw_plan_steps(plan, options.steps, options.step_count));
    if (!options.threads) {
        size_t memory = tw_max(DEFAULT_THREADS_BYTES, plan->shared_bytes);
        plan->most_threads =
            tw_min(plan->most_threads, tw_max(memory / (plan->thread_bytes + 1), 2));
    }
    TW_TRY(tw_runner_start(&self->runner, plan, options.type));
    TW_TRY(make_ring(self, options.type));
    return twite_pipeline_reset(self);
}

twite_status twite_pipeline_create(const twite_pipeline_options *options,
                                   twite_pipeline **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return TW_OUT_OF_MEMORY();
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = build(pipeline, options);
    tw_fp_mode_restore(mode);
    if (status == TWITE_OK)
        *created = pipeline;
    else
        twite_pipeline_destroy(pipeline);
    return status;
}

void twite_pipeline_destroy(twite_pipeline *pipeline) {
    if (!pipeline)
        return;
    tw_runner_stop(&pipeline->runner);
    tw_plan_free(&pipeline->plan);
    free(pipeline);
}

const tw_image_plan *tw_pipeline_plan(const twite_pipeline *pipeline) {
    return &pipeline->plan;
}

void tw_pipeline_end_linking(twite_pipeline *pipeline) {
    pipeline->finished = true;
}

void tw_pipeline_watch(twite_pipeline *pipeline, tw_watch watch) {
    pipeline->plan.watch = watch;
    if (pipeline->runner.team.crew)
        tw_crew_watch(pipeline->runner.team.crew, watch);
}

static twite_status require(const void *argument, const char *name) {
    return argument ? TWITE_OK : TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", name);
}

twite_status twite_pipeline_describe(const twite_pipeline *pipeline, twite_pipeline_info *info) {
    TW_TRY(require(pipeline, "pipeline"));
    const tw_image_plan *plan = &pipeline->plan;
    size_t threads = pipeline->runner.threads;
    twite_pipeline_info ours = {.type = plan->type,
                                .delay =
                                    plan->chains->barrier ? plan->size.height : plan->chains->reach,
                                .strip_rows = pipeline->strip_rows,
                                .threads = threads,
                                .memory = plan->shared_bytes + threads * plan->thread_bytes};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_pipeline_info, memory),
                          "info");
}

twite_status twite_pipeline_reset(twite_pipeline *pipeline) {
    TW_TRY(require(pipeline, "pipeline"));
    pipeline->pushed = pipeline->filled = pipeline->pulled = 0;
    pipeline->finished = false;
    pipeline->runner.image++;
    for (size_t i = 0; i < pipeline->plan.chain_count; i++) {
        tw_barrier *barrier = pipeline->plan.chains[i].barrier;
        if (barrier)
            barrier->input = barrier->rows;
        if (barrier && barrier->reset)
            barrier->reset(barrier);
    }
    return TWITE_OK;
}

static void run_chain(const twite_pipeline *self, tw_run run) {
    tw_fp_mode mode = tw_fp_mode_enter();
    tw_runner_run(&self->runner, &run);
    tw_fp_mode_restore(mode);
}

static twite_status finish(const twite_pipeline *self, tw_barrier *barrier) {
    if (tw_is_abandoned(&self->plan.watch))
        return TWITE_OK;
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = barrier->finish(barrier, &self->runner.team);
    tw_fp_mode_restore(mode);
    return status;
}

/* Once the first barrier is full: goes on until the last one is, and does a list of corners. */
static twite_status fill_barriers(twite_pipeline *self) {
    const tw_chain *chain = self->plan.chains;
    for (; chain < last_chain(self) && chain[1].barrier; chain++) {
        TW_TRY(finish(self, chain->barrier));
        run_chain(self, (tw_run){chain + 1, .end = self->plan.size.height});
    }
    if (!self->plan.corners)
        return TWITE_OK;
    self->pulled = self->plan.size.height;
    TW_TRY(finish(self, chain->barrier));
    self->finished = true;
    return TWITE_OK;
}

/* The next rows of the result, after a barrier. */
static twite_status empty_barrier(twite_pipeline *self, const twite_image *target, size_t rows) {
    if (!self->finished)
        TW_TRY(finish(self, last_chain(self)[-1].barrier));
    self->finished = true;
    run_chain(self,
              (tw_run){last_chain(self), self->pulled, self->pulled + rows, .target = target});
    return TWITE_OK;
}

/* As tw_view_read(), but each channel of a pixel becomes a pixel of the view. */
static twite_status read_view(const twite_pipeline *self, twite_image *view,
                              const twite_image *given, bool written, const char *name) {
    tw_image_size size = self->plan.size;
    twite_pixel_type type = written ? self->plan.type : self->ring.type;
    if (size.channels == 1 || !given)
        return tw_view_read(view, given, size.width, type, written, name);
    size_t pixel_bytes = size.channels * tw_pixel_bytes(given->type);
    if (given->width != size.width / size.channels)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.width is %zu, not %zu", name, given->width,
                       size.width / size.channels);
    if (given->width > 1 && given->pixel_stride && given->pixel_stride != (ptrdiff_t)pixel_bytes)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s.pixel_stride is %td; with %zu channels it must be 0 or %zu", name,
                       given->pixel_stride, size.channels, pixel_bytes);
    twite_image numbers = {given->pixels, size.width, given->height, given->type,
                           .row_stride = given->row_stride};
    return tw_view_read(view, &numbers, size.width, type, written, name);
}

static twite_status check_height(const twite_pipeline *self, const twite_image *view,
                                 const char *name) {
    if (view->height != self->plan.size.height)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s.height is %zu, not %zu", name, view->height,
                       self->plan.size.height);
    return TWITE_OK;
}

static twite_status read_whole(const twite_pipeline *self, twite_image *view,
                               const twite_image *given, bool written, const char *name) {
    TW_TRY(read_view(self, view, given, written, name));
    return check_height(self, view, name);
}

static twite_status run_whole(twite_pipeline *self, const twite_image *source,
                              const twite_image *target, tw_overlap overlap) {
    const tw_chain *first = self->plan.chains;
    size_t height = self->plan.size.height;
    twite_pipeline_reset(self);
    self->pushed = height;
    if (!first->barrier) {
        run_chain(self, (tw_run){first, 0, height, source, target, overlap != TW_APART});
        return TWITE_OK;
    }
    /* The chain after a barrier may read its input again, a row at a time. */
    bool spared = overlap == TW_APART || (overlap == TW_SAME_PIXELS && first[1].reach == 0);
    if (!first->last && tw_view_is_packed(source) && spared)
        first->barrier->input = *source;
    else
        run_chain(self, (tw_run){first, 0, height, .source = source});
    TW_TRY(fill_barriers(self));
    return self->plan.corners ? TWITE_OK : empty_barrier(self, target, height);
}

twite_status twite_pipeline_run(twite_pipeline *pipeline, const twite_image *source,
                                const twite_image *target) {
    TW_TRY(require(pipeline, "pipeline"));
    twite_image views[2];
    tw_overlap overlap = TW_APART;
    TW_TRY(read_whole(pipeline, &views[0], source, false, "source"));
    if (pipeline->plan.corners && target)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a list of corners has no target; pass NULL");
    if (!pipeline->plan.corners) {
        TW_TRY(read_whole(pipeline, &views[1], target, true, "target"));
        overlap = tw_views_overlap(&views[0], &views[1]);
    }
    if (overlap == TW_ACROSS_ROWS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "source and target overlap, and not row for row with the same row_stride");
    twite_status status = run_whole(pipeline, &views[0], &views[1], overlap);
    pipeline->pulled = pipeline->plan.size.height;
    return status;
}

/* The rows of the first chain that the pushed ones suffice for. */
static size_t ready_rows(const twite_pipeline *self) {
    size_t reach = self->pushed == self->plan.size.height ? 0 : self->plan.chains->reach;
    return self->pushed - tw_min(self->pushed, reach);
}

static size_t free_rows(const twite_pipeline *self) {
    size_t made = self->plan.chains->barrier ? self->filled : self->pulled;
    size_t oldest = made - tw_min(made, self->plan.chains->reach);
    return tw_min(oldest + self->ring.height, self->plan.size.height) - self->pushed;
}

twite_status twite_pipeline_push(twite_pipeline *pipeline, const twite_image *strip,
                                 size_t *taken) {
    TW_TRY(require(pipeline, "pipeline"));
    TW_TRY(require(taken, "taken"));
    *taken = 0;
    const twite_image *ring = &pipeline->ring;
    size_t height = pipeline->plan.size.height;
    twite_image view;
    TW_TRY(read_view(pipeline, &view, strip, false, "strip"));
    if (pipeline->pulled == height)
        twite_pipeline_reset(pipeline);
    /* Before a barrier, a whole image needs no ring. */
    if (pipeline->plan.chains->barrier && pipeline->pushed == 0 && view.height >= height) {
        view.height = *taken = pipeline->pushed = pipeline->filled = height;
        run_chain(pipeline, (tw_run){pipeline->plan.chains, 0, height, .source = &view});
        return fill_barriers(pipeline);
    }
    while (*taken < view.height && free_rows(pipeline) > 0) {
        tw_view_gather(&view, (*taken)++, tw_view_row(ring, pipeline->pushed++ % ring->height));
        if (!pipeline->plan.chains->barrier || free_rows(pipeline) > 0)
            continue;
        run_chain(pipeline, (tw_run){pipeline->plan.chains, pipeline->filled, ready_rows(pipeline),
                                     .source = ring});
        pipeline->filled = ready_rows(pipeline);
        if (pipeline->pushed == height)
            return fill_barriers(pipeline);
    }
    return TWITE_OK;
}

twite_status twite_pipeline_pull(twite_pipeline *pipeline, const twite_image *strip,
                                 size_t *given) {
    TW_TRY(require(pipeline, "pipeline"));
    TW_TRY(require(given, "given"));
    *given = 0;
    const tw_image_plan *plan = &pipeline->plan;
    if (plan->corners)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "a list of corners has no rows; call twite_pipeline_corners");
    twite_image view;
    TW_TRY(read_view(pipeline, &view, strip, true, "strip"));
    bool waits = plan->chains->barrier && pipeline->pushed < plan->size.height;
    size_t rows = waits ? 0 : tw_min(view.height, ready_rows(pipeline) - pipeline->pulled);
    if (rows > 0 && plan->chains->barrier)
        TW_TRY(empty_barrier(pipeline, &view, rows));
    else if (rows > 0)
        run_chain(pipeline, (tw_run){plan->chains, pipeline->pulled, pipeline->pulled + rows,
                                     &pipeline->ring, .target = &view});
    pipeline->pulled += rows;
    *given = rows;
    return TWITE_OK;
}

twite_status twite_pipeline_corners(const twite_pipeline *pipeline, const twite_corner **corners,
                                    size_t *count) {
    TW_TRY(require(pipeline, "pipeline"));
    TW_TRY(require(corners, "corners"));
    TW_TRY(require(count, "count"));
    if (!pipeline->plan.corners || !pipeline->finished)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "there is no list of corners: %s",
                       pipeline->plan.corners ? "the image is not complete"
                                              : "the last step is not TWITE_IMAGE_CORNERS");
    *corners = tw_corners_list(pipeline->plan.corners, count);
    return TWITE_OK;
}

twite_status twite_pipeline_mask(twite_pipeline *pipeline, const twite_image *mask) {
    TW_TRY(require(pipeline, "pipeline"));
    if (!pipeline->plan.corners)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a mask needs the last step TWITE_IMAGE_CORNERS");
    if (pipeline->pushed > 0 && pipeline->pushed < pipeline->plan.size.height)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the mask cannot change within an image");
    twite_image view = {0};
    if (mask) {
        TW_TRY(tw_view_read(&view, mask, pipeline->plan.size.width, TWITE_PIXEL_U8, false, "mask"));
        TW_TRY(check_height(pipeline, &view, "mask"));
    }
    tw_corners_mask(pipeline->plan.corners, view);
    return TWITE_OK;
}

static twite_status require_planes(const twite_pipeline *self) {
    TW_TRY(require(self, "pipeline"));
    if (!self->plan.hysteresis)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the last step is not Canny with full hysteresis");
    if (self->pushed < self->plan.size.height || self->finished)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "the planes are open only between the last push and the first pull");
    return TWITE_OK;
}

twite_status twite_pipeline_edges(twite_pipeline *pipeline, twite_edge_planes *planes) {
    TW_TRY(require_planes(pipeline));
    twite_edge_planes ours = tw_hysteresis_planes(pipeline->plan.hysteresis);
    return tw_sized_write(planes, &ours, sizeof ours, TW_SIZE_THROUGH(twite_edge_planes, row_words),
                          "planes");
}

twite_status twite_pipeline_link(twite_pipeline *pipeline, size_t x, size_t y, size_t width,
                                 size_t height) {
    TW_TRY(require_planes(pipeline));
    tw_image_size size = pipeline->plan.size;
    if (tw_saturating_sum(x, width) > size.width || tw_saturating_sum(y, height) > size.height)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the rectangle passes the image's %zu x %zu pixels",
                       size.width, size.height);
    tw_hysteresis_link(pipeline->plan.hysteresis, (tw_rectangle){x, y, width, height},
                       &pipeline->runner.team);
    return TWITE_OK;
}

twite_status twite_image_apply(const twite_image *source, const twite_image *target,
                               const twite_image_step *step) {
    TW_TRY(require(source, "source"));
    TW_TRY(require(target, "target"));
    TW_TRY(tw_check_image_shape(target->width, target->height, target->type, "target"));
    twite_image_step read;
    TW_TRY(tw_step_read(&read, step, "step"));
    if (read.operation == TWITE_IMAGE_CORNERS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a list of corners takes a twite_pipeline");
    read.size = sizeof read;
    read.type = target->type;
    twite_pipeline_options options = {
        sizeof options, source->width, source->height, source->type, &read, 1, .threads = 1};
    twite_pipeline *pipeline = NULL;
    TW_TRY(twite_pipeline_create(&options, &pipeline));
    twite_status status = twite_pipeline_run(pipeline, source, target);
    twite_pipeline_destroy(pipeline);
    return status;
}
