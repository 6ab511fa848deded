#include "app/radio/framing_job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "fft/q15/transform.h"
#include "io/file/interrupt.h"
#include "io/write/numbered_files.h"

const char *const tw_window_names[] = {"rect", "hann", "hamming", "blackman-harris", NULL};

twite_status tw_framing_open(tw_framing *self, const tw_framing_request *request,
                             tw_framing_result *result, tw_notes *notes) {
    *self = (tw_framing){request, result, notes, .started = tw_clock()};
    TW_TRY(tw_reader_open(&self->reader, &request->input, notes));
    self->recording = self->reader.recording;
    result->rate = self->recording.rate;
    return tw_reader_check_supported(&self->reader);
}

void tw_framing_free(tw_framing_result *result) {
    for (size_t i = 0; i < result->file_count; i++)
        free(result->files[i].name);
    free(result->files);
    *result = (tw_framing_result){0};
}

static twite_status check_arithmetic(const tw_framing *self, const tw_frame_shape *shape) {
    const tw_dtype *dtype = self->recording.dtype;
    if (shape->precision != TWITE_Q15)
        return TWITE_OK;
    if (dtype->type == TWITE_SAMPLE_F32)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: has %s samples, and --arith q15 takes integers of 16 bits or fewer; use "
            "--arith f32",
            self->reader.name, dtype->name);
    if (tw_q15_takes(tw_block_steps(shape)))
        return TWITE_OK;
    size_t steps_per_channel = shape->real ? 2 : 1;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "--channels %zu: for %s samples, --arith q15 takes a power of two from %zu to "
                   "%zu; use --arith f32",
                   shape->channels, shape->real ? "real" : "complex",
                   TWITE_FFT_MIN_FIXED_LENGTH / steps_per_channel,
                   TWITE_FFT_MAX_FIXED_LENGTH / steps_per_channel);
}

twite_status tw_framing_shape(const tw_framing *self, size_t channels, tw_frame_shape *shape) {
    const tw_framing_request *request = self->request;
    const tw_recording *recording = &self->recording;
    *shape = tw_shape_settled((tw_frame_shape){channels, recording->dtype->type,
                                               !recording->dtype->complex_samples, request->window,
                                               request->taps, request->precision});
    size_t inputs = recording->streams * recording->coarse_channels;
    if (inputs > TWITE_SPECTROMETER_MAX_INPUTS)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has %zu streams of %zu channels, above the limit of %d in all",
                       self->reader.name, recording->streams, recording->coarse_channels,
                       TWITE_SPECTROMETER_MAX_INPUTS);
    if (channels > TWITE_SPECTROMETER_MAX_VALUES / inputs)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: %zu channels in each of its %zu inputs are above the limit of %d in "
                       "all; lower --channels",
                       self->reader.name, channels, inputs, TWITE_SPECTROMETER_MAX_VALUES);
    if (channels * shape->taps > TWITE_SPECTROMETER_MAX_WEIGHTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--channels times --taps is above the limit of %d",
                       TWITE_SPECTROMETER_MAX_WEIGHTS);
    if (recording->oversampling > 0 && channels > 1)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its coarse channels are oversampled (OS_FACTOR), so their fine channels "
            "would overlap; give --channels 1",
            self->reader.name);
    if (channels == 1 && (request->taps > 1 || request->window > TWITE_WINDOW_RECT))
        tw_note(self->notes, "one channel is only detected, so it takes no --taps or --window");
    return check_arithmetic(self, shape);
}

tw_spectra_axes tw_framing_axes(const tw_framing *self, const tw_frame_shape *shape) {
    const tw_recording *recording = &self->recording;
    size_t channels = recording->coarse_channels * shape->channels;
    double width = recording->bandwidth / (double)channels;
    /* The first bin is centred on an edge of the band: the top one, in a lower sideband. But an odd
     * number of complex bins lie evenly around the centre, and so does a band that is not cut. */
    bool centred = shape->channels == 1 || (!shape->real && shape->channels % 2);
    double inset = centred ? 0.5 : recording->lower_sideband ? 1 : 0;
    double frame_seconds = (double)tw_block_steps(shape) / recording->rate;
    /* A filter bank's frame is centred on the middle of its taps. */
    tw_utc start = recording->start;
    if (shape->taps > 1 && recording->origins.start && recording->origins.rate)
        tw_utc_add(&start, (double)(shape->taps - 1) / 2 * frame_seconds);
    return (tw_spectra_axes){.recording = recording,
                             .streams = &self->reader.streams,
                             .input_name = self->reader.name,
                             .window = tw_window_names[shape->window - TWITE_WINDOW_RECT],
                             .taps = shape->taps,
                             .products = recording->streams,
                             .channels = channels,
                             .lowest_frequency =
                                 recording->centre - recording->bandwidth / 2 + inset * width,
                             .channel_width = width,
                             .frame_seconds = frame_seconds,
                             .has_start = recording->origins.start,
                             .start = start,
                             .bits = 32,
                             .gain = 1};
}

twite_status tw_framing_check_length(const tw_framing *self, const tw_frame_shape *shape,
                                     uint64_t steps, uint64_t frames, const char *const flags[2]) {
    const char *name = self->reader.name;
    const tw_reader_request *input = &self->request->input;
    uint64_t whole = tw_frames_in(shape, steps);
    if (whole > 0 && whole >= frames)
        return TWITE_OK;
    if (tw_interrupted())
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before the first spectrum was whole",
                       name);
    if (self->reader.file.shortfall)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: %s, and its %" PRIu64 " samples make less than one %s; lower %s", name,
                       self->reader.file.shortfall, steps, whole ? "spectrum" : "frame",
                       flags[whole > 0]);
    bool spans_duration =
        input->duration > 0 && (double)steps + 0.5 >= input->duration * self->recording.rate;
    const char *part = spans_duration    ? " within --duration"
                       : input->skip > 0 ? " after --skip"
                                         : "";
    if (steps == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no samples%s", name, part);
    if (whole == 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is shorter than one frame: it has %" PRIu64
                       " samples%s, and %zu channels take %zu; lower %s%s",
                       name, steps, part, shape->channels, shape->taps * tw_block_steps(shape),
                       flags[0], shape->taps > 1 ? " or --taps" : "");
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is shorter than one spectrum: it has %" PRIu64 " of the %" PRIu64
                   " frames%s; lower %s",
                   name, whole, frames, part, flags[1]);
}

/* In the file: wide integers also reach the library as floats. */
static bool has_floats(const tw_framing *self) {
    return self->recording.dtype->name[1] == 'f';
}

twite_status tw_framing_all_lost(const tw_framing *self) {
    if (!has_floats(self))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: every frame has lost or invalid samples; fewer --channels may fit "
                       "between the gaps",
                       self->reader.name);
    return TW_FAIL(
        TWITE_ERROR_DATA,
        "%s: every frame has a NaN or a huge value; are the samples really %s? Check --dtype",
        self->reader.name, self->recording.dtype->name);
}

const char *tw_framing_loss_cause(const tw_framing *self) {
    return has_floats(self) ? "gaps, NaN or huge values" : "lost or invalid samples";
}

tw_output_rules tw_framing_rules(tw_framing *self) {
    return (tw_output_rules){self->request->force, &self->reader.claims};
}

twite_status tw_framing_name(tw_framing *self, const char *path, char **name) {
    *name = NULL;
    bool direct = tw_output_is_direct(path);
    if (direct && self->tuning > 0 && strcmp(path, "/dev/null") != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is retuned after %" PRIu64
                       " samples, which starts a new output; name a file with -o",
                       self->reader.name, self->result->samples);
    for (size_t i = 1; self->tuning == 0 && !direct && i <= self->reader.retunes; i++) {
        char *later = NULL;
        TW_TRY(tw_numbered_name(path, i, &later));
        twite_status status = tw_output_check_replaceable(later, tw_framing_rules(self));
        free(later);
        TW_TRY(status);
    }
    return tw_numbered_name(path, direct ? 0 : self->tuning, name);
}

void tw_framing_clear_earlier(tw_framing *self, const tw_output_file *file,
                              const char *side_suffix) {
    if (!self->request->force || !file->part_path)
        return;
    if (self->tuning == 0)
        tw_set_aside_later_tunings(file->name, self->reader.retunes, &self->reader.claims,
                                   self->notes);
    if (side_suffix)
        tw_remove_side_file(file->name, side_suffix, &self->reader.claims);
}

void tw_framing_leave_out(tw_framing *self, const char *path) {
    char *name = NULL;
    if (!self->request->force || tw_output_is_direct(path) ||
        tw_numbered_name(path, self->tuning, &name) != TWITE_OK)
        return;
    if (self->tuning == 0)
        tw_set_aside_later_tunings(name, self->reader.retunes, &self->reader.claims, self->notes);
    tw_set_aside(name, &self->reader.claims, self->notes);
    free(name);
}

void tw_framing_report(const tw_framing *self) {
    uint64_t total = self->reader.steps;
    tw_progress progress = {self->result->samples + self->steps,
                            total == TW_UNKNOWN_STEPS ? 0 : total, tw_clock() - self->started,
                            .rate = self->recording.rate};
    self->request->observer.report(self->request->observer.context, &progress);
}

void tw_framing_note_band(const tw_framing *self) {
    const tw_recording *recording = &self->recording;
    if (recording->origins.centre && !recording->origins.rate)
        tw_note(self->notes, "--freq has no effect without the sample rate; give --rate");
    if (!recording->dtype->complex_samples &&
        recording->centre < recording->bandwidth / 2 * (1 - 1e-6))
        tw_note(self->notes,
                "%s: the band reaches below 0 Hz; --freq gives its centre, not its edge",
                self->reader.name);
}

twite_status tw_framing_commit(tw_framing *self, tw_spectra_writer *writer, tw_written **written) {
    tw_framing_result *result = self->result;
    const tw_spectra_axes *axes = writer->axes;
    TW_TRY(tw_spectra_finish(writer));
    tw_framing_clear_earlier(self, &writer->file, writer->format->side_suffix);
    TW_TRY(tw_spectra_commit(writer));
    tw_written *longer = reallocarray(result->files, result->file_count + 1, sizeof *longer);
    if (!longer)
        return TW_OUT_OF_MEMORY();
    result->files = longer;
    *written = &longer[result->file_count++];
    double values = (double)writer->spectra * (double)(axes->products * axes->channels);
    **written = (tw_written){.name = strdup(writer->file.name),
                             .spectra = writer->spectra,
                             .frames = writer->frames,
                             .products = axes->products,
                             .channels = axes->channels,
                             .has_start = axes->has_start,
                             .start = axes->start,
                             .time_step = tw_spectra_interval(writer),
                             .lowest_frequency = axes->lowest_frequency,
                             .channel_width = axes->channel_width,
                             .bits = axes->bits,
                             .gain = writer->gain > 0 ? writer->gain : (double)NAN,
                             .clipped_share = (double)writer->clipped / values,
                             .underflow_share = (double)writer->underflowed / values,
                             .flagged_share = NAN};
    if (!(*written)->name)
        return TW_OUT_OF_MEMORY();
    result->seconds = tw_clock() - self->started;
    return TWITE_OK;
}

void tw_framing_retune(tw_framing *self) {
    self->result->samples += self->steps;
    self->steps = 0;
    self->tuning++;
    self->recording = self->reader.recording;
}
