#include "radio/power/scheduler.h"

#include "core/cpus.h"
#include "core/error.h"

/* What a worker fetches at once is still in L2 when it is transformed. A task of TASK_BYTES takes
 * far longer than waking a thread; it grows for the sake of long fetches from many channels. */
enum { FETCH_BYTES = 256 << 10, TASK_BYTES = 1 << 20, MOST_TASK_BYTES = 8 << 20 };

/* Frames of one channel are so short that their units, not their samples, would fill the caches. */
enum { MOST_FETCH_UNITS = 1024 };

/* A device's unit of this size is worth a fetch of its own, straight into the batch. */
enum { LEAST_DIRECT_BYTES = 32 << 10 };

static const size_t default_memory = (size_t)2 << 30;

typedef struct tw_worker {
    char *scratch;
    tw_ring fetched;
} tw_worker;

typedef struct tw_slot {
    tw_scheduler *scheduler;
    tw_unit *units; /* Their arrays lie end to end. */
    tw_ring stage;
    tw_remote_batch *batch; /* Or NULL. */
    /* The slot's latest task. Its frames are in the stage if the supply has no source. */
    tw_task task;
    tw_supply supply;
    uint64_t first_frame;
    size_t frames;
    tw_unit_place place;
} tw_slot;

static size_t history_blocks(const tw_scheduler *scheduler) {
    return scheduler->layout->shape.taps - 1;
}

static void add_in_place(const tw_slot *slot, const tw_ring *ring, char *scratch) {
    const tw_scheduler *scheduler = slot->scheduler;
    size_t batch_frames = scheduler->backend->batch_frames;
    tw_frames frames = {ring, slot->frames, slot->place, .upcoming_pitch = ring->pitch,
                        .batch = slot->batch};
    /* One batch, on one thread, was written just now. */
    if (slot->frames > batch_frames)
        frames.upcoming =
            (uintptr_t)ring->planes +
            (ring->first + history_blocks(scheduler) + batch_frames) * ring->block_bytes;
    tw_backend_add(scheduler->backend, &frames, scratch);
}

static bool fetch_and_add(const tw_slot *slot, tw_ring *ring, char *scratch) {
    const tw_scheduler *scheduler = slot->scheduler;
    const tw_layout *layout = scheduler->layout;
    tw_samples samples = slot->supply.samples;
    tw_frames frames = {ring, .place = slot->place, .batch = slot->batch};
    tw_ring_clear(ring);
    for (size_t done = 0; done < slot->frames; done += frames.count) {
        frames.count = tw_min(scheduler->fetch_frames, slot->frames - done);
        frames.continued = done > 0;
        size_t steps = (history_blocks(scheduler) + frames.count) * layout->frame_steps;
        if (slot->first_frame >= scheduler->stop_frame ||
            !tw_ring_fill(ring, &samples, steps - ring->steps))
            return false;
        if (slot->supply.memory && ring->channels == layout->options.coarse_channels) {
            frames.upcoming =
                (uintptr_t)slot->supply.memory + samples.position * layout->step_bytes;
            frames.upcoming_pitch = frames.count * ring->block_bytes;
        }
        frames.place = tw_backend_add(scheduler->backend, &frames, scratch);
        tw_ring_drop(ring, frames.count);
    }
    return true;
}

/* Each unit fetches a filter's history anew, since the device needs it there. */
static bool fetch_into_batch(const tw_slot *slot, const tw_worker *worker) {
    const tw_scheduler *scheduler = slot->scheduler;
    size_t frame_steps = scheduler->layout->frame_steps;
    tw_ring ring;
    tw_frames frames = {&ring, .place = slot->place, .batch = slot->batch};
    for (size_t done = 0, unit = 0; done < slot->frames; done += frames.count, unit++) {
        ring = tw_remote_ring(scheduler->backend->remote, slot->batch, unit, &worker->fetched);
        frames.count = tw_min(tw_unit_rest(frames.place), slot->frames - done);
        tw_samples samples = slot->supply.samples;
        samples.position += done * frame_steps;
        if (slot->first_frame >= scheduler->stop_frame ||
            !tw_ring_fill(&ring, &samples,
                          (history_blocks(scheduler) + frames.count) * frame_steps))
            return false;
        frames.place = tw_backend_add(scheduler->backend, &frames, worker->scratch);
    }
    return true;
}

static void stop_at(tw_scheduler *scheduler, uint64_t frame) {
    uint64_t known = scheduler->stop_frame;
    while (frame < known && !atomic_compare_exchange_weak(&scheduler->stop_frame, &known, frame))
        continue;
}

/* False if the source refuses, or has refused an earlier task. */
static bool add_slot(const tw_slot *slot, const tw_worker *worker) {
    const tw_scheduler *scheduler = slot->scheduler;
    const tw_layout *layout = scheduler->layout;
    const tw_supply *supply = &slot->supply;
    if (!supply->samples.source) {
        add_in_place(slot, &slot->stage, worker->scratch);
        return true;
    }
    if (supply->memory && layout->inputs == 1) {
        tw_ring given = tw_ring_over(&layout->shape,
                                     supply->memory + supply->samples.position * layout->step_bytes,
                                     history_blocks(scheduler) + slot->frames);
        add_in_place(slot, &given, worker->scratch);
        return true;
    }
    if (slot->batch && scheduler->backend->remote->format.source_bytes >= LEAST_DIRECT_BYTES)
        return fetch_into_batch(slot, worker);
    size_t channels = layout->options.coarse_channels;
    for (tw_ring ring = worker->fetched; ring.first_channel < channels;
         ring.first_channel += ring.channels) {
        ring.channels = tw_min(ring.channels, channels - ring.first_channel);
        if (!fetch_and_add(slot, &ring, worker->scratch))
            return false;
    }
    return true;
}

/* The device goes on after the task has ended. */
static bool start_batch(const tw_slot *slot, const tw_worker *worker) {
    const tw_layout *layout = slot->scheduler->layout;
    tw_remote *remote = slot->scheduler->backend->remote;
    uint64_t later_units = tw_layout_unit_of(layout, slot->first_frame + slot->frames - 1) -
                           tw_layout_unit_of(layout, slot->first_frame);
    slot->batch->units = slot->place.unit;
    return add_slot(slot, worker) && tw_remote_start(remote, slot->batch, (size_t)later_units + 1);
}

static void run_task(void *argument, size_t index) {
    const tw_slot *slot = argument;
    if (!(slot->batch ? start_batch : add_slot)(slot, &slot->scheduler->workers[index]))
        stop_at(slot->scheduler, slot->first_frame);
}

static bool is_done(const tw_slot *slot) {
    const tw_remote *remote = slot->scheduler->backend->remote;
    return tw_pool_is_done(slot->scheduler->pool, &slot->task) &&
           (!remote || slot->batch->running == 0 || remote->has_ended(remote, slot->batch));
}

/* Until the slot's units have the sums of its latest task. */
static void wait_for(const tw_slot *slot) {
    tw_scheduler *scheduler = slot->scheduler;
    tw_pool_wait(scheduler->pool, &slot->task);
    if (slot->batch && !tw_remote_collect(scheduler->backend->remote, slot->batch))
        stop_at(scheduler, slot->first_frame);
}

static tw_slot *slot_at(const tw_scheduler *scheduler, uint64_t number) {
    return &scheduler->slots[number % scheduler->slot_count];
}

static tw_ring *open_stage(const tw_scheduler *scheduler) {
    return &slot_at(scheduler, scheduler->open_slot)->stage;
}

/* The open slot is free. */
static void size_units(const tw_scheduler *scheduler) {
    const tw_layout *layout = scheduler->layout;
    tw_unit *units = slot_at(scheduler, scheduler->open_slot)->units;
    uint64_t first = tw_layout_first_frame(layout, scheduler->open_slot * scheduler->slot_units);
    uint64_t left = layout->integration_frames - first % layout->integration_frames;
    for (size_t i = 0; i < scheduler->slot_units; i++) {
        units[i].frames = tw_at_most(layout->unit_frames, left);
        left = left > units[i].frames ? left - units[i].frames : layout->integration_frames;
    }
}

static void open_slot(tw_scheduler *scheduler, uint64_t number) {
    scheduler->open_slot = number;
    scheduler->open_end =
        tw_layout_first_frame(scheduler->layout, (number + 1) * scheduler->slot_units);
}

static uint64_t oldest_slot(const tw_scheduler *scheduler) {
    return scheduler->next_unit / scheduler->slot_units;
}

static twite_status stopped(tw_scheduler *scheduler, const char *callback) {
    scheduler->stopped_by = callback;
    stop_at(scheduler, 0);
    return TW_FAIL(TWITE_ERROR_STOPPED, "the %s stopped the spectrometer", callback);
}

/* Combines the units of the oldest slot whose frames have all been handed out. */
static twite_status combine_oldest(tw_scheduler *scheduler) {
    const tw_slot *slot = slot_at(scheduler, oldest_slot(scheduler));
    wait_for(slot);
    uint64_t end = tw_layout_first_frame(scheduler->layout, scheduler->next_unit);
    for (size_t i = scheduler->next_unit % scheduler->slot_units; i < scheduler->slot_units; i++) {
        end += slot->units[i].frames;
        if (end > scheduler->stop_frame)
            return stopped(scheduler, "source");
        if (end > scheduler->next_frame)
            break;
        if (scheduler->packed) {
            tw_unit_pack(scheduler->backend, &slot->units[i], scheduler->packed);
            scheduler->packed += tw_packed_unit_bytes(scheduler->backend);
        } else if (tw_combiner_add(scheduler->combiner, &slot->units[i]) != TWITE_OK) {
            return stopped(scheduler, "sink");
        }
        scheduler->next_unit++;
    }
    return TWITE_OK;
}

/* Combines the slots that are ready, and waits for as many as it takes to free the open one. */
static twite_status combine_ready(tw_scheduler *scheduler) {
    while (oldest_slot(scheduler) < scheduler->open_slot) {
        bool all_in_use = scheduler->open_slot - oldest_slot(scheduler) == scheduler->slot_count;
        const tw_slot *oldest = slot_at(scheduler, oldest_slot(scheduler));
        if (!all_in_use && !is_done(oldest))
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

/* Of the next frame. */
static tw_unit_place open_place(const tw_scheduler *scheduler) {
    uint64_t unit = tw_layout_unit_of(scheduler->layout, scheduler->next_frame);
    return (tw_unit_place){
        &slot_at(scheduler, scheduler->open_slot)->units[unit % scheduler->slot_units],
        (size_t)(scheduler->next_frame - tw_layout_first_frame(scheduler->layout, unit))};
}

static void lose_frames(tw_unit_place place, size_t frames) {
    for (size_t count = 0; frames > 0; frames -= count) {
        count = tw_min(frames, tw_unit_rest(place));
        place.unit->lost |= tw_frame_bits(count) << place.frame;
        tw_unit_advance(&place, count);
    }
}

/* Hands out frames of `supply` while the stage is empty or, for NULL, frames of the stage. */
static twite_status hand_out(tw_scheduler *scheduler, tw_supply *supply, uint64_t frames) {
    while (frames > 0) {
        tw_slot *slot = slot_at(scheduler, scheduler->open_slot);
        size_t count = tw_at_most((size_t)(scheduler->open_end - scheduler->next_frame), frames);
        if (supply && !supply->samples.source) {
            lose_frames(open_place(scheduler), count);
        } else {
            slot->supply = supply ? *supply : (tw_supply){0};
            slot->first_frame = scheduler->next_frame;
            slot->frames = count;
            slot->place = open_place(scheduler);
            slot->task.calls_back = supply && !supply->memory;
            tw_pool_submit(scheduler->pool, &slot->task);
        }
        if (supply)
            supply->samples.position += count * scheduler->layout->frame_steps;
        frames -= count;
        scheduler->next_frame += count;
        if (scheduler->next_frame == scheduler->open_end) {
            open_slot(scheduler, scheduler->open_slot + 1);
            TW_TRY(combine_ready(scheduler));
            size_units(scheduler);
            if (supply)
                tw_ring_clear(open_stage(scheduler));
        }
    }
    return TWITE_OK;
}

/* Hands out the stage's whole frames, and keeps the rest. The open slot's task is done then. */
static twite_status empty_stage(tw_scheduler *scheduler) {
    tw_slot *slot = slot_at(scheduler, scheduler->open_slot);
    size_t frames = tw_ring_frames(&slot->stage, scheduler->layout->shape.taps);
    if (frames == 0)
        return TWITE_OK;
    TW_TRY(hand_out(scheduler, NULL, frames));
    if (open_stage(scheduler) != &slot->stage) {
        tw_ring_carry(&slot->stage, frames, open_stage(scheduler));
        return TWITE_OK;
    }
    wait_for(slot);
    tw_ring_drop(&slot->stage, frames);
    return TWITE_OK;
}

static twite_status stage(tw_scheduler *scheduler, tw_samples *samples, uint64_t steps) {
    while (steps > 0) {
        tw_ring *ring = open_stage(scheduler);
        size_t frames =
            tw_at_most(scheduler->stage_frames, scheduler->open_end - scheduler->next_frame);
        size_t room = (history_blocks(scheduler) + frames) * ring->block_steps - ring->steps;
        size_t count = tw_at_most(room, steps);
        if (!tw_ring_fill(ring, samples, count))
            return stopped(scheduler, "source");
        steps -= count;
        if (count == room)
            TW_TRY(empty_stage(scheduler));
    }
    return TWITE_OK;
}

/* Hands out every frame that starts in the stage, and moves `supply` to where the next starts. */
static twite_status leave_stage(tw_scheduler *scheduler, tw_supply *supply, uint64_t *steps) {
    size_t frame_steps = scheduler->layout->frame_steps;
    size_t staged = open_stage(scheduler)->steps;
    if (staged == 0)
        return TWITE_OK;
    size_t head = tw_round_up(staged, frame_steps) - staged;
    tw_samples ahead = supply->samples;
    TW_TRY(stage(scheduler, &ahead, head + history_blocks(scheduler) * frame_steps));
    TW_TRY(empty_stage(scheduler));
    tw_ring_clear(open_stage(scheduler));
    supply->samples.position += head;
    *steps -= head;
    return TWITE_OK;
}

static twite_status add(tw_scheduler *scheduler, tw_supply *supply, uint64_t steps) {
    size_t frame_steps = scheduler->layout->frame_steps;
    /* Not staging saves a copy, but the call must wait for the work. With threads, that pays only
     * when it keeps them all busy. */
    size_t fewest = supply->trickles ? scheduler->threads * scheduler->stage_frames : 1;
    if (steps / frame_steps < fewest + 2 * history_blocks(scheduler))
        return stage(scheduler, &supply->samples, steps);

    TW_TRY(leave_stage(scheduler, supply, &steps));
    uint64_t frames = steps / frame_steps - history_blocks(scheduler);
    TW_TRY(hand_out(scheduler, supply, frames));
    if (supply->samples.source)
        TW_TRY(combine_all(scheduler));
    return stage(scheduler, &supply->samples, steps - frames * frame_steps);
}

/* After a failure, no task may go on reading what the caller is about to take away. */
static twite_status settle(tw_scheduler *scheduler, twite_status status) {
    for (size_t i = 0; i < scheduler->slot_count && status != TWITE_OK; i++)
        tw_pool_wait(scheduler->pool, &scheduler->slots[i].task);
    const tw_remote *remote = scheduler->backend->remote;
    if (status == TWITE_OK || !remote || remote->status == TWITE_OK)
        return status;
    scheduler->stopped_by = "device";
    return TW_FAIL(remote->status, "%s", remote->message);
}

uint64_t tw_scheduler_steps(const tw_scheduler *scheduler) {
    return scheduler->next_frame * scheduler->layout->frame_steps + open_stage(scheduler)->steps;
}

twite_status tw_scheduler_add(tw_scheduler *scheduler, tw_supply supply, uint64_t steps) {
    return settle(scheduler, add(scheduler, &supply, steps));
}

twite_status tw_scheduler_flush(tw_scheduler *scheduler) {
    twite_status status = empty_stage(scheduler);
    return settle(scheduler, status == TWITE_OK ? combine_all(scheduler) : status);
}

void tw_scheduler_jump(tw_scheduler *scheduler, uint64_t unit) {
    scheduler->next_unit = unit;
    scheduler->next_frame = tw_layout_first_frame(scheduler->layout, unit);
    open_slot(scheduler, oldest_slot(scheduler));
    size_units(scheduler);
    tw_ring_clear(open_stage(scheduler));
}

twite_status tw_scheduler_finish(tw_scheduler *scheduler) {
    TW_TRY(tw_scheduler_flush(scheduler));
    tw_unit_place end = open_place(scheduler);
    if (tw_combiner_finish(scheduler->combiner, end.unit, end.frame) != TWITE_OK)
        return stopped(scheduler, "sink");
    tw_scheduler_jump(scheduler, 0);
    return TWITE_OK;
}

twite_status tw_scheduler_preview(const tw_scheduler *scheduler, twite_spectrum_sink *sink,
                                  void *context) {
    /* What stopped the work has left the open unit half done. */
    tw_unit_place end = scheduler->stopped_by ? (tw_unit_place){0} : open_place(scheduler);
    return tw_combiner_preview(scheduler->combiner, end.unit, end.frame, sink, context);
}

static size_t default_threads(const tw_scheduler *scheduler, size_t task_units) {
    const tw_layout *layout = scheduler->layout;
    size_t blocks = task_units * layout->unit_frames + history_blocks(scheduler);
    size_t unit_bytes = tw_unit_sums_size(scheduler->backend) * sizeof(float) +
                        tw_unit_squares_size(scheduler->backend) * sizeof(double);
    size_t slot_bytes = tw_saturating_sum(tw_saturating_product(blocks, layout->frame_bytes),
                                          tw_saturating_product(task_units, unit_bytes));
    size_t thread_bytes =
        tw_saturating_sum(tw_saturating_product(2, slot_bytes), scheduler->backend->scratch_bytes);
    return tw_clamp(default_memory / thread_bytes, 1, tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS));
}

static void choose_sizes(tw_scheduler *scheduler) {
    const tw_layout *layout = scheduler->layout;
    const twite_spectrometer_options *options = &layout->options;
    size_t fetched_bytes =
        layout->frame_bytes / options->coarse_channels * options->source_channels;
    scheduler->fetch_frames =
        tw_clamp(tw_min(FETCH_BYTES / fetched_bytes, MOST_TASK_BYTES / layout->frame_bytes), 1,
                 MOST_FETCH_UNITS * layout->unit_frames);
    size_t fetch_units = tw_divide_up(scheduler->fetch_frames, layout->unit_frames);
    size_t unit_bytes = tw_saturating_product(layout->unit_frames, layout->frame_bytes);
    size_t task_units =
        tw_clamp(tw_divide_up(TASK_BYTES, unit_bytes), fetch_units, (size_t)8 * MOST_FETCH_UNITS);
    scheduler->threads =
        options->threads ? options->threads : default_threads(scheduler, task_units);
    if (scheduler->threads == 1) {
        /* Frames are added as they come, so nothing waits for a whole unit. Each task fetches a
         * filter's history anew. */
        scheduler->slot_count = 1;
        scheduler->slot_units = fetch_units;
        scheduler->stage_frames = scheduler->backend->batch_frames;
    } else {
        /* Each thread has a task waiting while the caller is busy with one of its own. */
        scheduler->slot_count = 2 * scheduler->threads;
        scheduler->slot_units = task_units;
        scheduler->stage_frames = task_units * layout->unit_frames;
    }
}

/* A task is one batch. */
static void choose_remote_sizes(tw_scheduler *scheduler) {
    scheduler->threads = scheduler->layout->options.threads;
    scheduler->slot_count = scheduler->backend->remote->batch_count;
    scheduler->slot_units = scheduler->backend->remote->units;
    scheduler->fetch_frames = scheduler->stage_frames =
        scheduler->slot_units * scheduler->layout->unit_frames;
}

static void make_slot(tw_slot *slot, tw_scheduler *scheduler, tw_arena *arena) {
    const tw_layout *layout = scheduler->layout;
    size_t units = scheduler->slot_units;
    size_t sums_size = tw_unit_sums_size(scheduler->backend);
    size_t squares_size = tw_unit_squares_size(scheduler->backend);
    *slot = (tw_slot){.scheduler = scheduler, .task = {.run = run_task, .argument = slot}};
    if (scheduler->backend->remote)
        slot->batch = &scheduler->backend->remote->batches[slot - scheduler->slots];
    tw_ring_init(&slot->stage, arena, &layout->shape, layout->options.streams,
                 layout->options.coarse_channels,
                 history_blocks(scheduler) + scheduler->stage_frames);
    slot->units = tw_arena_array(arena, units, sizeof(tw_unit));
    float *sums = tw_arena_array(arena, units * sums_size, sizeof(float));
    double *squares =
        squares_size ? tw_arena_array(arena, units * squares_size, sizeof(double)) : NULL;
    uint32_t *valid_frames = tw_arena_array(arena, units * layout->inputs, sizeof(uint32_t));
    for (size_t i = 0; i < units && !arena->failed; i++)
        slot->units[i] = (tw_unit){.sums = sums + i * sums_size,
                                   .squares = squares ? squares + i * squares_size : NULL,
                                   .valid_frames = valid_frames + i * layout->inputs};
}

twite_status tw_scheduler_start(tw_scheduler *scheduler, tw_arena *arena, const tw_backend *backend,
                                tw_combiner *combiner) {
    const tw_layout *layout = backend->layout;
    *scheduler = (tw_scheduler){
        .layout = layout, .backend = backend, .combiner = combiner, .stop_frame = UINT64_MAX};
    (backend->remote ? choose_remote_sizes : choose_sizes)(scheduler);
    scheduler->workers = tw_arena_array(arena, scheduler->threads, sizeof(tw_worker));
    scheduler->slots = tw_arena_array(arena, scheduler->slot_count, sizeof(tw_slot));
    for (size_t i = 0; i < scheduler->threads && !arena->failed; i++) {
        tw_worker *worker = &scheduler->workers[i];
        worker->scratch = tw_arena_array(arena, backend->scratch_bytes, 1);
        tw_ring_init(&worker->fetched, arena, &layout->shape, layout->options.streams,
                     layout->options.source_channels,
                     history_blocks(scheduler) + scheduler->fetch_frames);
    }
    for (size_t last = scheduler->slot_count - 1, i = 0; i <= last && !arena->failed; i++)
        make_slot(&scheduler->slots[i], scheduler, arena);
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    tw_scheduler_jump(scheduler, 0);
    return tw_pool_create(scheduler->threads, &scheduler->pool);
}

void tw_scheduler_stop(tw_scheduler *scheduler) {
    tw_pool_destroy(scheduler->pool);
    scheduler->pool = NULL;
}
