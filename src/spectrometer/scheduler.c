#include "spectrometer/scheduler.h"

#include <string.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/fp_mode.h"

/* A task of this many input bytes takes far longer than waking a thread. */
enum { TASK_BYTES = 1 << 20 };

static const size_t default_memory = (size_t)2 << 30;

typedef struct tw_worker {
    void *scratch;
    char *fetched;
} tw_worker;

typedef struct tw_slot {
    tw_scheduler *scheduler;
    tw_unit *units; /* Their arrays lie end to end. */
    char *stage;
    /* The slot's latest task. */
    tw_task task;
    tw_samples samples;
    uint64_t first_frame;
    size_t frames;
} tw_slot;

static bool is_lost(const tw_samples *samples) {
    return !samples->memory && !samples->source;
}

static void advance(tw_samples *samples, const tw_layout *layout, size_t steps) {
    if (samples->memory)
        samples->memory += steps * layout->step_bytes;
    samples->position += steps;
}

static twite_status source_stopped(void) {
    return TW_FAIL(TWITE_ERROR_STOPPED, "the source stopped the spectrometer");
}

static void add_frames(const tw_slot *slot, const char *samples, uint64_t first, size_t frames,
                       void *scratch) {
    const tw_scheduler *scheduler = slot->scheduler;
    const tw_layout *layout = scheduler->layout;
    /* With one thread, a stage or a fetch was written just now. */
    bool cold = slot->samples.memory && frames > scheduler->backend->batch_frames;
    uint64_t unit = tw_layout_unit_of(layout, first);
    uint64_t unit_end = tw_layout_first_frame(layout, unit + 1);
    const tw_unit *target = &slot->units[unit % scheduler->slot_units];
    tw_fp_mode mode = tw_fp_mode_enter();
    for (uint64_t frame = first; frame < first + frames;) {
        const tw_unit *targets[TW_BACKEND_MOST_FRAMES];
        size_t count = tw_at_most(scheduler->backend->batch_frames, first + frames - frame);
        for (size_t i = 0; i < count; i++, frame++) {
            if (frame == unit_end) {
                unit_end = tw_layout_first_frame(layout, ++unit + 1);
                target++;
            }
            targets[i] = target;
        }
        tw_backend_add(scheduler->backend, samples, targets, count, cold, scratch);
        samples += count * layout->frame_bytes;
    }
    tw_fp_mode_restore(mode);
}

static void stop_at(tw_scheduler *scheduler, uint64_t frame) {
    uint64_t known = scheduler->stop_frame;
    while (frame < known && !atomic_compare_exchange_weak(&scheduler->stop_frame, &known, frame))
        continue;
}

static void run_task(void *argument, size_t index) {
    const tw_slot *slot = argument;
    tw_scheduler *scheduler = slot->scheduler;
    const tw_worker *worker = &scheduler->workers[index];
    const tw_samples *samples = &slot->samples;
    if (samples->memory) {
        add_frames(slot, samples->memory, slot->first_frame, slot->frames, worker->scratch);
        return;
    }
    size_t frame_steps = scheduler->layout->frame_steps;
    for (size_t done = 0; done < slot->frames; done += scheduler->fetch_frames) {
        size_t count = tw_min(scheduler->fetch_frames, slot->frames - done);
        uint64_t first = slot->first_frame + done;
        if (first >= scheduler->stop_frame ||
            samples->source(samples->context, samples->position + done * frame_steps,
                            count * frame_steps, worker->fetched) != 0) {
            stop_at(scheduler, first);
            return;
        }
        add_frames(slot, worker->fetched, first, count, worker->scratch);
    }
}

static tw_slot *slot_at(const tw_scheduler *scheduler, uint64_t number) {
    return &scheduler->slots[number % scheduler->slot_count];
}

static void open_slot(tw_scheduler *scheduler, uint64_t number) {
    scheduler->open_slot = number;
    scheduler->open_end =
        tw_layout_first_frame(scheduler->layout, (number + 1) * scheduler->slot_units);
}

static uint64_t oldest_slot(const tw_scheduler *scheduler) {
    return scheduler->next_unit / scheduler->slot_units;
}

static twite_status wait_for(const tw_scheduler *scheduler, const tw_slot *slot) {
    tw_pool_wait(scheduler->pool, &slot->task);
    return scheduler->stop_frame == UINT64_MAX ? TWITE_OK : source_stopped();
}

static twite_status from_sink(tw_scheduler *scheduler, twite_status status) {
    scheduler->sink_stopped = status != TWITE_OK;
    if (scheduler->sink_stopped)
        stop_at(scheduler, 0);
    return status;
}

/* Combines the units of the oldest slot whose frames have all been handed out. */
static twite_status combine_oldest(tw_scheduler *scheduler) {
    const tw_slot *slot = slot_at(scheduler, oldest_slot(scheduler));
    TW_TRY(wait_for(scheduler, slot));
    uint64_t first = tw_layout_first_frame(scheduler->layout, scheduler->next_unit);
    for (size_t i = scheduler->next_unit % scheduler->slot_units; i < scheduler->slot_units; i++) {
        uint64_t end = tw_layout_first_frame(scheduler->layout, scheduler->next_unit + 1);
        if (end > scheduler->next_frame)
            break;
        TW_TRY(from_sink(scheduler, tw_combiner_add(scheduler->combiner, &slot->units[i],
                                                    (size_t)(end - first))));
        scheduler->next_unit++;
        first = end;
    }
    return TWITE_OK;
}

/* Combines the slots that are ready, and waits for as many as it takes to free the open one. */
static twite_status combine_ready(tw_scheduler *scheduler) {
    while (oldest_slot(scheduler) < scheduler->open_slot) {
        bool ring_full = scheduler->open_slot - oldest_slot(scheduler) == scheduler->slot_count;
        const tw_slot *oldest = slot_at(scheduler, oldest_slot(scheduler));
        if (!ring_full && !tw_pool_is_done(scheduler->pool, &oldest->task))
            break;
        TW_TRY(combine_oldest(scheduler));
    }
    return TWITE_OK;
}

static twite_status combine_all(tw_scheduler *scheduler) {
    while (oldest_slot(scheduler) < scheduler->open_slot)
        TW_TRY(combine_oldest(scheduler));
    return combine_oldest(scheduler);
}

/* Hands out whole frames. The stage is empty, or is what `samples` points to. */
static twite_status hand_out(tw_scheduler *scheduler, tw_samples *samples, uint64_t frames) {
    while (frames > 0) {
        tw_slot *slot = slot_at(scheduler, scheduler->open_slot);
        size_t count = tw_at_most((size_t)(scheduler->open_end - scheduler->next_frame), frames);
        TW_TRY(wait_for(scheduler, slot));
        if (!is_lost(samples)) {
            slot->samples = *samples;
            slot->first_frame = scheduler->next_frame;
            slot->frames = count;
            slot->task.calls_back = samples->source != NULL;
            tw_pool_submit(scheduler->pool, &slot->task);
        }
        advance(samples, scheduler->layout, count * scheduler->layout->frame_steps);
        frames -= count;
        scheduler->next_frame += count;
        if (scheduler->next_frame == scheduler->open_end) {
            open_slot(scheduler, scheduler->open_slot + 1);
            TW_TRY(combine_ready(scheduler));
        }
    }
    return TWITE_OK;
}

/* Hands out the stage's whole frames, and moves the rest to its start. */
static twite_status empty_stage(tw_scheduler *scheduler) {
    const tw_layout *layout = scheduler->layout;
    size_t frames = scheduler->staged_steps / layout->frame_steps;
    if (frames == 0)
        return TWITE_OK;
    uint64_t number = scheduler->open_slot;
    const tw_slot *slot = slot_at(scheduler, number);
    size_t lost = scheduler->stage_starts_lost;
    tw_samples staged = {.memory = slot->stage + lost * layout->frame_bytes};
    scheduler->staged_steps %= layout->frame_steps;
    scheduler->stage_starts_lost = false;
    TW_TRY(hand_out(scheduler, &(tw_samples){0}, lost));
    TW_TRY(hand_out(scheduler, &staged, frames - lost));
    if (scheduler->open_slot == number) {
        TW_TRY(wait_for(scheduler, slot));
        memmove(slot->stage, staged.memory, scheduler->staged_steps * layout->step_bytes);
    }
    return TWITE_OK;
}

/* A gap is staged only within the stage's first frame. */
static twite_status stage(tw_scheduler *scheduler, tw_samples *samples, uint64_t steps) {
    const tw_layout *layout = scheduler->layout;
    while (steps > 0) {
        size_t frames =
            tw_at_most(scheduler->stage_frames, scheduler->open_end - scheduler->next_frame);
        size_t room = frames * layout->frame_steps - scheduler->staged_steps;
        size_t count = tw_at_most(room, steps);
        char *to = slot_at(scheduler, scheduler->open_slot)->stage +
                   scheduler->staged_steps * layout->step_bytes;
        if (samples->memory)
            memcpy(to, samples->memory, count * layout->step_bytes);
        else if (!samples->source)
            scheduler->stage_starts_lost = true;
        else if (samples->source(samples->context, samples->position, count, to) != 0)
            return source_stopped();
        advance(samples, layout, count);
        steps -= count;
        scheduler->staged_steps += count;
        if (count == room)
            TW_TRY(empty_stage(scheduler));
    }
    return TWITE_OK;
}

static twite_status add(tw_scheduler *scheduler, tw_samples *samples, uint64_t steps) {
    size_t frame_steps = scheduler->layout->frame_steps;
    /* Reading in place saves a copy, but the call must wait for it. With threads, that pays only
     * when it keeps them all busy. */
    if (samples->memory && steps / frame_steps < scheduler->threads * scheduler->stage_frames)
        return stage(scheduler, samples, steps);

    TW_TRY(empty_stage(scheduler));
    size_t head = tw_at_most((frame_steps - scheduler->staged_steps) % frame_steps, steps);
    TW_TRY(stage(scheduler, samples, head));
    TW_TRY(empty_stage(scheduler));
    TW_TRY(hand_out(scheduler, samples, (steps - head) / frame_steps));
    if (!is_lost(samples))
        TW_TRY(combine_all(scheduler));
    return stage(scheduler, samples, (steps - head) % frame_steps);
}

static size_t unit_sums_size(const tw_scheduler *scheduler) {
    return scheduler->layout->inputs * scheduler->backend->power.sums_size;
}

/* Takes back every frame from the refused one on. Later slots may have got some of theirs. */
static void rewind_to_stop(tw_scheduler *scheduler) {
    const tw_layout *layout = scheduler->layout;
    size_t units = scheduler->slot_units;
    uint64_t last_kept = tw_layout_unit_of(layout, scheduler->stop_frame) / units;
    for (uint64_t number = last_kept + 1; number < oldest_slot(scheduler) + scheduler->slot_count;
         number++) {
        const tw_unit *first = slot_at(scheduler, number)->units;
        if (number > scheduler->open_slot)
            break;
        memset(first->sums, 0, units * unit_sums_size(scheduler) * sizeof *first->sums);
        memset(first->valid_frames, 0, units * layout->inputs * sizeof *first->valid_frames);
    }
    scheduler->next_frame = scheduler->stop_frame;
    scheduler->stop_frame = UINT64_MAX;
    open_slot(scheduler, last_kept);
}

/* After a failure, no task may go on reading what the caller is about to take away. */
static twite_status settle(tw_scheduler *scheduler, twite_status status) {
    if (status == TWITE_OK)
        return status;
    for (size_t i = 0; i < scheduler->slot_count; i++)
        tw_pool_wait(scheduler->pool, &scheduler->slots[i].task);
    if (!scheduler->sink_stopped && scheduler->stop_frame != UINT64_MAX)
        rewind_to_stop(scheduler);
    return status;
}

twite_status tw_scheduler_add(tw_scheduler *scheduler, tw_samples samples, uint64_t steps) {
    return settle(scheduler, add(scheduler, &samples, steps));
}

twite_status tw_scheduler_flush(tw_scheduler *scheduler) {
    twite_status status = empty_stage(scheduler);
    return settle(scheduler, status == TWITE_OK ? combine_all(scheduler) : status);
}

twite_status tw_scheduler_finish(tw_scheduler *scheduler) {
    TW_TRY(tw_scheduler_flush(scheduler));
    const tw_slot *slot = slot_at(scheduler, scheduler->open_slot);
    const tw_unit *last = &slot->units[scheduler->next_unit % scheduler->slot_units];
    uint64_t first = tw_layout_first_frame(scheduler->layout, scheduler->next_unit);
    TW_TRY(from_sink(scheduler, tw_combiner_finish(scheduler->combiner, last,
                                                   (size_t)(scheduler->next_frame - first))));
    scheduler->next_frame = scheduler->next_unit = 0;
    scheduler->staged_steps = 0;
    scheduler->stage_starts_lost = false;
    open_slot(scheduler, 0);
    return TWITE_OK;
}

static void choose_sizes(tw_scheduler *scheduler) {
    const tw_layout *layout = scheduler->layout;
    size_t batch_frames = scheduler->backend->batch_frames;
    scheduler->fetch_frames = tw_max(1, TW_BACKEND_BATCH_BYTES / layout->frame_bytes);
    size_t unit_bytes = tw_saturating_product(layout->unit_frames, layout->frame_bytes);
    size_t task_units = tw_divide_up(TASK_BYTES, unit_bytes);

    scheduler->threads = layout->options.threads;
    if (scheduler->threads == 0) {
        size_t slot_bytes =
            tw_saturating_sum(unit_bytes, unit_sums_size(scheduler) * sizeof(float));
        size_t thread_bytes = tw_saturating_sum(tw_saturating_product(2 * task_units, slot_bytes),
                                                scheduler->backend->scratch_bytes);
        scheduler->threads = tw_clamp(default_memory / thread_bytes, 1,
                                      tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS));
    }
    if (scheduler->threads == 1) {
        /* Frames are added as they come, so nothing waits for a whole unit. */
        scheduler->slot_count = 1;
        scheduler->slot_units = tw_divide_up(scheduler->fetch_frames, layout->unit_frames);
        scheduler->stage_frames = batch_frames;
    } else {
        /* Each thread has a task waiting while the caller is busy with one of its own. */
        scheduler->slot_count = 2 * scheduler->threads;
        scheduler->slot_units = task_units;
        scheduler->stage_frames = task_units * layout->unit_frames;
    }
}

static void make_slot(tw_slot *slot, tw_scheduler *scheduler, tw_arena *arena) {
    const tw_layout *layout = scheduler->layout;
    size_t units = scheduler->slot_units;
    size_t sums_size = unit_sums_size(scheduler);
    *slot = (tw_slot){.scheduler = scheduler, .task = {.run = run_task, .argument = slot}};
    slot->stage = tw_arena_array(arena, scheduler->stage_frames, layout->frame_bytes);
    slot->units = tw_arena_array(arena, units, sizeof(tw_unit));
    float *sums = tw_arena_array(arena, units * sums_size, sizeof(float));
    uint32_t *valid_frames = tw_arena_array(arena, units * layout->inputs, sizeof(uint32_t));
    for (size_t i = 0; i < units && !arena->failed; i++)
        slot->units[i] = (tw_unit){sums + i * sums_size, valid_frames + i * layout->inputs};
}

twite_status tw_scheduler_start(tw_scheduler *scheduler, tw_arena *arena, const tw_backend *backend,
                                tw_combiner *combiner) {
    const tw_layout *layout = backend->layout;
    *scheduler = (tw_scheduler){
        .layout = layout, .backend = backend, .combiner = combiner, .stop_frame = UINT64_MAX};
    choose_sizes(scheduler);
    open_slot(scheduler, 0);
    scheduler->workers = tw_arena_array(arena, scheduler->threads, sizeof(tw_worker));
    scheduler->slots = tw_arena_array(arena, scheduler->slot_count, sizeof(tw_slot));
    for (size_t i = 0; i < scheduler->threads && !arena->failed; i++) {
        tw_worker *worker = &scheduler->workers[i];
        worker->scratch = tw_arena_array(arena, backend->scratch_bytes, 1);
        worker->fetched = tw_arena_array(arena, scheduler->fetch_frames, layout->frame_bytes);
    }
    for (size_t i = 0; i < scheduler->slot_count && !arena->failed; i++)
        make_slot(&scheduler->slots[i], scheduler, arena);
    return arena->failed ? TWITE_ERROR_MEMORY
                         : tw_pool_create(scheduler->threads, &scheduler->pool);
}

void tw_scheduler_stop(tw_scheduler *scheduler) {
    tw_pool_destroy(scheduler->pool);
    scheduler->pool = NULL;
}
