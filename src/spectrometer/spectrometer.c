/* The public calls: they check their arguments, and leave the work to the scheduler. */
#include "twite/spectrometer.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/sized.h"
#include "spectrometer/scheduler.h"

struct twite_spectrometer {
    tw_arena arena;
    tw_isa isa;
    tw_layout layout;
    tw_backend backend;
    tw_combiner combiner;
    tw_scheduler scheduler;
};

static twite_status build(twite_spectrometer *self, const twite_spectrometer_options *options) {
    TW_TRY(tw_layout_init(&self->layout, options));
    TW_TRY(tw_isa_select(&self->isa));
    TW_TRY(tw_backend_init(&self->backend, &self->arena, &self->layout, self->isa));
    TW_TRY(tw_combiner_init(&self->combiner, &self->arena, &self->layout, &self->backend.power));
    return tw_scheduler_start(&self->scheduler, &self->arena, &self->backend, &self->combiner);
}

twite_status twite_spectrometer_create(const twite_spectrometer_options *options,
                                       twite_spectrometer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_spectrometer *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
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
    if (spectrometer->scheduler.sink_stopped)
        return TW_FAIL(TWITE_ERROR_STOPPED, "the sink has stopped this spectrometer");
    return TWITE_OK;
}

static twite_status add(twite_spectrometer *spectrometer, tw_samples samples, uint64_t count) {
    if (count == 0)
        return TWITE_OK;
    return tw_scheduler_add(&spectrometer->scheduler, samples, count);
}

twite_status twite_spectrometer_push(twite_spectrometer *spectrometer, const void *samples,
                                     size_t count) {
    TW_TRY(check_running(spectrometer));
    if (!samples && count > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "samples is NULL");
    if (tw_saturating_product(count, spectrometer->layout.step_bytes) > PTRDIFF_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is %zu, more than memory can hold", count);
    return add(spectrometer, (tw_samples){.memory = samples}, count);
}

twite_status twite_spectrometer_pull(twite_spectrometer *spectrometer, twite_sample_source *source,
                                     void *context, uint64_t first, uint64_t count) {
    TW_TRY(check_running(spectrometer));
    if (!source)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "source is NULL");
    if (count > UINT64_MAX - first)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "first + count is above the limit of 2^64 - 1");
    return add(spectrometer, (tw_samples){NULL, source, context, first}, count);
}

twite_status twite_spectrometer_skip(twite_spectrometer *spectrometer, uint64_t count) {
    TW_TRY(check_running(spectrometer));
    if (count > TWITE_MAX_SKIP)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is above the limit of 2^40 for one skip");
    return add(spectrometer, (tw_samples){0}, count);
}

twite_status twite_spectrometer_flush(twite_spectrometer *spectrometer) {
    TW_TRY(check_running(spectrometer));
    return tw_scheduler_flush(&spectrometer->scheduler);
}

twite_status twite_spectrometer_finish(twite_spectrometer *spectrometer) {
    TW_TRY(check_running(spectrometer));
    return tw_scheduler_finish(&spectrometer->scheduler);
}
