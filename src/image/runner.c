#include "image/runner.h"

#include <string.h>

#include "core/error.h"

/* A band is worth waking a thread for, and long beside the rows that are made twice at its ends.
 * Each thread gets several, so that a slow one holds up no other; but in place each costs a copy.
 */
enum {
    LEAST_BAND_PIXELS = 64 << 10,
    BAND_ROWS_PER_REACH = 16,
    BANDS_PER_THREAD = 16,
    BANDS_IN_PLACE = 4
};

/* Rows are prefetched at least this far ahead. */
enum { AHEAD_BYTES = 2048 };

/* A target of this size and its source are more than the last cache holds. Writing past the caches
 * slows smaller images, and gains little unless a kernel makes several rows at once. */
enum { STREAMED_BYTES = 16 << 20 };

/* The most that are made between two looks at whether the image has been abandoned. */
enum { MOST_ROWS_AT_ONCE = 64 };

/* Where a thread's last band ended. A band that starts there needs no rows from above. */
typedef struct progress {
    const tw_chain *chain;
    uint64_t image;
    size_t row;
} progress;

typedef struct job {
    const tw_runner *runner;
    const tw_run *run;
    size_t bands;
    bool uses_seams;
} job;

typedef struct band {
    const job *whole;
    size_t index, first, end;
    char *memory;
    ptrdiff_t source_ahead;
} band;

static size_t least_band_rows(const tw_image_plan *plan, const tw_chain *chain) {
    return tw_max(BAND_ROWS_PER_REACH * chain->reach,
                  tw_divide_up(LEAST_BAND_PIXELS, plan->size.width));
}

static size_t band_count(const tw_runner *runner, const tw_chain *chain, size_t rows,
                         bool in_place) {
    size_t threads = runner->threads;
    size_t most = threads == 1 ? 1 : (in_place ? BANDS_IN_PLACE : BANDS_PER_THREAD) * threads;
    size_t bands = tw_clamp(rows / least_band_rows(runner->plan, chain), 1, most);
    return bands > threads ? bands / threads * threads : bands;
}

static size_t band_start(const job *whole, size_t index) {
    return whole->run->first + (whole->run->end - whole->run->first) * index / whole->bands;
}

/* Of row y, within the chain's reach of the start of a band from 1 up. */
static char *seam_row(const job *whole, size_t index, size_t y) {
    const twite_image *source = whole->run->source;
    size_t reach = whole->run->chain->reach;
    size_t place = (index - 1) * 2 * reach + y + reach - band_start(whole, index);
    return whole->runner->seams + place * source->width * tw_pixel_bytes(source->type);
}

static const char *source_row(const band *self, size_t y) {
    const twite_image *source = self->whole->run->source;
    if (self->whole->uses_seams && (y < self->first || y >= self->end))
        return seam_row(self->whole, self->index + (y >= self->end), y);
    y = y < source->height ? y : y % source->height;
    if (tw_view_is_packed(source))
        return tw_view_row(source, y);
    char *packed = self->memory + self->whole->runner->source_offset;
    tw_view_gather(source, y, packed);
    return packed;
}

static size_t *taken_by(const band *self, const tw_stage *stage) {
    return (void *)(self->memory + stage->taken_offset);
}

static bool is_abandoned(const band *self) {
    return tw_is_abandoned(&self->whole->runner->plan->watch);
}

static void make_row(const band *self, const tw_stage *stage, tw_row_task *task);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain is long.
static const char *input_row(const band *self, const tw_stage *stage, size_t y) {
    if (!stage->previous)
        return source_row(self, y);
    char *room = stage->room ? stage->room(stage, self->memory + stage->state_offset, y)
                             : self->memory + stage->input_offset;
    make_row(
        self, stage->previous,
        &(tw_row_task){y, .result = room,
                       .last_block = room + stage->size.last_block * stage->previous->pixel_bytes});
    return room;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void make_row(const band *self, const tw_stage *stage, tw_row_task *task) {
    char *state = self->memory + stage->state_offset;
    if (stage->previous || self->whole->run->source) {
        size_t newest = task->y + stage->reach;
        size_t *taken = taken_by(self, stage);
        /* The first row of a wide blur takes thousands of rows of the stage before. */
        for (; *taken < tw_min(newest, stage->size.height); ++*taken) {
            if (is_abandoned(self))
                return;
            stage->take(stage, state, *taken, input_row(self, stage, *taken));
        }
        if (newest < stage->size.height)
            task->newest = input_row(self, stage, (*taken)++);
        task->source_ahead = stage->previous ? 0 : self->source_ahead;
    }
    stage->give(stage, state, task);
}

static void restart(const band *self) {
    const tw_runner *runner = self->whole->runner;
    const tw_chain *chain = self->whole->run->chain;
    progress *last = (void *)(self->memory + runner->progress_offset);
    bool goes_on = last->chain == chain && last->image == runner->image && last->row == self->first;
    size_t first = self->first;
    for (const tw_stage *stage = chain->last; stage && !goes_on; stage = stage->previous) {
        first -= tw_min(first, stage->reach);
        *taken_by(self, stage) = first;
    }
    *last = (progress){chain, runner->image, self->end};
}

static size_t rows_ahead(const twite_image *view) {
    size_t rows = tw_divide_up(AHEAD_BYTES, view->width * tw_pixel_bytes(view->type));
    return rows < view->height ? rows : 0;
}

static ptrdiff_t ahead_in(const twite_image *view) {
    return view && tw_view_is_packed(view) ? (ptrdiff_t)rows_ahead(view) * view->row_stride : 0;
}

static void fill_barrier(const band *self, const tw_stage *last, const twite_image *rows) {
    for (size_t y = self->first; y < self->end && !is_abandoned(self); y++) {
        tw_row_task task = {.y = y};
        if (rows->pixels) {
            task.result = tw_view_row(rows, y);
            task.last_block = task.result + last->size.last_block * last->pixel_bytes;
        }
        make_row(self, last, &task);
    }
}

static bool is_worth_streaming(const tw_run *run) {
    const twite_image *target = run->target;
    size_t bytes = (run->end - run->first) * target->width * tw_pixel_bytes(target->type);
    return !run->in_place && bytes >= STREAMED_BYTES &&
           ((uintptr_t)target->pixels | (uintptr_t)target->row_stride) % TW_STREAM_ALIGNMENT == 0;
}

/* Whether rows are best made several at once. Of floats, between two images in the last cache, one
 * at a time is quicker. */
static bool goes_straight(const tw_run *run) {
    const tw_stage *stage = run->chain->last;
    if (!stage->give_rows || stage->previous || !run->source || !tw_view_is_packed(run->source) ||
        !tw_view_is_packed(run->target))
        return false;
    return run->in_place ? run->source->pixels == run->target->pixels
                         : stage->pixel_bytes == 1 || is_worth_streaming(run);
}

/* Makes rows from y on, once the row before has been made. Returns how many, perhaps none. */
static size_t make_rows(const band *self, const tw_stage *stage, size_t y) {
    const tw_run *run = self->whole->run;
    const twite_image *source = run->source;
    size_t newest = y + stage->reach;
    /* The rows after a band may be another thread's, and a ring ends. */
    size_t place = newest % source->height;
    size_t count = tw_min(self->end - tw_min(self->end, newest), source->height - place);
    tw_rows_task task = {y,
                         tw_min(count, MOST_ROWS_AT_ONCE),
                         tw_view_row(source, place),
                         tw_view_row(run->target, y - run->first),
                         source->row_stride,
                         run->target->row_stride,
                         rows_ahead(source),
                         is_worth_streaming(run)};
    count = stage->give_rows(stage, self->memory + stage->state_offset, &task);
    *taken_by(self, stage) += count;
    return count;
}

static void fill_target(const band *self, const tw_stage *last, const twite_image *target) {
    char *spare = self->memory + self->whole->runner->result_offset;
    bool packed = tw_view_is_packed(target);
    size_t most_bytes = last->size.last_block * last->pixel_bytes;
    size_t rest_bytes = last->size.width % TW_BLOCK * last->pixel_bytes;
    ptrdiff_t ahead = ahead_in(target);
    bool straight = goes_straight(self->whole->run);
    for (size_t y = self->first, made = 0; y < self->end && !is_abandoned(self);
         y += tw_max(made, 1)) {
        made = straight && y > self->first ? make_rows(self, last, y) : 0;
        if (made > 0)
            continue;
        size_t place = y - self->whole->run->first;
        char *row = packed ? tw_view_row(target, place) : spare;
        make_row(self, last,
                 &(tw_row_task){y, .result = row,
                                .last_block = (rest_bytes ? spare : row) + most_bytes,
                                .result_ahead = ahead});
        if (!packed)
            tw_view_scatter(target, place, spare);
        else if (rest_bytes)
            memcpy(row + most_bytes, spare + most_bytes, rest_bytes);
    }
}

static void copy_rows(const band *self, const twite_image *target, size_t first) {
    char *spare = self->memory + self->whole->runner->result_offset;
    size_t bytes = target->width * tw_pixel_bytes(target->type);
    for (size_t y = self->first; y < self->end; y++) {
        const char *row = source_row(self, y);
        tw_view_scatter(target, y - first,
                        self->whole->run->in_place ? memcpy(spare, row, bytes) : row);
    }
}

static void run_bands(const void *context, size_t index, size_t end, const tw_scratch *own) {
    const job *whole = context;
    const tw_run *run = whole->run;
    const tw_barrier *barrier = run->chain->barrier;
    for (; index < end; index++) {
        band self = {whole,
                     index,
                     band_start(whole, index),
                     band_start(whole, index + 1),
                     own->buffer,
                     ahead_in(run->source)};
        restart(&self);
        if (!run->chain->last)
            copy_rows(&self, barrier ? &barrier->rows : run->target, barrier ? 0 : run->first);
        else if (barrier)
            fill_barrier(&self, run->chain->last, &barrier->rows);
        else
            fill_target(&self, run->chain->last, run->target);
    }
}

void tw_runner_run(const tw_runner *runner, const tw_run *run) {
    size_t reach = run->chain->reach;
    job whole = {runner, run, band_count(runner, run->chain, run->end - run->first, run->in_place),
                 run->in_place};
    for (size_t index = 1; index < whole.bands && whole.uses_seams; index++) {
        size_t start = band_start(&whole, index);
        for (size_t y = start - reach; y < start + reach; y++)
            tw_view_gather(run->source, y, seam_row(&whole, index, y));
    }
    tw_share(&runner->team, whole.bands, run_bands, &whole);
}

size_t tw_runner_useful_rows(const tw_runner *runner, const tw_chain *chain) {
    return runner->threads == 1 ? 1 : 2 * runner->threads * least_band_rows(runner->plan, chain);
}

twite_status tw_runner_start(tw_runner *runner, tw_image_plan *plan, twite_pixel_type source_type) {
    size_t width = tw_padded_width(plan->size);
    size_t height = plan->size.height;
    size_t useful = 1;
    for (size_t i = 0; i < plan->chain_count; i++)
        useful = tw_max(useful, height / least_band_rows(plan, &plan->chains[i]));
    *runner = (tw_runner){plan, .threads = tw_min(plan->most_threads, useful)};
    runner->progress_offset = tw_plan_reserve(plan, sizeof(progress));
    runner->source_offset = tw_plan_reserve(plan, width * tw_pixel_bytes(source_type));
    runner->result_offset = tw_plan_reserve(plan, width * sizeof(float));
    const tw_chain *first = plan->chains;
    size_t seams = first->barrier ? 0 : band_count(runner, first, height, true) - 1;
    runner->seams = tw_plan_array(plan, seams * 2 * first->reach,
                                  plan->size.width * tw_pixel_bytes(source_type));
    runner->team.buffer = tw_arena_array(&plan->arena, plan->thread_bytes, 1);
    runner->team.stack = runner->team.buffer;
    if (plan->arena.failed)
        return TWITE_ERROR_MEMORY;
    return runner->threads == 1 ? TWITE_OK
                                : tw_crew_start(&plan->arena, runner->threads, plan->thread_bytes,
                                                &runner->team.crew);
}

void tw_runner_stop(tw_runner *runner) {
    tw_crew_stop(runner->team.crew);
}
