#include "jobs/voltage_feed.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/cpus.h"
#include "core/error.h"
#include "formats/interrupt.h"
#include "jobs/gain.h"

/* A batch has this many bytes of samples, or one frame. It is still in L2 when it is transformed,
 * and has values enough for a steady gain. */
enum { BATCH_BYTES = 256 << 10 };

/* Nothing is written before there is a gain, so the wait for the end of silence has a limit. */
enum { MOST_SILENT_BYTES = 64 << 20 };

static const size_t default_memory = (size_t)2 << 30;

typedef struct batch {
    struct feed *feed;
    tw_task task;
    char *samples, *output;
    size_t frames;       /* 0 once they are written. */
    uint64_t first_step; /* In a seekable file, which the task reads itself. */
    tw_voltage_counts counts;
    /* Error messages belong to a thread, so the task leaves its own here. */
    twite_status status;
    char message[2 * TW_NOTE_BYTES];
} batch;

typedef struct feed {
    tw_framing *framing;
    tw_reader *reader;
    const tw_channelizer *channelizer;
    tw_spectra_writer *writer;
    tw_voltage_totals *totals;
    tw_arena arena;
    tw_pool *pool;
    char **scratches; /* For each thread. */
    size_t step_bytes, batch_frames;
    batch *batches; /* A ring, in which `open` is the next to be filled and the oldest in use. */
    size_t batch_count, open;
    size_t staged_steps; /* In the open batch. */
    const char *waiting; /* What a pipe gave, and no batch has taken yet. */
    size_t waiting_steps;
    double next_checkpoint;
} feed;

static void run_batch(void *argument, size_t worker) {
    batch *work = argument;
    const feed *self = work->feed;
    const tw_spectra_axes *axes = &self->framing->axes;
    if (self->reader->file.seekable)
        work->status =
            tw_reader_read_at(self->reader, work->first_step,
                              work->frames * self->channelizer->frame_steps, work->samples);
    if (work->status != TWITE_OK) {
        snprintf(work->message, sizeof work->message, "%s", twite_error_message());
        return;
    }
    work->counts = tw_channelizer_run(self->channelizer, work->samples, work->frames,
                                      (tw_voltage_form){axes->voltage_bits, axes->gain},
                                      work->output, self->scratches[worker]);
}

static twite_status start(feed *self) {
    const tw_channelizer *channelizer = self->channelizer;
    size_t output_bytes =
        tw_channelizer_output_bytes(channelizer, self->framing->axes.voltage_bits);
    self->step_bytes = tw_recording_step_bytes(&self->reader->recording);
    self->batch_frames = tw_max(BATCH_BYTES / channelizer->frame_bytes, 1);
    size_t thread_bytes = channelizer->scratch_bytes +
                          2 * self->batch_frames * (channelizer->frame_bytes + output_bytes);
    size_t threads = self->framing->request->threads;
    if (threads == 0)
        threads = tw_clamp(default_memory / thread_bytes, 1,
                           tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS));
    self->totals->threads = threads;
    /* Each thread has a batch waiting while the caller writes, or is busy with one of its own. */
    self->batch_count = threads == 1 ? 1 : 2 * threads;
    tw_arena *arena = &self->arena;
    self->scratches = tw_arena_array(arena, threads, sizeof *self->scratches);
    self->batches = tw_arena_array(arena, self->batch_count, sizeof *self->batches);
    for (size_t i = 0; i < threads && !arena->failed; i++)
        self->scratches[i] = tw_arena_array(arena, channelizer->scratch_bytes, 1);
    for (size_t i = 0; i < self->batch_count && !arena->failed; i++)
        self->batches[i] =
            (batch){self,
                    {.run = run_batch, .argument = &self->batches[i]},
                    .samples = tw_arena_array(arena, self->batch_frames, channelizer->frame_bytes),
                    .output = tw_arena_array(arena, self->batch_frames, output_bytes)};
    return arena->failed ? TWITE_ERROR_MEMORY : tw_pool_create(threads, &self->pool);
}

static bool has_ended(const feed *self) {
    if (self->reader->file.seekable)
        return tw_interrupted() || self->totals->steps == tw_reader_steps(self->reader);
    return self->waiting_steps == 0 && (tw_interrupted() || tw_reader_ended(self->reader));
}

/* Fills the open batch, unless the input ends or the clock passes `deadline` first. The steps of a
 * seekable file are only claimed. */
static twite_status stage(feed *self, double deadline) {
    size_t batch_steps = self->batch_frames * self->channelizer->frame_steps;
    while (self->staged_steps < batch_steps && !has_ended(self)) {
        size_t count = batch_steps - self->staged_steps;
        if (self->reader->file.seekable) {
            count = tw_at_most(count, tw_reader_steps(self->reader) - self->totals->steps);
        } else if (self->waiting_steps > 0) {
            count = tw_min(count, self->waiting_steps);
            memcpy(self->batches[self->open].samples + self->staged_steps * self->step_bytes,
                   self->waiting, count * self->step_bytes);
            self->waiting += count * self->step_bytes;
            self->waiting_steps -= count;
        } else if (tw_clock() < deadline) {
            const void *samples = NULL;
            TW_TRY(tw_reader_next(self->reader, &samples, &self->waiting_steps));
            self->waiting = samples;
            continue;
        } else {
            break;
        }
        self->staged_steps += count;
        self->totals->steps += count;
    }
    return TWITE_OK;
}

/* Takes frames off the stage, which was in `from`, and starts the open batch with the rest. */
static void unstage(feed *self, const batch *from, size_t frames) {
    self->staged_steps -= frames * self->channelizer->frame_steps;
    if (!self->reader->file.seekable)
        memmove(self->batches[self->open].samples,
                from->samples + frames * self->channelizer->frame_bytes,
                self->staged_steps * self->step_bytes);
}

static twite_status write_batch(feed *self, batch *work) {
    size_t frames = work->frames;
    if (frames == 0)
        return TWITE_OK;
    tw_pool_wait(self->pool, &work->task);
    if (work->status != TWITE_OK)
        return TW_FAIL(work->status, "%s", work->message);
    work->frames = 0;
    tw_voltage_counts *counts = &self->totals->counts;
    counts->valid_rows += work->counts.valid_rows;
    counts->lost_frames += work->counts.lost_frames;
    counts->clipped += work->counts.clipped;
    return tw_spectra_write_voltages(self->writer, work->output, frames);
}

/* Hands out the whole frames of the stage, and frees the next batch. */
static twite_status submit(feed *self) {
    batch *work = &self->batches[self->open];
    size_t frames = self->staged_steps / self->channelizer->frame_steps;
    if (frames == 0)
        return TWITE_OK;
    work->frames = frames;
    work->first_step = self->totals->steps - self->staged_steps;
    tw_pool_submit(self->pool, &work->task);
    self->open = (self->open + 1) % self->batch_count;
    TW_TRY(write_batch(self, &self->batches[self->open]));
    unstage(self, work, frames);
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
    /* A pipe may be too slow to push batches out of the ring. */
    if (!self->reader->file.seekable)
        TW_TRY(write_all(self));
    tw_framing_report(self->framing, self->totals->steps);
    self->next_checkpoint = tw_clock() + TW_PROGRESS_SECONDS;
    return tw_spectra_flush(self->writer);
}

/* Stages a full batch, or the last, and transforms it to `rows` at a gain of 1. */
static twite_status preview(feed *self, float *rows, size_t *frames) {
    char *samples = self->batches[self->open].samples;
    TW_TRY(stage(self, INFINITY));
    if (self->reader->file.seekable)
        TW_TRY(tw_reader_read_at(self->reader, self->totals->steps - self->staged_steps,
                                 self->staged_steps, samples));
    *frames = self->staged_steps / self->channelizer->frame_steps;
    tw_channelizer_run(self->channelizer, samples, *frames, (tw_voltage_form){32, 1}, (char *)rows,
                       self->scratches[0]);
    return TWITE_OK;
}

/* Counts the frames at the start of a preview whose rows are all blank, also into the totals. */
static size_t count_blank_frames(feed *self, const float *rows, size_t frames) {
    const tw_channelizer_options *options = &self->channelizer->options;
    for (size_t frame = 0; frame < frames; frame++) {
        size_t valid = 0;
        for (size_t i = 0; i < options->inputs; i++, rows += 2 * options->channels) {
            if (!tw_row_is_blank(rows, options->channels))
                return frame;
            valid += isnan(rows[0]) ? 0 : 1;
        }
        self->totals->counts.valid_rows += valid;
        self->totals->counts.lost_frames += valid < options->inputs;
    }
    return frames;
}

/* The gain comes from the batch that starts with the first frame that is not blank. That batch
 * stays staged. The frames before it are zeros at any gain, so their number is all that is kept. */
static twite_status settle_gain(feed *self, float *rows) {
    const tw_channelizer *channelizer = self->channelizer;
    const tw_voltage_counts *counts = &self->totals->counts;
    batch *first = &self->batches[self->open];
    uint64_t blank = 0;
    size_t frames = 0;
    for (;;) {
        TW_TRY(preview(self, rows, &frames));
        if (counts->valid_rows * channelizer->frame_bytes / channelizer->options.inputs >=
            MOST_SILENT_BYTES)
            break;
        size_t skipped = count_blank_frames(self, rows, frames);
        if (skipped == 0)
            break;
        blank += skipped;
        unstage(self, first, skipped);
        TW_TRY(checkpoint(self));
    }
    TW_TRY(tw_choose_gain(&channelizer->options, rows, frames * channelizer->options.inputs,
                          &self->framing->axes.gain));
    if (frames == 0 && counts->valid_rows == 0 && blank > 0)
        return tw_framing_all_lost(self->framing);
    /* No task has run, so the batch's output is zeros still. */
    for (size_t count = 0; blank > 0; blank -= count) {
        count = tw_at_most(self->batch_frames, blank);
        TW_TRY(tw_spectra_write_voltages(self->writer, first->output, count));
    }
    return TWITE_OK;
}

static twite_status run(feed *self) {
    TW_TRY(start(self));
    if (self->framing->axes.gain == 0) {
        tw_arena temporary = {0};
        float *rows = tw_arena_array(&temporary, self->batch_frames,
                                     tw_channelizer_output_bytes(self->channelizer, 32));
        twite_status status = rows ? settle_gain(self, rows) : TWITE_ERROR_MEMORY;
        tw_arena_free(&temporary);
        TW_TRY(status);
    }
    do {
        TW_TRY(stage(self, self->next_checkpoint));
        TW_TRY(submit(self));
        TW_TRY(checkpoint(self));
    } while (!has_ended(self));
    if (!tw_interrupted())
        tw_reader_note_cut(self->reader);
    return write_all(self);
}

twite_status tw_voltage_feed_run(tw_framing *framing, const tw_channelizer *channelizer,
                                 tw_spectra_writer *writer, tw_voltage_totals *totals) {
    *totals = (tw_voltage_totals){0};
    feed self = {framing, &framing->reader, channelizer,
                 writer,  totals,           .next_checkpoint = tw_clock() + TW_PROGRESS_SECONDS};
    twite_status status = run(&self);
    tw_pool_destroy(self.pool);
    tw_arena_free(&self.arena);
    return status;
}
