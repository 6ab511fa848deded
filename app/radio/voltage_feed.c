#include "app/radio/voltage_feed.h"

#include <math.h>

#include "app/radio/gain.h"
#include "app/radio/voltage_check.h"
#include "core/cpus.h"
#include "core/error.h"
#include "io/file/interrupt.h"

/* A batch has this many bytes of samples, or one frame. It is still in L2 when it is transformed,
 * and has values enough for a steady gain. */
enum { BATCH_BYTES = 256 << 10 };

/* Nothing is written before there is a gain, so the wait for the end of silence has a limit. */
enum { MOST_SILENT_BYTES = 64 << 20 };

static const size_t default_memory = (size_t)2 << 30;

typedef struct batch {
    struct feed *feed;
    tw_task task;
    tw_ring samples;
    char *output;
    size_t frames; /* 0 once they are written. */
    tw_voltage_counts counts;
} batch;

typedef struct feed {
    tw_framing *framing;
    const tw_channelizer *channelizer;
    const tw_frame_shape *shape;
    tw_spectra_writer *writer;
    bool is_trial;
    tw_voltage_totals *totals;
    tw_arena arena;
    tw_pool *pool;
    char **scratches; /* For each thread. */
    size_t frame_bytes, batch_frames;
    batch *batches; /* A circle, in which `open` is the one being filled and the oldest in use. */
    size_t batch_count, open;
    tw_stretch waiting; /* What no batch has taken yet. */
    twite_status fetch_status;
    double next_checkpoint;
    /* For 8 bits. A batch that clips, or has a row of zeros, is made again in floats. */
    tw_voltage_check check;
    float *exact;
    char *exact_scratch;
} feed;

static void run_batch(void *argument, size_t worker) {
    batch *work = argument;
    const feed *self = work->feed;
    tw_voltage_form form = {self->writer->axes->bits, self->writer->gain};
    work->counts = tw_channelizer_run(self->channelizer, &work->samples, work->frames, form,
                                      work->output, self->scratches[worker]);
}

static twite_status start(feed *self) {
    const tw_channelizer *channelizer = self->channelizer;
    size_t output_bytes = tw_channelizer_output_bytes(channelizer, self->writer->axes->bits);
    self->frame_bytes = tw_channelizer_inputs(channelizer) * tw_block_bytes(self->shape);
    self->batch_frames = tw_max(BATCH_BYTES / self->frame_bytes, 1);
    size_t blocks = self->batch_frames + self->shape->taps - 1;
    size_t thread_bytes = channelizer->bins.scratch_bytes +
                          2 * (blocks * self->frame_bytes + self->batch_frames * output_bytes);
    size_t threads = self->framing->request->threads;
    if (threads == 0)
        threads = tw_clamp(default_memory / thread_bytes, 1,
                           tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS));
    self->totals->threads = threads;
    /* Each thread has a batch waiting while the caller reads and writes, or is busy with its own.
     */
    self->batch_count = threads == 1 ? 1 : 2 * threads;
    tw_arena *arena = &self->arena;
    self->scratches = tw_arena_array(arena, threads, sizeof *self->scratches);
    self->batches = tw_arena_array(arena, self->batch_count, sizeof *self->batches);
    for (size_t i = 0; i < threads && !arena->failed; i++)
        self->scratches[i] = tw_arena_array(arena, channelizer->bins.scratch_bytes, 1);
    for (size_t i = 0; i < self->batch_count && !arena->failed; i++) {
        batch *work = &self->batches[i];
        *work = (batch){self,
                        {.run = run_batch, .argument = work},
                        .output = tw_arena_array(arena, self->batch_frames, output_bytes)};
        tw_ring_init(&work->samples, arena, self->shape, channelizer->options.streams,
                     channelizer->options.coarse_channels, blocks);
    }
    if (self->writer->axes->bits == 8) {
        self->exact =
            tw_arena_array(arena, self->batch_frames, tw_channelizer_output_bytes(channelizer, 32));
        self->exact_scratch = tw_arena_array(arena, channelizer->bins.scratch_bytes, 1);
        tw_voltage_check_init(&self->check, arena, tw_channelizer_inputs(channelizer),
                              self->shape->channels);
    }
    return arena->failed ? TWITE_ERROR_MEMORY : tw_pool_create(threads, &self->pool);
}

/* After an interrupt there is no time to start again, so what has been written is kept. */
static bool trial_has_failed(const feed *self) {
    return self->is_trial && self->check.spoiled && !tw_interrupted();
}

/* What a pipe has given already still counts after an interrupt. */
static bool has_ended(const feed *self) {
    return self->waiting.ended || self->waiting.retuned ||
           (self->waiting.count == 0 && tw_interrupted());
}

static int fetch(void *context, const twite_planes *planes) {
    feed *self = context;
    self->fetch_status = tw_reader_fetch(&self->framing->reader, planes);
    return self->fetch_status != TWITE_OK;
}

static tw_ring *open_ring(const feed *self) {
    return &self->batches[self->open].samples;
}

/* Fills the open batch, unless the input ends or the clock passes `deadline` first. */
static twite_status stage(feed *self, double deadline) {
    /* Some formats read more than they are asked for, so a batch is too little to ask. */
    enum { BATCHES_A_STRETCH = 16 };
    tw_ring *ring = open_ring(self);
    tw_stretch *waiting = &self->waiting;
    size_t full = ring->capacity * ring->block_steps;
    while (ring->steps < full && !has_ended(self)) {
        if (waiting->count == 0) {
            if (tw_clock() >= deadline)
                break;
            TW_TRY(tw_reader_next(&self->framing->reader, (uint64_t)BATCHES_A_STRETCH * full,
                                  waiting));
        }
        size_t count = tw_at_most(full - ring->steps, waiting->count);
        if (!tw_ring_fill(ring, &(tw_samples){waiting->lost ? NULL : fetch, self, waiting->first},
                          count))
            return self->fetch_status;
        waiting->first += count;
        waiting->count -= count;
        self->framing->steps += count;
    }
    return TWITE_OK;
}

static void check_batch(feed *self, const batch *work, size_t frames) {
    const int8_t *bytes = (const int8_t *)work->output;
    bool needs_exact = (self->is_trial && work->counts.clipped > 0) ||
                       tw_has_zero_row(&self->check, bytes, frames);
    if (needs_exact)
        tw_channelizer_run(self->channelizer, &work->samples, frames,
                           (tw_voltage_form){32, self->writer->gain}, (char *)self->exact,
                           self->exact_scratch);
    tw_voltage_check_add(&self->check, bytes, needs_exact ? self->exact : NULL, frames);
}

static twite_status write_batch(feed *self, batch *work) {
    size_t frames = work->frames;
    if (frames == 0)
        return TWITE_OK;
    tw_pool_wait(self->pool, &work->task);
    work->frames = 0;
    tw_voltage_counts *counts = &self->totals->counts;
    counts->valid_rows += work->counts.valid_rows;
    counts->lost_frames += work->counts.lost_frames;
    counts->clipped += work->counts.clipped;
    if (self->exact)
        check_batch(self, work, frames);
    return tw_spectra_write_voltages(self->writer, work->output, frames);
}

/* Hands out the whole frames of the open batch, and starts the next with the rest. */
static twite_status submit(feed *self) {
    batch *work = &self->batches[self->open];
    size_t frames = tw_ring_frames(&work->samples, self->shape->taps);
    if (frames == 0)
        return TWITE_OK;
    work->frames = frames;
    tw_pool_submit(self->pool, &work->task);
    self->open = (self->open + 1) % self->batch_count;
    TW_TRY(write_batch(self, &self->batches[self->open]));
    if (self->batch_count == 1)
        tw_ring_drop(&work->samples, frames);
    else
        tw_ring_carry(&work->samples, frames, open_ring(self));
    return TWITE_OK;
}

static twite_status write_all(feed *self) {
    for (size_t i = 0; i < self->batch_count; i++)
        TW_TRY(write_batch(self, &self->batches[(self->open + i) % self->batch_count]));
    return TWITE_OK;
}

static twite_status checkpoint(feed *self) {
    if (tw_clock() < self->next_checkpoint)
        return TWITE_OK;
    /* A pipe may be too slow to push batches out of the circle. */
    if (self->framing->reader.steps == TW_UNKNOWN_STEPS)
        TW_TRY(write_all(self));
    tw_framing_report(self->framing);
    self->next_checkpoint = tw_clock() + TW_PROGRESS_SECONDS;
    return tw_spectra_flush(self->writer);
}

/* Stages a full batch, or the last, and transforms it to `rows` at a gain of 1. */
static twite_status preview(feed *self, float *rows, size_t *frames) {
    TW_TRY(stage(self, INFINITY));
    *frames = tw_ring_frames(open_ring(self), self->shape->taps);
    tw_channelizer_run(self->channelizer, open_ring(self), *frames, (tw_voltage_form){32, 1},
                       (char *)rows, self->scratches[0]);
    return TWITE_OK;
}

/* Counts the frames at the start of a preview whose rows are all blank, also into the totals. */
static size_t count_blank_frames(feed *self, const float *rows, size_t frames) {
    size_t inputs = tw_channelizer_inputs(self->channelizer);
    for (size_t frame = 0; frame < frames; frame++) {
        size_t valid = 0;
        for (size_t i = 0; i < inputs; i++, rows += 2 * self->shape->channels) {
            if (!tw_row_is_blank(rows, self->shape->channels))
                return frame;
            valid += isnan(rows[0]) ? 0 : 1;
        }
        self->totals->counts.valid_rows += valid;
        self->totals->counts.lost_frames += valid < inputs;
    }
    return frames;
}

/* The gain comes from the batch that starts with the first frame that is not blank. That batch
 * stays staged. The frames before it are zeros at any gain, so their number is all that is kept. */
static twite_status settle_gain(feed *self) {
    float *rows = self->exact;
    const tw_channelizer *channelizer = self->channelizer;
    const tw_voltage_counts *counts = &self->totals->counts;
    uint64_t blank = 0;
    size_t frames = 0;
    for (;;) {
        TW_TRY(preview(self, rows, &frames));
        if (counts->valid_rows * tw_block_bytes(self->shape) >= MOST_SILENT_BYTES)
            break;
        size_t skipped = count_blank_frames(self, rows, frames);
        if (skipped == 0)
            break;
        blank += skipped;
        tw_ring_drop(open_ring(self), skipped);
        TW_TRY(checkpoint(self));
    }
    TW_TRY(tw_choose_gain(&channelizer->options, rows, frames * tw_channelizer_inputs(channelizer),
                          &self->writer->gain));
    if (frames == 0 && counts->valid_rows == 0)
        return TWITE_OK;
    /* No task has run, so the batch's output is zeros still. */
    for (size_t count = 0; blank > 0; blank -= count) {
        count = tw_at_most(self->batch_frames, blank);
        TW_TRY(tw_spectra_write_voltages(self->writer, self->batches[self->open].output, count));
    }
    return TWITE_OK;
}

static twite_status run(feed *self) {
    TW_TRY(start(self));
    if (self->writer->gain == 0)
        TW_TRY(settle_gain(self));
    do {
        TW_TRY(stage(self, self->next_checkpoint));
        TW_TRY(submit(self));
        TW_TRY(checkpoint(self));
    } while (!has_ended(self) && !trial_has_failed(self));
    self->totals->retuned = self->waiting.retuned;
    TW_TRY(write_all(self));
    if (self->exact)
        tw_voltage_check_finish(&self->check);
    self->totals->spoiled = trial_has_failed(self);
    if (self->check.judged > 0)
        self->totals->underflow_share =
            (double)self->check.underflowed / (double)self->check.judged;
    return TWITE_OK;
}

twite_status tw_voltage_feed_run(tw_framing *framing, const tw_channelizer *channelizer,
                                 tw_spectra_writer *writer, bool is_trial,
                                 tw_voltage_totals *totals) {
    *totals = (tw_voltage_totals){0};
    feed self = {framing,
                 channelizer,
                 &channelizer->options.shape,
                 writer,
                 is_trial,
                 totals,
                 .next_checkpoint = tw_clock() + TW_PROGRESS_SECONDS};
    twite_status status = run(&self);
    tw_pool_destroy(self.pool);
    tw_arena_free(&self.arena);
    return status;
}
