#include "io/run/feed.h"

#include <math.h>
#include <stdio.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"
#include "io/read/live/live.h"

/* Each thread's share of the first piece of a file is a unit of frames, within these bounds. */
enum {
    UNIT_FRAMES = 32,
    LEAST_SHARE_BYTES = 1 << 20,
    MOST_SHARE_BYTES = 32 << 20,
    MOST_GROWTH = 32
};

/* Mapping pays for frames up to MAPPED_FRAME_BYTES. */
enum { MAPPED_FRAME_BYTES = 1 << 20, WINDOW_BYTES = 16 << 20 };

/* A window is pushed in parts, so that a cancellation is prompt. A part has many frames, because a
 * filter bank copies those at its ends. So long frames make one part of the whole window. */
enum { PUSH_BYTES = 4 << 20, PUSH_FRAMES = 32 };

/* Mapping starts with the time of so many windows in hand, so that one slow one does not end it. */
enum { TRIAL_WINDOWS = 4 };

/* Bytes a second. Where mapping alone is slower than this, a read is the better copy. */
static const double least_mapping_speed = 16e9;

static int fetch(void *context, const twite_planes *planes) {
    tw_feed *self = context;
    twite_status status = tw_reader_fetch(self->reader, planes);
    if (status != TWITE_OK &&
        atomic_compare_exchange_strong(&self->fetch_status, &(twite_status){TWITE_OK}, status))
        snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    return status != TWITE_OK;
}

typedef struct cut_source {
    tw_feed *feed;
    size_t first_channel;
} cut_source;

/* The owner of planes that count all coarse channels is the engine's own planes. */
static void lose_steps(const twite_planes *planes, size_t stream, uint64_t first, size_t count) {
    const twite_planes *own = planes->owner;
    own->lose(own, stream, first, count);
}

static void lose_channel(const twite_planes *planes, size_t stream, size_t channel, uint64_t first,
                         size_t count) {
    const twite_planes *own = planes->owner;
    own->lose_channel(own, stream, channel - planes->first_channel + own->first_channel, first,
                      count);
}

static int fetch_cut(void *context, const twite_planes *planes) {
    const cut_source *source = context;
    twite_planes whole = *planes;
    whole.first_channel += source->first_channel;
    whole.owner = (void *)planes;
    whole.lose = lose_steps;
    whole.lose_channel = lose_channel;
    return fetch(source->feed, &whole);
}

static twite_status push_window(void *context, const char *samples) {
    tw_feed *self = context;
    twite_engine *engine = self->engines[0];
    size_t step_bytes = self->info.step_bytes;
    double start = tw_clock();
    while (self->pushed_steps < self->window_steps && !tw_cancelled()) {
        size_t count = tw_min(self->push_steps, self->window_steps - self->pushed_steps);
        const char *piece = samples + self->pushed_steps * step_bytes;
        if (tw_dropouts_may_be_in(&self->reader->dropouts, piece, count))
            TW_TRY(twite_engine_read_from(engine, fetch, self,
                                          self->window_first + self->pushed_steps, count));
        else
            TW_TRY(twite_engine_push(engine, piece, count));
        self->pushed_steps += count;
    }
    self->pushing_seconds = tw_clock() - start;
    return TWITE_OK;
}

/* A read waits for memory, while frames in a mapping are prefetched during the transform
 * before. That wins only if the file is cached in large pages, which nothing but the clock tells.
 * So this takes whole windows for as long as mapping them is cheap, and leaves the rest to be read.
 */
static twite_status map_window(tw_feed *self, const tw_stretch *stretch) {
    double start = tw_clock();
    self->window_first = stretch->first;
    TW_TRY(self->map(&self->reader->file.input, stretch->offset,
                     self->window_steps * self->info.step_bytes, push_window, self));
    double mapping_seconds = tw_clock() - start - self->pushing_seconds;
    self->mapping_credit += WINDOW_BYTES / least_mapping_speed - mapping_seconds;
    return TWITE_OK;
}

/* A cancellation may shorten the stretch. */
static twite_status add_stretch(tw_feed *self, size_t index, tw_stretch *stretch) {
    twite_engine *engine = self->engines[index];
    if (stretch->lost)
        return twite_engine_skip(engine, stretch->count);
    if (self->cuts[index].is_cut)
        return (stretch->buffered ? twite_engine_push_from : twite_engine_read_from)(
            engine, fetch_cut, &(cut_source){self, self->cuts[index].first}, stretch->first,
            stretch->count);
    if (stretch->buffered && stretch->plain)
        return twite_engine_push(engine, stretch->samples, (size_t)stretch->count);
    if (stretch->buffered)
        return twite_engine_push_from(engine, fetch, self, stretch->first, stretch->count);
    self->pushed_steps = 0;
    if (self->mapping_credit > 0 && stretch->plain && stretch->count == self->window_steps)
        TW_TRY(map_window(self, stretch));
    if (self->pushed_steps > 0) {
        stretch->count = self->pushed_steps;
        return TWITE_OK;
    }
    self->mapping_credit = 0;
    return twite_engine_read_from(engine, fetch, self, stretch->first, stretch->count);
}

/* The threads wait for each other at the end of a piece, so pieces are as long as they can be while
 * progress stays prompt. They change by powers of two, to stay whole units for each thread. */
static void resize_piece(tw_feed *self, double seconds) {
    double growth = fmin(exp2(round(log2(TW_ADVANCE_SECONDS / seconds))), MOST_GROWTH);
    double least = (double)self->info.batch_steps;
    self->piece =
        (uint64_t)fmin(fmax((double)self->piece * growth, least), (double)TWITE_ENGINE_MAX_SKIP);
}

static twite_status start(tw_feed *self) {
    twite_engine_info *info = &self->info;
    info->size = sizeof *info;
    TW_TRY(twite_engine_describe(self->engines[0], info));
    size_t frame_bytes = info->frame_steps * info->step_bytes;
    size_t frames = tw_clamp(UNIT_FRAMES, LEAST_SHARE_BYTES / frame_bytes,
                             tw_max(MOST_SHARE_BYTES / frame_bytes, 1));
    self->piece = tw_max(info->threads * frames * info->frame_steps, info->batch_steps);
    self->window_steps = WINDOW_BYTES / frame_bytes * info->frame_steps;
    self->push_steps = tw_max(PUSH_BYTES / frame_bytes, PUSH_FRAMES) * info->frame_steps;
    self->reader->must_buffer = self->count > 1;
    if (self->map && self->count == 1 && !self->cuts->is_cut && info->threads == 1 &&
        frame_bytes <= MAPPED_FRAME_BYTES)
        self->mapping_credit = TRIAL_WINDOWS * WINDOW_BYTES / least_mapping_speed;
    return TWITE_OK;
}

static twite_status flush(const tw_feed *self) {
    for (size_t i = 0; i < self->count; i++)
        TW_TRY(twite_engine_flush(self->engines[i]));
    return TWITE_OK;
}

/* The spectra that were whole before a failed read are still worth having. */
static twite_status read_stretch(tw_feed *self, uint64_t most, tw_stretch *stretch) {
    twite_status status = tw_reader_next(self->reader, most, stretch);
    if (status == TWITE_OK)
        return status;
    snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    TW_TRY(flush(self));
    return TW_FAIL(status, "%s", self->message);
}

static twite_status advance(tw_feed *self, uint64_t steps) {
    if (self->piece == 0)
        TW_TRY(start(self));
    double now = tw_clock();
    for (double end = now + TW_ADVANCE_SECONDS;
         steps > 0 && !self->ended && !self->retuned && now < end;) {
        double began = now;
        bool maps = self->mapping_credit > 0;
        uint64_t most = maps ? self->window_steps : self->piece;
        struct tw_live *live = self->reader->file.live;
        bool is_cancelled = tw_cancelled();
        if (live && is_cancelled)
            tw_live_stop(live);
        tw_stretch stretch = {.ended = is_cancelled && !live};
        if (!stretch.ended)
            TW_TRY(read_stretch(self, most < steps ? most : steps, &stretch));
        for (size_t i = 0; i < self->count && stretch.count > 0; i++)
            TW_TRY(add_stretch(self, i, &stretch));
        self->steps += stretch.count;
        steps -= stretch.count;
        self->ended = stretch.ended;
        self->retuned = stretch.retuned;
        now = tw_clock();
        if (!maps && stretch.count == self->piece)
            resize_piece(self, now - began);
    }
    return flush(self);
}

twite_status tw_feed_advance(tw_feed *self, uint64_t steps) {
    twite_status status = advance(self, steps);
    return self->fetch_status == TWITE_OK ? status
                                          : TW_FAIL(self->fetch_status, "%s", self->message);
}
