/* The public calls: they check their arguments, and leave the work to the scheduler. */
#include "twite/spectrometer.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/sized.h"
#include "radio/power/parts.h"
#include "radio/power/preview.h"
#include "radio/power/scheduler.h"
#include "unpack/separate.h"

struct twite_spectrometer {
    tw_arena arena;
    tw_isa isa;
    tw_remote *remote; /* Or NULL. */
    tw_layout layout;
    tw_backend backend;
    tw_combiner combiner;
    tw_scheduler scheduler;
    const char *pushed; /* During a push. */
};

static twite_status build(twite_spectrometer *self, const twite_spectrometer_options *options) {
    TW_TRY(tw_layout_init(&self->layout, options));
    if (!self->layout.options.sink)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sink is NULL");
    if (self->remote)
        tw_layout_set_unit(&self->layout, self->remote->format.frames);
    else
        tw_layout_merge_streams(&self->layout);
    TW_TRY(tw_isa_select(&self->isa));
    TW_TRY(tw_backend_init(&self->backend, &self->arena, &self->layout, self->isa, self->remote));
    TW_TRY(tw_combiner_init(&self->combiner, &self->arena, &self->backend));
    return tw_scheduler_start(&self->scheduler, &self->arena, &self->backend, &self->combiner);
}

twite_status twite_spectrometer_create(const twite_spectrometer_options *options,
                                       twite_spectrometer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    return tw_spectrometer_create_remote(options, NULL, created);
}

twite_status tw_spectrometer_create_remote(const twite_spectrometer_options *options,
                                           tw_remote *remote, twite_spectrometer **created) {
    *created = NULL;
    twite_spectrometer *self = calloc(1, sizeof *self);
    if (!self) {
        if (remote)
            remote->release(remote);
        return TW_OUT_OF_MEMORY();
    }
    self->remote = remote;
    twite_status status = build(self, options);
    if (status == TWITE_OK)
        *created = self;
    else
        twite_spectrometer_destroy(self);
    return status;
}

void twite_spectrometer_destroy(twite_spectrometer *spectrometer) {
    if (!spectrometer)
        return;
    tw_scheduler_stop(&spectrometer->scheduler);
    if (spectrometer->remote)
        spectrometer->remote->release(spectrometer->remote);
    tw_arena_free(&spectrometer->arena);
    free(spectrometer);
}

twite_status twite_spectrometer_describe(const twite_spectrometer *spectrometer,
                                         twite_spectrometer_info *info) {
    if (!spectrometer)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "spectrometer is NULL");
    const tw_layout *layout = &spectrometer->layout;
    twite_spectrometer_info ours = {.frame_steps = layout->frame_steps,
                                    .step_bytes = layout->step_bytes,
                                    .products = layout->products,
                                    .channels =
                                        layout->options.coarse_channels * layout->options.channels,
                                    .threads = spectrometer->scheduler.threads,
                                    .isa = tw_isa_name(spectrometer->isa),
                                    .steps = tw_scheduler_steps(&spectrometer->scheduler)};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_spectrometer_info, steps),
                          "info");
}

static twite_status check_running(const twite_spectrometer *spectrometer) {
    if (!spectrometer)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "spectrometer is NULL");
    if (spectrometer->scheduler.stopped_by)
        return TW_FAIL(TWITE_ERROR_STOPPED, "the %s has stopped this spectrometer",
                       spectrometer->scheduler.stopped_by);
    return TWITE_OK;
}

static twite_status add(twite_spectrometer *spectrometer, tw_supply supply, uint64_t count) {
    return tw_scheduler_add(&spectrometer->scheduler, supply, count);
}

static int separate_pushed(void *context, const twite_planes *planes) {
    const twite_spectrometer *self = context;
    const tw_layout *layout = &self->layout;
    size_t size = tw_sample_bytes(&layout->shape);
    size_t channels = layout->options.coarse_channels;
    /* Only all the channels of a stream lie right before those of the next. */
    size_t parts = planes->channels == channels ? 1 : layout->options.streams;
    for (size_t part = 0; part < parts; part++) {
        tw_separation separation = {.steps = self->pushed + planes->first * layout->step_bytes +
                                             (part * channels + planes->first_channel) * size,
                                    .count = planes->count,
                                    .step_bytes = layout->step_bytes,
                                    .inputs = layout->options.streams / parts * planes->channels,
                                    .planes = planes->samples + part * planes->stream_pitch,
                                    .inner = planes->channels,
                                    .inner_pitch = planes->channel_pitch,
                                    .outer_pitch = planes->stream_pitch};
        tw_separate_kernels_for(self->isa)->separate[tw_log2(size)](&separation);
    }
    return 0;
}

twite_status twite_spectrometer_push(twite_spectrometer *spectrometer, const void *samples,
                                     size_t count) {
    TW_TRY(check_running(spectrometer));
    if (!samples && count > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "samples is NULL");
    if (tw_saturating_product(count, spectrometer->layout.step_bytes) > PTRDIFF_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is %zu, more than memory can hold", count);
    spectrometer->pushed = samples;
    return add(spectrometer, (tw_supply){{separate_pushed, spectrometer, 0}, samples, true}, count);
}

static twite_status add_from_source(twite_spectrometer *spectrometer, tw_samples samples,
                                    bool trickles, uint64_t count) {
    TW_TRY(check_running(spectrometer));
    if (!samples.source)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "source is NULL");
    if (count > UINT64_MAX - samples.position)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "first + count is above the limit of 2^64 - 1");
    return add(spectrometer, (tw_supply){samples, NULL, trickles}, count);
}

twite_status twite_spectrometer_read_from(twite_spectrometer *spectrometer,
                                          twite_sample_source *source, void *context,
                                          uint64_t first, uint64_t count) {
    return add_from_source(spectrometer, (tw_samples){source, context, first}, false, count);
}

twite_status twite_spectrometer_push_from(twite_spectrometer *spectrometer,
                                          twite_sample_source *source, void *context,
                                          uint64_t first, uint64_t count) {
    return add_from_source(spectrometer, (tw_samples){source, context, first}, true, count);
}

twite_status twite_spectrometer_skip(twite_spectrometer *spectrometer, uint64_t count) {
    TW_TRY(check_running(spectrometer));
    if (count > TWITE_SPECTROMETER_MAX_SKIP)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is above the limit of 2^40 for one skip");
    return add(spectrometer, (tw_supply){0}, count);
}

twite_status twite_spectrometer_flush(twite_spectrometer *spectrometer) {
    TW_TRY(check_running(spectrometer));
    return tw_scheduler_flush(&spectrometer->scheduler);
}

twite_status twite_spectrometer_finish(twite_spectrometer *spectrometer) {
    TW_TRY(check_running(spectrometer));
    return tw_scheduler_finish(&spectrometer->scheduler);
}

twite_status tw_spectrometer_preview(const twite_spectrometer *self, twite_spectrum_sink *sink,
                                     void *context) {
    return tw_scheduler_preview(&self->scheduler, sink, context);
}

const tw_layout *tw_spectrometer_layout(const twite_spectrometer *self) {
    return &self->layout;
}

size_t tw_spectrometer_unit_bytes(const twite_spectrometer *self) {
    return tw_packed_unit_bytes(&self->backend);
}

void tw_spectrometer_jump(twite_spectrometer *self, uint64_t unit, char *packed) {
    tw_scheduler_jump(&self->scheduler, unit);
    self->scheduler.packed = packed;
}

twite_status tw_spectrometer_adopt(twite_spectrometer *self, char *packed, size_t count) {
    for (size_t i = 0; i < count; i++, packed += tw_spectrometer_unit_bytes(self)) {
        tw_unit unit = tw_unit_unpack(&self->backend, packed);
        TW_TRY(tw_combiner_add(&self->combiner, &unit));
    }
    tw_scheduler_jump(&self->scheduler, self->scheduler.next_unit + count);
    return TWITE_OK;
}
