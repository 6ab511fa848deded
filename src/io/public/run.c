/* The public calls that make and describe a run. They check and copy what the caller gives. */
#include "io/run/run.h"

#include "core/clock.h"
#include "core/sized.h"
#include "io/file/scope.h"
#include "io/public/options.h"
#include "io/public/recording.h"

enum { MOST_SINKS = 64 };

twite_status twite_run_create(twite_recording *recording, const twite_run_options *options,
                              twite_run **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_run_options own = {0};
    TW_TRY(tw_recording_check_free(recording));
    if (options)
        TW_TRY(tw_sized_read(&own, sizeof own, TW_SIZE_THROUGH(twite_run_options, force), options,
                             "options"));
    TW_TRY(tw_run_create(&recording->reader, &recording->watch, &own, created));
    recording->has_run = true;
    (*created)->exists = &recording->has_run;
    return TWITE_OK;
}

static twite_status copy_sinks(twite_output_options *options, tw_arena *arena) {
    if (options->sink_count > MOST_SINKS || (options->sink_count > 0 && !options->sinks))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sinks must be an array of up to %d", MOST_SINKS);
    twite_sink *sinks = tw_arena_array(arena, options->sink_count + 1, sizeof *sinks);
    const twite_sink **list = tw_arena_array(arena, options->sink_count + 1, sizeof(twite_sink *));
    if (!sinks || !list)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < options->sink_count; i++) {
        TW_TRY(tw_sized_read(&sinks[i], sizeof *sinks, TW_SIZE_THROUGH(twite_sink, is_accessory),
                             options->sinks[i], "sink"));
        if (!sinks[i].write)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "a sink's write is NULL");
        if (sinks[i].takes_flags && options->kurtosis == 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "a sink takes flags, which need `kurtosis`");
        list[i] = &sinks[i];
    }
    options->sinks = list;
    return TWITE_OK;
}

static twite_status add(twite_run *run, const twite_output_options *given) {
    twite_output_options options;
    TW_TRY(tw_read_output_options(&options, given));
    if (!options.output && !options.mask && options.sink_count == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the output has no file and no sink; give one");
    TW_TRY(tw_check_output(&options));
    TW_TRY(copy_sinks(&options, &run->arena));
    options.output = tw_arena_text(&run->arena, options.output);
    options.output_format = tw_arena_text(&run->arena, options.output_format);
    options.mask = tw_arena_text(&run->arena, options.mask);
    options.polyco = tw_arena_text(&run->arena, options.polyco);
    options.label = tw_arena_text(&run->arena, options.label);
    return run->arena.failed ? TWITE_ERROR_MEMORY : tw_run_add(run, &options);
}

twite_status twite_run_add(twite_run *run, const twite_output_options *options) {
    if (!run)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "run is NULL");
    tw_scope before = tw_scope_enter(run->watch);
    twite_status status = add(run, options);
    tw_scope_leave(before);
    return status;
}

twite_status twite_run_execute(twite_run *run) {
    for (int ended = 0; !ended;)
        TW_TRY(twite_run_advance(run, 0, &ended));
    return TWITE_OK;
}

twite_status twite_run_describe(const twite_run *run, twite_run_info *info) {
    if (!run)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "run is NULL");
    const tw_run_context *context = &run->context;
    twite_engine_info engine = {.size = sizeof engine};
    if (run->engines[0])
        TW_TRY(twite_engine_describe(run->engines[0], &engine));
    double now = run->has_ended && context->results > 0 ? context->committed : tw_clock();
    twite_run_info ours = {sizeof ours,        context->naming.steps_before + context->steps,
                           now - run->started, engine.threads,
                           engine.isa,         context->device ? run->device.name : NULL};
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_run_info, device),
                          "info");
}

const twite_result *twite_run_result(const twite_run *run, size_t index) {
    return run && index < run->context.results ? run->context.result_list[index] : NULL;
}
