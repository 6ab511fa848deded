#include "io/run/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "io/file/scope.h"
#include "io/text/number.h"

static twite_status check_mask(const twite_output_options *options) {
    if (options->mask && options->kurtosis == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`mask` saves the flags of `kurtosis`; give that too, as `kurtosis=3`");
    if (options->mask && !tw_has_extension(options->mask, "npy") &&
        !tw_output_is_direct(options->mask))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a mask is a numpy array; end the name in .npy",
                       options->mask);
    return TWITE_OK;
}

twite_status tw_check_output(const twite_output_options *options) {
    if (options->integrate > 0 && options->tsamp > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`integrate` and `tsamp` set the same thing; give one of them");
    if (options->align && options->dm == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`align` removes the delays of `dm`; give that too");
    if (options->kind == TWITE_PROFILES && (options->period > 0) == (options->polyco != NULL))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "folding needs `period` or `polyco`; give one of them%s",
                       options->polyco ? ", not both" : "");
    if (options->output)
        TW_TRY(tw_choose_storage(options, &(tw_storage){0}));
    return check_mask(options);
}

static twite_sink file_sink(tw_output *self, tw_spectra_writer *writer, tw_rotation *rotation) {
    if (self->run->rotate == 0)
        return tw_writer_sink(writer, &self->run->naming);
    *rotation =
        (tw_rotation){self->run, writer, self->index, .counts_as_result = writer == &self->file};
    return tw_rotation_sink(rotation);
}

twite_status tw_check_rotation(const twite_output_options *options, bool is_first) {
    const char *paths[] = {options->output, options->mask};
    for (size_t i = 0; i < 2; i++) {
        if (paths[i] && tw_output_is_direct(paths[i]) && strcmp(paths[i], "/dev/null") != 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is no file, so it takes no `rotate`",
                           paths[i]);
    }
    if (is_first && !options->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`rotate` is for files; give `output`");
    if (is_first && options->kind == TWITE_POWERS && options->integrate == 0 && options->tsamp == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`rotate` needs more than one spectrum; give `tsamp` or `integrate`");
    return TWITE_OK;
}

twite_status tw_output_create(tw_run_context *run, const twite_output_options *options,
                              tw_arena *arena, tw_output **created) {
    const tw_output_kind *kind = options->kind == TWITE_POWERS     ? &tw_powers_kind
                                 : options->kind == TWITE_VOLTAGES ? &tw_voltages_kind
                                                                   : &tw_profiles_kind;
    tw_output *self = tw_arena_array(arena, 1, kind->bytes);
    tw_outlet *outlets = tw_arena_array(arena, 2 + options->sink_count, sizeof *outlets);
    if (!self || !outlets)
        return TWITE_ERROR_MEMORY;
    *self = (tw_output){kind, run, run->outputs, *options, .outlets = outlets};
    if (options->output) {
        TW_TRY(tw_choose_storage(options, &self->file.storage));
        outlets[self->outlet_count++].sink = file_sink(self, &self->file, &self->file_rotation);
    }
    if (options->mask) {
        self->mask.storage = (tw_storage){&tw_npy_spectra_format, options->mask, .bits = 8};
        twite_sink *sink = &outlets[self->outlet_count++].sink;
        *sink = file_sink(self, &self->mask, &self->mask_rotation);
        sink->takes_flags = sink->is_accessory = 1;
    }
    for (size_t i = 0; i < options->sink_count; i++)
        outlets[self->outlet_count++].sink = *options->sinks[i];
    outlets->sink.is_accessory = 0;
    for (size_t i = 0; i < self->outlet_count; i++)
        run->working += !outlets[i].sink.is_accessory;
    *created = self;
    return TWITE_OK;
}

twite_status tw_output_blame_input(const tw_output *self, twite_status status) {
    const tw_reader *reader = self->run->reader;
    if (status != TWITE_ERROR_ARGUMENT)
        return status;
    /* No option is at fault for so many inputs. */
    bool is_wide = reader->recording.streams * reader->recording.coarse_channels >
                   TWITE_SPECTROMETER_MAX_INPUTS;
    return TW_FAIL(is_wide ? TWITE_ERROR_UNSUPPORTED : status, "%s: %s", reader->name,
                   twite_error_message());
}

uint64_t tw_output_frames(const tw_output *self, uint64_t steps) {
    const twite_engine_info *timing = &self->timing;
    if (timing->transform_steps == 0)
        return tw_frames_in(&self->shape, steps);
    if (steps < timing->transform_steps)
        return 0;
    uint64_t advance = timing->transform_frames * tw_block_steps(&self->shape);
    uint64_t frames = ((steps - timing->transform_steps) / advance + 1) * timing->transform_frames;
    return frames > timing->sweep_frames ? frames - timing->sweep_frames : 0;
}

/* Fails, and says why, unless `steps` make a spectrum. */
static twite_status check_length(const tw_output *self, uint64_t steps) {
    const tw_reader *reader = self->run->reader;
    const tw_frame_shape *shape = &self->shape;
    const char *name = reader->name;
    const char *const mends[2][2] = {
        {"`channels`", self->options.tsamp > 0 ? "`tsamp`" : "`integrate`"},
        {"the channels of ", "the frames of "}};
    uint64_t frames = self->options.integrate;
    uint64_t whole = tw_output_frames(self, steps);
    char mend[TW_NAME_BYTES];
    snprintf(mend, sizeof mend, "%s%s", mends[self->options.label != NULL][whole > 0],
             self->options.label ? self->options.label : "");
    if (whole > 0 && whole >= frames)
        return TWITE_OK;
    if (tw_cancelled())
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before the first spectrum was whole",
                       name);
    if (reader->file.broken_promise)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut short of its %s, and its %" PRIu64
                       " samples make less than one %s; lower %s",
                       name, reader->file.broken_promise, steps, whole ? "spectrum" : "frame",
                       mend);
    double duration = reader->request->duration;
    const char *part = duration > 0 && (double)steps + 0.5 >= duration * reader->recording.rate
                           ? " within `duration`"
                       : reader->request->skip > 0 ? " after `skip`"
                                                   : "";
    if (steps == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no samples%s", name, part);
    if (whole == 0 && self->timing.transform_steps > 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is too short to %s: it has %" PRIu64 " samples%s, and a "
                       "transform of %zu channels takes %zu%s",
                       name, self->dispersion.dm > 0 ? "dedisperse" : "fold", steps, part,
                       shape->channels, self->timing.transform_steps,
                       self->timing.sweep_frames ? "; `align` takes the band's sweep too" : "");
    if (whole == 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is shorter than one frame: it has %" PRIu64
                       " samples%s, and %zu channels take %zu; lower %s%s",
                       name, steps, part, shape->channels, shape->taps * tw_block_steps(shape),
                       mend, shape->taps > 1 ? " or `taps`" : "");
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is shorter than one spectrum: it has %" PRIu64 " of the %" PRIu64
                   " frames%s; lower %s",
                   name, whole, frames, part, mend);
}

twite_status tw_output_check_oversampling(const tw_output *self) {
    const tw_reader *reader = self->run->reader;
    if (reader->recording.oversampling > 0 && self->shape.channels > 1)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its coarse channels are oversampled (OS_FACTOR), so their fine channels "
            "would overlap; give `channels=1`",
            reader->name);
    return TWITE_OK;
}

twite_status tw_output_check_bands(const tw_output *self) {
    const twite_output_options *options = &self->options;
    const tw_reader *reader = self->run->reader;
    size_t streams = reader->recording.streams;
    bool are_bands = reader->file.has_several_bands;
    if (strcmp(reader->file.format->name, "vdif") == 0 && (streams > TW_MOST_POLS || are_bands) &&
        options->products == TWITE_PRODUCTS_I && !options->sums_bands &&
        reader->request->reading.select.count == 0)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: has %zu threads, which are %sdifferent bands; give `select` with those of "
            "one band, `products=ppqq` for each apart, or `products=i` for their sum",
            reader->name, streams, are_bands ? "tuned to " : "usually ");
    return TWITE_OK;
}

twite_status tw_output_disperse(tw_output *self, double dm) {
    const tw_reader *reader = self->run->reader;
    const tw_recording *recording = &self->recording;
    if (!recording->origins.rate || (dm > 0 && !recording->origins.centre))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s needs %s", reader->name,
                       dm > 0 ? "dedispersion" : "folding",
                       recording->origins.rate ? "the frequency on the sky; give `freq`"
                                               : "the sample rate; give `rate`");
    if (dm > 0 && recording->removed_dm > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is dedispersed already, at a DM of %.9g (CHAN_DM); give `dm=0`, or use "
                       "the recording that it was made from",
                       reader->name, recording->removed_dm);
    if (dm > 0 && reader->file.has_several_bands)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its threads are tuned to different bands, which are dispersed "
                       "differently; give `select` with those of one",
                       reader->name);
    self->dispersion = (twite_dispersion){sizeof self->dispersion, dm,
                                          recording->centre,       recording->rate,
                                          recording->bandwidth,    self->options.align,
                                          recording->centre};
    twite_axes axes = {0};
    tw_set_frequencies(self, &axes);
    if (self->is_cut)
        self->dispersion.reference =
            axes.frequency_start + (double)(axes.channels - 1) / 2 * axes.frequency_step;
    return TWITE_OK;
}

static twite_status make_engine(tw_output *self) {
    twite_engine_destroy(self->engine);
    self->engine = NULL;
    self->planned_centre = self->run->reader->recording.centre;
    TW_TRY(tw_choose_band(self));
    free(self->cut_room);
    /* No stream has more than two floats and a flag in a channel. */
    self->cut_room = self->is_cut
                         ? calloc(self->recording.streams * self->kept.count, 2 * sizeof(float) + 1)
                         : NULL;
    if (self->is_cut && !self->cut_room)
        return TW_OUT_OF_MEMORY();
    if (self->options.dm > 0)
        TW_TRY(tw_output_disperse(self, self->options.dm));
    TW_TRY(self->kind->plan(self));
    self->timing.size = sizeof self->timing;
    return twite_engine_describe(self->engine, &self->timing);
}

twite_status tw_output_plan(tw_output *self) {
    const twite_output_options *options = &self->options;
    const tw_reader *reader = self->run->reader;
    const tw_dtype *dtype = reader->recording.dtype;
    self->shape = tw_shape_settled((tw_frame_shape){
        options->channels ? options->channels : TWITE_DEFAULT_CHANNELS, dtype->type,
        !dtype->complex_samples, options->window, options->taps, options->arith});
    if (self->shape.channels == 1 && options->dm == 0 &&
        (options->taps > 1 || options->window > TWITE_WINDOW_RECT))
        tw_note(self->run->notes,
                "one channel is only detected, so it takes no `taps` or `window`");
    for (size_t i = 0; i < reader->streams.count; i++) {
        self->stream_names[i] = self->stream_texts[i];
        tw_name_stream(reader->streams.ids, reader->streams.count, i, self->stream_texts[i]);
    }
    twite_status status = make_engine(self);
    if (status == TWITE_OK && reader->steps != TWITE_UNKNOWN_STEPS)
        status = check_length(self, reader->steps);
    return status == TWITE_ERROR_ARGUMENT && options->label
               ? TW_FAIL(status, "%s: %s", options->label, twite_error_message())
               : status;
}

static twite_axes axes_of_frames(const tw_output *self) {
    const tw_reader *reader = self->run->reader;
    const tw_recording *recording = &self->run->recording;
    const tw_origins *origins = &recording->origins;
    const tw_frame_shape *shape = &self->shape;
    double frame_seconds = (double)tw_block_steps(shape) / recording->rate;
    /* A filter bank's frame is centred on the middle of its taps. */
    tw_utc start = recording->start;
    if (shape->taps > 1 && origins->start && origins->rate)
        tw_utc_add(&start, (double)(shape->taps - 1) / 2 * frame_seconds);
    /* A dedispersed frame is of an instant, and its power is of the time around that. */
    double lead =
        (double)self->timing.lead_frames - (self->options.kind == TWITE_VOLTAGES ? 0 : 0.5);
    if (self->dispersion.size && origins->start)
        tw_utc_add(&start, lead * frame_seconds);
    bool is_measured = reader->steps != TWITE_UNKNOWN_STEPS && reader->retunes == 0;
    twite_axes axes = {.size = sizeof(twite_axes),
                       .kind = self->options.kind,
                       .products = recording->streams,
                       .product_names = self->stream_names,
                       .streams = reader->streams.count,
                       .stream_ids = reader->streams.ids,
                       .is_baseband = !origins->centre,
                       .has_start = origins->start != NULL,
                       .start = start,
                       .time_step = frame_seconds,
                       .integrate = 1,
                       .expected_spectra = is_measured ? tw_output_frames(self, reader->steps) : 0,
                       .window = tw_window_names[shape->window - TWITE_WINDOW_RECT],
                       .taps = shape->taps,
                       .input = reader->name,
                       .source = recording->source,
                       .telescope = recording->telescope,
                       .ra_hours = origins->position ? recording->right_ascension : (double)NAN,
                       .dec_degrees = origins->position ? recording->declination : (double)NAN,
                       .bits = 32,
                       .gain = 1,
                       .dm = self->dispersion.dm,
                       .reference_freq = self->dispersion.align ? self->dispersion.reference : 0};
    tw_set_frequencies(self, &axes);
    return axes;
}

static void abandon(tw_outlet *outlet, bool is_worthless) {
    if (outlet->is_open && outlet->sink.abandon)
        outlet->sink.abandon(outlet->sink.context, is_worthless);
    outlet->is_open = false;
}

void tw_output_abandon(tw_output *self, bool is_worthless) {
    for (size_t i = 0; i < self->outlet_count; i++)
        abandon(&self->outlets[i], is_worthless);
}

/* Takes the status of a sink's call. One that has failed keeps what it can. */
static void judge(tw_output *self, tw_outlet *outlet, twite_status status) {
    tw_run_context *run = self->run;
    if (status == TWITE_OK)
        return;
    abandon(outlet, false);
    outlet->has_failed = true;
    run->working -= !outlet->sink.is_accessory;
    if (run->working > 0)
        tw_note(run->notes, "%s; the other outputs go on", twite_error_message());
    if (run->status != TWITE_OK)
        return;
    run->status = status;
    snprintf(run->message, sizeof run->message, "%s", twite_error_message());
}

void tw_output_fail(tw_output *self, twite_status status) {
    for (tw_outlet *outlet = self->outlets; outlet < self->outlets + self->outlet_count; outlet++) {
        if (outlet->is_open)
            judge(self, outlet, status);
    }
}

twite_status tw_output_begin(tw_output *self) {
    const tw_recording *recording = &self->run->recording;
    self->is_outside_band = self->run->naming.steps_before > 0 && tw_check_band(self) != TWITE_OK;
    if (!self->is_outside_band && (self->dispersion.size || tw_has_band(self->options.band)) &&
        (self->planned_centre != recording->centre || self->recording.rate != recording->rate))
        TW_TRY(tw_output_plan(self));
    self->spectra = 0;
    self->any_valid = false;
    self->axes = axes_of_frames(self);
    TW_TRY(self->kind->begin(self));
    for (tw_outlet *outlet = self->outlets; outlet < self->outlets + self->outlet_count; outlet++) {
        const twite_sink *sink = &outlet->sink;
        outlet->is_open = !outlet->has_failed && !self->is_outside_band;
        outlet->next_draft = tw_clock() + tw_draft_seconds(sink);
        if (!outlet->is_open || !sink->begin)
            continue;
        twite_status status =
            sink->begin(sink->context, sink->takes_flags ? &self->flag_axes : &self->axes);
        if (status != TWITE_OK && self->run->naming.tuning == 0)
            return status;
        judge(self, outlet, status);
    }
    return self->run->working > 0 ? TWITE_OK : TW_FAIL(self->run->status, "%s", self->run->message);
}

int tw_output_deliver(tw_output *self, twite_value_kind kind, twite_block block) {
    for (tw_outlet *outlet = self->outlets; outlet < self->outlets + self->outlet_count; outlet++) {
        const twite_sink *sink = &outlet->sink;
        if (outlet->is_open && !sink->takes_flags == (kind != TWITE_FLAGS) &&
            (!block.is_draft || outlet == self->drafted))
            judge(self, outlet, sink->write(sink->context, &block));
    }
    self->spectra += kind != TWITE_FLAGS && !block.is_draft ? block.spectra : 0;
    return self->run->working == 0;
}

void tw_output_count_loss(tw_output *self, uint64_t spectrum, uint64_t frames) {
    if (self->file_rotation.run && self->outlets->is_open &&
        !tw_rotation_count(&self->file_rotation, spectrum, frames * tw_block_steps(&self->shape)))
        judge(self, self->outlets, TW_OUT_OF_MEMORY());
}

void tw_output_flush_sinks(tw_output *self) {
    for (tw_outlet *outlet = self->outlets; outlet < self->outlets + self->outlet_count; outlet++) {
        if (outlet->is_open && outlet->sink.flush)
            judge(self, outlet, outlet->sink.flush(outlet->sink.context));
    }
}

/* In the file: wide integers also reach the library as floats. */
static bool has_floats(const tw_output *self) {
    return self->run->recording.dtype->name[1] == 'f';
}

const char *tw_output_loss_cause(const tw_output *self) {
    return has_floats(self) ? "gaps, NaN or huge values" : "lost or invalid samples";
}

twite_status tw_output_check_worth(const tw_output *self) {
    const char *name = self->run->reader->name;
    if (self->is_outside_band)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is retuned to %s, where no channel lies in `band`",
                       name, tw_with_prefix(self->run->recording.centre, 12, "Hz").text);
    TW_TRY(check_length(self, self->run->steps));
    if (self->any_valid)
        return TWITE_OK;
    if (!has_floats(self))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: every frame has lost or invalid samples; fewer `channels` may fit "
                       "between the gaps",
                       name);
    return TW_FAIL(
        TWITE_ERROR_DATA,
        "%s: every frame has a NaN or a huge value; are the samples really %s? Check `dtype`", name,
        self->run->recording.dtype->name);
}

bool tw_output_commit_sinks(tw_output *self, twite_result *result, tw_arena *arena) {
    const char *path = self->file.file.name ? tw_arena_text(arena, self->file.file.name) : NULL;
    *result = (twite_result){self->index,
                             &self->axes,
                             path,
                             self->spectra,
                             .bits = self->axes.bits,
                             .gain = self->axes.gain,
                             .flagged_share = NAN};
    bool is_wanted = false;
    for (size_t i = 0; i < self->outlet_count; i++)
        is_wanted |= self->outlets[i].is_open && !self->outlets[i].sink.is_accessory;
    if (is_wanted)
        self->kind->conclude(self, result, path ? path : self->run->reader->name);
    for (tw_outlet *outlet = self->outlets; outlet < self->outlets + self->outlet_count; outlet++) {
        if (outlet == self->outlets && self->options.output && outlet->is_open)
            judge(self, outlet, tw_writer_sum_up(&self->file, result));
        if (outlet->is_open && outlet->sink.commit)
            judge(self, outlet, outlet->sink.commit(outlet->sink.context, result));
        outlet->is_open = false;
        if (outlet == self->outlets)
            self->run->committed = tw_clock();
        result->path = self->outlets->has_failed ? NULL : path;
    }
    return !self->outlets->has_failed;
}
