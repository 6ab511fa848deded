#include "app/image/job.h"

#include <inttypes.h>
#include <math.h>

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"
#include "image/pipeline.h"

/* Canny's default thresholds, for pixels that span 255. */
enum { DEFAULT_LOW = 50, DEFAULT_HIGH = 150 };

static const tw_range no_range = {INFINITY, -INFINITY};

typedef struct job {
    const tw_image_request *request;
    tw_image_result *result;
    tw_claims claims;
    tw_image_reader reader;
    tw_image_output *output;

    /* These are kept while frames have the same shape. */
    tw_image_shape shape;
    double span; /* The widest range of their values so far; 0 if it is not needed. */
    twite_pipeline *pipeline;
    twite_pipeline_info info;
    tw_arena arena;
    char *source, *target; /* Strips. */

    tw_image_frame frame;
    tw_range limits;  /* Of this frame without its outlying pixels; empty if it has none. */
    tw_range clipped; /* The widest limits to which a frame was clipped. */
    bool narrowed;    /* Outlying pixels were left out of a span or of a picture's scale. */
    size_t rows_pulled;
    uint64_t earlier_pixels; /* Of the frames before. */
    double started, reported;
} job;

static double scaled_threshold(double threshold, double span) {
    return span > 0 ? threshold * span / UINT8_MAX : threshold;
}

/* Corner scores hold the fourth power of the pixels, which must fit a float. Where it does, pixels
 * are taken as they are, and this is 0. */
static double full_scale_for(double span) {
    bool fits = span == 0 || (span >= 0x1p-24 && span < 0x1p28);
    return fits ? 0 : ldexp(1, ilogb(fmin(fmax(span, 0x1p-119), 0x1p119)));
}

/* It is a Canny step with a default threshold, or the step that scores floats for a list of
 * corners. Later steps do not see the input's units. */
static const twite_image_step *step_that_follows_span(const job *self) {
    const twite_image_step *end = self->request->steps + self->request->step_count;
    bool lists_floats = self->output->corners && self->shape.type == TWITE_PIXEL_F32;
    for (const twite_image_step *step = self->request->steps; step < end; step++) {
        if (step->operation == TWITE_IMAGE_CANNY) {
            bool has_default = isnan(step->low) || isnan(step->high);
            return has_default && self->shape.type != TWITE_PIXEL_U8 ? step : NULL;
        }
        if (lists_floats &&
            (step->operation == TWITE_IMAGE_HARRIS || step->operation == TWITE_IMAGE_CORNERS))
            return step;
    }
    return NULL;
}

/* Whether the output is the input's pixels, or a filter of them, scaled for viewing. */
static bool shows_scaled_pixels(const job *self) {
    twite_pixel_type type = self->shape.type;
    for (size_t i = 0; i < self->request->step_count && !self->output->corners; i++) {
        if (self->request->steps[i].operation == TWITE_IMAGE_CANNY)
            return false;
        if (self->request->steps[i].operation != TWITE_IMAGE_GAUSSIAN)
            type = TWITE_PIXEL_F32;
    }
    return self->output->format && !tw_image_format_holds(self->output->format, type);
}

/* The default quality and a picture's scale are relative to the greatest result, which outlying
 * pixels would set. They are clipped before the steps, since only there do they stand out: the
 * results of a clean image have long tails too. */
static bool clips_outliers(const job *self) {
    const tw_image_request *request = self->request;
    if (!self->output->corners)
        return shows_scaled_pixels(self);
    for (size_t i = 0; i < request->step_count; i++) {
        if (request->steps[i].operation == TWITE_IMAGE_CANNY)
            return false;
    }
    return request->steps[request->step_count - 1].quality == 0;
}

static bool needs_ranges(const job *self) {
    return self->shape.type != TWITE_PIXEL_U8 &&
           (step_that_follows_span(self) || clips_outliers(self) || shows_scaled_pixels(self));
}

static tw_range limits_to_clip(const job *self) {
    return clips_outliers(self) ? self->limits : no_range;
}

static void fill_defaults(twite_image_step *step, double span) {
    /* A default never passes the threshold that was given; fmin and fmax ignore a NaN. */
    if (isnan(step->low))
        step->low = fmin(scaled_threshold(DEFAULT_LOW, span), step->high);
    if (isnan(step->high))
        step->high = fmax(scaled_threshold(DEFAULT_HIGH, span), step->low);
    step->full_scale = full_scale_for(span);
}

static void copy_steps(const job *self, twite_image_step *steps) {
    const tw_image_request *request = self->request;
    const twite_image_step *follower = step_that_follows_span(self);
    bool bytes = self->shape.type == TWITE_PIXEL_U8;
    for (size_t i = 0; i < request->step_count; i++) {
        twite_image_step *step = &steps[i];
        *step = request->steps[i];
        fill_defaults(step, &request->steps[i] == follower ? self->span : 0);
        bool saturates = step->operation == TWITE_IMAGE_SOBEL && bytes && !step->l2;
        if (!saturates)
            step->type = TWITE_PIXEL_DEFAULT;
        bytes = step->operation == TWITE_IMAGE_CANNY ||
                (bytes && step->operation == TWITE_IMAGE_GAUSSIAN) ||
                (saturates && step->type == TWITE_PIXEL_DEFAULT);
    }
}

/* The span of a stream only grows, so that the noise of a dark frame does not pass for edges.
 * Returns whether it has grown. */
static bool widen_span(job *self, double span) {
    bool grows = span > self->span;
    if (grows)
        self->span = span;
    return grows;
}

/* Returns whether the steps have changed. */
static bool follow_ranges(job *self, const tw_image_ranges *ranges) {
    if (clips_outliers(self) || shows_scaled_pixels(self))
        self->limits = tw_ranges_limits(ranges);
    tw_range clip = limits_to_clip(self);
    self->clipped =
        (tw_range){fminf(self->clipped.low, clip.low), fmaxf(self->clipped.high, clip.high)};
    const twite_image_step *follower = step_that_follows_span(self);
    if (!follower)
        return false;
    if (clip.low < clip.high)
        return widen_span(self, (double)clip.high - (double)clip.low);
    double span = tw_ranges_span(ranges);
    double scene = follower->operation == TWITE_IMAGE_CANNY ? tw_ranges_scene_span(ranges) : span;
    self->narrowed |= scene < span;
    return widen_span(self, scene);
}

static void release_pipeline(job *self) {
    twite_pipeline_destroy(self->pipeline);
    self->pipeline = NULL;
    tw_arena_free(&self->arena);
}

/* A header alone must not cost much. Making a pipeline takes time and memory in proportion to the
 * width, and with an FFT filter to the height too, so that many pixels are read first. */
static size_t rows_before_pipeline(const job *self) {
    for (size_t i = 0; i < self->request->step_count; i++) {
        twite_image_operation operation = self->request->steps[i].operation;
        if (operation == TWITE_IMAGE_LOWPASS || operation == TWITE_IMAGE_HIGHPASS)
            return tw_divide_up(self->shape.height, self->shape.width);
    }
    return 1;
}

static twite_status make_pipeline(job *self) {
    tw_image_shape shape = self->shape;
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    copy_steps(self, steps);
    twite_pipeline_options options = {.size = sizeof options,
                                      .width = shape.width,
                                      .height = shape.height,
                                      .type = shape.type,
                                      .steps = steps,
                                      .step_count = self->request->step_count,
                                      .threads = self->request->threads,
                                      .channels = shape.channels};
    twite_status status = twite_pipeline_create(&options, &self->pipeline);
    if (status != TWITE_OK)
        return TW_FAIL(status, "%s: these steps on %zu x %zu pixels: %s",
                       self->reader.source.file.name, shape.width, shape.height,
                       twite_error_message());
    tw_pipeline_watch(self->pipeline, tw_interrupt_watch());
    self->info = (twite_pipeline_info){.size = sizeof self->info};
    TW_TRY(twite_pipeline_describe(self->pipeline, &self->info));
    TW_TRY(tw_image_check_memory(&self->reader, self->info.memory));
    self->info.strip_rows = tw_clamp(self->info.strip_rows, 1, shape.height);
    self->source = tw_arena_array(&self->arena, self->info.strip_rows, tw_row_bytes(shape));
    self->target = tw_arena_array(&self->arena, self->info.strip_rows,
                                  shape.width * shape.channels * tw_pixel_bytes(self->info.type));
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* A pixel counts half when it is read and half when it is pulled, which may be much later. */
static void report_rows(void *context, size_t rows_read, size_t rows_written) {
    job *self = context;
    const tw_image_reader *reader = &self->reader;
    uint64_t halves = rows_read + (self->output->corners ? rows_read : rows_written);
    tw_progress progress = {
        .samples = self->earlier_pixels + halves * self->shape.width / 2,
        .total_samples = reader->frame ? 0 : (uint64_t)self->shape.width * self->shape.height,
        .seconds = tw_clock() - self->started,
        .rate = NAN};
    tw_report_if_due(self->request->observer, &self->reported, progress);
}

/* An interrupt cuts the pipeline's calls short, so what they have made must not be used. */
static twite_status unless_interrupted(twite_status status) {
    if (tw_interrupted())
        return TW_FAIL(TWITE_ERROR_STOPPED, "interrupted");
    return status;
}

static twite_status pull_ready_rows(job *self) {
    twite_image strip = {self->target, self->shape.width, self->info.strip_rows,
                         .type = self->info.type};
    while (!self->output->corners && self->rows_pulled < self->shape.height) {
        size_t rows = 0;
        TW_TRY(unless_interrupted(twite_pipeline_pull(self->pipeline, &strip, &rows)));
        if (rows == 0)
            break;
        TW_TRY(tw_image_output_add(self->output, self->target, rows));
        self->rows_pulled += rows;
        report_rows(self, self->reader.row, self->rows_pulled);
    }
    return TWITE_OK;
}

static twite_status pass_rows(job *self, char *pixels, size_t rows) {
    tw_image_shape shape = self->shape;
    tw_clip_view(&(twite_image){pixels, shape.width, rows, shape.type,
                                (ptrdiff_t)tw_row_bytes(shape),
                                (ptrdiff_t)tw_whole_pixel_bytes(shape)},
                 limits_to_clip(self));
    if (self->output->corners)
        TW_TRY(tw_image_output_add(self->output, pixels, rows));
    for (size_t pushed = 0, taken = 0; pushed < rows; pushed += taken) {
        twite_image strip = {pixels + pushed * tw_row_bytes(shape), shape.width, rows - pushed,
                             .type = shape.type};
        TW_TRY(unless_interrupted(twite_pipeline_push(self->pipeline, &strip, &taken)));
        TW_TRY(pull_ready_rows(self));
    }
    report_rows(self, self->reader.row, self->rows_pulled);
    return TWITE_OK;
}

/* Leaves the rows that it has read in `*first_rows`. */
static twite_status renew_pipeline(job *self, char **first_rows) {
    release_pipeline(self);
    size_t rows = rows_before_pipeline(self);
    *first_rows = tw_image_hold(&self->reader, rows, tw_row_bytes(self->shape));
    if (!*first_rows)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_image_read(&self->reader, *first_rows, rows));
    return make_pipeline(self);
}

static twite_status stream_frame(job *self, bool is_new) {
    tw_image_reader *reader = &self->reader;
    tw_image_shape shape = reader->shape;
    if (needs_ranges(self)) {
        tw_image_ranges ranges;
        TW_TRY(tw_ranges_of_reader(reader, step_that_follows_span(self) != NULL, &ranges));
        is_new = follow_ranges(self, &ranges) || is_new;
    }
    char *first_rows = NULL;
    if (is_new)
        TW_TRY(renew_pipeline(self, &first_rows));
    tw_image_shape written = self->shape;
    if (!self->output->corners)
        written.type = self->info.type;
    TW_TRY(tw_image_output_begin(self->output, written, self->reader.cards));
    self->rows_pulled = 0;
    if (first_rows)
        TW_TRY(pass_rows(self, first_rows, reader->row));
    while (reader->row < shape.height) {
        size_t rows = tw_min(self->info.strip_rows, shape.height - reader->row);
        TW_TRY(tw_image_read(reader, self->source, rows));
        TW_TRY(pass_rows(self, self->source, rows));
    }
    self->frame.threads = self->info.threads;
    return self->output->corners ? twite_pipeline_corners(self->pipeline, &self->frame.corners,
                                                          &self->frame.corner_count)
                                 : TWITE_OK;
}

static tw_range take_ranges(void *context, const tw_image_ranges *ranges, twite_image_step *steps) {
    follow_ranges(context, ranges);
    copy_steps(context, steps);
    return limits_to_clip(context);
}

static twite_status pass_frame(job *self) {
    tw_image_shape shape = self->reader.shape;
    bool is_new = !tw_same_shape(shape, self->shape);
    self->shape = shape;
    self->limits = no_range;
    if (is_new)
        self->span = 0;
    tw_image_engine engine = self->request->engine;
    if (!engine.pass)
        return stream_frame(self, is_new);
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    copy_steps(self, steps);
    self->frame = (tw_image_frame){
        &self->reader,  self->output, steps, report_rows, needs_ranges(self) ? take_ranges : NULL,
        .context = self};
    return engine.pass(engine.context, &self->frame);
}

static twite_status end_frame(job *self) {
    const tw_image_frame *frame = &self->frame;
    /* The picture under the rings is scaled without outlying pixels, even if the steps saw them. */
    if (!clips_outliers(self) && self->limits.low < self->limits.high) {
        self->output->view.low = self->limits.low;
        self->output->view.high = self->limits.high;
        self->narrowed = true;
    }
    TW_TRY(tw_image_output_end(self->output, frame->corners, frame->corner_count));
    self->earlier_pixels += (uint64_t)self->shape.width * self->shape.height;
    self->result->input = self->shape;
    self->result->threads = frame->threads;
    return TWITE_OK;
}

static twite_status pass_frames(job *self) {
    tw_image_reader *reader = &self->reader;
    /* A list's columns depend on whether more frames come, and a pipe must not be waited for. */
    bool live = tw_image_format_has_frames(reader->format) && !reader->source.file.seekable;
    for (bool more = true; more;) {
        TW_TRY(pass_frame(self));
        bool looks_ahead = reader->frame == 0 && !live && !self->output->format;
        if (looks_ahead)
            TW_TRY(tw_image_next_frame(reader, &more));
        self->output->numbers_frames = more;
        TW_TRY(end_frame(self));
        if (!looks_ahead)
            TW_TRY(tw_image_next_frame(reader, &more));
        if (more && !tw_image_output_takes_frames(self->output))
            return TW_FAIL(
                TWITE_ERROR_DATA,
                "%s: has several frames, and a %s file holds one; write them as .pnm or .y4m",
                reader->source.file.name, self->output->format->title);
    }
    return TWITE_OK;
}

static void note_scaling(const tw_image_output *output, tw_notes *notes) {
    if (output->scaled && isnan(output->black))
        tw_note(notes, "%s: no pixel of the result is finite", output->file.name);
    else if (output->scaled)
        tw_note(notes,
                "%s: scaled for viewing%s %.7g (black) to %.7g (white); .npy, TIFF and FITS keep "
                "the values",
                output->file.name, output->frames > 1 ? " frame by frame, within" : ", from",
                output->black, output->white);
}

static void note_outliers(const job *self, tw_notes *notes) {
    const char *name = self->reader.source.file.name;
    if (self->clipped.low < self->clipped.high)
        tw_note(notes,
                "%s: a small part of the pixels lies far from the rest, so it was clipped to "
                "between %.7g "
                "and %.7g; %s",
                name, self->clipped.low, self->clipped.high,
                self->output->corners ? "corners:quality=0.01 keeps it"
                                      : "an output in .npy, TIFF or FITS keeps it");
    if (self->narrowed)
        tw_note(notes,
                "%s: a small part of the pixels lies far from the rest, so the range leaves it out",
                name);
}

static void note_span(const job *self, tw_notes *notes) {
    const twite_image_step *follower = step_that_follows_span(self);
    if (!follower || self->span == 0)
        return;
    twite_image_step step = *follower;
    fill_defaults(&step, self->span);
    if (step.operation == TWITE_IMAGE_CANNY)
        tw_note(notes, "canny: the pixels span %.7g, so the thresholds %s low=%.7g,high=%.7g",
                self->span, self->output->frames > 1 ? "rose to" : "are", step.low, step.high);
    else if (step.full_scale > 0)
        tw_note(notes,
                "corners: the pixels span %.7g, so they are divided by %.7g for their scores",
                self->span, step.full_scale);
}

static bool keeps_colour(const tw_image_request *request, const tw_image_output *output) {
    for (size_t i = 0; i < request->step_count; i++) {
        if (request->steps[i].operation != TWITE_IMAGE_GAUSSIAN)
            return false;
    }
    return output->holds_colour && !request->to_gray;
}

/* Zeros are black in RGB, but green in a video's own channels. */
static bool needs_black(const tw_image_request *request) {
    for (size_t i = 0; i < request->step_count; i++) {
        if (request->steps[i].border == TWITE_BORDER_CONSTANT)
            return true;
    }
    return false;
}

static twite_status run(job *self, tw_notes *notes) {
    const tw_image_request *request = self->request;
    tw_image_output *output = self->output;
    bool corners = request->step_count > 0 &&
                   request->steps[request->step_count - 1].operation == TWITE_IMAGE_CORNERS;
    TW_TRY(tw_image_output_choose(output, request->output, request->output_format, corners));
    TW_TRY(tw_image_open(&self->reader, request->input, request->input_format,
                         keeps_colour(request, output), notes));
    tw_image_output_follow(output, self->reader.format);
    self->reader.keeps_luma = output->has_luma = output->takes_cards && !needs_black(request);
    self->result->input_format = self->reader.format->extensions[0];
    TW_TRY(tw_claims_add(&self->claims, &self->reader.source.file.identity, false));
    TW_TRY(tw_image_output_open(output, request->output,
                                (tw_output_rules){request->force, &self->claims}));
    twite_status status = pass_frames(self);
    if (status == TWITE_ERROR_STOPPED && output->frames == 0)
        return TW_FAIL(status, "%s: interrupted before the image was whole", output->file.name);
    if (status == TWITE_ERROR_STOPPED) {
        tw_note(notes, "interrupted after %" PRIu64 " whole frame%s", output->frames,
                output->frames == 1 ? "" : "s");
    } else if (status != TWITE_OK) {
        if (self->reader.frame > 0 && output->frames > 0 && tw_image_output_takes_frames(output))
            tw_image_output_keep_part(output);
        return status;
    }
    note_outliers(self, notes);
    note_span(self, notes);
    note_scaling(output, notes);
    return tw_image_output_commit(output);
}

twite_status tw_image_run(const tw_image_request *request, tw_image_result *result,
                          tw_notes *notes) {
    *result = (tw_image_result){0};
    job self = {.request = request,
                .result = result,
                .output = &result->output,
                .clipped = no_range,
                .started = tw_clock()};
    twite_status status = run(&self, notes);
    result->seconds = tw_clock() - self.started;
    release_pipeline(&self);
    tw_image_output_close(self.output);
    tw_claims_free(&self.claims);
    tw_image_close(&self.reader);
    return status;
}
