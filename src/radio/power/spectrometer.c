#include "radio/power/spectrometer.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/sized.h"

static tw_unit_place add(const void *context, const tw_frames *frames, char *scratch) {
    return tw_backend_add(&((const twite_spectrometer *)context)->backend, frames, NULL, scratch);
}

static void lose(const tw_operator *op, tw_unit_place place, size_t frames) {
    const twite_spectrometer *self = (const twite_spectrometer *)op;
    *tw_sums_of(&self->backend, place.unit->partial).lost |= tw_frame_bits(frames) << place.frame;
}

static bool combine(tw_operator *op, tw_unit *unit) {
    twite_spectrometer *self = (twite_spectrometer *)op;
    tw_sums sums = tw_sums_of(&self->backend, unit->partial);
    return tw_combiner_add(&self->combiner, &sums, unit->frames) == TWITE_OK;
}

static bool flush(tw_operator *op, tw_unit_place end, bool ended) {
    twite_spectrometer *self = (twite_spectrometer *)op;
    tw_sums sums = tw_sums_of(&self->backend, end.unit->partial);
    return !ended || tw_combiner_finish(&self->combiner, &sums, end.frame) == TWITE_OK;
}

static void destroy(tw_operator *op) {
    twite_spectrometer_destroy((twite_spectrometer *)op);
}

static const tw_operator_kind kind = {"spectrometer", add, lose, combine, flush, NULL, destroy};

twite_status tw_spectrometer_plan(twite_spectrometer *self, bool computes) {
    const tw_backend *backend = &self->backend;
    tw_isa isa = TW_ISA_GENERIC;
    if (!self->layout.options.sink)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sink is NULL");
    TW_TRY(tw_isa_select(&isa));
    TW_TRY(tw_backend_init(&self->backend, &self->arena, &self->layout, isa, computes));
    self->op = (tw_operator){&kind,
                             &self->layout.geometry,
                             isa,
                             backend->batch_frames,
                             backend->scratch_bytes,
                             backend->partial_bytes,
                             .shares_units = true};
    tw_threads_plan(&self->threads, &self->op, self->layout.options.threads);
    return tw_combiner_init(&self->combiner, &self->arena, backend);
}

twite_status tw_spectrometer_start(twite_spectrometer *self, twite_status status,
                                   twite_spectrometer **created) {
    if (status == TWITE_OK)
        status = tw_threads_start(&self->threads, &self->arena);
    if (status == TWITE_OK)
        status = tw_engine_start(&self->engine, &self->arena, &self->op, &self->threads.executor);
    if (status == TWITE_OK)
        *created = self;
    else
        twite_spectrometer_destroy(self);
    return status;
}

static twite_status plan_for_cpu(twite_spectrometer *self,
                                 const twite_spectrometer_options *options) {
    TW_TRY(tw_layout_init(&self->layout, options));
    if (self->layout.options.dispersion)
        return tw_dedispersed_plan(self);
    tw_layout_merge_streams(&self->layout);
    return tw_spectrometer_plan(self, true);
}

twite_status twite_spectrometer_create(const twite_spectrometer_options *options,
                                       twite_spectrometer **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_spectrometer *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    return tw_spectrometer_start(self, plan_for_cpu(self, options), created);
}

void twite_spectrometer_destroy(twite_spectrometer *spectrometer) {
    if (!spectrometer)
        return;
    tw_threads_stop(&spectrometer->threads);
    if (spectrometer->release)
        spectrometer->release(spectrometer);
    tw_arena_free(&spectrometer->arena);
    free(spectrometer);
}

twite_status twite_spectrometer_describe(const twite_spectrometer *spectrometer,
                                         twite_spectrometer_info *info) {
    if (!spectrometer)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "spectrometer is NULL");
    const tw_layout *layout = &spectrometer->layout;
    twite_spectrometer_info ours = {.frame_steps = layout->geometry.frame_steps,
                                    .step_bytes = layout->geometry.step_bytes,
                                    .products = layout->products,
                                    .channels =
                                        layout->options.coarse_channels * layout->options.channels,
                                    .threads = spectrometer->threads.executor.threads,
                                    .isa = tw_isa_name(spectrometer->op.isa),
                                    .steps = tw_engine_steps(&spectrometer->engine)};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_spectrometer_info, steps),
                          "info");
}

twite_status twite_spectrometer_preview(const twite_spectrometer *spectrometer,
                                        twite_spectrum_sink *sink, void *context) {
    if (!spectrometer || !sink)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", sink ? "spectrometer" : "sink");
    /* Without a flush, threads may still be adding to the open unit. */
    const twite_engine *engine = &spectrometer->engine;
    return tw_combiner_preview(&spectrometer->combiner,
                               engine->is_flushed && !engine->stopped_by &&
                                       !spectrometer->dedispersed
                                   ? tw_engine_end(engine)
                                   : (tw_unit_place){0},
                               sink, context);
}

twite_engine *twite_spectrometer_engine(twite_spectrometer *spectrometer) {
    return spectrometer ? &spectrometer->engine : NULL;
}

twite_status twite_spectrometer_push(twite_spectrometer *spectrometer, const void *samples,
                                     size_t count) {
    return twite_engine_push(twite_spectrometer_engine(spectrometer), samples, count);
}

twite_status twite_spectrometer_read_from(twite_spectrometer *spectrometer,
                                          twite_sample_source *source, void *context,
                                          uint64_t first, uint64_t count) {
    return twite_engine_read_from(twite_spectrometer_engine(spectrometer), source, context, first,
                                  count);
}

twite_status twite_spectrometer_push_from(twite_spectrometer *spectrometer,
                                          twite_sample_source *source, void *context,
                                          uint64_t first, uint64_t count) {
    return twite_engine_push_from(twite_spectrometer_engine(spectrometer), source, context, first,
                                  count);
}

twite_status twite_spectrometer_skip(twite_spectrometer *spectrometer, uint64_t count) {
    return twite_engine_skip(twite_spectrometer_engine(spectrometer), count);
}

twite_status twite_spectrometer_flush(twite_spectrometer *spectrometer) {
    return twite_engine_flush(twite_spectrometer_engine(spectrometer));
}

twite_status twite_spectrometer_finish(twite_spectrometer *spectrometer) {
    return twite_engine_finish(twite_spectrometer_engine(spectrometer));
}
