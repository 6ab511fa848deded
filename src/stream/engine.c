/* The public calls: they check their arguments, and leave the work to the scheduler. */
#include "core/error.h"
#include "core/sized.h"
#include "stream/scheduler.h"
#include "unpack/separate.h"

twite_status twite_engine_describe(const twite_engine *engine, twite_engine_info *info) {
    if (!engine)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "engine is NULL");
    const tw_geometry *geometry = engine->op->geometry;
    twite_engine_info ours = {.frame_steps = geometry->frame_steps,
                              .step_bytes = geometry->step_bytes,
                              .threads = engine->executor->threads,
                              .isa = tw_isa_name(engine->op->isa),
                              .steps = tw_engine_steps(engine),
                              .batch_steps = engine->executor->batch_frames * geometry->frame_steps,
                              .transform_steps = engine->op->transform_steps,
                              .transform_frames = engine->op->transform_frames,
                              .lead_frames = engine->op->lead_frames,
                              .sweep_frames = engine->op->sweep_frames};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_engine_info, batch_steps),
                          "info");
}

static twite_status check_running(const twite_engine *engine) {
    if (!engine)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the engine or spectrometer is NULL");
    if (engine->stopped_by)
        return TW_FAIL(TWITE_ERROR_STOPPED, "the %s has stopped this %s", engine->stopped_by,
                       engine->op->kind->name);
    return TWITE_OK;
}

static int separate_pushed(void *context, const twite_planes *planes) {
    const twite_engine *self = context;
    const tw_geometry *geometry = self->op->geometry;
    size_t size = tw_sample_bytes(&geometry->shape);
    size_t channels = geometry->coarse_channels;
    /* Only all the channels of a stream lie right before those of the next. */
    size_t parts = planes->channels == channels ? 1 : geometry->streams;
    for (size_t part = 0; part < parts; part++) {
        tw_separation separation = {.steps = self->pushed + planes->first * geometry->step_bytes +
                                             (part * channels + planes->first_channel) * size,
                                    .count = planes->count,
                                    .step_bytes = geometry->step_bytes,
                                    .inputs = geometry->streams / parts * planes->channels,
                                    .planes = planes->samples + part * planes->stream_pitch,
                                    .inner = planes->channels,
                                    .inner_pitch = planes->channel_pitch,
                                    .outer_pitch = planes->stream_pitch};
        tw_separate_kernels_for(self->op->isa)->separate[tw_log2(size)](&separation);
    }
    return 0;
}

twite_status twite_engine_push(twite_engine *engine, const void *samples, size_t count) {
    TW_TRY(check_running(engine));
    if (!samples && count > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "samples is NULL");
    if (tw_saturating_product(count, engine->op->geometry->step_bytes) > PTRDIFF_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is %zu, more than memory can hold", count);
    engine->pushed = samples;
    return tw_engine_add(engine, (tw_supply){{separate_pushed, engine, 0}, samples, true}, count);
}

static twite_status add_from_source(twite_engine *engine, tw_samples samples, bool trickles,
                                    uint64_t count) {
    TW_TRY(check_running(engine));
    if (!samples.source)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "source is NULL");
    if (count > UINT64_MAX - samples.position)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "first + count is above the limit of 2^64 - 1");
    return tw_engine_add(engine, (tw_supply){samples, NULL, trickles}, count);
}

twite_status twite_engine_read_from(twite_engine *engine, twite_sample_source *source,
                                    void *context, uint64_t first, uint64_t count) {
    return add_from_source(engine, (tw_samples){source, context, first}, false, count);
}

twite_status twite_engine_push_from(twite_engine *engine, twite_sample_source *source,
                                    void *context, uint64_t first, uint64_t count) {
    return add_from_source(engine, (tw_samples){source, context, first}, true, count);
}

twite_status twite_engine_skip(twite_engine *engine, uint64_t count) {
    TW_TRY(check_running(engine));
    if (count > TWITE_ENGINE_MAX_SKIP)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "count is above the limit of 2^40 for one skip");
    return tw_engine_add(engine, (tw_supply){0}, count);
}

twite_status twite_engine_flush(twite_engine *engine) {
    TW_TRY(check_running(engine));
    return tw_engine_flush(engine, false);
}

twite_status twite_engine_finish(twite_engine *engine) {
    TW_TRY(check_running(engine));
    return tw_engine_flush(engine, true);
}

void twite_engine_destroy(twite_engine *engine) {
    if (engine)
        engine->op->kind->destroy(engine->op);
}
