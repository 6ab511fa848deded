#include "io/run/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "io/file/scope.h"
#include "io/read/live/live.h"

twite_status tw_run_create(tw_reader *reader, const tw_watch *watch,
                           const twite_run_options *options, twite_run **created) {
    TW_TRY(tw_reader_check_supported(reader));
    if (!(options->rotate >= 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "rotate is %g; it must be a time above 0",
                       options->rotate);
    if (options->rotate > 0 && !reader->recording.origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`rotate` needs the sample rate; give `rate`");
    twite_run *run = calloc(1, sizeof *run);
    const char *device =
        run && options->device ? tw_arena_text(&run->arena, options->device) : NULL;
    if (!run || run->arena.failed) {
        free(run);
        return TW_OUT_OF_MEMORY();
    }
    run->context =
        (tw_run_context){reader,
                         reader->notes,
                         options->threads,
                         .rotate = options->rotate,
                         .arena = &run->arena,
                         .naming = {{options->force != 0, &reader->claims},
                                    reader->notes,
                                    .input_name = reader->name,
                                    .is_endless = options->rotate > 0 || reader->file.live}};
    run->watch = watch;
    run->device_name = device;
    run->started = tw_clock();
    *created = run;
    return TWITE_OK;
}

static size_t count_streamed(const twite_output_options *options) {
    return (size_t)(options->output && tw_output_is_standard(options->output)) +
           (size_t)(options->mask && tw_output_is_standard(options->mask));
}

twite_status tw_run_add(twite_run *run, const twite_output_options *options) {
    tw_run_context *context = &run->context;
    if (run->is_planned || run->has_ended)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the run has begun, so it takes no more outputs");
    if (context->outputs == TWITE_RUN_MAX_OUTPUTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a run has at most %d outputs", TWITE_RUN_MAX_OUTPUTS);
    if (run->device_name && options->kind != TWITE_POWERS)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "a `device` computes only powers");
    if (context->rotate > 0)
        TW_TRY(tw_check_rotation(options, context->outputs == 0));
    size_t streamed = count_streamed(options);
    for (size_t i = 0; i < context->outputs; i++)
        streamed += count_streamed(&run->outputs[i]->options);
    if (streamed > 1)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "standard output: is named for two outputs");
    TW_TRY(tw_output_create(context, options, &run->arena, &run->outputs[context->outputs]));
    context->outputs++;
    if (context->reader->file.live && options->output && tw_output_is_direct(options->output))
        tw_live_keep_axis(context->reader->file.live);
    return TWITE_OK;
}

twite_status tw_run_plan(twite_run *run) {
    tw_run_context *context = &run->context;
    if (context->outputs == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the run has no output; add one");
    TW_TRY(tw_reader_rewind(context->reader));
    context->naming.tuning = 0;
    context->naming.steps_before = 0;
    run->data_seconds = 0;
    context->naming.last_tuning = context->reader->retunes;
    if (run->device_name && !context->device) {
        run->device.size = sizeof run->device;
        TW_TRY(twite_device_open(run->device_name, NULL, &context->device));
        TW_TRY(twite_device_describe(context->device, &run->device));
    }
    for (size_t i = 0; i < context->outputs; i++) {
        run->engines[i] = NULL;
        TW_TRY(tw_output_plan(run->outputs[i]));
        run->engines[i] = run->outputs[i]->engine;
        run->cuts[i] = run->outputs[i]->coarse;
    }
    run->is_planned = true;
    return TWITE_OK;
}

static twite_status begin_tuning(twite_run *run) {
    tw_run_context *context = &run->context;
    context->recording = context->reader->recording;
    run->feed = (tw_feed){context->reader, run->engines, context->outputs, .map = run->map,
                          .cuts = run->cuts};
    run->is_in_tuning = true;
    context->rotations = 0;
    for (size_t i = 0; i < context->outputs; i++) {
        twite_status status = tw_output_begin(run->outputs[i]);
        run->engines[i] = run->outputs[i]->engine;
        run->cuts[i] = run->outputs[i]->coarse;
        TW_TRY(status);
    }
    return TWITE_OK;
}

static twite_status commit_output(twite_run *run, tw_output *output) {
    tw_kept_result *kept = tw_result_create(&run->context);
    if (!kept)
        return TWITE_ERROR_MEMORY;
    size_t notes = run->context.notes->count;
    bool is_whole = tw_output_commit_sinks(output, &kept->result, &run->arena);
    tw_ration_notes(&run->context, notes);
    if (is_whole) {
        kept->axes = output->axes;
        kept->result.axes = &kept->axes;
        tw_rotation_narrow(&output->file_rotation, &kept->result, &kept->axes);
        tw_result_list(&run->context, kept);
    }
    return run->arena.failed ? TW_OUT_OF_MEMORY() : TWITE_OK;
}

/* Notes what looks mistaken in the frequencies. */
static void note_band(const tw_run_context *context) {
    const tw_recording *recording = &context->recording;
    if (recording->origins.centre && !recording->origins.rate)
        tw_note(context->notes, "`freq` has no effect without the sample rate; give `rate`");
    if (!recording->dtype->complex_samples &&
        recording->centre < recording->bandwidth / 2 * (1 - 1e-6))
        tw_note(context->notes,
                "%s: the band reaches below 0 Hz; `freq` gives its centre, not its edge",
                context->reader->name);
}

/* An output that has nothing costs only a note, as long as some other output or tuning has more. */
static twite_status commit_tuning(twite_run *run, bool is_last) {
    tw_run_context *context = &run->context;
    bool worthwhile = !is_last || context->results > 0;
    for (size_t i = 0; i < context->outputs; i++)
        worthwhile = worthwhile || run->outputs[i]->any_valid;
    for (size_t i = 0; i < context->outputs; i++) {
        tw_output *output = run->outputs[i];
        const char *path = output->options.output;
        twite_status status = tw_output_check_worth(output);
        if (status == TWITE_OK) {
            TW_TRY(commit_output(run, output));
            continue;
        }
        char name[TW_NAME_BYTES];
        tw_clean_text(name, sizeof name,
                      output->file.file.name ? output->file.file.name
                      : path                 ? path
                                             : "a tuning");
        tw_output_abandon(output, true);
        if (!worthwhile)
            return status;
        size_t notes = context->notes->count;
        tw_note(context->notes, "%s is not written: %s", name, twite_error_message());
        tw_ration_notes(context, notes);
        if (path)
            tw_naming_leave_out(&context->naming, path);
    }
    note_band(context);
    run->data_seconds =
        context->reader->file.changes_rate
            ? run->data_seconds + (double)context->steps / context->recording.rate
            : (double)(context->naming.steps_before + context->steps) / context->recording.rate;
    context->naming.tuning += 1 + context->rotations;
    context->naming.steps_before += context->steps;
    context->steps = 0;
    run->is_in_tuning = false;
    return TWITE_OK;
}

static void abandon_outputs(twite_run *run, bool are_worthless) {
    for (size_t i = 0; i < run->context.outputs; i++)
        tw_output_abandon(run->outputs[i], are_worthless);
    run->is_in_tuning = false;
}

/* The tunings that were finished are replaced too. */
static void start_again(twite_run *run) {
    abandon_outputs(run, true);
    run->context.naming.rules.force |= run->context.results > 0;
    run->context.results = run->context.steps = 0;
    run->is_planned = false;
}

static twite_status sinks_failure(const tw_run_context *context) {
    return TW_FAIL(context->status, "%s%s", context->message,
                   context->outputs > 1 && context->results > 0 ? "; the other spectra are whole"
                                                                : "");
}

/* Returns through `is_over` whether the tuning is. */
static twite_status compute(twite_run *run, uint64_t most_steps, bool *is_over) {
    tw_run_context *context = &run->context;
    tw_feed *feed = &run->feed;
    twite_status status = run->feeder.advance ? run->feeder.advance(run->feeder.context, feed)
                                              : tw_feed_advance(feed, most_steps);
    context->steps = feed->steps;
    *is_over = feed->ended || feed->retuned;
    for (size_t i = 0; i < context->outputs && *is_over && status == TWITE_OK; i++)
        status = twite_engine_finish(run->engines[i]);
    char cause[2 * TW_NOTE_BYTES];
    snprintf(cause, sizeof cause, "%s", twite_error_message());
    for (size_t i = 0; i < context->outputs && context->working > 0; i++) {
        tw_output *output = run->outputs[i];
        if (*is_over || status != TWITE_OK) {
            output->kind->end(output, status != TWITE_OK);
        } else {
            output->kind->checkpoint(output);
            tw_output_flush_sinks(output);
        }
    }
    if (context->working == 0)
        return TW_FAIL(context->status, "%s", context->message);
    return status == TWITE_OK ? status : TW_FAIL(status, "%s", cause);
}

static twite_status advance(twite_run *run, uint64_t most_steps) {
    if (!run->is_planned)
        TW_TRY(tw_run_plan(run));
    if (!run->is_in_tuning)
        TW_TRY(begin_tuning(run));
    bool is_over = false;
    TW_TRY(compute(run, most_steps, &is_over));
    if (run->outputs[0]->gives_way) {
        start_again(run);
    } else if (run->feed.retuned && run->feed.steps == 0) {
        abandon_outputs(run, true); /* A tuning without a step takes no number. */
    } else if (is_over) {
        run->has_ended = run->feed.ended;
        TW_TRY(commit_tuning(run, run->has_ended));
    }
    return run->has_ended && run->context.status != TWITE_OK ? sinks_failure(&run->context)
                                                             : TWITE_OK;
}

twite_status twite_run_advance(twite_run *run, uint64_t most_steps, int *ended) {
    if (!run || !ended)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", run ? "ended" : "run");
    *ended = 1;
    if (run->has_ended)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the run has ended");
    tw_scope before = tw_scope_enter(run->watch);
    twite_status status = advance(run, most_steps ? most_steps : UINT64_MAX);
    if (status != TWITE_OK)
        abandon_outputs(run, false);
    *ended = run->has_ended = run->has_ended || status != TWITE_OK;
    tw_scope_leave(before);
    return status;
}

void twite_run_destroy(twite_run *run) {
    if (!run)
        return;
    tw_scope before = tw_scope_enter(run->watch);
    abandon_outputs(run, false);
    tw_scope_leave(before);
    for (size_t i = 0; i < run->context.outputs; i++) {
        twite_engine_destroy(run->outputs[i]->engine);
        free(run->outputs[i]->cut_room);
        tw_rotation_free(&run->outputs[i]->file_rotation);
        if (run->outputs[i]->kind->release)
            run->outputs[i]->kind->release(run->outputs[i]);
    }
    if (run->exists)
        *run->exists = false;
    twite_device_close(run->context.device);
    tw_arena_free(&run->arena);
    free(run->context.result_list);
    free(run);
}
