#include "app/radio/feed.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

#include "app/cli/progress.h"
#include "app/radio/mapped_window.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/interrupt.h"

/* Each thread's share of the first piece of a file is a unit of frames, within these bounds. */
enum {
    UNIT_FRAMES = 32,
    LEAST_SHARE_BYTES = 1 << 20,
    MOST_SHARE_BYTES = 32 << 20,
    MOST_GROWTH = 32
};

/* Mapping pays for frames up to MAPPED_FRAME_BYTES. */
enum { MAPPED_FRAME_BYTES = 8 << 10, WINDOW_BYTES = 16 << 20, PUSH_BYTES = 1 << 20 };

/* Bytes a second. Where mapping alone is slower than this, a read is the better copy. */
static const double least_mapping_speed = 35e9;

typedef struct pump {
    tw_feed *feed;
    twite_spectrometer_info info; /* Of the first spectrometer. */
    uint64_t piece;               /* The most steps to take at once. */
    double mapping_credit;        /* Seconds. */
    uint64_t window_first;
    size_t window_steps, pushed_steps;
    double pushing_seconds;
    /* Error messages belong to a thread, so the first fetch to fail leaves its own here. */
    atomic_flag claimed;
    twite_status fetch_status;
    char message[2 * TW_NOTE_BYTES];
} pump;

static int fetch(void *context, const twite_planes *planes) {
    pump *self = context;
    twite_status status = tw_reader_fetch(self->feed->reader, planes);
    if (status != TWITE_OK && !atomic_flag_test_and_set(&self->claimed)) {
        self->fetch_status = status;
        snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    }
    return status != TWITE_OK;
}

static twite_status push_window(void *context, const char *samples) {
    pump *self = context;
    twite_spectrometer *spectrometer = self->feed->spectrometers[0];
    size_t step_bytes = self->info.step_bytes;
    double start = tw_clock();
    while (self->pushed_steps < self->window_steps && !tw_interrupted()) {
        size_t count = tw_min(PUSH_BYTES / step_bytes, self->window_steps - self->pushed_steps);
        const char *piece = samples + self->pushed_steps * step_bytes;
        if (tw_dropouts_may_be_in(&self->feed->reader->dropouts, piece, count))
            TW_TRY(twite_spectrometer_read_from(spectrometer, fetch, self,
                                                self->window_first + self->pushed_steps, count));
        else
            TW_TRY(twite_spectrometer_push(spectrometer, piece, count));
        self->pushed_steps += count;
    }
    self->pushing_seconds = tw_clock() - start;
    return TWITE_OK;
}

/* A read waits for memory, while short frames in a mapping are prefetched during the transform
 * before. That wins only if the file is cached in large pages, which nothing but the clock tells.
 * So this takes whole windows for as long as mapping them is cheap, and leaves the rest to be read.
 */
static twite_status map_window(pump *self, const tw_stretch *stretch) {
    double start = tw_clock();
    self->window_first = stretch->first;
    TW_TRY(tw_with_mapped_window(&self->feed->reader->file.input, stretch->offset,
                                 self->window_steps * self->info.step_bytes, push_window, self));
    double mapping_seconds = tw_clock() - start - self->pushing_seconds;
    self->mapping_credit += WINDOW_BYTES / least_mapping_speed - mapping_seconds;
    return TWITE_OK;
}

/* An interrupt may shorten the stretch. */
static twite_status add_stretch(pump *self, twite_spectrometer *spectrometer, tw_stretch *stretch) {
    if (stretch->lost)
        return twite_spectrometer_skip(spectrometer, stretch->count);
    if (stretch->buffered && stretch->plain)
        return twite_spectrometer_push(spectrometer, stretch->samples, (size_t)stretch->count);
    if (stretch->buffered)
        return twite_spectrometer_push_from(spectrometer, fetch, self, stretch->first,
                                            stretch->count);
    self->pushed_steps = 0;
    if (self->mapping_credit > 0 && stretch->plain && stretch->count == self->window_steps)
        TW_TRY(map_window(self, stretch));
    if (self->pushed_steps > 0 || tw_interrupted()) {
        stretch->count = self->pushed_steps;
        return TWITE_OK;
    }
    self->mapping_credit = 0;
    return twite_spectrometer_read_from(spectrometer, fetch, self, stretch->first, stretch->count);
}

/* The threads wait for each other at the end of a piece, so pieces are as long as they can be while
 * progress stays prompt. They change by powers of two, to stay whole units for each thread. */
static void resize_piece(pump *self, double seconds) {
    double growth = fmin(exp2(round(log2(TW_PROGRESS_SECONDS / seconds))), MOST_GROWTH);
    double least = (double)(self->info.threads * self->info.frame_steps);
    self->piece = (uint64_t)fmin(fmax((double)self->piece * growth, least),
                                 (double)TWITE_SPECTROMETER_MAX_SKIP);
}

static twite_status start(pump *self) {
    twite_spectrometer_info *info = &self->info;
    info->size = sizeof *info;
    TW_TRY(twite_spectrometer_describe(self->feed->spectrometers[0], info));
    size_t frame_bytes = info->frame_steps * info->step_bytes;
    size_t frames = tw_clamp(UNIT_FRAMES, LEAST_SHARE_BYTES / frame_bytes,
                             tw_max(MOST_SHARE_BYTES / frame_bytes, 1));
    self->piece = (uint64_t)info->threads * frames * info->frame_steps;
    self->window_steps = WINDOW_BYTES / info->step_bytes;
    if (info->threads == 1 && frame_bytes <= MAPPED_FRAME_BYTES)
        self->mapping_credit = WINDOW_BYTES / least_mapping_speed;
    return TWITE_OK;
}

static twite_status for_each(const tw_feed *feed, twite_status (*call)(twite_spectrometer *)) {
    for (size_t i = 0; i < feed->count; i++)
        TW_TRY(call(feed->spectrometers[i]));
    return TWITE_OK;
}

/* The spectra that were whole before a failed read are still worth having. */
static twite_status read_stretch(pump *self, uint64_t most, tw_stretch *stretch) {
    twite_status status = tw_reader_next(self->feed->reader, most, stretch);
    if (status == TWITE_OK)
        return status;
    snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    TW_TRY(for_each(self->feed, twite_spectrometer_flush));
    return TW_FAIL(status, "%s", self->message);
}

static twite_status run(pump *self, uint64_t steps) {
    tw_feed *feed = self->feed;
    TW_TRY(start(self));
    tw_stretch stretch = {0};
    double saved = tw_clock();
    for (; steps > 0 && !stretch.ended && !stretch.retuned && !tw_interrupted();
         steps -= stretch.count) {
        double began = tw_clock();
        bool maps = self->mapping_credit > 0;
        uint64_t most = maps ? self->window_steps : self->piece;
        TW_TRY(read_stretch(self, most < steps ? most : steps, &stretch));
        for (size_t i = 0; i < feed->count && stretch.count > 0; i++)
            TW_TRY(add_stretch(self, feed->spectrometers[i], &stretch));
        *feed->steps += stretch.count;
        if (!maps && stretch.count == self->piece)
            resize_piece(self, tw_clock() - began);
        if (tw_clock() - saved >= TW_PROGRESS_SECONDS) {
            TW_TRY(for_each(feed, twite_spectrometer_flush));
            saved = tw_clock();
            TW_TRY(feed->checkpoint(feed->context));
        }
    }
    feed->retuned = stretch.retuned;
    return for_each(feed, twite_spectrometer_flush);
}

twite_status tw_feed_part(tw_feed *feed, uint64_t steps) {
    pump self = {feed, .claimed = ATOMIC_FLAG_INIT};
    twite_status status = run(&self, steps);
    return self.fetch_status == TWITE_OK ? status : TW_FAIL(self.fetch_status, "%s", self.message);
}

twite_status tw_feed_run(tw_feed *feed) {
    TW_TRY(tw_feed_part(feed, UINT64_MAX));
    return for_each(feed, twite_spectrometer_finish);
}
