#include "jobs/spectrum.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "formats/radio/spectra.h"
#include "jobs/feed.h"
#include "plot/spectrum_figure.h"

const char *const tw_products_names[] = {"i", "ppqq", NULL};

typedef struct job {
    const tw_spectrum_request *request;
    const tw_spectra_format *output_format;
    tw_figure_format plot_format;
    tw_framing framing;
    uint64_t integrate;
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
    tw_framing_report(&self->framing, self->feed.steps);
    return tw_spectra_flush(&self->writer);
}

static twite_status choose_integration(job *self) {
    const tw_spectrum_request *request = self->request;
    self->integrate = request->integrate;
    if (request->tsamp == 0)
        return TWITE_OK;
    if (!self->framing.reader.recording.origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp needs the sample rate; give --rate");
    double frames = fmax(round(request->tsamp / self->framing.axes.frame_seconds), 1);
    if (frames > 0x1p62)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp: %g s is above the limit of 2^62 frames",
                       request->tsamp);
    self->integrate = (uint64_t)frames;
    tw_note(self->framing.notes, "--tsamp is rounded to %" PRIu64 " whole frame%s: %.12g s",
            self->integrate, frames == 1 ? "" : "s", frames * self->framing.axes.frame_seconds);
    return TWITE_OK;
}

static uint64_t spectra_in(const job *self, uint64_t steps) {
    uint64_t frames = steps / self->framing.frame_steps;
    return self->integrate ? frames / self->integrate : frames > 0;
}

static twite_status check_long_enough(const job *self, uint64_t steps) {
    return tw_framing_check_length(&self->framing, steps, self->integrate,
                                   self->request->tsamp > 0 ? "--tsamp" : "--integrate");
}

static twite_status open_input(job *self, tw_notes *notes) {
    static const char *const total_name[] = {"I"};
    const tw_reader *reader = &self->framing.reader;
    TW_TRY(tw_framing_open(&self->framing, &self->request->framing, notes));
    if (self->request->products == TWITE_PRODUCTS_I) {
        self->framing.axes.products = 1;
        self->framing.axes.product_names = total_name;
    }
    TW_TRY(choose_integration(self));
    if (!reader->file.seekable)
        return TWITE_OK;
    self->framing.axes.expected_spectra = spectra_in(self, tw_reader_steps(reader));
    return check_long_enough(self, tw_reader_steps(reader));
}

/* All of them before any work, so that a long run cannot end in a refusal. */
static twite_status open_outputs(job *self) {
    const tw_spectrum_request *request = self->request;
    tw_output_rules rules = {.force = request->framing.force, .input = &self->framing.reader.file};
    TW_TRY(tw_spectra_open(&self->writer, self->output_format, request->framing.output, rules,
                           &self->framing.axes));
    if (request->plot) {
        rules.sibling = &self->writer.file;
        TW_TRY(tw_output_open(&self->plot, request->plot, rules));
    }
    if (request->plot || request->tones)
        TW_TRY(tw_overview_init(&self->overview, self->framing.axes.products,
                                self->framing.axes.channels));
    return TWITE_OK;
}

static twite_status compute(job *self) {
    const tw_spectrum_request *request = self->request;
    const tw_recording *recording = &self->framing.reader.recording;
    twite_spectrometer_options options = {.size = sizeof options,
                                          .channels = request->framing.channels,
                                          .integrate = self->integrate,
                                          .streams = recording->pols,
                                          .threads = request->framing.threads,
                                          .sample_type = recording->dtype->type,
                                          .complex_samples = recording->dtype->complex_samples,
                                          .lower_sideband = recording->lower_sideband,
                                          .window = request->framing.window,
                                          .products = request->products,
                                          .arithmetic = request->framing.arithmetic,
                                          .sink = receive_spectrum,
                                          .sink_context = self};
    self->feed =
        (tw_feed){.reader = &self->framing.reader, .checkpoint = save_and_report, .context = self};
    TW_TRY(twite_spectrometer_create(&options, &self->feed.spectrometer));
    twite_status status = tw_feed_run(&self->feed);
    if (self->write_status != TWITE_OK)
        return TW_FAIL(self->write_status, "%s", self->write_message);
    TW_TRY(status);
    TW_TRY(check_long_enough(self, self->feed.steps));
    if (self->any_valid)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    return tw_framing_all_lost(&self->framing);
}

static void add_notes(const job *self) {
    const tw_spectra_writer *writer = &self->writer;
    const char *input = self->framing.reader.file.name;
    const tw_recording *recording = &self->framing.reader.recording;
    uint64_t left_out =
        self->feed.steps / self->framing.frame_steps - writer->spectra * writer->frames;
    if (left_out)
        tw_note(self->framing.notes,
                "%s: the last, incomplete spectrum (%" PRIu64 " of %" PRIu64 " frames) is left out",
                input, left_out, writer->frames);
    if (self->lost_frames)
        tw_note(self->framing.notes,
                "%s: NaN or huge values in %" PRIu64 " of %" PRIu64
                " frames, which are left out of the mean",
                input, self->lost_frames, writer->spectra * writer->frames);
    tw_framing_note_band(&self->framing);
    if (writer->format != &tw_sigproc_format)
        return;
    if (writer->spectra == 1)
        tw_note(self->framing.notes,
                "%s: holds one spectrum; for a time series give %s--tsamp or --integrate",
                writer->file.name, self->integrate ? "a smaller " : "");
    if (!recording->origins.start)
        tw_note(self->framing.notes, "%s: the start time is unknown, so tstart is 0; give --start",
                writer->file.name);
}

static twite_status summarise(const job *self, tw_spectrum_result *result) {
    const tw_spectra_writer *writer = &self->writer;
    twite_spectrometer_info info = {.size = sizeof info};
    TW_TRY(twite_spectrometer_describe(self->feed.spectrometer, &info));
    /* The real-time factor is that of the spectra: what follows does not grow with the input. */
    *result = (tw_spectrum_result){
        tw_framing_summarise(&self->framing, writer, self->feed.steps, self->lost_frames),
        .frames = writer->frames};
    result->framing.isa = info.isa;
    result->framing.threads = info.threads;
    uint64_t valid_frames = writer->spectra * writer->frames - self->lost_frames;
    if (self->request->tones && valid_frames)
        result->tone_count =
            tw_find_tones(&self->overview, valid_frames, result->tones, self->request->tones);
    return TWITE_OK;
}

static twite_status run(job *self, tw_spectrum_result *result, tw_notes *notes) {
    const tw_spectrum_request *request = self->request;
    TW_TRY(tw_spectra_format_for(request->framing.output, request->framing.output_format,
                                 &self->output_format));
    if (request->plot)
        TW_TRY(tw_figure_format_for(request->plot, &self->plot_format));
    TW_TRY(open_input(self, notes));
    TW_TRY(open_outputs(self));
    TW_TRY(compute(self));
    TW_TRY(tw_spectra_commit(&self->writer));
    add_notes(self);
    TW_TRY(summarise(self, result));
    if (!request->plot)
        return TWITE_OK;
    twite_status drawn = tw_draw_spectrum_figure(&self->plot, self->plot_format, &self->overview,
                                                 &self->framing.axes, self->writer.frames);
    return drawn == TWITE_OK ? drawn
                             : TW_FAIL(drawn, "%s; the spectra are whole, in %s",
                                       twite_error_message(), self->writer.file.name);
}

twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_spectrum_result *result,
                             tw_notes *notes) {
    job self = {.request = request};
    twite_status status = run(&self, result, notes);
    twite_spectrometer_destroy(self.feed.spectrometer);
    tw_overview_free(&self.overview);
    tw_output_close(&self.plot);
    tw_spectra_close(&self.writer);
    tw_reader_close(&self.framing.reader);
    return status;
}
