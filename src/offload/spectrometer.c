/* A spectrometer whose backend is a plan of units on a device. */
#include <math.h>
#include <stdlib.h>

#include "core/cpus.h"
#include "core/error.h"
#include "offload/device.h"
#include "radio/power/remote.h"

/* A batch's frames, as floats, come to about BATCH_BYTES. One unit may be up to twice that, or this
 * share of the device's memory, before it gets fewer frames. */
enum { BATCH_BYTES = 32 << 20, MEMORY_SHARE = 32, MOST_UNITS = 1 << 14 };

/* Each thread fills a batch, and these others are on the device or wait for a thread. */
enum { SPARE_BATCHES = 3 };

typedef struct offloaded {
    tw_remote remote;
    twite_device *device;
    twite_device_plan *plan;
    tw_remote_batch batches[];
} offloaded;

static twite_status start(const tw_remote *remote, tw_remote_batch *batch) {
    const offloaded *self = (const offloaded *)remote;
    return tw_device_submit(
        self->device, &(twite_job){sizeof(twite_job), self->plan, batch->source, batch->target, 1},
        &batch->ticket);
}

static bool has_ended(const tw_remote *remote, const tw_remote_batch *batch) {
    return tw_queue_has_ended(&((const offloaded *)remote)->device->queue, batch->ticket);
}

static twite_status wait_for(const tw_remote *remote, const tw_remote_batch *batch) {
    return twite_job_wait(((const offloaded *)remote)->device, batch->ticket, INFINITY);
}

static void release(tw_remote *remote) {
    offloaded *self = (offloaded *)remote;
    for (size_t i = 0; i < remote->batch_count; i++) {
        twite_device_free(self->device, self->batches[i].source);
        twite_device_free(self->device, self->batches[i].target);
    }
    twite_device_plan_destroy(self->plan);
    free(self);
}

static void choose_sizes(offloaded *self, tw_layout *layout) {
    uint64_t memory = self->device->driver.info.memory_bytes;
    size_t most = tw_at_most((size_t)2 * BATCH_BYTES, memory ? memory / MEMORY_SHARE : UINT64_MAX);
    size_t frame_bytes = layout->inputs * layout->shape.channels * 2 * sizeof(float);
    tw_layout_set_unit(layout, tw_clamp(most / frame_bytes, 1, layout->unit_frames));
    tw_unit_format format = self->remote.format = tw_unit_format_of(layout, layout->unit_frames);
    size_t unit_bytes =
        tw_max(format.frames * frame_bytes, tw_max(format.source_bytes, format.target_bytes));
    self->remote.units = tw_clamp(tw_min(most, BATCH_BYTES) / unit_bytes, 1, MOST_UNITS);
}

static twite_status equip(offloaded *self, tw_layout layout) {
    choose_sizes(self, &layout);
    layout.options.integrate = layout.unit_frames;
    TW_TRY(twite_device_plan_units(self->device, &layout.options, self->remote.units, &self->plan));
    for (tw_remote_batch *batch = self->batches; batch < self->batches + self->remote.batch_count;
         batch++) {
        void *source = NULL;
        void *target = NULL;
        twite_status status = twite_device_alloc(self->device, self->plan->source_bytes, &source);
        if (status == TWITE_OK)
            status = twite_device_alloc(self->device, self->plan->target_bytes, &target);
        *batch = (tw_remote_batch){.source = source, target};
        TW_TRY(status);
    }
    return TWITE_OK;
}

twite_status twite_device_spectrometer_create(twite_device *device,
                                              const twite_spectrometer_options *options,
                                              twite_spectrometer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    TW_TRY(tw_device_check(device));
    tw_layout layout;
    TW_TRY(tw_layout_init(&layout, options));
    twite_spectrometer_options *settled = &layout.options;
    settled->size = sizeof *settled;
    settled->source_channels = 0;
    settled->threads = settled->threads ? settled->threads : tw_clamp(tw_cpus_allowed(), 2, 4);
    size_t batches = settled->threads + SPARE_BATCHES;
    offloaded *self = calloc(1, sizeof *self + batches * sizeof *self->batches);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->remote.batches = self->batches;
    self->remote.batch_count = batches;
    self->remote.start = start;
    self->remote.has_ended = has_ended;
    self->remote.wait = wait_for;
    self->remote.release = release;
    self->device = device;
    twite_status status = equip(self, layout);
    if (status == TWITE_OK)
        return tw_spectrometer_create_remote(settled, &self->remote, created);
    release(&self->remote);
    return status;
}
