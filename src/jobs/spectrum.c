#include "jobs/spectrum.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "formats/interrupt.h"
#include "formats/radio/spectra.h"
#include "jobs/feed.h"
#include "plot/spectrum_figure.h"

const char *const tw_window_names[] = {"rect", "hann", "hamming", "blackman-harris", NULL};
const char *const tw_products_names[] = {"i", "ppqq", NULL};

const char *const tw_arithmetic_names[] = {"f32", "q15", NULL};

typedef struct job {
    const tw_spectrum_request *request;
    tw_notes *notes;
    double started;
    const tw_spectra_format *output_format;
    tw_figure_format plot_format;
    tw_reader reader;
    uint64_t frame_steps;
    uint64_t integrate;
    tw_spectra_axes axes;
    tw_spectra_writer writer;
    tw_output_file plot;
    tw_overview overview; /* Kept for a plot or for tones. */
    tw_feed feed;
    uint64_t lost_frames;
    bool any_valid;
    twite_status write_status;
    char write_message[2 * TW_NOTE_BYTES];
} job;

static int receive_spectrum(void *context, const twite_spectrum *spectrum) {
    job *self = context;
    uint64_t fewest_valid = spectrum->frames;
    for (size_t i = 0; i < spectrum->inputs; i++) {
        uint64_t valid = spectrum->valid_frames[i];
        fewest_valid = valid < fewest_valid ? valid : fewest_valid;
        self->any_valid = self->any_valid || valid > 0;
    }
    self->lost_frames += spectrum->frames - fewest_valid;
    if (self->overview.sums)
        tw_overview_add(&self->overview, spectrum);
    self->write_status = tw_spectra_write(&self->writer, spectrum);
    if (self->write_status != TWITE_OK)
        snprintf(self->write_message, sizeof self->write_message, "%s", twite_error_message());
    return self->write_status != TWITE_OK;
}

static twite_status save_and_report(void *context) {
    job *self = context;
    const tw_reader *reader = &self->reader;
    tw_progress progress = {self->feed.steps, reader->file.seekable ? tw_reader_steps(reader) : 0,
                            tw_clock() - self->started, reader->recording.rate};
    self->request->observer.report(self->request->observer.context, &progress);
    return tw_spectra_flush(&self->writer);
}

static twite_status choose_integration(job *self) {
    const tw_spectrum_request *request = self->request;
    self->integrate = request->integrate;
    if (request->tsamp == 0)
        return TWITE_OK;
    if (!self->reader.recording.origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp needs the sample rate; give --rate");
    double frames = fmax(round(request->tsamp / self->axes.frame_seconds), 1);
    if (frames > 0x1p62)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp: %g s is above the limit of 2^62 frames",
                       request->tsamp);
    self->integrate = (uint64_t)frames;
    tw_note(self->notes, "--tsamp is rounded to %" PRIu64 " whole frame%s: %.12g s",
            self->integrate, frames == 1 ? "" : "s", frames * self->axes.frame_seconds);
    return TWITE_OK;
}

static void lay_out_axes(job *self) {
    static const char *const total_name[] = {"I"};
    static const char *const pol_names[TW_MOST_POLS] = {"PP", "QQ"};
    const tw_spectrum_request *request = self->request;
    const tw_recording *recording = &self->reader.recording;
    bool total = request->products == TWITE_PRODUCTS_I;
    double width = recording->bandwidth / (double)request->channels;
    /* The first bin is centred on an edge of the band: the top one, in a lower sideband. But an odd
     * number of complex bins lie evenly around the centre. */
    bool centred = recording->dtype->complex_samples && request->channels % 2;
    double inset = centred ? 0.5 : recording->lower_sideband ? 1 : 0;
    self->frame_steps = request->channels * (recording->dtype->complex_samples ? 1 : 2);
    self->axes = (tw_spectra_axes){.recording = recording,
                                   .input_name = self->reader.file.name,
                                   .window = tw_window_names[request->window],
                                   .products = total ? 1 : recording->pols,
                                   .product_names = total ? total_name : pol_names,
                                   .channels = request->channels,
                                   .lowest_frequency =
                                       recording->centre - recording->bandwidth / 2 + inset * width,
                                   .channel_width = width,
                                   .frame_seconds = (double)self->frame_steps / recording->rate};
}

static uint64_t spectra_in(const job *self, uint64_t steps) {
    uint64_t frames = steps / self->frame_steps;
    return self->integrate ? frames / self->integrate : frames > 0;
}

static twite_status check_long_enough(const job *self, uint64_t steps) {
    const char *name = self->reader.file.name;
    if (spectra_in(self, steps) > 0)
        return TWITE_OK;
    if (tw_interrupted())
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before the first spectrum was whole",
                       name);
    if (tw_reader_is_short(&self->reader))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut short of its FILE_SIZE, and its %" PRIu64
                       " samples make less than one %s",
                       name, steps,
                       steps < self->frame_steps ? "frame; lower --channels"
                                                 : "spectrum; lower --integrate or --tsamp");
    if (steps == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no samples", name);
    if (steps < self->frame_steps)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is shorter than one frame: it has %" PRIu64
                       " samples, and %zu channels take %" PRIu64 "; lower --channels",
                       name, steps, self->request->channels, self->frame_steps);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is shorter than one spectrum: it has %" PRIu64 " of the %" PRIu64
                   " frames; lower %s",
                   name, steps / self->frame_steps, self->integrate,
                   self->request->tsamp > 0 ? "--tsamp" : "--integrate");
}

static twite_status open_input(job *self) {
    const tw_spectrum_request *request = self->request;
    tw_reader *reader = &self->reader;
    TW_TRY(tw_reader_open(reader, request->input, request->input_format, &request->given,
                          self->notes));
    if (reader->unsupported[0])
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "%s: %s", reader->file.name, reader->unsupported);
    lay_out_axes(self);
    TW_TRY(choose_integration(self));
    if (!reader->file.seekable)
        return TWITE_OK;
    self->axes.expected_spectra = spectra_in(self, tw_reader_steps(reader));
    return check_long_enough(self, tw_reader_steps(reader));
}

/* All of them before any work, so that a long run cannot end in a refusal. */
static twite_status open_outputs(job *self) {
    const tw_spectrum_request *request = self->request;
    tw_output_rules rules = {.force = request->force, .input = &self->reader.file};
    TW_TRY(
        tw_spectra_open(&self->writer, self->output_format, request->output, rules, &self->axes));
    if (request->plot) {
        rules.sibling = &self->writer.file;
        TW_TRY(tw_output_open(&self->plot, request->plot, rules));
    }
    if (request->plot || request->tones)
        TW_TRY(tw_overview_init(&self->overview, self->axes.products, self->axes.channels));
    return TWITE_OK;
}

static twite_status compute(job *self) {
    const tw_spectrum_request *request = self->request;
    const tw_recording *recording = &self->reader.recording;
    twite_spectrometer_options options = {.size = sizeof options,
                                          .channels = request->channels,
                                          .integrate = self->integrate,
                                          .streams = recording->pols,
                                          .threads = request->threads,
                                          .sample_type = recording->dtype->type,
                                          .complex_samples = recording->dtype->complex_samples,
                                          .lower_sideband = recording->lower_sideband,
                                          .window = request->window,
                                          .products = request->products,
                                          .arithmetic = request->arithmetic,
                                          .sink = receive_spectrum,
                                          .sink_context = self};
    self->feed = (tw_feed){.reader = &self->reader, .checkpoint = save_and_report, .context = self};
    TW_TRY(twite_spectrometer_create(&options, &self->feed.spectrometer));
    twite_status status = tw_feed_run(&self->feed);
    if (self->write_status != TWITE_OK)
        return TW_FAIL(self->write_status, "%s", self->write_message);
    TW_TRY(status);
    TW_TRY(check_long_enough(self, self->feed.steps));
    if (self->any_valid)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    return TW_FAIL(
        TWITE_ERROR_DATA,
        "%s: every frame has a NaN or a huge value; are the samples really %s? Check --dtype",
        self->reader.file.name, recording->dtype->name);
}

static void add_notes(const job *self) {
    const tw_spectra_writer *writer = &self->writer;
    const char *input = self->reader.file.name;
    const tw_recording *recording = &self->reader.recording;
    uint64_t left_out = self->feed.steps / self->frame_steps - writer->spectra * writer->frames;
    if (left_out)
        tw_note(self->notes,
                "%s: the last, incomplete spectrum (%" PRIu64 " of %" PRIu64 " frames) is left out",
                input, left_out, writer->frames);
    if (self->lost_frames)
        tw_note(self->notes,
                "%s: NaN or huge values in %" PRIu64 " of %" PRIu64
                " frames, which are left out of the mean",
                input, self->lost_frames, writer->spectra * writer->frames);
    if (recording->origins.centre && !recording->origins.rate)
        tw_note(self->notes, "--freq has no effect without the sample rate; give --rate");
    if (!recording->dtype->complex_samples &&
        recording->centre < recording->bandwidth / 2 * (1 - 1e-6))
        tw_note(self->notes,
                "%s: the band reaches below 0 Hz; --freq gives its centre, not its edge", input);
    if (writer->format != &tw_sigproc_format)
        return;
    if (writer->spectra == 1)
        tw_note(self->notes,
                "%s: holds one spectrum; for a time series give %s--tsamp or --integrate",
                writer->file.name, self->integrate ? "a smaller " : "");
    if (!recording->origins.start)
        tw_note(self->notes, "%s: the start time is unknown, so tstart is 0; give --start",
                writer->file.name);
}

static twite_status summarise(const job *self, tw_spectrum_result *result) {
    const tw_spectra_writer *writer = &self->writer;
    *result = (tw_spectrum_result){.recording = self->reader.recording,
                                   .spectrometer = {.size = sizeof result->spectrometer},
                                   .samples = self->feed.steps,
                                   .lost_samples = self->lost_frames * self->frame_steps,
                                   .spectra = writer->spectra,
                                   .frames = writer->frames,
                                   .lowest_frequency = self->axes.lowest_frequency,
                                   .channel_width = self->axes.channel_width};
    uint64_t valid_frames = writer->spectra * writer->frames - self->lost_frames;
    if (self->request->tones && valid_frames)
        result->tone_count =
            tw_find_tones(&self->overview, valid_frames, result->tones, self->request->tones);
    return twite_spectrometer_describe(self->feed.spectrometer, &result->spectrometer);
}

static twite_status run(job *self, tw_spectrum_result *result) {
    const tw_spectrum_request *request = self->request;
    TW_TRY(tw_spectra_format_for(request->output, request->output_format, &self->output_format));
    if (request->plot)
        TW_TRY(tw_figure_format_for(request->plot, &self->plot_format));
    TW_TRY(open_input(self));
    TW_TRY(open_outputs(self));
    TW_TRY(compute(self));
    TW_TRY(tw_spectra_commit(&self->writer));
    /* The real-time factor is that of the spectra: what follows does not grow with the input. */
    double seconds = tw_clock() - self->started;
    add_notes(self);
    TW_TRY(summarise(self, result));
    result->seconds = seconds;
    if (!request->plot)
        return TWITE_OK;
    twite_status drawn = tw_draw_spectrum_figure(&self->plot, self->plot_format, &self->overview,
                                                 &self->axes, self->writer.frames);
    return drawn == TWITE_OK ? drawn
                             : TW_FAIL(drawn, "%s; the spectra are whole, in %s",
                                       twite_error_message(), self->writer.file.name);
}

twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_spectrum_result *result,
                             tw_notes *notes) {
    job self = {.request = request, .notes = notes, .started = tw_clock()};
    twite_status status = run(&self, result);
    twite_spectrometer_destroy(self.feed.spectrometer);
    tw_overview_free(&self.overview);
    tw_output_close(&self.plot);
    tw_spectra_close(&self.writer);
    tw_reader_close(&self.reader);
    return status;
}
