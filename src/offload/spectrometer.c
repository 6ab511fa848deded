/* The executor that has a device make a spectrometer's units. Each slot has a batch: a thread packs
 * its frames and starts the device's job, so the next is packed while the device works. */
#include "radio/power/spectrometer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/fp_mode.h"
#include "offload/device.h"
#include "radio/power/tally.h"

/* A batch's frames, as floats, come to about BATCH_BYTES. One unit may be up to twice that, or this
 * share of the device's memory, before it gets fewer frames. */
enum { BATCH_BYTES = 32 << 20, MEMORY_SHARE = 32, MOST_UNITS = 1 << 14 };

/* A whole batch is computed however few its frames, and a simulator is slow. */
enum { SIMULATED_BYTES = 512 << 10 };

/* Each thread fills a batch, and these others are on the device or wait for a thread. */
enum { SPARE_BATCHES = 3 };

/* A unit of this size is worth a fetch of its own, straight into the batch. */
enum { LEAST_DIRECT_BYTES = 32 << 10 };

typedef struct batch {
    const struct offloaded *owner;
    void *source, *target;
    const tw_assignment *work;
    bool is_running; /* The units lack the sums of its job. */
    twite_ticket ticket;
} batch;

typedef struct offloaded {
    twite_spectrometer spectrometer;
    twite_device *device;
    twite_device_plan *plan;
    tw_unit_format format;
    batch *batches;
    /* Those of the threads, which end when the job has started. */
    bool (*is_packed)(tw_executor *executor, size_t slot);
    void (*wait_until_packed)(tw_executor *executor, size_t slot);
} offloaded;

static offloaded *owner_of(tw_executor *executor) {
    return (offloaded *)(void *)((char *)executor - offsetof(offloaded, spectrometer.threads));
}

static char *unit_source(const batch *self, const tw_unit *unit) {
    return (char *)self->source +
           (size_t)(unit - self->work->place.unit) * self->owner->format.source_bytes;
}

typedef struct packing {
    tw_tally tally;
    const batch *batch;
} packing;

static void pack_run(tw_tally *tally, tw_frame_run part, uint64_t valid) {
    const batch *into = ((packing *)tally)->batch;
    const tw_unit_format *format = &into->owner->format;
    const tw_layout *layout = tally->backend->layout;
    const tw_ring *ring = tally->frames->ring;
    char *source = unit_source(into, part.unit);
    for (size_t i = 0; i < tw_layout_joint_streams(layout); i++) {
        size_t input = tw_tally_input(tally, part.stream + i, part.channel);
        ((uint32_t *)(void *)source)[input] = ~(uint32_t)valid;
        char *plane = source + format->samples_offset + input * format->plane_bytes;
        tw_blocks blocks = tw_ring_blocks(ring, ring->planes + input * ring->pitch, part.first);
        if (!valid || blocks.first == plane)
            continue;
        size_t bytes = (tw_log2(valid) + layout->geometry.shape.taps) * ring->block_bytes;
        size_t before_end = tw_min(bytes, (size_t)(blocks.end - blocks.first));
        memcpy(mempcpy(plane, blocks.first, before_end), blocks.start, bytes - before_end);
    }
}

static tw_unit_place pack(const void *context, const tw_frames *frames, char *scratch) {
    const batch *into = context;
    packing work = {{&into->owner->spectrometer.backend, frames, NULL, scratch}, into};
    return tw_tally_frames(&work.tally, pack_run);
}

/* The ring's planes are those of the batch, so that what is fetched need not be copied. Each unit
 * fetches a filter's history anew, since the device needs it there. */
static bool fetch_into(const batch *self, const tw_executor *executor, const tw_worker *worker) {
    const tw_geometry *geometry = &self->owner->spectrometer.layout.geometry;
    const tw_assignment *work = self->work;
    tw_ring ring = worker->fetched;
    ring.pitch = self->owner->format.plane_bytes;
    ring.capacity = ring.pitch / ring.block_bytes;
    tw_frames frames = {&ring, .place = work->place};
    for (size_t done = 0; done < work->frames; done += frames.count) {
        ring.planes = unit_source(self, frames.place.unit) + self->owner->format.samples_offset;
        tw_ring_clear(&ring);
        frames.count = tw_min(tw_unit_rest(frames.place), work->frames - done);
        tw_samples samples = work->supply.samples;
        samples.position += done * geometry->frame_steps;
        if (work->first_frame >= executor->stop_frame ||
            !tw_ring_fill(&ring, &samples,
                          (tw_history_blocks(geometry) + frames.count) * geometry->frame_steps))
            return false;
        frames.place = pack(self, &frames, worker->scratch);
    }
    return true;
}

static bool pack_and_start(tw_threads *threads, const tw_assignment *work,
                           const tw_worker *worker) {
    offloaded *self = owner_of(&threads->executor);
    batch *own = &self->batches[work->slot];
    own->work = work;
    bool is_direct = work->supply.samples.source &&
                     self->format.source_bytes >= LEAST_DIRECT_BYTES &&
                     !(work->supply.memory && self->spectrometer.layout.inputs == 1);
    if (!(is_direct ? fetch_into(own, &threads->executor, worker)
                    : tw_threads_feed(threads, work, worker, pack, own)))
        return false;
    twite_job job = {sizeof job, self->plan, own->source, own->target, 1};
    twite_status status = tw_device_submit(self->device, &job, &own->ticket);
    own->is_running = status == TWITE_OK;
    if (!own->is_running)
        tw_executor_fail(&threads->executor, work->first_frame, status);
    return own->is_running;
}

static bool is_done(tw_executor *executor, size_t slot) {
    offloaded *self = owner_of(executor);
    const batch *own = &self->batches[slot];
    return self->is_packed(executor, slot) &&
           (!own->is_running || tw_queue_has_ended(&self->device->queue, own->ticket));
}

static void add_sums(const tw_unit_format *format, const float *restrict sums, tw_sums unit) {
    float *restrict totals = unit.sums;
    const float *squares = sums + format->sums;
    for (size_t i = 0; i < format->sums; i++)
        totals[i] += sums[i];
    for (size_t i = 0; unit.squares && i < format->squares; i++)
        ((double *)unit.squares)[i] += (double)squares[i] * (double)sums[i] * (double)sums[i];
}

static void collect(tw_executor *executor, size_t slot) {
    offloaded *self = owner_of(executor);
    batch *own = &self->batches[slot];
    self->wait_until_packed(executor, slot);
    if (!own->is_running)
        return;
    own->is_running = false;
    twite_status status = twite_job_wait(self->device, own->ticket, INFINITY);
    if (status != TWITE_OK) {
        tw_executor_fail(executor, own->work->first_frame, status);
        return;
    }
    const twite_spectrometer *spectrometer = &self->spectrometer;
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t i = 0, units = tw_assignment_units(own->work, spectrometer->op.geometry); i < units;
         i++)
        add_sums(&self->format,
                 (float *)own->target + i * (self->format.sums + self->format.squares),
                 tw_sums_of(&spectrometer->backend, own->work->place.unit[i].partial));
    tw_fp_mode_restore(mode);
}

static void release(twite_spectrometer *spectrometer) {
    offloaded *self = (offloaded *)spectrometer;
    for (size_t i = 0; self->batches && i < spectrometer->threads.executor.slot_count; i++) {
        twite_device_free(self->device, self->batches[i].source);
        twite_device_free(self->device, self->batches[i].target);
    }
    twite_device_plan_destroy(self->plan);
}

/* Returns the units in a batch. */
static size_t choose_sizes(offloaded *self, tw_layout *layout) {
    tw_geometry *geometry = &layout->geometry;
    uint64_t memory = self->device->driver.info.memory_bytes;
    size_t most = tw_at_most((size_t)2 * BATCH_BYTES, memory ? memory / MEMORY_SHARE : UINT64_MAX);
    most = self->device->driver.info.simulated_hz > 0 ? SIMULATED_BYTES : most;
    size_t frame_bytes = layout->inputs * geometry->shape.channels * 2 * sizeof(float);
    geometry->source_channels = geometry->coarse_channels;
    tw_geometry_set_unit(geometry, tw_clamp(most / frame_bytes, 1, geometry->unit_frames));
    tw_unit_format format = self->format = tw_unit_format_of(layout, geometry->unit_frames);
    size_t unit_bytes =
        tw_max(format.frames * frame_bytes, tw_max(format.source_bytes, format.target_bytes));
    return tw_clamp(tw_min(most, BATCH_BYTES) / unit_bytes, 1, MOST_UNITS);
}

static twite_status plan(offloaded *self, const twite_spectrometer_options *options) {
    twite_spectrometer *spectrometer = &self->spectrometer;
    tw_layout *layout = &spectrometer->layout;
    tw_executor *executor = &spectrometer->threads.executor;
    TW_TRY(tw_layout_init(layout, options));
    if (layout->options.dispersion)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "only the CPU removes dispersion; leave out `device` or `dm`");
    size_t units = choose_sizes(self, layout);
    if (layout->options.threads == 0)
        layout->options.threads = tw_clamp(tw_cpus_allowed(), 2, 4);
    TW_TRY(tw_spectrometer_plan(spectrometer, false));
    spectrometer->threads.work = pack_and_start;
    spectrometer->threads.fetch_frames = executor->stage_frames = units * self->format.frames;
    executor->takes_whole_units = true;
    executor->batch_frames = executor->stage_frames;
    self->is_packed = executor->is_done;
    self->wait_until_packed = executor->wait;
    executor->is_done = is_done;
    executor->wait = collect;
    executor->slot_count = executor->threads + SPARE_BATCHES;
    executor->slot_units = units;

    twite_spectrometer_options of_unit = layout->options;
    of_unit.size = sizeof of_unit;
    of_unit.integrate = self->format.frames;
    TW_TRY(twite_device_plan_units(self->device, &of_unit, units, &self->plan));
    self->batches = tw_arena_array(&spectrometer->arena, executor->slot_count, sizeof(batch));
    for (size_t i = 0; self->batches && i < executor->slot_count; i++) {
        self->batches[i].owner = self;
        TW_TRY(
            twite_device_alloc(self->device, self->plan->source_bytes, &self->batches[i].source));
        TW_TRY(
            twite_device_alloc(self->device, self->plan->target_bytes, &self->batches[i].target));
    }
    return self->batches ? TWITE_OK : TWITE_ERROR_MEMORY;
}

twite_status twite_device_spectrometer_create(twite_device *device,
                                              const twite_spectrometer_options *options,
                                              twite_spectrometer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    TW_TRY(tw_device_check(device));
    offloaded *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->spectrometer.release = release;
    self->device = device;
    return tw_spectrometer_start(&self->spectrometer, plan(self, options), created);
}
