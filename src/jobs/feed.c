#include "jobs/feed.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/interrupt.h"
#include "jobs/progress.h"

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

/* Error messages belong to a thread, so the first to fail leaves its own here. */
typedef struct file_source {
    const tw_reader *reader;
    atomic_flag claimed;
    twite_status status;
    char message[2 * TW_NOTE_BYTES];
} file_source;

static int read_samples(void *context, uint64_t first, size_t count, void *samples) {
    file_source *source = context;
    if (tw_interrupted())
        return 1;
    twite_status status = tw_reader_read_at(source->reader, first, count, samples);
    if (status != TWITE_OK && !atomic_flag_test_and_set(&source->claimed)) {
        source->status = status;
        snprintf(source->message, sizeof source->message, "%s", twite_error_message());
    }
    return status != TWITE_OK;
}

static twite_status checkpoint(tw_feed *feed, double *last) {
    if (tw_clock() - *last < TW_PROGRESS_SECONDS)
        return TWITE_OK;
    TW_TRY(twite_spectrometer_flush(feed->spectrometer));
    *last = tw_clock();
    return feed->checkpoint(feed->context);
}

typedef struct window_run {
    tw_feed *feed;
    size_t step_bytes;
    double pushing_seconds;
} window_run;

static twite_status push_window(void *context, const char *samples) {
    window_run *run = context;
    double start = tw_clock();
    size_t count = PUSH_BYTES / run->step_bytes;
    for (size_t i = 0; i < WINDOW_BYTES / PUSH_BYTES && !tw_interrupted(); i++) {
        TW_TRY(twite_spectrometer_push(run->feed->spectrometer,
                                       samples + i * count * run->step_bytes, count));
        run->feed->steps += count;
    }
    run->pushing_seconds = tw_clock() - start;
    return TWITE_OK;
}

/* A read waits for memory, while short frames in a mapping are prefetched during the transform
 * before. That wins only if the file is cached in large pages, which nothing but the clock tells.
 * So this takes whole windows for as long as mapping them is cheap, and leaves the rest to be read.
 */
static twite_status feed_mapped(tw_feed *feed, const twite_spectrometer_info *info, double *last) {
    if (info->threads > 1 || info->frame_steps * info->step_bytes > MAPPED_FRAME_BYTES)
        return TWITE_OK;
    size_t window_steps = WINDOW_BYTES / info->step_bytes;
    double allowance = WINDOW_BYTES / least_mapping_speed;
    for (double credit = allowance;
         credit > 0 && tw_reader_steps(feed->reader) - feed->steps > window_steps;) {
        window_run run = {feed, info->step_bytes, 0};
        uint64_t first = feed->steps;
        double start = tw_clock();
        TW_TRY(tw_reader_map(feed->reader, first, window_steps, push_window, &run));
        if (feed->steps == first || tw_interrupted())
            break;
        credit += allowance - (tw_clock() - start - run.pushing_seconds);
        TW_TRY(checkpoint(feed, last));
    }
    return TWITE_OK;
}

/* The threads wait for each other at the end of a piece, so pieces are as long as they can be while
 * progress stays prompt. */
static twite_status feed_file(tw_feed *feed) {
    twite_spectrometer_info info = {.size = sizeof info};
    TW_TRY(twite_spectrometer_describe(feed->spectrometer, &info));
    file_source source = {.reader = feed->reader, .claimed = ATOMIC_FLAG_INIT};
    uint64_t total = tw_reader_steps(feed->reader);
    uint64_t least = (uint64_t)info.threads * info.frame_steps;
    size_t share = tw_clamp(UNIT_FRAMES * info.frame_steps, LEAST_SHARE_BYTES / info.step_bytes,
                            MOST_SHARE_BYTES / info.step_bytes);
    uint64_t piece = (uint64_t)info.threads * share;
    double last = tw_clock();
    TW_TRY(feed_mapped(feed, &info, &last));
    while (feed->steps < total && !tw_interrupted()) {
        piece = piece > least ? piece : least;
        uint64_t count = piece < total - feed->steps ? piece : total - feed->steps;
        double start = tw_clock();
        twite_status status =
            twite_spectrometer_pull(feed->spectrometer, read_samples, &source, feed->steps, count);
        TW_TRY(twite_spectrometer_describe(feed->spectrometer, &info));
        feed->steps = info.steps;
        if (status != TWITE_OK) {
            /* That fails only if it was the sink that stopped. */
            TW_TRY(twite_spectrometer_flush(feed->spectrometer));
            return source.status == TWITE_OK ? TWITE_OK
                                             : TW_FAIL(source.status, "%s", source.message);
        }
        double seconds = tw_clock() - start;
        /* By powers of two, so that a piece stays a whole number of units for each thread. */
        double growth = exp2(round(log2(TW_PROGRESS_SECONDS / seconds)));
        piece = (uint64_t)((double)piece * fmin(growth, MOST_GROWTH));
        TW_TRY(checkpoint(feed, &last));
    }
    return TWITE_OK;
}

static twite_status feed_stream(tw_feed *feed) {
    double last = tw_clock();
    while (!tw_reader_ended(feed->reader) && !tw_interrupted()) {
        const void *samples = NULL;
        size_t count = 0;
        TW_TRY(tw_reader_next(feed->reader, &samples, &count));
        TW_TRY(twite_spectrometer_push(feed->spectrometer, samples, count));
        feed->steps += count;
        TW_TRY(checkpoint(feed, &last));
    }
    return TWITE_OK;
}

twite_status tw_feed_run(tw_feed *feed) {
    TW_TRY(feed->reader->file.seekable ? feed_file(feed) : feed_stream(feed));
    if (!tw_interrupted())
        tw_reader_note_cut(feed->reader);
    return twite_spectrometer_finish(feed->spectrometer);
}
