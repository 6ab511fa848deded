#include "stream/threads.h"

#include "core/cpus.h"

/* What a worker fetches at once is still in L2 when it is transformed. A task of TASK_BYTES takes
 * far longer than waking a thread; it grows for the sake of long fetches from many channels. */
enum { FETCH_BYTES = 256 << 10, TASK_BYTES = 1 << 20, MOST_TASK_BYTES = 8 << 20 };

/* Frames of one channel are so short that their units, not their samples, would fill the caches. */
enum { MOST_FETCH_UNITS = 1024 };

/* A recording may have only a few units of this size, which would leave threads idle. */
enum { LEAST_SHARED_UNIT_BYTES = 32 << 20 };

static const size_t default_memory = (size_t)2 << 30;

typedef struct tw_thread_task {
    tw_task task;
    tw_threads *threads;
    const tw_assignment *work;
    size_t part;
} tw_thread_task;

/* An assignment on its way to an adder. */
typedef struct errand {
    const tw_threads *threads;
    const tw_assignment *work;
    tw_frame_adder *add;
    const void *context;
    char *scratch;
} errand;

static void add_in_place(const errand *self, const tw_ring *ring) {
    const tw_operator *op = self->threads->op;
    tw_frames frames = {ring, self->work->frames, self->work->place, .upcoming_pitch = ring->pitch,
                        .first = self->work->first_frame};
    /* One batch, on one thread, was written just now. */
    if (frames.count > op->batch_frames)
        frames.upcoming =
            (uintptr_t)ring->planes +
            (ring->first + tw_history_blocks(op->geometry) + op->batch_frames) * ring->block_bytes;
    self->add(self->context, &frames, self->scratch);
}

static bool fetch_and_add(const errand *self, tw_ring *ring) {
    const tw_geometry *geometry = self->threads->op->geometry;
    const tw_assignment *work = self->work;
    tw_samples samples = work->supply.samples;
    tw_frames frames = {ring, .place = work->place};
    tw_ring_clear(ring);
    for (size_t done = 0; done < work->frames; done += frames.count) {
        frames.count = tw_min(self->threads->fetch_frames, work->frames - done);
        frames.continued = done > 0;
        frames.first = work->first_frame + done;
        size_t steps = (tw_history_blocks(geometry) + frames.count) * geometry->frame_steps;
        if (work->first_frame >= self->threads->executor.stop_frame ||
            !tw_ring_fill(ring, &samples, steps - ring->steps))
            return false;
        if (work->supply.memory && ring->channels == geometry->coarse_channels) {
            frames.upcoming =
                (uintptr_t)work->supply.memory + samples.position * geometry->step_bytes;
            frames.upcoming_pitch = frames.count * ring->block_bytes;
        }
        frames.place = self->add(self->context, &frames, self->scratch);
        tw_ring_drop(ring, frames.count);
    }
    return true;
}

bool tw_threads_feed(const tw_threads *self, const tw_assignment *work, const tw_worker *worker,
                     tw_frame_adder *add, const void *context) {
    const tw_geometry *geometry = self->op->geometry;
    const tw_supply *supply = &work->supply;
    size_t channels = geometry->coarse_channels;
    errand own = {self, work, add, context, worker->scratch};
    if (!supply->samples.source) {
        add_in_place(&own, work->stage);
        return true;
    }
    if (supply->memory && geometry->streams * channels == 1) {
        tw_ring given = tw_ring_over(
            &geometry->shape, supply->memory + supply->samples.position * geometry->step_bytes,
            tw_history_blocks(geometry) + work->frames);
        add_in_place(&own, &given);
        return true;
    }
    tw_ring ring = worker->fetched;
    for (ring.first_channel = worker->part * geometry->source_channels;
         ring.first_channel < channels;
         ring.first_channel += self->parts * geometry->source_channels) {
        ring.channels = tw_min(ring.channels, channels - ring.first_channel);
        if (!fetch_and_add(&own, &ring))
            return false;
    }
    return true;
}

static bool feed_operator(tw_threads *self, const tw_assignment *work, const tw_worker *worker) {
    return tw_threads_feed(self, work, worker, self->op->kind->add, self->op);
}

static void run_task(void *argument, size_t index) {
    const tw_thread_task *own = argument;
    tw_threads *self = own->threads;
    self->workers[index].part = own->part;
    if (!self->work(self, own->work, &self->workers[index]))
        tw_executor_fail(&self->executor, own->work->first_frame, TWITE_OK);
}

static void submit(tw_executor *executor, const tw_assignment *work) {
    tw_threads *self = (tw_threads *)executor;
    bool calls_back = work->supply.samples.source && !work->supply.memory;
    for (size_t part = 0; part < (work->supply.samples.source ? self->parts : 1); part++) {
        tw_thread_task *own = &self->tasks[work->slot * self->parts + part];
        *own = (tw_thread_task){{run_task, own, .calls_back = calls_back}, self, work, part};
        tw_pool_submit(self->pool, &own->task);
    }
}

static bool is_done(tw_executor *executor, size_t slot) {
    tw_threads *self = (tw_threads *)executor;
    size_t part = 0;
    while (part < self->parts &&
           tw_pool_is_done(self->pool, &self->tasks[slot * self->parts + part].task))
        part++;
    return part == self->parts;
}

static void wait_for(tw_executor *executor, size_t slot) {
    tw_threads *self = (tw_threads *)executor;
    for (size_t part = 0; part < self->parts; part++)
        tw_pool_wait(self->pool, &self->tasks[slot * self->parts + part].task);
}

void tw_threads_stop(tw_threads *self) {
    tw_pool_destroy(self->pool);
}

static size_t default_threads(const tw_operator *op, size_t task_units) {
    const tw_geometry *geometry = op->geometry;
    size_t blocks = task_units * geometry->unit_frames + tw_history_blocks(geometry);
    size_t slot_bytes = tw_saturating_sum(tw_saturating_product(blocks, geometry->frame_bytes),
                                          tw_saturating_product(task_units, op->partial_bytes));
    size_t thread_bytes =
        tw_saturating_sum(tw_saturating_product(2, slot_bytes), op->scratch_bytes);
    return tw_clamp(default_memory / thread_bytes, 1, tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS));
}

void tw_threads_plan(tw_threads *self, const tw_operator *op, size_t threads) {
    const tw_geometry *geometry = op->geometry;
    size_t fetched_bytes =
        geometry->frame_bytes / geometry->coarse_channels * geometry->source_channels;
    size_t fetch_frames =
        tw_clamp(tw_min(FETCH_BYTES / fetched_bytes, MOST_TASK_BYTES / geometry->frame_bytes), 1,
                 MOST_FETCH_UNITS * geometry->unit_frames);
    size_t fetch_units = tw_divide_up(fetch_frames, geometry->unit_frames);
    size_t unit_bytes = tw_saturating_product(geometry->unit_frames, geometry->frame_bytes);
    size_t task_units =
        tw_clamp(tw_divide_up(TASK_BYTES, unit_bytes), fetch_units, (size_t)8 * MOST_FETCH_UNITS);
    *self = (tw_threads){
        {submit, is_done, wait_for, .threads = threads ? threads : default_threads(op, task_units)},
        op,
        fetch_frames,
        .work = feed_operator};
    tw_executor *sizes = &self->executor;
    bool shares = op->shares_units && unit_bytes >= LEAST_SHARED_UNIT_BYTES;
    self->parts = shares ? tw_min(sizes->threads, tw_divide_up(geometry->coarse_channels,
                                                               geometry->source_channels))
                         : 1;
    sizes->batch_frames = sizes->threads;
    if (sizes->threads == 1) {
        /* Frames are added as they come, so nothing waits for a whole unit. Each task fetches a
         * filter's history anew. */
        sizes->slot_count = 1;
        sizes->slot_units = fetch_units;
        sizes->stage_frames = op->batch_frames;
    } else {
        /* Each thread has a task waiting while the caller is busy with one of its own. */
        sizes->slot_count = 2 * sizes->threads;
        sizes->slot_units = task_units;
        sizes->stage_frames = task_units * geometry->unit_frames;
    }
}

twite_status tw_threads_start(tw_threads *self, tw_arena *arena) {
    const tw_geometry *geometry = self->op->geometry;
    self->workers = tw_arena_array(arena, self->executor.threads, sizeof *self->workers);
    self->tasks =
        tw_arena_array(arena, self->executor.slot_count * self->parts, sizeof *self->tasks);
    for (size_t i = 0; i < self->executor.threads && !arena->failed; i++) {
        tw_worker *worker = &self->workers[i];
        worker->scratch = tw_arena_array(arena, self->op->scratch_bytes, 1);
        tw_ring_init(&worker->fetched, arena, &geometry->shape, geometry->streams,
                     geometry->source_channels, tw_history_blocks(geometry) + self->fetch_frames);
    }
    return arena->failed ? TWITE_ERROR_MEMORY : tw_pool_create(self->executor.threads, &self->pool);
}
